"""Long threads and a full store, made by copying the rows of one real turn."""

import itertools
import sqlite3
from contextlib import closing
from typing import NamedTuple

from llamphouse import Lampson
from tests.bench.target import UNLIMITED

SAID = "Do you have any of the rye bread that I bought last week, and what does it cost now?"
CROWD, TURNS_EACH = 50_000, 10


class Thread(NamedTuple):
    id: str
    messages: int


class Store:
    """Everything in it is the owner `local`'s, so each interface sees the same."""

    def __init__(self, stage):
        self.stage, self.local = stage, {"workspace": stage.folder, "env": stage.env}
        stage.write("agents/default.agent.json", {"tools": ["*"]})  # Beside the Python agents.
        self.key = stage.key("sweep", "--owner", "local", "--operator", *UNLIMITED)["key"]
        with Lampson(local=self.local) as lampson:
            self._first = lampson.ask(SAID, from_={"id": "local"})["session"]  # As a chat has it.
        self._numbers = itertools.count()

    def thread(self, messages):
        id, turns = f"thread_{next(self._numbers):032x}", messages // 2
        own = {"thread": f"'{id}'", "id": f"SUBSTR(id, 1, 20) || '{id[-6:]}' || n"}
        run = f"SUBSTR(run, 1, 20) || '{id[-6:]}' || n"
        first = f"thread = '{self._first}'"
        self._copy("threads", f"id = '{self._first}'", 1, id=f"'{id}'", tail=messages, turns=turns)
        self._copy("runs", first, turns, **own, turn="turn + n", idempotency_key="NULL")
        own["id"] += " || role"
        self._copy("messages", first, turns, **own, run=run, position="position + 2 * n")
        return Thread(id, messages)

    def crowd(self):
        """A million messages. Each thread keeps the run of its last turn only."""
        id = self.thread(2 * TURNS_EACH).id
        own = {"thread": "thread || '0' || n", "id": "id || '0' || n"}
        self._copy("threads", f"id = '{id}'", CROWD, id=own["id"], updated_at="updated_at - n")
        self._copy("runs", f"thread = '{id}' AND turn = {TURNS_EACH}", CROWD, **own)
        self._copy("messages", f"thread = '{id}'", CROWD, **own, run="run || '0' || n")
        if self.stage.database_url:
            with self._connect() as database:
                database.execute("ANALYZE")

    def _copy(self, table, where, copies, **changes):
        """`changes` are SQL for some columns, in which `n` is the copy's number."""
        with self._connect() as database:
            columns = database.execute(f"SELECT * FROM {table} LIMIT 0").description
            values = ", ".join(str(changes.get(column[0], column[0])) for column in columns)
            database.execute(
                "WITH RECURSIVE copies (n) AS"
                f" (SELECT 0 UNION ALL SELECT n + 1 FROM copies WHERE n + 1 < {copies})"
                f" INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN {table} WHERE {where}"
            )

    def _connect(self):
        if url := self.stage.database_url:
            import psycopg

            return psycopg.connect(url, autocommit=True, options="-c search_path=llamphouse")
        path = self.stage.folder / ".lampson/state/llamphouse.db"
        database = sqlite3.connect(path, timeout=60, isolation_level=None)
        for setting in ("cache_size = -1000000", "temp_store = MEMORY", "synchronous = OFF"):
            database.execute(f"PRAGMA {setting}")
        return closing(database)
