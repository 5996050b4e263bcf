"""Applications that name their Postgres and Redis, run as their authors run them."""

import os
import signal
import socket
import sys
from contextlib import closing, suppress

import pytest
import redis

from tests import services
from tests.cluster.rig import Worker
from tests.engine.durability.till import result, until
from tests.stage import eventually

IMPORTS = """
from llamphouse.core.data_stores.postgres_store import PostgresDataStore
from llamphouse.core.queues.redis_queue import RedisQueue
from llamphouse.core.streaming.event_queue.redis_event_queue import RedisEventQueue

class Where(Agent):
    async def run(self, context):
        await context.insert_message(str(os.getpid()))
"""
QUEUES = "run_queue=RedisQueue(), event_queue_class=RedisEventQueue"


@pytest.fixture
def services_for(folder):
    with closing(services.Redis().start()) as server:
        folder.env |= {"REDIS_URL": server.url, "DATABASE_URL": services.postgres().database()}
        yield server


@pytest.fixture
def work(folder):
    workers = []

    def start(*words):
        log = folder.path / f"worker-{len(workers)}.log"
        workers.append(Worker([sys.executable, *words], os.environ | folder.env, log))
        return workers[-1].ready()

    yield start
    for worker in workers:
        worker.kill()


def test_each_worker_takes_the_runs_of_its_own_agents(folder, services_for, work):
    def program(*ids):
        agents = ", ".join(f"Where(id={id!r})" for id in ids)
        return f"{IMPORTS}app = LLAMPHouse([{agents}], data_store=PostgresDataStore(), {QUEUES})"

    folder.write(program("a", "b"), "api.py")
    lampson = folder.client(folder.start("-m", "llamphouse", "--no-workers", "api.py", "--port", 0))
    folder.write(program("a"), "a.py")
    first = work("-m", "llamphouse", "worker", "a:app")
    waiting = lampson.stream("Hi", agent="b")
    until(waiting, "session")
    assert lampson.ask("Hi", agent="a")["text"] == str(first.process.pid)
    made = "DistributedWorker(os.environ['REDIS_URL'], PostgresDataStore(), [Where(id='b')])"
    second = work(folder.write(f"{IMPORTS}asyncio.run({made}.run_forever())", "b.py"))
    assert result(waiting)["text"] == str(second.process.pid)

    with redis.Redis.from_url(services_for.url) as client:
        [stream] = client.keys("llamphouse:*:work")
        assert len(client.xinfo_groups(stream)) == 2 and client.xlen(stream)
    services_for.stop()
    assert lampson.ask("Hi", agent="a", timeout=20)["text"] == str(first.process.pid)
    assert first.stop() == second.stop() == 0


def test_redis_beside_sqlite_serves_one_file(folder, services_for):
    server = folder.serve(f"{IMPORTS}app = LLAMPHouse([echo], {QUEUES})")
    assert folder.client(server).ask("a")["text"] == "echo: a"
    assert "only processes on this machine" in server.output
    assert folder.client(folder.serve(f"{IMPORTS}app = LLAMPHouse([echo], {QUEUES})")).agents()
    folder.env["LAMPSON_HOME"] = str(folder.path / "another machine")
    assert "a SQLite file of its own" in folder.command("app.py", "--port", "0").stderr


@pytest.mark.parametrize(
    ("parts", "words", "remedy"),
    [
        (f"data_store=InMemoryDataStore(), {QUEUES}", "serve --port 0", "PostgresDataStore()"),
        ("data_store=InMemoryDataStore()", "worker", "PostgresDataStore()"),
        ("data_store=InMemoryDataStore()", "serve --port 0 --processes 2", "PostgresDataStore()"),
        ("run_queue=RedisQueue('http://user:secret@127.0.0.1:1')", "worker", "redis://"),
        ("", "worker --concurrency 0", "1 or more"),
    ],
)
def test_what_cannot_work_is_refused_at_start(folder, services_for, parts, words, remedy):
    done = folder.command(*words.split(), folder.write(f"app = LLAMPHouse([echo], {parts})"))
    assert done.returncode == 1 and remedy in done.stderr and "secret" not in done.stderr


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_processes_share_a_port_and_end_with_their_parent(folder, how):
    def is_closed():
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", server.port)):
            return False
        return True

    def ask():
        with closing(folder.client(server)) as lampson:
            return int(lampson.ask("Hi")["text"])

    server = folder.serve(f"{IMPORTS}app = LLAMPHouse([Where(id='a')])", "--processes", 2)
    first = ask()
    os.kill(first, signal.SIGSTOP)
    second = ask()
    os.kill(first, signal.SIGKILL)
    assert len({first, second, server.process.pid}) == 3
    eventually(lambda: server.output.count("serves") == 3)
    assert server.stop(how) == (0 if how == signal.SIGTERM else -how)
    eventually(is_closed)


def test_a_replacement_that_cannot_start_does_not_end_the_others(folder):
    def ask():
        with closing(folder.client(server)) as lampson:
            return int(lampson.ask("Hi")["text"])

    outage = folder.path / "outage"
    guard = f"assert not os.path.exists({str(outage)!r}), 'an outage'\n"
    server = folder.serve(f"{IMPORTS}{guard}app = LLAMPHouse([Where(id='a')])", "--processes", 2)
    eventually(lambda: server.output.count("serves") == 2)
    outage.touch()
    os.kill(first := ask(), signal.SIGKILL)
    eventually(lambda: server.output.count("starting another") > 1 or server.process.poll())
    assert server.process.poll() is None and "an outage" in server.output and ask() != first
    outage.unlink()
    eventually(lambda: server.output.count("serves") == 3)
