import random

import pytest

from llamphouse.wire.sse import MAX_EVENT, Decoder, frame


def decode(*pieces):
    decoder = Decoder()
    return [event for piece in pieces for event in decoder.feed(piece)] + decoder.finish()


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_a_stream_reads_the_same_however_it_is_cut(newline):
    text = "é中🙂\u2028\u0085".encode()
    stream = (
        b"\xef\xbb\xbfdata: one\n\n: comment\n\nevent: x\nid: 4\ndata:two\ndata\ndata:  three\n\n"
        b"retry: 5\ndatabase: no\n\ndata:\n\n\n\ndata: %b\n\n" % text
    ).replace(b"\n", newline)
    expected = [b"one", b"two\n\n three", text]
    assert decode(*(bytes([byte]) for byte in stream)) == expected
    for cut in range(len(stream)):
        assert decode(stream[:cut], b"", stream[cut:]) == expected


@pytest.mark.parametrize("ending", [b"", b"\n", b"\r", b"\r\n"])
def test_only_finish_gives_an_unterminated_event(ending):
    decoder = Decoder()
    assert decoder.feed(b"data: last" + ending) == []
    assert decoder.finish() == [b"last"]
    assert decoder.finish() == []


def test_a_long_line_in_small_pieces():
    assert decode(b"data: ", *[b"x" * 20] * 100_000, b"\n\n") == [b"x" * 2_000_000]


@pytest.mark.parametrize("piece", [b"x" * 2**20, b"x" * 2**20 + b"\ndata: "], ids=["line", "lines"])
def test_an_endless_event_is_refused(piece):
    with pytest.raises(ValueError, match="64 MiB"):
        decode(b"data: ", *[piece] * (MAX_EVENT // 2**20 + 1))


def test_frames():
    assert frame(b"{}") == b"data: {}\n\n"
    assert frame(b"{}", "done", 0) == b"id: 0\nevent: done\ndata: {}\n\n"
    with pytest.raises(ValueError, match="line break"):
        frame(b"{}", "done\ndata: forged")


def test_any_data_stays_one_event():
    rng = random.Random(1)
    for _ in range(500):
        data = b"".join(rng.choices([b"a", b" ", b":", b"\n", b"\r", b"data: "], k=6))
        assert decode(frame(data)) == [data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")]
