import random

import h11
import pytest

from llamphouse.wire.headers import ProtocolError, encode_headers, header_dict
from llamphouse.wire.http11 import Parser

POST = b"POST / HTTP/1.1\r\nHost: a\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"


def ours(pieces, method=None):
    """The complete messages: requests, or the responses to requests of that method."""
    parser, head, body, messages = Parser(), None, b"", []
    for piece in [*pieces, None]:
        parser.feed_eof() if piece is None else parser.feed(piece)
        while head := head or (parser.response(method) if method else parser.request()):
            body += parser.body()
            if not parser.done:
                break
            start = head.status if method else (head.method.encode(), head.target)
            messages.append((start, comparable(head.headers), body))
            head, body = None, b""
    return messages


def theirs(data, method=None):
    messages = []
    while data:
        peer = h11.Connection(h11.CLIENT if method else h11.SERVER)
        if method:
            peer.send(h11.Request(method=method, target="/", headers=[("host", "a")]))
        peer.receive_data(data)
        peer.receive_data(b"")
        while isinstance(head := peer.next_event(), h11.InformationalResponse):
            pass
        body = b""
        while isinstance(event := peer.next_event(), h11.Data):
            body += event.data
        start = head.status_code if method else (head.method, head.target)
        messages.append((start, comparable(head.headers), body))
        data = peer.trailing_data[0]
    return messages


def comparable(headers):
    # h11 lowers the case of this one value.
    return [(k, v.lower() if k == b"transfer-encoding" else v) for k, v in headers]


def headers_and_body(rng, bodiless=False):
    def text(alphabet, most):
        return bytes(rng.choices(alphabet, k=rng.randint(0, most)))

    lines = [
        b"X%b:%b\r\n" % (text(b"aB-_.1", 5), text(b'aZ \t:,"\xe9', 9))
        for _ in range(rng.randint(0, 3))
    ]
    parts = [b"." + text(b"a0\r\n\x00\xff", 20) for _ in range(rng.randint(0, 3))]
    if rng.random() < 0.5:
        body = b"".join(parts)
        lines.append(b"Content-Length: %d\r\n" % len(body))
    else:
        lines.append(
            rng.choice([b"Transfer-Encoding: chunked\r\n", b"transfer-encoding:Chunked\r\n"])
        )
        sizes = [b"%x", b"%X", b"00%x", b"%x;a=b", b"%x "]
        body = b"".join(rng.choice(sizes) % len(part) + b"\r\n" + part + b"\r\n" for part in parts)
        body += rng.choice([b"0\r\n\r\n", b"00;x\r\n\r\n", b"0\r\nSum: 1\r\n\r\n"])
    rng.shuffle(lines)
    return b"".join(lines) + b"\r\n" + (b"" if bodiless else body)


def a_request(rng):
    line = rng.choice([b"GET /", b"POST /a%2Fb?c=d", b"OPTIONS *"])
    return line + b" HTTP/1.1\r\nHost: a:1\r\n" + headers_and_body(rng)


def a_response(rng, method):
    status = rng.choice([b"200 OK", b"200", b"404 Not Found", b"204 ", b"304 Same"])
    bodiless = method == "HEAD" or status[:3] in (b"204", b"304")
    interim = rng.choice([b"", b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 103 \r\nA: b\r\n\r\n"])
    return interim + b"HTTP/1.1 %b\r\n" % status + headers_and_body(rng, bodiless)


@pytest.mark.parametrize("method", [None, "GET", "HEAD"])
def test_agrees_with_h11_cut_at_every_byte(method):
    rng = random.Random(2)
    for _ in range(60):
        data = b"".join(a_response(rng, method) if method else a_request(rng) for _ in range(2))
        if method == "GET":
            data += b"HTTP/1.0 200 OK\r\n\r\nuntil the close"
        expected = theirs(data, method)
        assert len(expected) >= 2
        assert ours([bytes([byte]) for byte in data], method) == expected
        for cut in range(len(data)):
            assert ours([data[:cut], data[cut:]], method) == expected


def test_a_damaged_request_is_refused_or_read_as_h11_reads_it():
    rng = random.Random(3)
    accepted = refused = 0
    for _ in range(5000):
        data = bytearray(a_request(rng))
        at = rng.randrange(len(data))
        data[at : at + rng.randint(0, 1)] = rng.choice([b"", *(b"%c" % c for c in b" \r\n\0:0+")])
        parser = Parser()
        parser.feed(data)
        try:
            whole = parser.request() and parser.body() is not None and parser.done
        except ProtocolError:
            refused += 1
            continue
        message = bytes(data[: len(data) - len(parser.buffer)])
        if whole and b" ;" not in message:  # The RFC allows that space, and h11 does not.
            accepted += 1
            assert ours([message]) == theirs(message)
    assert accepted > 500 and refused > 500


@pytest.mark.parametrize(
    ("data", "status", "cause"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", 400, "Host"),
        (POST + b"Host: a\r\n\r\n", 400, "Host"),
        (b"GET / HTTP/1.1\r\nHost: a b\r\n\r\n", 400, "Host"),
        (b"GET http://user@a/ HTTP/1.1\r\nHost: a\r\n\r\n", 400, "Host"),
        (b"GET / HTTP/1.1\nHost: a\n\n", 400, "CRLF"),
        (b"GET / HTTP/2.0\r\n\r\n", 400, "request line"),
        (b"GET /\x1b HTTP/1.1\r\nHost: a\r\n\r\n", 400, "request line"),
        (b"GET a HTTP/1.1\r\nHost: a\r\n\r\n", 400, "slash"),
        (b"GET / HTTP/1.1\r\n Host: a\r\n\r\n", 400, "Name: value"),
        (b"\x16\x03\x01", 400, "TLS"),
        *[
            (POST + line + b"\r\n\r\n", 400, "Name: value")
            for line in [b"A : b", b"A: b\r\n c", b"A: b\rc", b"A: \0", b"A: b\nC: d", b": b"]
        ],
        *[
            (POST + b"Content-Length: %b\r\n\r\n" % length, 400, "Content-Length")
            for length in [b"+3", b"1_0", b"-1", b"", b"1, 2", b"1\r\nContent-Length: 2", b"9" * 19]
        ],
        (POST + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400, "both"),
        (POST + b"Transfer-Encoding: chunked, gzip\r\n\r\n", 400, "chunked"),
        (CHUNKED.replace(b"1.1", b"1.0"), 400, "HTTP/1.1"),
        *[
            (CHUNKED + line, 400, "hex")
            for line in [b"0x1f\r\n", b"-1\r\n", b"1_0\r\n", b"1\n", b"1;" + b"x" * 2000]
        ],
        (CHUNKED + b"1\r\nabc", 400, "as long as"),
        (CHUNKED + b"0\r\nnot a trailer\r\n\r\n", 400, "Name: value"),
        (CHUNKED + b"0\r\n" + b"A: b\r\n" * 11_000, 431, "64 KiB"),
        (POST + b"A: " + b"b" * 65_536 + b"\r\n\r\n", 431, "64 KiB"),
        (b"GET /" + b"a" * 65_536, 414, "64 KiB"),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_refusals(data, status, cause):
    for pieces in ([data], [bytes([byte]) for byte in data]):
        with pytest.raises(ProtocolError, match=cause) as caught:
            ours(pieces)
        assert caught.value.status == status


def test_a_blank_line_and_an_absolute_target():
    data = b"\r\nGET HTTP://real:1?q HTTP/1.1\r\nHost: other\r\n\r\n"
    assert ours([bytes([byte]) for byte in data]) == [
        ((b"GET", b"/?q"), [(b"host", b"real:1")], b"")
    ]


def test_many_chunks_come_out_as_one_piece():
    parser = Parser()
    parser.feed(CHUNKED + b"2\r\nab\r\n" * 2000)
    parser.request()
    assert parser.body() == b"ab" * 2000


@pytest.mark.parametrize("value", [b"secret\n", b"secret\rA: b", b"secret\0"])
def test_a_bad_outgoing_header_is_refused_unquoted(value):
    for header in [(b"key", value), (value, b"")]:
        with pytest.raises(ProtocolError) as caught:
            encode_headers([header])
        assert "secret" not in str(caught.value)


def test_repeated_headers_are_joined():
    pairs = [(b"a", b"1"), (b"cookie", b"x=1"), (b"a", b"2"), (b"cookie", b"y=2")]
    assert header_dict(pairs) == {"a": "1, 2", "cookie": "x=1; y=2"}
