"""HTTP/1.1 (RFC 9112) for both ends, with no I/O. Whatever is ambiguous is refused."""

import re
from typing import NamedTuple

from llamphouse.wire.headers import TEXT, TOKEN, Headers, ProtocolError, parse_headers, says_close

MAX_HEAD = 64 * 1024
LAST_CHUNK = b"0\r\n\r\n"
_MAX_CHUNK_LINE = 1024

_is_host = re.compile(rb"(?:\[[0-9A-Za-z:.%]+\]|[-\w.~%!$&'()*+;=]*)(?::\d*)?").fullmatch
_request_line = re.compile(rb"(%b) ([!-~]+) HTTP/1\.(\d)\r\n" % TOKEN).match
_status_line = re.compile(rb"HTTP/1\.(\d) ([1-9]\d\d)(?: %b)?\r\n" % TEXT).match
_chunk_line = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;%b)?\r\n" % TEXT).match
# A bare LF ends the search too, so that its sender is refused instead of left waiting.
_blank_line = re.compile(rb"\n\r?\n").search

_DONE, _SIZED, _UNTIL_CLOSE, _CHUNK_START, _CHUNK_END, _TRAILERS = range(6)


class RequestHead(NamedTuple):
    method: str
    target: bytes
    version: str
    headers: Headers
    expects_continue: bool


class ResponseHead(NamedTuple):
    status: int
    headers: Headers


class Parser:
    """The incoming half of a connection: take a head, then `body()` until `done`, and repeat."""

    __slots__ = ("_left", "_max_head", "_searched", "_state", "buffer", "keep_alive")

    def __init__(self, max_head: int = MAX_HEAD) -> None:
        self._max_head = max_head
        self.buffer = bytearray()
        self.keep_alive = True
        self._state = _DONE
        self._left = 0
        self._searched = 0

    @property
    def done(self) -> bool:
        return self._state == _DONE

    def feed(self, data: bytes) -> None:
        self.buffer += data

    def feed_eof(self) -> None:
        """Call once `body()` is drained: a close is how some responses end."""
        if self._state == _UNTIL_CLOSE:
            self._state = _DONE

    def request(self) -> RequestHead | None:
        while self.buffer.startswith(b"\r\n"):
            del self.buffer[:2]
            self._searched = 0
        if (head := self._take_head()) is None:
            return None
        if not (line := _request_line(head)):
            raise ProtocolError(
                "The request line must be METHOD /percent-encoded-path HTTP/1.1, ending in CRLF."
            )
        method, target, minor = line.groups()
        headers, framing = parse_headers(head, line.end())
        if not target.startswith(b"/") and (method, target) != (b"OPTIONS", b"*"):
            target, framing[b"host"] = _split_absolute(target)
            headers = [pair for pair in headers if pair[0] != b"host"]
            headers.append((b"host", framing[b"host"]))
        modern = minor != b"0"
        host = framing.get(b"host")
        if modern if host is None else not _is_host(host):
            raise ProtocolError("The request needs exactly one valid Host header.")
        self._start_body(framing, modern, unframed=_DONE)
        expects = modern and framing.get(b"expect", b"").lower() == b"100-continue"
        return RequestHead(method.decode(), target, "1.1" if modern else "1.0", headers, expects)

    def response(self, method: str) -> ResponseHead | None:
        """The final response to a request of that method. Interim ones are passed over."""
        while (head := self._take_head()) is not None:
            if not (line := _status_line(head)):
                raise ProtocolError("The reply does not start with an HTTP/1.1 status line.")
            status = int(line[2])
            headers, framing = parse_headers(head, line.end())
            if status < 200:
                continue
            if not has_body(method, status):
                framing = {b"connection": framing.get(b"connection", b""), b"content-length": b"0"}
            self._start_body(framing, line[1] != b"0", unframed=_UNTIL_CLOSE)
            return ResponseHead(status, headers)
        return None

    def body(self) -> bytes:
        """All of the body that has arrived since the last call, as one piece."""
        buffer, state = self.buffer, self._state
        if state == _DONE or not buffer:
            return b""
        if state >= _CHUNK_START:
            return self._chunks()
        piece = bytes(buffer[: self._left] if state == _SIZED else buffer)
        del buffer[: len(piece)]
        self._left -= len(piece)
        if not self._left and state == _SIZED:
            self._state = _DONE
        return piece

    def _chunks(self) -> bytes:
        buffer, state, left = self.buffer, self._state, self._left
        pieces, at, end = [], 0, len(buffer)
        while state != _TRAILERS and at < end:
            if state == _CHUNK_START:
                if not (line := _chunk_line(buffer, at, at + _MAX_CHUNK_LINE)):
                    if end - at >= _MAX_CHUNK_LINE or buffer.find(b"\n", at) >= 0:
                        raise ProtocolError("A chunk must start with its size in hex, and CRLF.")
                    break
                at, left = line.end(), int(line[1], 16)
                if not left:
                    # With this line's CRLF kept, trailers end as a head does.
                    at, state = at - 2, _TRAILERS
                    break
            pieces.append(buffer[at : at + left])
            at += left
            if buffer.startswith(b"\r\n", at):
                at, state = at + 2, _CHUNK_START
            elif at + 2 <= end:
                raise ProtocolError("A chunk is not as long as its size says.")
            else:
                at, left, state = min(at, end), max(at - end, 0), _CHUNK_END
                break
        del buffer[:at]
        if state == _TRAILERS and (trailers := self._take_head()) is not None:
            parse_headers(trailers, 2)
            state = _DONE
        self._state, self._left = state, left
        return b"".join(pieces)

    def _take_head(self) -> bytes | None:
        buffer, limit = self.buffer, self._max_head
        if blank := _blank_line(buffer, self._searched, limit):
            head = bytes(buffer[: blank.end()])
            del buffer[: len(head)]
            self._searched = 0
            return head
        if len(buffer) >= limit:
            stated = f"{limit} bytes" if limit % 1024 else f"{limit // 1024} KiB"
            if buffer.find(b"\n", 0, limit) < 0:
                raise ProtocolError(
                    f"The first line is over the limit of {stated}.", 414, "too_large"
                )
            raise ProtocolError(f"The headers are over the limit of {stated}.", 431, "too_large")
        if buffer.startswith((b"\x15", b"\x16")):
            raise ProtocolError(
                "One end speaks TLS and the other does not: check the URL's scheme."
            )
        self._searched = max(len(buffer) - 2, 0)
        return None

    def _start_body(self, framing: dict[bytes, bytes], modern: bool, unframed: int) -> None:
        coding, length = framing.get(b"transfer-encoding"), framing.get(b"content-length")
        if coding is not None:
            if length is not None:
                raise ProtocolError("Content-Length and Transfer-Encoding cannot both be given.")
            if coding.lower() != b"chunked" or not modern:
                raise ProtocolError("Transfer-Encoding can only be chunked, and needs HTTP/1.1.")
            self._state = _CHUNK_START
        elif length is not None:
            length, *others = {item.strip() for item in length.split(b",")}
            if others or not length.isdigit() or len(length) > 18:
                raise ProtocolError("Content-Length must be one number, of at most 18 digits.")
            self._left = int(length)
            self._state = _SIZED if self._left else _DONE
        else:
            self._state = unframed
        closes = says_close(framing.get(b"connection", b""))
        self.keep_alive = modern and not closes and self._state != _UNTIL_CLOSE


def _split_absolute(target: bytes) -> tuple[bytes, bytes]:
    if not (url := re.fullmatch(rb"(?i:https?)://([^/?]+)/?(.*)", target)):
        raise ProtocolError("The request's path must start with a slash.")
    return b"/" + url[2], url[1]


def has_body(method: str, status: int) -> bool:
    return not (method == "HEAD" or status in (204, 304) or (method == "CONNECT" and status < 300))


def encode_chunk(data: bytes) -> bytes:
    # An empty chunk would end the body.
    return b"%x\r\n%b\r\n" % (len(data), data) if data else b""
