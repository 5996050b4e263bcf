"""`llamphouse init`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from llamphouse_server.cli.options import add_workspace
from llamphouse_server.domain.errors import BadConfig

CONFIG = """\
// Comments and trailing commas are allowed here and in agent files.
{
  // Without a list of models, LLAMPHOUSE_MODEL and the provider's usual variables are enough.
  "providers": [
    // {"id": "gpu", "type": "openai", "baseUrl": "http://127.0.0.1:8080/v1"},
  ],
  // The first is the default. A provider is one from above, or openai, anthropic, gemini, azure,
  // ollama or openrouter.
  "models": [
    // {"id": "main", "provider": "ollama", "providerModelId": "qwen3:8b"},
  ],
  "limits": {
    // "steps": 50,
  },
}
"""
AGENT = """\
// The agent that answers when a message names none. For another, copy this to <id>.agent.json.
{
  "description": "A general assistant.",
  "instructions": "You are a helpful assistant.",
  // It has only the tools listed here: names, or "*" for all of the app's.
  "tools": ["*"],
  // "model": "ollama:qwen3:8b",
}
"""
NEXT = """
Next:
  1. Choose a model: set LLAMPHOUSE_MODEL (such as openai:gpt-5) and the provider's key
     (OPENAI_API_KEY), or list one in config.json.
  2. llamphouse check{where}
  3. llamphouse chat{where}"""


def configure(parser: ArgumentParser) -> None:
    add_workspace(parser)


def main(arguments: Namespace) -> int:
    folder = arguments.workspace
    for name, text in (("config.json", CONFIG), ("agents/default.agent.json", AGENT)):
        path = Path(folder, ".lampson", name)
        try:
            print(_create(path, text), path)
        except OSError as error:
            raise BadConfig(
                f"cannot write {path} ({error.strerror}); give --workspace a writable folder"
            ) from error
    print(NEXT.format(where="" if folder == "." else f" --workspace {shlex.quote(folder)}"))
    return 0


def _create(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A new default agent could clash with one that is there, or loosen it.
    if any(path.parent.glob("*.agent.json")) and not path.exists():
        return "has agents, so left out"
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return "kept   "
    return "created"
