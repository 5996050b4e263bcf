"""A call runs only if the model finished asking for it, and only on its own approval."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime
from decimal import Decimal

import pytest

from llamphouse import tool
from llamphouse.testing import call, fail, raw, say
from tests import services
from tests.engine.durability.till import goes_on, refusal, texts, told
from tests.sdk.rig import chunk, launcher, local_client, piece, streamed


def test_a_reused_id_inherits_no_approval_and_no_result(local, model, till):
    model.script(*[streamed(piece("call_0", "refund", '{"amount": 5}', index=0))] * 2, "Done.")
    lampson = local.client(tools=till.tools)
    [first] = lampson.ask("go", thread="t")["approvals"]
    [second] = lampson.approve(first["id"])["approvals"]
    assert first["id"] != second["id"] and lampson.deny(second["id"], "once")["text"] == "Done."
    paid, denied = told(goes_on(lampson, model))
    assert (paid, till.effects) == ("refunded 5", [("refund", 5)]) and "once" in denied


def test_what_is_cut_off_runs_nothing_and_what_is_empty_runs(local, model, till):
    lampson = local.client(tools=till.tools)
    for arguments in ('{"to": "An', ""):  # The tool needs none, so it could run on a guess.
        model.script(streamed(piece("a", "email", arguments, index=0), finish="length"))
        assert lampson.ask("go", thread="t")["stopped"] == "length"
    assert till.effects == []

    model.script(streamed(piece("a", "email", ""), piece("b", "email", None)), "Sent.")
    lampson.ask("go", thread="t")
    sent = model.requests[-1].messages[-3]["tool_calls"]
    assert [each["function"]["arguments"] for each in sent] == ["{}", "{}"]
    assert till.effects == [("email",)] * 2


def test_a_stream_goes_on_past_the_words_before_a_call(local, model, till):
    model.script([say("Let me check.", finish="stop"), call("email")], "Sent.")
    events = list(local.client(tools=till.tools).stream("go"))
    assert [event["data"]["text"] for event in events if event["kind"] == "done"] == ["Sent."]
    assert till.effects == [("email",)]


def test_a_lasting_error_inside_a_stream_is_not_retried(local, model):
    lampson, error = local.client(), {"error": {"code": 401, "message": "Revoked."}}
    for before in ([], [chunk(content="So")]):
        model.script(raw(*before, error, b"data: [DONE]\n\n"))
        assert "Revoked." in str(refusal(lampson.ask, "go", thread="t"))
    assert len(model.requests) == 2
    goes_on(lampson, model)


def test_results_that_can_never_fit_end_the_run_and_not_the_thread(local, model):
    overflow = fail(400, "Too long.", code="context_length_exceeded")
    pages = [call("page") for _ in range(3)]
    model.script(pages)
    model.respond = lambda request: overflow if request.results else "The gist."
    lampson = local.client(tools=[tool(lambda: "x" * 9000, name="page", description="Read.")])
    error = refusal(lampson.ask, "go", thread="t")
    assert error.code == "context_overflow" and "context window" in str(error)
    assert len(model.requests) < 12
    goes_on(lampson, model)


def test_order_is_that_of_writing_when_the_clock_stands(local, model, till):
    frozen = "import time\nnow = time.time()\ntime.time = lambda: now\n"
    frozen += "time.time_ns = lambda: int(now * 1e9)"
    lampson = local_client(local, command=launcher(local, frozen))
    lampson.tool(lambda: "noon", name="now", description="The time.")
    model.script(call("now"))
    model.default = "ok"
    for text, thread in [("one", "t"), *zip("uvwxyz", "uvwxyz", strict=True), ("two", "t")]:
        lampson.ask(text, thread=thread)
    assert [each["text"] for each in lampson.history("t")] == ["one", "", "noon", "ok", "two", "ok"]
    assert [each["thread"] for each in lampson.threads()] == list("tzyxwvu")


@pytest.mark.parametrize("mode", ["builtin", "postgres"])
def test_an_odd_result_is_stored_as_strict_json(make_stage, model, mode):
    odd = {"at": datetime(2026, 1, 2), "sum": Decimal("0.10"), "raw": b"\xff", "avg": float("nan")}
    stage = make_stage(mode)
    model.script(call("look"), "Seen.")
    lampson = stage.client(tools=[tool(lambda: odd, name="look", description="Look.")])
    lampson.ask("go", thread="t")
    assert json.loads(texts(lampson, "tool")[0], parse_constant=pytest.fail)["sum"] == "0.10"
    for table in ("messages", "steps", "events"):
        cells = [cell for row in rows(stage, table) for cell in row if str(cell)[:1] in ("{", "[")]
        assert cells and [json.loads(cell, parse_constant=pytest.fail) for cell in cells]


def rows(stage, table):
    if stage.database_url:
        return services.sql(stage.database_url, f"SELECT * FROM {table}")
    with closing(sqlite3.connect(stage.folder / ".lampson/state/llamphouse.db")) as database:
        return database.execute(f"SELECT * FROM {table}").fetchall()
