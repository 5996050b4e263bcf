"""An agent as it is declared: in a file, or in a client's `agents=`."""

import re
from typing import Any, Literal, NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain import endings
from llamphouse_server.domain.fields import Fields

DEFAULT = "default"

KEYS = (
    *("$schema", "id", "name", "description", "instructions", "system", "base", "model", "tools"),
    *("permission", "steps", "budget_tokens", "budget_seconds", "buffer"),
    *("temperature", "top_p", "max_tokens", "reasoning", "delegates", "handover"),
    *endings.KEYS,
)
# Each is read by the toolset or the executor that it belongs to. All reach into the host.
HOST_KEYS = ("knowledge", "tables", "database", "digest", "a2a", "acp")
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


class Grant(NamedTuple):
    """One entry of an agent's `tools`: a name, or a prefix and `*`."""

    pattern: str
    approve: Literal["auto", "ask"] | None = None
    paths: list[str] | None = None

    def covers(self, name: str) -> bool:
        if self.pattern.endswith("*"):
            return name.startswith(self.pattern[:-1])
        return name == self.pattern


class Declared(NamedTuple):
    id: str
    description: str
    instructions: str
    model: str | None
    grants: tuple[Grant, ...]
    # What happens to a call that needs approval: ask, or under "strict" deny.
    permission: Literal["ask", "strict", "yolo"]
    steps: int | None
    budget_tokens: int | None
    budget_seconds: float | None
    settings: Json
    remarks: tuple[str, ...]  # Keys that load, but that do nothing here.
    delegates: tuple[str, ...]
    handover: tuple[str, ...]
    endings: Json
    host: Json  # Those of `HOST_KEYS` that it has.
    code: Any = None  # The object whose `run()` answers, for a Python agent.

    @property
    def kind(self) -> str:
        """What executes its runs."""
        if self.code:
            return "python"
        return next((kind for kind in ("a2a", "acp") if kind in self.host), "model")


def read_agent(fields: Fields, default_id: str | None = None) -> Declared:
    fields.only(KEYS + HOST_KEYS)
    id = fields.get("id", str) or default_id or fields.require("id", str)
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", id, re.ASCII):
        fields.refuse("id", "must be 1 to 64 letters, digits, dots, hyphens or underscores")
    if fields.get("instructions", str) and fields.get("system", str):
        fields.refuse("system", "is another name for 'instructions'; keep one of the two")
    settings = {
        "temperature": fields.get("temperature", float),
        "top_p": fields.get("top_p", float),
        "max_tokens": fields.count("max_tokens"),
        "reasoning": fields.choice("reasoning", EFFORTS),
    }
    return Declared(
        id,
        fields.get("description", str) or fields.get("name", str) or "",
        fields.get("instructions", str) or fields.get("system", str) or "",
        _model(fields),
        _grants(fields),
        fields.choice("permission", ("ask", "strict", "yolo")) or "ask",
        fields.count("steps"),
        fields.count("budget_tokens"),
        fields.seconds("budget_seconds"),
        {name: value for name, value in settings.items() if value is not None},
        _remarks(fields),
        tuple(fields.strings("delegates") or ()),
        tuple(fields.strings("handover") or ()),
        endings.read_endings(fields),
        {key: fields.values[key] for key in HOST_KEYS if fields.values.get(key)},
    )


def default_agent() -> Declared:
    entry = {"id": DEFAULT, "description": "Answers with the app's tools.", "tools": ["*"]}
    return read_agent(Fields(entry, "the default agent"))


def _model(fields: Fields) -> str | None:
    if not isinstance(fields.values.get("model"), dict):
        return fields.get("model", str)
    model = fields.child("model")
    model.only(("provider", "model"))
    provider, name = model.get("provider", str), model.get("model", str)
    return f"{provider}:{model.require('model', str)}" if provider else name


def _grants(fields: Fields) -> tuple[Grant, ...]:
    grants = []
    for index, item in enumerate(fields.get("tools", list) or ()):
        entry = fields.nested({"name": item} if isinstance(item, str) else item, f"tools[{index}]")
        entry.only(("name", "approve", "paths"))
        name, paths = entry.require("name", str), entry.strings("paths")
        grants.append(Grant(name, entry.choice("approve", ("auto", "ask")), paths))
    return tuple(grants)


def _remarks(fields: Fields) -> tuple[str, ...]:
    remarks = []
    if fields.choice("base", ("none", "lampson")) == "lampson":
        remarks.append("'base' adds no prompt or tools here; list what the agent needs")
    if fields.values.get("buffer"):
        remarks.append("'buffer' does not hold messages back here; use on_busy='steer'")
    return tuple(remarks)
