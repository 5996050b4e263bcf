"""An agent answers from a folder of documents, and says where it found the answer."""

import os
import tempfile
from pathlib import Path

from llamphouse import Lampson
from llamphouse.testing import ScriptedModel, call

QUESTION = "How long do I have to return a kettle?"
HANDBOOK = {
    "returns.md": "# Returns\nYou may return anything within 30 days, with its receipt.\n",
    "hours.md": "# Opening hours\nWe are open from nine to five.\n",
}
CLERK = {"id": "clerk", "instructions": "Answer from the handbook.", "knowledge": ["./handbook"]}


def ask(env: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as workspace:
        Path(workspace, "handbook").mkdir()
        for name, text in HANDBOOK.items():
            Path(workspace, "handbook", name).write_text(text, encoding="utf-8")
        with Lampson(local={"workspace": workspace, "env": env}, agents=[CLERK]) as lampson:
            print("Agent:", lampson.ask(QUESTION, agent="clerk")["text"])


if __name__ == "__main__":
    print("You:  ", QUESTION)
    if os.environ.get("LLAMPHOUSE_MODEL"):
        ask({})
    else:
        print("(LLAMPHOUSE_MODEL is not set, so a scripted model repeats what it finds.)")
        search = call("knowledge_search", query=QUESTION)
        with ScriptedModel(search, lambda seen: seen.results[0]) as model:
            ask(model.env)
