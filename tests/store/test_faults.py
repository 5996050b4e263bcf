"""Servers on a Postgres that fails, and on one that they share."""

import signal
import socket
import threading
from contextlib import ExitStack, closing
from datetime import datetime
from decimal import Decimal

from llamphouse import tool
from llamphouse.testing import call, say
from tests.sdk.rig import hanging, of_kind, texts
from tests.services import PASSWORD, Pooler, Postgres, postgres, sql
from tests.stage import eventually

SESSIONS = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"


def two_nodes(stage):
    return [stage.client(url=stage.serve().url) for _ in range(2)]


def held(model, text):
    """The next reply waits for the event that this gives."""
    release = threading.Event()
    model.script(lambda request: release.wait(60) and text)
    return release


def test_losing_every_connection_during_a_model_call_costs_nothing(stage, model, pool):
    here, there = two_nodes(stage)
    release = held(model, "Still here.")
    stream = here.stream("hi", thread="t")
    far = pool.submit(list, there.resume(next(stream)["run"]))
    model.wait(1)
    assert postgres().end_sessions(stage.database_url) >= 4
    release.set()
    assert of_kind(list(stream), "assistant") == of_kind(far.result(30), "assistant")
    assert texts(there.history("t")) == ["hi", "Still here."] and len(model.requests) == 1
    listening = f"SELECT 1 {SESSIONS} AND query LIKE 'LISTEN%'"
    eventually(lambda: len(sql(stage.database_url, listening)) == 2)


def test_callers_ride_out_a_crash_of_postgres(served, model, pool):
    def talk(name):
        for number in range(12):
            lampson.ask(str(number), thread=name)
        return texts(lampson.history(name))

    model.default = "ok"
    with closing(Postgres().start()) as server:
        served.env["LLAMPHOUSE_DATABASE_URL"] = server.database()
        lampson = served.client()
        talks = [pool.submit(talk, name) for name in "abcdefgh"]
        model.wait(24)
        server.restart(signal.SIGQUIT)
        whole = [text for number in range(12) for text in (str(number), "ok")]
        assert [each.result(60) for each in talks] == [whole] * 8
    assert PASSWORD not in served.server.output and "Traceback" not in served.server.output


def test_it_works_behind_a_pooler_in_transaction_mode(stage, model, pool):
    with closing(Pooler(postgres()).start()) as pooler:
        stage.env["LLAMPHOUSE_DATABASE_URL"] = pooler.before(stage.database_url)
        nodes = two_nodes(stage)
        answers = pool.map(lambda n: nodes[n % 2].ask("hi", thread=str(n % 3)), range(24))
        assert [answer["text"] for answer in answers] == ["ok"] * 24
        assert texts(nodes[0].history("0")) == ["hi", "ok"] * 8
        assert "behind a pooler" in stage.server.output


def test_one_request_at_two_nodes_makes_one_run(stage, model, pool):
    nodes = two_nodes(stage)
    for key in "abcdefghij":
        answers = pool.map(lambda node, key=key: node.ask("hi", idempotency_key=key), nodes * 2)
        assert len({answer["run"] for answer in answers}) == 1
    assert len(model.requests) == len(nodes[0].threads()) == 10


def test_one_name_makes_one_key(stage, pool):
    added = pool.map(lambda _: stage.command("key", "add", "shop").returncode, range(4))
    assert sorted(added) == [0, 1, 1, 1]


def test_a_server_that_restarts_takes_its_runs_back_at_once(stage, model):
    stage.write("config.json", {"limits": {"lease_seconds": 600}})
    model.script(hanging())
    stream = stage.client().stream("hi", timeout=30)
    next(stream)
    model.wait(1)
    stage.restart()
    assert list(stream)[-1]["data"]["text"] == "ok"


def test_a_frozen_server_does_not_keep_its_locks(stage, pool):
    import psycopg

    lampson, url = stage.client(), stage.database_url
    lampson.ask("one", thread="t")
    with psycopg.connect(url) as holder:
        holder.execute("SELECT 1 FROM llamphouse.threads FOR UPDATE")
        asked = pool.submit(lampson.ask, "two", thread="t")
        eventually(lambda: sql(url, f"SELECT 1 {SESSIONS} AND wait_event_type = 'Lock'"))
        stage.server.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: sql(url, f"SELECT 1 {SESSIONS} AND state = 'idle in transaction'"))
        assert sql(url, "SET lock_timeout = '20s'; SELECT 1 FROM threads FOR UPDATE") is None
    finally:
        stage.server.process.send_signal(signal.SIGCONT)
    assert asked.result(30)["text"] == "ok"
    assert texts(lampson.history("t")) == ["one", "ok", "two", "ok"]


def test_streams_hold_no_connection(stage, model):
    model.script(hanging())
    lampson = stage.client()
    run = next(lampson.stream("hi"))["run"]
    model.wait(1)
    far = stage.serve()
    request = f"GET /w/default/v1/runs/{run}/events HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()

    def opened():
        reader = socket.create_connection(("127.0.0.1", far.port), timeout=30)
        reader.sendall(request)
        return reader

    with ExitStack() as streams:
        for reader in [streams.enter_context(opened()) for _ in range(200)]:
            assert reader.recv(12) == b"HTTP/1.1 200"
        for _ in range(300):
            opened().close()
        assert stage.client().ask("hi")["text"] == "ok"
        # Each node has its five readers, a writer and a listener.
        assert len(sql(stage.database_url, f"SELECT 1 {SESSIONS}")) <= 14
    eventually(lambda: not sql(stage.database_url, f"SELECT 1 {SESSIONS} AND state != 'idle'"))


def test_odd_text_and_values_come_out_as_they_do_on_sqlite(make_stage, model):
    odd = "a\x00b \udc97c '?' $1 %s \\x41"

    @tool
    def look() -> dict:
        """Look."""
        return {"odd": odd, "at": datetime(2026, 1, 2), "sum": Decimal("0.10"), "avg": float("nan")}

    def outcome(mode):
        model.script(call("look"), say([odd]), "Next.")
        stage = make_stage(mode, mode)
        stage.client(tools=[look]).ask(odd, thread="t", meta={odd: odd})
        stage.restart()
        lampson = stage.client()
        lampson.ask("again", thread="t")
        return texts(lampson.history("t")), [
            each["content"] for each in model.requests[-1].messages
        ]

    history, sent = outcome("postgres")
    assert (history, sent) == outcome("builtin")
    assert history[0] == history[-3] == odd.replace("\udc97", "?") and "0.10" in str(sent)
