"""HTTP's header lines, in and out."""

import re
from collections.abc import Iterable
from functools import lru_cache

Headers = list[tuple[bytes, bytes]]

TOKEN = rb"[-!#$%&'*+.^_`|~0-9A-Za-z]+"
TEXT = rb"[\t -~\x80-\xff]*"
_is_name = re.compile(TOKEN).fullmatch
_is_value = re.compile(TEXT).fullmatch
_valid_lines = re.compile(rb"(?:%b:%b\r\n)*" % (TOKEN, TEXT)).match

_FRAMING = {b"connection", b"content-length", b"expect", b"host", b"transfer-encoding"}


class ProtocolError(ValueError):
    """A message breaks the rules. The text quotes no header value, which may be a key."""

    def __init__(self, message: str, status: int = 400, code: str = "bad_http") -> None:
        super().__init__(message)
        self.status = status
        self.code = code


def _split(line: bytes) -> tuple[bytes, bytes]:
    name, _, value = line.partition(b":")
    return name.lower(), value.strip()


def _as_text(name: bytes, value: bytes) -> tuple[str, str]:
    return name.decode("latin-1"), value.decode("latin-1")


# Clients repeat the same short lines. Sharing them saves each open stream some kilobytes.
_SHORT = 256
_split_shared = lru_cache(256)(_split)
_as_shared_text = lru_cache(256)(_as_text)


def parse_headers(head: bytes, start: int) -> tuple[Headers, dict[bytes, bytes]]:
    """Every header from `start` to the blank line, and by name those that frame the message."""
    valid = _valid_lines(head, start)
    if not valid or head[valid.end() :] != b"\r\n":
        raise ProtocolError(
            "Each header must be Name: value on one line that ends in CRLF, "
            "with no space before the colon and no control character."
        )
    lines = head[start:-2].splitlines()
    headers = [_split_shared(line) if len(line) < _SHORT else _split(line) for line in lines]
    framing: dict[bytes, bytes] = {}
    for name, value in headers:
        if name in _FRAMING:
            framing[name] = framing[name] + b"," + value if name in framing else value
    return headers, framing


def header_dict(headers: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    """Headers as text. The values of a repeated one are joined."""
    joined: dict[str, str] = {}
    for raw_name, raw_value in headers:
        short = len(raw_name) + len(raw_value) < _SHORT
        name, value = (_as_shared_text if short else _as_text)(raw_name, raw_value)
        if name in joined:
            value = joined[name] + ("; " if name == "cookie" else ", ") + value
        joined[name] = value
    return joined


def encode_headers(headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    """Header lines, without the blank line that ends a head."""
    lines = []
    for name, value in headers:
        if not _is_name(name):
            raise ProtocolError("A header's name is empty or holds a character that names cannot.")
        if not _is_value(value):
            raise ProtocolError(
                f"The {name.decode()} header holds a line break or another control character."
            )
        lines.append(b"%b: %b\r\n" % (name, value))
    return b"".join(lines)


def says_close(connection: bytes) -> bool:
    return b"close" in connection.lower().replace(b",", b" ").split()
