"""Names that every provider accepts. Each depends only on its original, so none ever moves."""

import hashlib
import re

from llamphouse_server.domain.tools import as_legal_name

LONGEST_SERVER = 32
LONGEST = 64


def prefix_of(server: str) -> str:
    """No server's prefix begins another's, so `mcp__git__*` grants one server only."""
    name = re.sub("_+", "_", as_legal_name(server)).strip("_")
    if not 0 < len(name) <= LONGEST_SERVER:
        name = f"{name[: LONGEST_SERVER - 9].rstrip('_')}_{_mark(server)}".lstrip("_")
    return f"mcp__{name}__"


def tool_name(prefix: str, original: str) -> str:
    name = as_legal_name(prefix + original)
    return name if name == prefix + original else f"{name[: LONGEST - 9]}_{_mark(original)}"


def _mark(original: str) -> str:
    return hashlib.sha256(original.encode(errors="replace")).hexdigest()[:8]
