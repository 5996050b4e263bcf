"""Reading `multipart/form-data`."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from llamphouse_server.domain.errors import Invalid

MOST_PARTS = 32
LONGEST_HEAD = 8192
# The `email` package takes quadratic time over semicolons in quotes.
_PARAMETER = re.compile(r';\s*+([^\s;=]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^;]*+))')


class Part(NamedTuple):
    filename: str | None
    content: bytes


def read_form(content_type: str, body: bytes) -> dict[str, Part]:
    boundary = _parameter(content_type, "boundary")
    if not (boundary and content_type.lower().startswith("multipart/form-data")):
        raise Invalid("the request must be multipart/form-data, with 'file' and 'purpose'")
    return dict(_parts(b"\r\n" + body, b"\r\n--" + boundary.encode(errors="replace")))


def _parts(body: bytes, boundary: bytes) -> Iterator[tuple[str, Part]]:
    _, *parts = body.split(boundary, MOST_PARTS + 1)
    if not (parts and parts.pop().startswith(b"--")):
        raise Invalid(f"the form is cut short, or has over {MOST_PARTS} parts; send it again")
    for part in parts:
        if (end := part.find(b"\r\n\r\n", 0, LONGEST_HEAD)) < 0:
            raise Invalid("a part of the form has no end to its headers")
        for line in part[:end].decode(errors="replace").split("\r\n"):
            header, _, value = line.partition(":")
            if header.lower() == "content-disposition":
                content = Part(_parameter(value, "filename"), part[end + 4 :])
                yield _parameter(value, "name") or "", content


def _parameter(header: str, name: str) -> str | None:
    given = {
        key.lower(): re.sub(r'\\([\\"])', r"\1", quoted) or bare.strip()
        for key, quoted, bare in _PARAMETER.findall(header)
    }
    if encoded := given.get(f"{name}*"):  # RFC 8187: UTF-8'language'percent-encoded
        return unquote(encoded.split("'", 2)[-1])
    return given.get(name)
