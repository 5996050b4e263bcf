import asyncio
import json
import subprocess
import sys
import time
import traceback
from urllib.parse import quote

import pytest

from llamphouse.testing import fail, raw, say
from llamphouse_server.models import calling
from llamphouse_server.models.interface import Prompt
from tests.models.harness import KEY, Caller, user

SOME_TEXT = {"choices": [{"delta": {"content": "The total is 1"}}]}
BUSY = {"error": {"code": 502, "message": "upstream busy"}}


@pytest.fixture
def waits(monkeypatch):
    """The seconds that each retry would have waited."""
    asked = []

    async def note(seconds):
        asked.append(seconds)

    monkeypatch.setattr(calling.asyncio, "sleep", note)
    return asked


def error(status, body, **headers):
    return raw(json.dumps(body).encode(), status=status, headers=headers)


@pytest.mark.parametrize(
    "broken",
    [
        raw(SOME_TEXT),
        raw(SOME_TEXT, then="drop"),
        raw(SOME_TEXT, BUSY, b"data: [DONE]\n\n"),
        raw(SOME_TEXT, {"choices": [{"finish_reason": "error"}]}),
        raw(SOME_TEXT, {"type": "error", "error": {"type": "overloaded_error"}}),
    ],
)
def test_the_text_of_each_failed_attempt_is_taken_back(server, waits, broken):
    caller = Caller(server, retries=1)
    assert caller.ask(broken, "Twelve").text == "Twelve"
    assert caller.seen == ["The total is 1", None, "Twelve"]
    assert caller.fault(broken, broken).kind == "passing"
    assert caller.seen == ["The total is 1", None] * 2


def test_retries_back_off_and_end_with_the_providers_reason(server, waits):
    caller = Caller(server)
    fault = caller.fault(fail(500), fail(529), fail(408), raw(BUSY))
    assert str(fault) == "the model 'm' failed while answering: upstream busy (tried 4 times)"
    assert 0 < waits[0] <= 0.25 < waits[1] < waits[2] <= 2.25
    assert caller.seen == []


RETRY_INFO = {"message": "You exceeded your current quota", "details": [{"retryDelay": "37s"}]}
NOON = "Mon, 01 Jan 2024 12:00:%s GMT"


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        (fail(429, headers={"retry-after": "2"}), 2),
        (fail(429, headers={"retry-after": "9", "retry-after-ms": "1500"}), 1.5),
        (fail(503, headers={"retry-after": NOON % "30", "date": NOON % "00"}), 30),
        (error(429, [{"error": RETRY_INFO}]), 37),
        (fail(400, headers={"x-should-retry": "true", "retry-after": "1"}), 1),
        *(
            (fail(429, headers={"retry-after": odd}), pytest.approx(0.2, abs=0.1))
            for odd in ("soon", "nan", "-5", NOON % "00")
        ),
    ],
)
def test_the_wait_that_the_provider_asks_for_is_kept(server, waits, refusal, seconds):
    caller = Caller(server)
    assert caller.ask(refusal, "Hi").text == "Hi"
    assert waits == [seconds]
    assert len(caller.warnings) == (waits[0] >= 5)


@pytest.mark.parametrize(
    ("refusal", "kind", "words"),
    [
        (fail(429, "No money", code="insufficient_quota"), "fatal", "No money"),
        (error(429, {"error": {"details": [{"quotaId": "RequestsPerDay"}]}}), "fatal", "PerDay"),
        (fail(400, "Your credit balance is too low"), "fatal", "too low"),
        (fail(429, headers={"retry-after": "10800"}), "passing", "wait of 10800 s"),
        (fail(401), "fatal", "check 'providers[0].key' in config.json"),
        (fail(400, "API key not valid."), "fatal", "not valid"),
        (fail(400, "Unsupported parameter: 'top_p'"), "fatal", "top_p"),
        (fail(404, "No such model"), "fatal", "check the model's name"),
        (raw(status=307, headers={"location": "/elsewhere"}), "fatal", "307"),
        (fail(500, headers={"x-should-retry": "false"}), "fatal", "500"),
        (raw(status=400), "rejected", "answered 400"),
        (error(422, {"detail": "Bad image"}), "rejected", ": Bad image"),
        (error(400, {"error": {"message": "A", "metadata": {"raw": "B"}}}), "rejected", "A: B"),
        (raw(b"\x1b[2J\xff\x00" + b"long " * 99_999, status=400), "rejected", "long long"),
        (fail(400, "Too long", code="context_length_exceeded"), "overflow", "Too long"),
        (fail(400, "prompt is too long: 9 tokens > 8"), "overflow", "9 tokens"),
        (fail(400, "It exceeds the maximum number of tokens allowed"), "overflow", "maximum"),
        (error(500, {"error": {"type": "exceed_context_size_error"}}), "overflow", "500"),
        (raw({"error": "the input length exceeds the context length"}), "overflow", "input"),
    ],
)
def test_what_waiting_cannot_mend_fails_at_once_and_says_why(server, refusal, kind, words):
    fault = Caller(server).fault(refusal)
    assert (fault.kind, len(server.requests)) == (kind, 1)
    assert words in str(fault) and len(str(fault)) < 900 and str(fault).isprintable()


def test_no_secret_is_in_a_fault_or_its_causes(server):
    url = server.url.replace("//", "//me:hunter2%40x@") + "?key=Qu3ry%2FSecret"
    caller = Caller(server, baseUrl=url, retries=0)
    quoted = f"{KEY} {quote(KEY, safe='')} hunter2@x Qu3ry/Secret"
    cut = [fail(400, "." * padding + KEY) for padding in range(750, 780, 5)]
    for reply in fail(401, quoted), raw({"choices": quoted}), raw({"error": quoted}), *cut:
        fault = caller.fault(reply)
        told = "".join(traceback.format_exception(fault))
        assert fault.__context__ is None
        assert not any(secret in told for secret in ("sk-", "Ab3", "hunter2", "Qu3ry"))
    assert server.requests[0].path == "/v1/chat/completions?key=Qu3ry%2FSecret"
    server.close()
    told = str(caller.fault())
    assert "Could not connect" in told and "Qu3ry" not in told


@pytest.mark.parametrize("filler", [b"", b": alive\n\n", {"type": "ping"}])
def test_silence_and_pings_end_at_the_idle_limit(server, filler):
    caller = Caller(server, idleSeconds=0.2, retries=0)
    fault = caller.fault(raw(SOME_TEXT, *[filler, 0.05] * 200, {"error": "too late"}))
    assert fault.kind == "passing" and "nothing for 0.2 s" in str(fault)
    assert caller.seen == ["The total is 1", None]


def test_a_slow_answer_that_keeps_coming_is_left_alone(server):
    assert Caller(server, idleSeconds=0.6).ask(say("a " * 15, pace=0.1)).text == "a " * 15


@pytest.mark.parametrize("then", ["hang", "drop"])
def test_a_whole_reply_survives_what_follows_it(server, then):
    whole = raw(SOME_TEXT, {"choices": [{"finish_reason": "stop"}]}, then=then)
    assert Caller(server, idleSeconds=0.3).ask(whole).text == "The total is 1"


@pytest.mark.parametrize("idle", [0.2, 60])
def test_the_idle_limit_and_a_cancel_both_close_the_socket(server, idle):
    caller = Caller(server, idleSeconds=idle, retries=0)
    server.script(say("Hm", then="hang"))

    async def scenario():
        task = asyncio.create_task(calling.ask(caller.model, Prompt("", [user()]), caller))
        await asyncio.wait([task], timeout=0.5)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        return await asyncio.to_thread(server.requests[0].hung_up.wait, 5)

    assert asyncio.run(scenario())


def test_a_wait_is_real_and_can_be_cancelled(server):
    caller, started = Caller(server), time.monotonic()
    caller.ask(fail(429, headers={"retry-after": "0.4"}), "Hi")
    assert time.monotonic() - started >= 0.4
    server.script(fail(429, headers={"retry-after": "100"}))
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(calling.ask(caller.model, Prompt("", [user()]), caller), 0.3))
    assert len(server.requests) == 3


def test_only_what_is_used_is_imported():
    program = """
import asyncio, sys
before = set(sys.modules)
from llamphouse_server.models import calling, catalog, chat
print(*(name.rpartition(".")[2] for name in set(sys.modules) - before))
"""
    imported = set(
        subprocess.check_output([sys.executable, "-S", "-c", program], text=True).split()
    )
    unwanted = {
        "anthropic",
        "gemini",
        "responses",
        "pathlib",
        "email",
        "datetime",
        "random",
        "hashlib",
    }
    assert "chat" in imported and not imported & unwanted
