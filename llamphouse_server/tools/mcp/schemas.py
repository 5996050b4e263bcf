"""A tool's input schema: what it allows, what it may show, and what it wants as headers."""

import re
from collections.abc import Iterator
from typing import Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.engine.schemas import schema_check
from llamphouse_server.models.redaction import Secrets
from llamphouse_server.rpc import mcp
from llamphouse_server.store.interface import dump

Mirrors = dict[str, tuple[str, ...]]  # For each header, the way to its argument.

MARK = "x-mcp-header"


def problems(schema: Any, value: Any, root: Json | None = None) -> list[str]:
    try:
        return schema_check.misfits(schema, value, root)
    except schema_check.Uncheckable:
        return []  # The server is the judge of its own arguments.


def without_idle_nulls(schema: Json, args: Json) -> Json:
    """Models write null for an option that they leave out, and servers refuse that."""
    properties, required = mcp.inside(schema, "properties"), schema_check.listed(schema, "required")
    return {
        name: value
        for name, value in args.items()
        if value is not None or name in required or not problems(properties.get(name), None, schema)
    }


def redacted(schema: Any, secrets: Secrets, key: str = "") -> Any:
    """Prose and examples only: the rest must stay as the server checks it."""
    if isinstance(schema, dict):
        return {key: redacted(item, secrets, key) for key, item in schema.items()}
    if isinstance(schema, list):
        return [redacted(item, secrets, key) for item in schema]
    is_prose = key in ("description", "title", "default", "examples")
    return secrets.redact(schema) if is_prose and isinstance(schema, str) else schema


def mirrors(schema: Json) -> Mirrors:
    """Raises ValueError for a mark that breaks the protocol's rules."""
    found: Mirrors = {}
    for path, marked in _marked(schema, ()):
        name = marked[MARK]
        if not (isinstance(name, str) and re.fullmatch(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+", name)):
            raise ValueError(f"an {MARK} is no header's name")
        if not path or marked.get("type") not in ("string", "integer", "boolean"):
            raise ValueError(f"the {MARK} '{name}' is not on a plain string, integer or boolean")
        if found.setdefault(f"mcp-param-{name.lower()}", path) != path:
            raise ValueError(f"the {MARK} '{name}' is used twice")
    return found


def mirrored(wanted: Mirrors, args: Json) -> dict[str, str]:
    headers = {}
    for header, (*parents, name) in wanted.items():
        value = mcp.inside(args, *parents).get(name)
        if value is not None:
            whole = int(value) if type(value) is float else value
            headers[header] = mcp.to_header(value if isinstance(value, str) else dump(whole))
    return headers


def _marked(schema: Any, path: tuple[str, ...] | None) -> Iterator[tuple[Any, Json]]:
    """A path is None once it has left `properties`."""
    if isinstance(schema, list):
        for item in schema:
            yield from _marked(item, None)
    elif isinstance(schema, dict):
        if MARK in schema:
            yield path, schema
        for name, child in mcp.inside(schema, "properties").items():
            yield from _marked(child, None if path is None else (*path, name))
        for key in schema.keys() - {"properties", "default", "examples", "const", "enum"}:
            yield from _marked(schema[key], None)
