import pytest

from tests.engine.durability import crashes


@pytest.mark.parametrize("mode", crashes.MODES)
def test_kills_lose_no_message_and_repeat_no_effect(tmp_path, mode):
    figures, broken = crashes.run(tmp_path / mode, mode, kills=12, seed=1)
    assert broken == []
    assert figures["repeats refused"]


def test_the_harness_fails_without_the_intent_commit(tmp_path):
    _, broken = crashes.run(tmp_path / "local", "local", kills=12, seed=1, intents=False)
    assert any(line.startswith("repeated: ") for line in broken)
