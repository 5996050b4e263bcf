"""What MCP's two ends must agree on."""

import base64
import re

from llamphouse import __version__
from llamphouse.wire.strict_json import Json

# Each request stands alone, and says its version and capabilities in `_meta`.
MODERN = "2026-07-28"
# These open with `initialize`. The newest is first.
LEGACY = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")

VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
CLIENT_INFO = "io.modelcontextprotocol/clientInfo"
SERVER_INFO = "io.modelcontextprotocol/serverInfo"

SESSION = "mcp-session-id"  # The header that names a legacy session.

HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

_WRAPPED = re.compile(r"=\?base64\?(.*)\?=")


def identity() -> Json:
    return {"name": "llamphouse", "version": __version__}


def inside(value: object, *keys: str) -> Json:
    """The object that `keys` lead to, or an empty one: the other end may send anything."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def to_header(text: str) -> str:
    plain = text.isascii() and text.isprintable() and text == text.strip()
    if plain and not _WRAPPED.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def from_header(value: str) -> str | None:
    """None if it is malformed."""
    wrapped = _WRAPPED.fullmatch(value)
    try:
        return base64.b64decode(wrapped[1], validate=True).decode() if wrapped else value
    except ValueError:
        return None
