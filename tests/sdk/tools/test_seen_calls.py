import time

import pytest

from llamphouse.tools.seen_calls import SeenCalls


def test_a_full_memory_never_lets_a_replay_through():
    seen = SeenCalls(capacity=2)
    assert [seen.check(f"c{n}", created=n) for n in (1, 2, 3, 3)] == [False, False, False, True]
    with pytest.raises(LookupError, match="seen="):
        seen.check("c1", created=1)
    assert seen.check("c4", created=3) is False


def test_an_id_is_kept_for_as_long_as_its_signature_can_pass(monkeypatch):
    seen = SeenCalls()
    answers = []
    for now in (700.0, 1300.9, 1302.0):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        answers.append(seen.check("c1", created=1000))
    assert answers == [False, True, False]
