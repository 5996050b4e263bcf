"""A setup is an agent as one run has it: prompt, models, tools and budgets, all resolved."""

import json
from _blake2 import blake2b  # hashlib's own, without the megabytes that it loads of OpenSSL.
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Usage
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.store import runs
from llamphouse_server.store.interface import Database, dump


class Terms(NamedTuple):
    agent: str
    prompts: dict[str, str]  # The system prompt for each model, in the order of trying.
    tools: tuple[ToolSpec, ...]
    settings: Json
    strict: bool
    steps: int
    budget_tokens: int  # 0 for none.
    budget_seconds: float | None
    warnings: list[str]
    kind: str
    endings: Json
    last_messages: int | None
    app: Json | None  # The caller's tools and agents, for its children to have too.
    allowance: Json | None = None

    def tokens_left(self, usage: Usage) -> dict[str, int]:
        return {way: most - getattr(usage, way) for way, most in (self.allowance or {}).items()}

    def is_spent(self, usage: Usage) -> bool:
        if self.budget_tokens and usage.input + usage.output >= self.budget_tokens:
            return True
        return any(left <= 0 for left in self.tokens_left(usage).values())


class Setup:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.tools = {spec.name: spec for spec in terms.tools}
        self.content = dump(terms._asdict() | {"tools": [spec._asdict() for spec in terms.tools]})
        # What the model is offered. The others are called by the engine itself.
        hidden = terms.endings.get("no_tool")
        hidden = hidden["call"] if isinstance(hidden, dict) else None
        self.offered = tuple(spec for spec in terms.tools if spec.name != hidden)
        self.id = digest(self.content)
        _in_use[self.id] = self


# An id stands for its content, so every workspace and owner can share these.
_in_use: WeakValueDictionary[str, Setup] = WeakValueDictionary()


async def setup_of(database: Database, run: Run) -> Setup:
    if setup := _in_use.get(run.setup):
        return setup
    stored = json.loads(await database.read(partial(runs.setup_of, run=run)))
    return Setup(Terms(**stored | {"tools": tuple(ToolSpec(**spec) for spec in stored["tools"])}))


def digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=16).hexdigest()
