"""A workspace: the folder whose `.lampson/` holds the config, the agents and the state."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import BadConfig, StoreFailure
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import LOCAL
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.workers.worker import Presence, Role, Unseen
from llamphouse_server.models.redaction import Secrets
from llamphouse_server.models.sources import Sources
from llamphouse_server.store.interface import Database
from llamphouse_server.store.sqlite import SqliteDatabase
from llamphouse_server.workspace import assembly, files
from llamphouse_server.workspace.assembly import NO_EXTRAS, Extras

if TYPE_CHECKING:
    from llamphouse_server.cluster.redis_place import RedisPlace
    from llamphouse_server.engine.retention.policy import RetentionPolicy
    from llamphouse_server.store.postgres.url import PostgresDataStore

# By Postgres database, the workspace that this process opened it for.
_USERS: dict[str, str] = {}


class Workspace:
    def __init__(
        self,
        folder: str | os.PathLike[str],
        in_memory: bool = False,
        store: "PostgresDataStore | None" = None,
    ) -> None:
        self.folder, self.in_memory, self.store = os.path.abspath(folder), in_memory, store
        self.dot = os.path.join(self.folder, ".lampson")
        self.state = os.path.join(os.environ.get("LAMPSON_HOME") or self.dot, "state")
        self.file = os.path.join(self.state, "llamphouse.db")
        # Left by an engine that uses Postgres, which it names, until a server uses SQLite again.
        self._signpost = os.path.join(self.state, "moved-to-postgres")

    async def open_engine(
        self, role: Role, programs: Iterable[Declared] = (), extras: Extras = NO_EXTRAS
    ) -> Engine:
        return await assembly.open_engine(self, role, programs, extras)

    def retention_policy(self) -> "RetentionPolicy | None":
        if (config := files.config(self.dot)).get("retention", dict) is None:
            return None
        from llamphouse_server.engine.retention.policy import read_policy

        return read_policy(config.child("retention"))

    async def database_for(self, role: Role) -> Database:
        if self.in_memory:
            from llamphouse_server.store.memory import MemoryDatabase

            return MemoryDatabase(keys_in=self.file)
        store = self.postgres()
        if not store and role == "server":
            with suppress(OSError):
                os.remove(self._signpost)
        if not store and role == "local":  # It may be run beside a server that has the URL.
            return await self.open_sqlite()
        # An app that started this process is its only caller.
        database = await self.open_database(LOCAL if role == "local" else "")
        if store and role != "observer":
            with suppress(OSError):  # A node needs no disk.
                self._make_state()
                with open(self._signpost, "w", encoding="utf-8") as file:
                    file.write(store.place)
        return database

    async def open_database(self, usual_owner: str = "") -> Database:
        if not (store := self.postgres()):
            self._check_not_moved()
            return await self.open_sqlite()
        if _USERS.setdefault(store.place, self.folder) != self.folder:
            raise BadConfig(
                f"{_USERS[store.place]} and {self.folder} would share their keys and threads in"
                f" {store.place}; give each workspace a 'database' of its own in its config.json"
            )
        from llamphouse_server.store.postgres.database import PostgresDatabase

        database = PostgresDatabase(store, usual_owner)
        await database.open()
        return database

    def _check_not_moved(self) -> None:
        """Else a command would remove a key, or erase a person, from a file that nothing serves."""
        with suppress(OSError), open(self._signpost, encoding="utf-8") as file:
            raise BadConfig(
                f"this workspace was last served from Postgres at {file.read()}; set"
                f" LLAMPHOUSE_DATABASE_URL to that, or delete {self._signpost} to use SQLite"
            )

    def postgres(self) -> "PostgresDataStore | None":
        """The one that the program gave, else the config's, else the environment's."""
        if self.store:
            return self.store
        if not (url := self._url("database")):
            return None
        from llamphouse_server.store.postgres.url import PostgresDataStore

        return PostgresDataStore(url)

    def redis(self) -> "RedisPlace | None":
        if not (url := self._url("redis")):
            return None
        from llamphouse_server.cluster.redis_place import RedisPlace

        return RedisPlace(url, "the workspace")

    def _url(self, key: str) -> str:
        url = os.environ.get(f"LLAMPHOUSE_{key.upper()}_URL", "").strip()
        if written := (config := files.config(self.dot)).get(key, str):
            entry = Fields({key: written}, config.source, error=config.error)
            url = Sources(self.dot, os.environ, Secrets()).expand(entry).get(key, str) or url
        return url

    async def open_sqlite(self) -> SqliteDatabase:
        try:
            self._make_state()
            database = SqliteDatabase(self.file)
        except OSError as error:
            raise StoreFailure(
                f"cannot keep the database in {self.state} ({error.strerror}); make that folder"
                " writable, or choose another with local['home'] or LAMPSON_HOME"
            ) from error
        await database.open()
        return database

    def _make_state(self) -> None:
        os.makedirs(self.state, mode=0o700, exist_ok=True)
        if not os.path.exists(ignore := os.path.join(self.state, ".gitignore")):
            os.chmod(self.state, 0o700)
            with open(ignore, "w", encoding="utf-8") as file:
                file.write("*\n")

    def presence(self, database: Database) -> Presence:
        folder = os.path.join(self.state, "workers")
        if isinstance(database, SqliteDatabase):
            return Presence(folder)
        if not self.in_memory and os.access(self.state, os.W_OK):  # Else leases alone decide.
            return Presence(folder, elsewhere=True)
        return Unseen(folder, elsewhere=not self.in_memory)
