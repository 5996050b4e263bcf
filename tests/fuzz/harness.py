"""Runs a target under atheris: `python -m tests.fuzz.NAME [libFuzzer's options]`, for 40 s.

A target's check gets bytes, and fails by raising. The harness also holds it to linear time.
"""

import gc
import json
import random
import sys
import tempfile
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from types import FunctionType

import atheris

from tests.fuzz.odd import ODD, places, replaced

PUMPED_BYTES, PUMP_ONE_IN, NOTICEABLE_SECONDS = 8000, 150, 0.004


def cuts(data):
    """The same bytes whole, in random pieces, and one at a time."""
    draw = random.Random(data)
    ends = sorted({0, len(data), *(draw.randint(0, len(data)) for _ in range(5))})
    yield [data]
    yield [data[start:end] for start, end in pairwise(ends)]
    if len(data) < 200:
        yield [bytes([byte]) for byte in data]


def however_cut(read, data):
    whole, *others = map(read, cuts(data))
    assert all(other == whole for other in others), (whole, others)
    return whole


def fuzz(check, seeds, words=()):
    for function in gc.get_objects():
        if type(function) is FunctionType and str(function.__module__).startswith("llamphouse"):
            atheris.instrument_func(function)

    def test(data):
        check(data)
        if data and (draw := random.Random(data)).randrange(PUMP_ONE_IN) == 0:
            _check_growth(check, data, draw)

    def mutate(data, most, seed):
        draw = random.Random(seed)
        if (way := draw.randrange(4)) == 0:
            return _with_odd_json(data, draw)[:most]
        if way == 1 and words:
            at = draw.randint(0, len(data))
            return (data[:at] + draw.choice(words) + data[at:])[:most]
        return atheris.Mutate(data, most)

    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        limits = ["-max_total_time=40", "-timeout=20", "-rss_limit_mb=1024", "-max_len=2048"]
        findings = f"-artifact_prefix={tempfile.gettempdir()}/llamphouse-"
        argv = [sys.argv[0], *limits, findings, *sys.argv[1:], corpus]
        atheris.Setup(argv, test, custom_mutator=mutate)
        atheris.Fuzz()


def _with_odd_json(data, draw):
    lines = data.split(b"\n")
    at = draw.randrange(len(lines))
    lead, brace, rest = lines[at].partition(b"{")
    with suppress(ValueError, RecursionError):
        value = json.loads(brace + rest)
        odd = replaced(value, draw.choice(list(places(value))), draw.choice(ODD))
        lines[at] = lead + json.dumps(odd).encode()
    return b"\n".join(lines)


def _check_growth(check, data, draw):
    """Repeats a stretch of the input. Six times as much of it may not take twenty times as long."""
    start = draw.randrange(len(data))
    stretch = data[start : start + draw.choice((1, 2, 3, 4, 6, 10, 30, 100))]

    def seconds(size):
        pumped = data[:start] + stretch * (size // len(stretch)) + data[start:]
        began = time.process_time()
        check(pumped)
        return time.process_time() - began

    def too_steep():
        small = seconds(PUMPED_BYTES)
        return small > NOTICEABLE_SECONDS and seconds(6 * PUMPED_BYTES) > 20 * small

    assert not (too_steep() and too_steep()), f"not linear in {stretch} after {data[:start]}"
