"""Requests read alike however they are cut, and h11 finds the same ends to them."""

from contextlib import suppress

import h11

from llamphouse.wire.headers import ProtocolError
from llamphouse.wire.http11 import Parser
from tests.fuzz.harness import fuzz, however_cut

CHUNKS = b"Transfer-Encoding: chunked\r\n\r\n3;a=b\r\nabc\r\n0\r\nT: v\r\n\r\n"
SIZED = b"Content-Length: 2\r\nConnection: keep-alive\r\n\r\nab"
WORDS = (b"\r\n", b"\n", b" ", b",", b"f" * 16, b"0\r\n\r\n", b"Host: b\r\n", CHUNKS, SIZED)


def messages(pieces, take_head=Parser.request):
    """The whole messages before the first error."""
    parser, found, head, body = Parser(), [], None, b""
    with suppress(ProtocolError):
        for piece in pieces:
            parser.feed(piece)
            while head := head or take_head(parser):
                body += parser.body()
                if not parser.done:
                    break
                found.append((head, body, parser.keep_alive))
                head, body = None, b""
    return found


def body_by_h11(data):
    connection, body = h11.Connection(h11.SERVER), b""
    connection.receive_data(data)
    while type(event := connection.next_event()) in (h11.Request, h11.Data):
        body += getattr(event, "data", b"")
    return body if type(event) is h11.EndOfMessage else None


def check(data):
    if found := however_cut(messages, data):
        with suppress(h11.RemoteProtocolError):
            assert body_by_h11(data) == found[0][1]


if __name__ == "__main__":
    start = b"POST /a?b HTTP/1.1\r\nHost: a:1\r\nExpect: 100-continue\r\n"
    fuzz(check, [start + CHUNKS + start + SIZED, b"GET http://[::1]/ HTTP/1.0\r\n\r\n"], WORDS)
