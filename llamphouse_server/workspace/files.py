"""The config and the agents in a `.lampson/` folder, as people write and save them."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from llamphouse.wire.strict_json import Json, finite
from llamphouse_server.domain.agents import Declared, read_agent
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields

AGENT_SUFFIX = ".agent.json"

# A string or a comment that is never closed matches too, or each would be read to the end again.
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = "(?s)" + _STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)"
_TRAILING_COMMA = _STRING + r"|,(?=\s*[\]}])"
# By the character at which the parser stopped.
_REMEDIES = {
    "\\": "; in a path write / or \\\\",
    **dict.fromkeys("\r\n", "; close the string, or write a line break in it as \\n"),
    **dict.fromkeys("'“”", '; use the plain double quote (")'),
}


def config(dot: str) -> Fields:
    _refuse_if_saved_as_text(dot, "config.json")
    exists = os.path.lexists(os.path.join(dot, "config.json"))
    return _read(dot, "config.json") if exists else _fields({}, "config.json")


def agents(dot: str, programs: Iterable[Declared]) -> Iterator[Declared]:
    """`programs` are the Python agents, which come before those in files."""
    folder = os.path.join(dot, "agents")
    files: dict[str, str] = {}
    for program in programs:
        files[program.id] = "a Python agent"
        yield program
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        if name.startswith("."):  # Editors and macOS leave hidden copies beside a file.
            continue
        if name.endswith(f"{AGENT_SUFFIX}.txt"):
            _refuse_if_saved_as_text(dot, f"agents/{name.removesuffix('.txt')}")
        elif name.lower().endswith(AGENT_SUFFIX):
            fields = _read(dot, f"agents/{name}")
            agent = read_agent(fields, default_id=name[: -len(AGENT_SUFFIX)])
            if files.setdefault(agent.id, name) != name:
                fields.refuse("id", f"is also that of {files[agent.id]}; give each its own")
            yield agent


def _refuse_if_saved_as_text(dot: str, name: str) -> None:
    """Notepad adds .txt, Windows hides it, and the file would be passed over in silence."""
    path = os.path.join(dot, name)
    if os.path.exists(f"{path}.txt") and not os.path.lexists(path):
        raise BadConfig(f".lampson/{name}.txt is not read; take .txt off its name")


def _read(dot: str, name: str) -> Fields:
    """JSON as people write it: with comments and trailing commas."""
    try:
        with open(os.path.join(dot, name), "rb") as file:
            data = file.read()
        text = data.decode(json.detect_encoding(data))
        for extra in (_COMMENT, _TRAILING_COMMA):
            text = re.sub(extra, lambda found: found[1] or re.sub(".", " ", found[0]), text)
        value = json.loads(
            text, object_pairs_hook=_each_key_once, parse_float=finite, parse_constant=finite
        )
    except OSError as error:
        raise BadConfig(f".lampson/{name} cannot be read: {error.strerror}") from error
    except UnicodeDecodeError:
        raise BadConfig(f".lampson/{name} is not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        remedy = _REMEDIES.get(error.doc[error.pos : error.pos + 1], "")
        raise BadConfig(f".lampson/{name} is not valid JSON: {error}{remedy}") from None
    except (ValueError, RecursionError) as error:
        raise BadConfig(f".lampson/{name} is not valid JSON: {error}") from None
    return _fields(value, name)


def _fields(value: object, name: str) -> Fields:
    return Fields(value, f".lampson/{name}", error=BadConfig)


def _each_key_once(pairs: list[tuple[str, Any]]) -> Json:
    """Otherwise the first of two would be ignored, and it may be the one that restricts."""
    found: Json = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key '{key}' is given twice; keep one")
        found[key] = value
    return found
