"""Who takes a run, when, and what becomes of it when its worker or the database goes."""

import signal
import threading
import time
from contextlib import closing

import pytest

from llamphouse import tool
from llamphouse.testing import call, say
from tests import services
from tests.api.native.calling import Api
from tests.engine.durability.till import refusal, result, told, until
from tests.stage import eventually

HANG = say("So", then="hang")


def begin(lampson, text, kind="session", **options):
    """The run's id, and the rest of its stream."""
    stream = lampson.stream(text, **options)
    return until(stream, kind)["run"], stream


@pytest.mark.parametrize("mode", ["builtin", "postgres"])
def test_runs_wait_for_a_worker_and_the_backlog_is_bounded(make_cluster, model, mode):
    cluster, model.respond = make_cluster(mode), lambda request: f"re {request.text}"
    cluster.limit(backlog=3)
    lampson = cluster.client()
    streams = [begin(lampson, text, thread="t")[1] for text in "ab"]
    doomed, stream = begin(lampson, "c")
    full = Api(cluster.server.port).post("/messages/stream", {"text": "d"})
    assert (full.status, full.headers["retry-after"]) == (429, "1")
    assert lampson.cancel(doomed)["stopped"] == result(stream)["stopped"] == "cancelled"
    here = cluster.client(url=None, local={"workspace": cluster.folder, "env": cluster.env})
    streams.append(begin(here, "e", thread="t")[1])
    assert not model.requests
    cluster.worker()
    assert [result(stream)["text"] for stream in streams] == ["re a", "re b", "re e"]


def test_one_slot_is_shared_fairly_between_owners(cluster, model):
    model.respond = lambda request: "ok"
    greedy, modest = (cluster.key(name)["key"] for name in ("greedy", "modest"))
    greedy, modest = cluster.client(key=greedy), cluster.client(key=modest)
    streams = [begin(greedy, "g")[1] for _ in range(5)] + [begin(modest, "m")[1] for _ in range(2)]
    cluster.worker("--concurrency", "1")
    assert {result(stream)["text"] for stream in streams} == {"ok"}
    assert "".join(request.text for request in model.requests) in ("gmgmggg", "mgmgggg")


def test_only_working_runs_take_a_slot_and_a_cancel_frees_it(make_cluster, model, till):
    @tool
    def consult() -> str:
        """Ask again."""
        return lampson.ask("inner", timeout=20)["text"]

    cluster = make_cluster("postgres+redis")
    cluster.worker("--concurrency", "1")
    lampson = cluster.client(tools=[consult, *till.tools])
    model.script(call("refund", amount=1), call("consult"), "nested", "outer", HANG, "after")
    assert lampson.ask("parked")["stopped"] == "approval"
    assert lampson.ask("outer")["text"] == "outer" and told(model.requests[-1]) == ["nested"]
    long, _ = begin(lampson, "long", "delta")
    waiting, stream = begin(lampson, "waits")
    time.sleep(0.2)
    assert lampson.job(waiting)["status"] == "queued"
    lampson.cancel(long)
    assert result(stream)["text"] == "after"


def test_a_call_is_claimed_once_and_answered_through_any_node(cluster, model, till):
    cluster.worker()
    first, second = Api(cluster.serve().port), Api(cluster.serve().port)
    asked = threading.Event()
    model.script(lambda _: asked.wait(20) and call("email"), "Sent.")
    clients = [cluster.client(tools=till.tools, url=f"http://127.0.0.1:{first.port}")]
    clients.append(cluster.client(tools=till.tools))
    run, stream = begin(clients[0], "Mail")
    others = [client.resume(run) for client in clients]
    for other in others:
        until(other, "session")
    asked.set()
    assert {result(each)["text"] for each in (stream, *others)} == {"Sent."}
    assert till.effects == [("email",)]

    model.script(call("charge", amount=1), "Paid.")
    _, stream = begin(clients[0], "Pay")
    [(id,)] = eventually(lambda: cluster.sql("SELECT id FROM host_calls WHERE claimed = 1"))
    assert second.post(f"/calls/{id}", {"output": "by the other node"}).status == 200
    assert result(stream)["text"] == "Paid." and told(model.requests[-1]) == ["by the other node"]
    eventually(lambda: not cluster.sql("SELECT 1 FROM host_calls"))


def test_a_call_at_its_time_out_is_unknown_only_if_it_was_claimed(cluster, model, till):
    @tool(timeout=1)
    def slow() -> None:
        """Never answer in time."""
        till.release.wait(30)

    gone = cluster.client(tools=[slow])
    run, _ = begin(gone, "Go")
    gone.close()
    model.script(call("slow"), "One.", call("slow"), "Two.")
    cluster.worker()
    assert result(cluster.client().resume(run))["text"] == "One."
    assert "did not run" in told(model.requests[-1])[0]
    cluster.client(tools=[slow]).ask("Again")
    assert "outcome_unknown" in told(model.requests[-1])[0]


def test_sigterm_finishes_the_short_run_and_hands_on_the_long(cluster, model):
    first, lampson = cluster.worker("--grace", "2"), cluster.client()
    model.script(HANG, say(["sh", "ort"], pace=0.3))
    _, long = begin(lampson, "long", "delta")
    _, short = begin(lampson, "short", "delta")
    assert first.stop() == 0 and result(short)["text"] == "short"
    assert cluster.sql("SELECT status FROM runs WHERE ended_at IS NULL") == [("queued",)]
    model.script("elsewhere")
    cluster.worker()
    assert result(long)["text"] == "elsewhere"


def test_a_frozen_worker_loses_its_run_and_starts_no_tool(cluster, model, till):
    cluster.limit(lease_seconds=1)
    frozen, lampson = cluster.worker().process, cluster.client(tools=till.tools)
    model.script(lambda _: frozen.send_signal(signal.SIGSTOP) or call("email"), "Done.", "More.")
    run, stream = begin(lampson, "Go", thread="t")
    model.wait(1)
    other = cluster.worker()
    assert result(stream)["text"] == "Done."
    before = list(lampson.resume(run))
    other.kill()
    frozen.send_signal(signal.SIGCONT)
    assert lampson.ask("More", thread="t")["text"] == "More."
    assert list(lampson.resume(run)) == before and not till.effects


def test_an_outage_longer_than_a_lease_moves_no_run(cluster, model):
    with closing(services.Postgres().start()) as postgres:
        cluster.env["LLAMPHOUSE_DATABASE_URL"] = cluster.database_url = postgres.database()
        cluster.limit(lease_seconds=2)
        for worker in [cluster.start_worker(), cluster.start_worker()]:
            worker.ready()
        back = threading.Event()
        model.respond = lambda _: back.wait(60) and "Survived."
        _, stream = begin(cluster.client(), "Go")
        model.wait(1)
        postgres.stop()
        time.sleep(2.5)
        postgres.start()
        time.sleep(1.5)
        back.set()
        assert result(stream)["text"] == "Survived."
        assert cluster.sql("SELECT fence, recoveries FROM runs") == [(1, 0)]


def test_a_run_that_makes_progress_outlives_any_number_of_workers(make_cluster, model, till):
    cluster = make_cluster("builtin")
    cluster.limit(recoveries=1)
    cluster.worker()
    model.script(HANG, call("email"), HANG, "Done.")
    _, stream = begin(cluster.client(tools=till.tools), "Go")
    for requests in (1, 3):
        model.wait(requests)
        cluster.workers[-1].kill()
        cluster.worker()
    assert result(stream)["text"] == "Done."


def test_only_the_run_that_kills_its_workers_is_given_up(make_cluster, model):
    cluster = make_cluster("builtin")
    cluster.limit(recoveries=1)
    first, lampson = cluster.worker(), cluster.client()
    model.script(HANG, HANG)
    runs = {text: begin(lampson, text, "delta")[0] for text in ("poison", "harmless")}
    model.respond = lambda request: (
        cluster.workers[-1].kill() or "" if request.text == "poison" else say("Fine.", pace=0.2)
    )
    first.kill()
    killed = cluster.start_worker()
    killed.process.wait(30)
    cluster.worker()
    assert result(lampson.resume(runs["harmless"]))["text"] == "Fine."
    assert refusal(list, lampson.resume(runs["poison"])).code == "crash_loop"
