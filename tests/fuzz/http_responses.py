"""Responses read alike however they are cut, and raise only ProtocolError."""

from functools import partial

from tests.fuzz.harness import fuzz, however_cut
from tests.fuzz.http_requests import CHUNKS, SIZED, WORDS, messages


def check(data):
    method = ("POST", "POST", "HEAD", "CONNECT")[len(data) % 4]
    however_cut(partial(messages, take_head=lambda parser: parser.response(method)), data)


if __name__ == "__main__":
    start, interim = b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 100\r\n\r\n"
    fuzz(check, [interim + start + CHUNKS + start + SIZED, b"HTTP/1.0 204 \r\n\r\nab"], WORDS)
