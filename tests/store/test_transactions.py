"""What the engine relies on, asked of the database itself."""

import asyncio
import random
from contextlib import asynccontextmanager
from uuid import uuid4

import pytest

from llamphouse_server.store import records, threads
from llamphouse_server.store.interface import EVERYONE, Disconnected, acting_for
from llamphouse_server.store.postgres.url import PostgresDataStore
from tests.services import PASSWORD, postgres, sql
from tests.stage import eventually


@pytest.fixture
def url():
    return postgres().database()


@asynccontextmanager
async def opened(url, owner="ann"):
    from llamphouse_server.store.postgres.database import PostgresDatabase

    database = PostgresDatabase(PostgresDataStore(url), owner)
    await database.open()
    try:
        yield database
    finally:
        await database.close()


def put(id, owner="ann"):
    return lambda tx: records.put(tx, owner, "note", id, {})


def ids(tx):
    """Forgets the owner."""
    return [id for (id,) in tx.execute("SELECT id FROM records ORDER BY id")]


@pytest.mark.parametrize("rights", ["SUPERUSER", "NOSUPERUSER"])
def test_a_query_that_forgets_its_owner_reaches_no_other_owner(url, rights):
    user, name = f"user_{uuid4().hex}", url.rpartition("/")[2]
    sql(url, f"CREATE ROLE {user} LOGIN {rights} PASSWORD '{PASSWORD}'")
    sql(url, f"GRANT CREATE ON DATABASE {name} TO {user}")

    async def check():
        async with opened(postgres().url(name, user), owner="") as database:
            for owner in ("ann", "bob"):
                with acting_for(owner):
                    await database.write(put(owner, owner))
            assert await database.read(ids) == []
            with acting_for("ann"):
                widened, after = database.write(lambda tx: tx.widen()), database.write(ids)
                assert (await widened, await after) == (None, ["ann"])
                with pytest.raises(Exception, match="row-level security"):
                    await database.write(put("planted", "bob"))
                await database.write(lambda tx: tx.execute("DELETE FROM records"))
            with acting_for(EVERYONE):
                assert await database.read(ids) == ["bob"]

    asyncio.run(check())
    forced = sql(
        url,
        "SELECT DISTINCT relforcerowsecurity FROM pg_class JOIN pg_attribute ON attrelid = oid"
        " WHERE relnamespace = 'llamphouse'::regnamespace AND relkind = 'r' AND attname = 'owner'",
    )
    assert forced == [(True,)]


def test_a_failed_write_does_not_undo_those_that_share_its_commit(url):
    def bad_sql(tx):
        put("lost")(tx)
        tx.execute("INSERT INTO records (owner) VALUES (?)", ("ann",))

    def bad_code(tx):
        put("lost too")(tx)
        raise KeyError

    async def check():
        async with opened(url) as database:
            told = []
            works = [put("a"), bad_sql, put("b"), bad_code, bad_sql, put("c")]
            asked = [
                database.write(work, lambda n=n: told.append(n)) for n, work in enumerate(works)
            ]
            outcomes = await asyncio.gather(*asked, return_exceptions=True)
            assert told == [n for n, error in enumerate(outcomes) if not error] == [0, 2, 5]
            assert await database.read(ids) == ["a", "b", "c"]

    asyncio.run(check())


def test_a_nul_does_not_end_an_id(url):
    async def check():
        async with opened(url) as database:
            await database.write(put("a"))
            assert await database.read(lambda tx: records.get(tx, "ann", "note", "a\0b")) is None

    asyncio.run(check())


def test_batches_that_cross_neither_deadlock_nor_repeat_work(url):
    def take_turn(name, log, number):
        def work(tx):
            thread = threads.named(tx, "ann", "a", name, lock=True)
            thread = thread or threads.create(tx, "ann", "a", name)
            log.append(number)
            threads.take_turn(tx, thread, "a", None)

        return work

    async def node(seed):
        log, choose = [], random.Random(seed).choice
        async with opened(url) as database:
            works = [take_turn(choose("abcdef"), log, number) for number in range(100)]
            await asyncio.gather(*map(database.write, works))
        return log

    async def check():
        assert await asyncio.gather(*map(node, range(3))) == [list(range(100))] * 3

    asyncio.run(check())
    assert sql(url, "SELECT COUNT(*), SUM(turns) FROM threads") == [(6, 300)]


def test_a_connection_lost_in_a_batch_acknowledges_none_of_it(url):
    def cut(tx):
        [(process,)] = tx.execute("SELECT pg_backend_pid()")
        threads.create(tx, "ann", "a", "named")
        sql(url, "SELECT pg_terminate_backend(%s, 5000)", (process,))
        put("b")(tx)

    async def check():
        async with opened(url) as database:
            asked = map(database.write, (put("a"), cut, put("c")))
            outcomes = await asyncio.gather(*asked, return_exceptions=True)
            assert list(map(type, outcomes)) == [Disconnected, Disconnected, type(None)]
            assert await database.read(ids) == ["c"]

    asyncio.run(check())


def test_others_hear_of_committed_runs_and_of_gaps(url):
    runs = {("ü" * 512, f"run_{number}") for number in range(30)}

    def announce(tx):
        for run in runs:
            tx.announce(run)

    def fail(tx):
        tx.announce(("ann", "never"))
        raise KeyError

    async def check():
        async with opened(url) as one, opened(url) as other, asyncio.timeout(30):
            news = asyncio.Queue()
            other.notifier.listen(news.put_nowait)
            for _ in range(2):
                assert await news.get() is None
                await other.write(lambda tx: tx.announce(("ann", "its own")))
                await asyncio.gather(one.write(fail), one.write(announce), return_exceptions=True)
                heard = set()
                while not heard >= runs:
                    heard |= await news.get()
                assert heard == runs
                postgres().end_sessions(url)

    asyncio.run(check())


def test_a_write_whose_last_statement_fails_costs_no_other_write(url):
    """Those statements are sent with the next write's, or with the commit."""

    def write(id, faults, runs):
        def work(tx):
            if "before" in faults:
                raise KeyError
            assert tx.execute("UPDATE records SET position = position + 1 WHERE id = ''").rowcount
            runs.append(id)
            put(id)(tx)
            tx.announce(("ann", id))
            if "sql" in faults:
                tx.execute("INSERT INTO records (owner) VALUES (?)", ("ann",))
            for _ in range(300 * ("long" in faults)):
                tx.execute("SELECT 1")
            if "code" in faults:
                raise KeyError

        return put(id) if "blind" in faults else work

    async def check():
        chance, kept, news = random.Random(1), [""], set()
        kinds = [*[""] * 4, "blind", "before", "sql", "sql", "code", "long", "sql long", "sql code"]
        async with opened(url) as database:
            await database.write(put(""))
            database.notifier.committed = news.update
            for batch in range(60):
                chosen = {f"{batch}-{n}": chance.choice(kinds) for n in range(chance.randint(1, 5))}
                runs = []
                asked = [database.write(write(id, kind, runs)) for id, kind in chosen.items()]
                outcomes = await asyncio.gather(*asked, return_exceptions=True)
                good = [id for id, kind in chosen.items() if kind in ("", "blind", "long")]
                assert [id for id, bad in zip(chosen, outcomes, strict=True) if not bad] == good
                assert runs == [id for id in chosen if chosen[id] not in ("blind", "before")]
                assert {id for _, id in news} == set(good) & set(runs)
                kept += good
                news.clear()
            assert await database.read(ids) == sorted(kept)

    asyncio.run(check())


def test_reads_that_postgres_cuts_short_open_no_more_connections(url):
    async def check():
        async with opened(url) as database:
            slow = "SELECT pg_sleep(9)"
            for _ in range(8):
                with pytest.raises(Disconnected):
                    await database.read(
                        lambda tx: (
                            tx.execute("SET LOCAL statement_timeout = 5"),
                            tx.execute(slow).fetchall(),
                        )
                    )
            sessions = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
            await asyncio.to_thread(eventually, lambda: len(sql(url, sessions)) <= 2, 5)

    asyncio.run(check())


def test_a_notification_from_another_program_does_not_end_listening(url):
    async def check():
        async with opened(url) as listener, opened(url) as other:
            heard = asyncio.Queue()
            listener.notifier.listen(heard.put_nowait)
            async with asyncio.timeout(20):
                await heard.get()
                sql(url, "NOTIFY llamphouse; NOTIFY llamphouse, 'wake [1]'")
                await other.write(lambda tx: tx.announce(("ann", "run")))
                while ("ann", "run") not in (await heard.get() or ()):
                    pass

    asyncio.run(check())


def test_a_commit_waits_for_its_own_locks_whatever_its_last_write_was(url):
    """As NOTIFY does, for one that all processes' commits share."""
    import psycopg

    lock = "SELECT pg_advisory_xact_lock(1)"
    waited = "SELECT 1 FROM pg_locks WHERE waitstart < clock_timestamp() - interval '50 ms'"

    async def check():
        async with opened(url) as database:
            database.notifier.committing = lambda tx, _: tx.execute(lock)
            with psycopg.connect(url) as other:
                other.execute(lock)
                written = asyncio.gather(database.write(put("a")), database.write(put("b")))
                await asyncio.to_thread(eventually, lambda: written.done() or sql(url, waited))
            await written

    asyncio.run(check())
