"""One entry of `mcpServers`, as other programs' `.mcp.json` has it."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from llamphouse.wire.routes import DEFAULT_TIMEOUT
from llamphouse.wire.urls import parse_url
from llamphouse_server.domain.agents import Grant
from llamphouse_server.domain.fields import Fields
from llamphouse_server.models.redaction import Secrets
from llamphouse_server.models.sources import TOKEN, Sources

# The last two are other programs' names for a list of tools that need no approval.
UNASKED = ("readOnly", "autoApprove", "alwaysAllow")
COMMON = (
    *("type", "description", "disabled", "tools", "trusted", *UNASKED),
    *("elicitation", "timeoutSeconds", "startSeconds"),
)
TYPES = ("stdio", "http", "streamable-http", "streamableHttp", "sse")
START_SECONDS = 30.0

_TOKEN = re.compile(r"\$\{(?:env:)?(?P<shell>[A-Za-z_]\w*(?::-[^{}]*)?)\}|" + TOKEN)
_SECRET_NAME = re.compile(r"(?i)key|token|secret|passw|credential|auth|cookie|(?<![a-z])pat\b")
# Redacting these would only garble results.
_PUBLIC_VARIABLES = ("PATH", "USER", "USERNAME", "LOGNAME", "LANG", "TZ")


class Config(NamedTuple):
    name: str
    command: list[str]
    env: dict[str, str]
    cwd: str
    url: str
    headers: dict[str, str]
    type: str | None
    tools: list[str]  # Patterns, as are the next, of the server's own names.
    unasked: list[str]
    accepts_defaults: bool
    timeout: float
    start_seconds: float
    secrets: Secrets

    def allows(self, tool: str) -> bool:
        return _covered(tool, self.tools)

    def needs_approval(self, tool: str) -> bool:
        return not _covered(tool, self.unasked)


def read_config(name: str, entry: Fields, folder: str, files: str) -> Config:
    """`cwd` is taken from `folder`, and `{path:}` from `files`."""
    kind = entry.choice("type", TYPES)
    remote = kind != "stdio" if kind else "url" in entry.values
    entry.only(COMMON + (("url", "headers") if remote else ("command", "args", "env", "cwd")))
    filler = _Filler(entry, files)
    command, url = [], ""
    if remote:
        url = filler.text("url", entry.require("url", str))
        try:
            parse_url(url)
        except ValueError:
            entry.refuse("url", "must have the form http(s)://host[:port]/path")
        filler.secrets.add_url(url)
    else:
        command = [filler.text("command", entry.require("command", str))]
        command += filler.arguments()
    tools = entry.strings("tools")
    unasked = [pattern for key in UNASKED for pattern in entry.strings(key) or ()]
    return Config(
        name,
        command,
        filler.table("env"),
        os.path.join(folder, filler.text("cwd", entry.get("cwd", str) or "")),
        url,
        filler.table("headers"),
        kind,
        ["*"] if tools is None else tools,
        ["*"] if entry.get("trusted", bool) else unasked,
        entry.choice("elicitation", ("decline", "defaults")) == "defaults",
        entry.seconds("timeoutSeconds") or DEFAULT_TIMEOUT,
        entry.seconds("startSeconds") or START_SECONDS,
        filler.secrets,
    )


class _Filler:
    """Replaces tokens, and learns which values are secrets."""

    def __init__(self, entry: Fields, files: str) -> None:
        self._entry, self.secrets = entry, Secrets()
        self._sources = Sources(files, os.environ, Secrets())

    def text(self, key: str, written: str, label: str = "") -> str:
        """`label` is the variable, header or flag that takes the value."""
        value = _TOKEN.sub(lambda token: self._resolve(key, token), written)
        if "\0" in value:
            self._entry.refuse(key, "cannot hold a NUL character")
        if _SECRET_NAME.search(label):
            self._learn(value)
            self._learn(re.sub(r"^\w+ ", "", value))  # Less a scheme such as `Bearer`.
        self.secrets.add_password(value)
        return value

    def arguments(self) -> list[str]:
        filled, flag = [], ""
        for word in self._entry.strings("args") or ():
            is_flag = word.startswith("-")
            name, equals, value = word.partition("=")
            if is_flag and equals and "{" not in name:
                filled.append(f"{name}={self.text('args', value, name)}")
            else:
                filled.append(self.text("args", word, "" if is_flag else flag))
            flag = word if is_flag and not equals else ""
        return filled

    def table(self, key: str) -> dict[str, str]:
        given = self._entry.child(key)
        return {
            name: self.text(f"{key}.{name}", _as_text(given, name), name)
            for name, value in given.values.items()
            if value is not None
        }

    def _resolve(self, key: str, token: re.Match[str]) -> str:
        ours = f"{{env:{token['shell']}}}" if token["shell"] else token[0]
        value: str = self._sources.expand(self._entry.nested({key: ours}, "")).values[key] or ""
        variable, _, default = ours[1:-1].removeprefix("env:").partition(":-")
        if value != default and variable not in _PUBLIC_VARIABLES:
            self._learn(value)
        return value

    def _learn(self, value: str) -> None:
        if not (os.path.isabs(value) and os.path.exists(value)):
            self.secrets.add(value)


def _as_text(table: Fields, name: str) -> str:
    value = table.values[name]
    return str(value).lower() if isinstance(value, int | float) else table.require(name, str)


def _covered(name: str, patterns: Iterable[str]) -> bool:
    return any(Grant(pattern).covers(name) for pattern in patterns)
