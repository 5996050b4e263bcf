"""A workspace: the folder whose `.lampson/` holds the config, the agents and the state."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from llamphouse.wire.client import HttpClient
from llamphouse.wire.strict_json import Json, finite
from llamphouse_server.domain.agents import Declared, read_agent
from llamphouse_server.domain.errors import BadConfig, StoreFailure
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.limits import read_limits
from llamphouse_server.domain.owners import LOCAL
from llamphouse_server.engine.attended import AttendedEngine
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.roster import Roster
from llamphouse_server.engine.toolsets import Toolsets
from llamphouse_server.engine.worker import Presence, Role, Worker
from llamphouse_server.models import catalog
from llamphouse_server.models.redaction import Secrets
from llamphouse_server.models.sources import Sources
from llamphouse_server.store import runs
from llamphouse_server.store.interface import EVERYONE, Database, Tx, acting_for
from llamphouse_server.store.sqlite import SqliteDatabase
from llamphouse_server.tools import registry

if TYPE_CHECKING:
    from llamphouse_server.cluster.redis_place import RedisPlace
    from llamphouse_server.engine.retention import RetentionPolicy
    from llamphouse_server.store.postgres_url import PostgresDataStore
    from llamphouse_server.tracing.own_spans import InMemoryTracingStore

AGENT_SUFFIX = ".agent.json"

# A string or a comment that is never closed matches too, or each would be read to the end again.
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")
# By the character at which the parser stopped.
_REMEDIES = {
    "\\": "; in a path write / or \\\\",
    **dict.fromkeys("\r\n", "; close the string, or write a line break in it as \\n"),
    **dict.fromkeys("'“”", '; use the plain double quote (")'),
}


# By Postgres database, the workspace that this process opened it for.
_USERS: dict[str, str] = {}


class _Unseen(Presence):
    """Leaves nothing on disk."""

    def arrive(self, worker: str) -> list[str]:
        return []

    def leave(self, worker: str) -> None: ...


class Workspace:
    def __init__(
        self,
        folder: str | os.PathLike[str],
        in_memory: bool = False,
        store: "PostgresDataStore | None" = None,
    ) -> None:
        self.folder, self.in_memory, self.store = os.path.abspath(folder), in_memory, store
        self.slots: int | None = None
        self.redis: RedisPlace | None = None
        self.dot = os.path.join(self.folder, ".lampson")
        self.state = os.path.join(os.environ.get("LAMPSON_HOME") or self.dot, "state")
        self.file = os.path.join(self.state, "llamphouse.db")

    async def open_engine(
        self,
        role: Role,
        programs: Iterable[Declared] = (),
        make: Callable[..., AttendedEngine] = AttendedEngine,
        *,
        retention: "RetentionPolicy | None" = None,
        exclude_spans: Iterable[str] = (),
        tracing_store: "InMemoryTracingStore | None" = None,
    ) -> Engine:
        """`programs` are the Python agents, which come before those in files."""
        config = self._config()
        own = "$schema", "database", "redis", "limits", "retention", "exclude_spans"
        config.only((*own, *catalog.KEYS, *registry.CONFIG_KEYS))
        limits, http = read_limits(config.child("limits")), HttpClient()
        retention = retention or self.retention_policy()
        excluded = [*exclude_spans, *(config.strings("exclude_spans") or ())]
        if is_traced := _is_traced(tracing_store is not None):
            from llamphouse_server.tracing import settings, tracer

            tracing, http = settings.read(os.environ), tracer.TracedClient()
        models = catalog.Catalog(config, self.dot, os.environ, http)
        toolsets = Toolsets()
        roster = Roster(list(self._agents(programs)), models, toolsets, limits)

        # An app that started this process is its only caller.
        usual_owner = LOCAL if role == "local" else ""
        database = self._open_memory() if self.in_memory else await self.open_database(usual_owner)
        worker = Worker(role, self._presence(database), limits.lease_seconds)
        worker.slots, worker.agents = (
            self.slots if role == "server" else None,
            frozenset(roster.agents),
        )
        worker.is_picky = bool(worker.slots) or hasattr(database, "notifier")
        await database.write(partial(_arrive, worker=worker))
        engine = make(database, worker, roster, models, toolsets, http, limits)
        engine.retention = retention
        engine.tracer = (
            tracer.Tracer(engine, tracing, excluded, tracing_store) if is_traced else None
        )
        try:
            if redis := self._redis():
                from llamphouse_server.cluster import with_redis

                await with_redis.join(redis, engine, self.postgres(), self.file)
            registry.install(registry.Premises(self.folder, self.dot, self.state, config, engine))
        except BadConfig:
            await engine.close()
            raise
        with acting_for(EVERYONE):  # Its duties look after every owner's runs.
            engine.start()
        return engine

    def retention_policy(self) -> "RetentionPolicy | None":
        if (config := self._config()).get("retention", dict) is None:
            return None
        from llamphouse_server.engine.retention import read_policy

        return read_policy(config.child("retention"))

    async def open_database(self, usual_owner: str = "") -> Database:
        if not (store := self.postgres()):
            return await self.open_sqlite()
        if _USERS.setdefault(store.place, self.folder) != self.folder:
            raise BadConfig(
                f"{_USERS[store.place]} and {self.folder} would share their keys and threads in"
                f" {store.place}; give each workspace a 'database' of its own in its config.json"
            )
        from llamphouse_server.store.postgres import PostgresDatabase

        database = PostgresDatabase(store, usual_owner)
        await database.open()
        return database

    def postgres(self) -> "PostgresDataStore | None":
        """The one that the program gave, else the config's, else the environment's."""
        if self.store:
            return self.store
        if not (url := self._url("database")):
            return None
        from llamphouse_server.store.postgres_url import PostgresDataStore

        return PostgresDataStore(url)

    def _redis(self) -> "RedisPlace | None":
        """Chosen as Postgres is."""
        if self.redis or not (url := self._url("redis")):
            return self.redis
        from llamphouse_server.cluster.redis_place import RedisPlace

        return RedisPlace(url, "the workspace")

    def _url(self, key: str) -> str:
        url = os.environ.get(f"LLAMPHOUSE_{key.upper()}_URL", "").strip()
        if written := self._config().get(key, str):
            entry = self._fields({key: written}, "config.json")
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

    def _presence(self, database: Database) -> Presence:
        folder = os.path.join(self.state, "workers")
        if isinstance(database, SqliteDatabase):
            return Presence(folder)
        if not self.in_memory:
            with suppress(OSError):  # A node needs no disk: then leases alone decide.
                self._make_state()
                if os.access(self.state, os.W_OK):
                    return Presence(folder, elsewhere=True)
        return _Unseen(folder, elsewhere=not self.in_memory)

    def _config(self) -> Fields:
        self._refuse_if_saved_as_text("config.json")
        exists = os.path.lexists(os.path.join(self.dot, "config.json"))
        return self._read("config.json") if exists else self._fields({}, "config.json")

    def _open_memory(self) -> Database:
        from llamphouse_server.store.memory import MemoryDatabase

        return MemoryDatabase(keys_in=self.file)

    def _agents(self, programs: Iterable[Declared]) -> Iterator[Declared]:
        folder = os.path.join(self.dot, "agents")
        files: dict[str, str] = {}
        for program in programs:
            files[program.id] = "a Python agent"
            yield program
        for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
            if name.endswith(f"{AGENT_SUFFIX}.txt") and not name.startswith("."):
                self._refuse_if_saved_as_text(f"agents/{name.removesuffix('.txt')}")
            # Editors and macOS leave hidden copies beside a file.
            if name.lower().endswith(AGENT_SUFFIX) and not name.startswith("."):
                fields = self._read(f"agents/{name}")
                agent = read_agent(fields, default_id=name[: -len(AGENT_SUFFIX)])
                if files.setdefault(agent.id, name) != name:
                    fields.refuse("id", f"is also that of {files[agent.id]}; give each its own")
                yield agent

    def _refuse_if_saved_as_text(self, name: str) -> None:
        """Notepad adds .txt, Windows hides it, and the file would be passed over in silence."""
        path = os.path.join(self.dot, name)
        if os.path.exists(f"{path}.txt") and not os.path.lexists(path):
            raise BadConfig(f".lampson/{name}.txt is not read; take .txt off its name")

    def _read(self, name: str) -> Fields:
        """JSON as people write it: with comments and trailing commas."""
        try:
            with open(os.path.join(self.dot, name), "rb") as file:
                data = file.read()
            text = data.decode(json.detect_encoding(data))
            for extra in (_COMMENT, _TRAILING_COMMA):
                text = extra.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
            value = json.loads(
                text, object_pairs_hook=_each_key_once, parse_float=finite, parse_constant=finite
            )
        except OSError as error:
            raise BadConfig(f".lampson/{name} cannot be read: {error.strerror}") from error
        except UnicodeDecodeError:
            raise BadConfig(f".lampson/{name} is not UTF-8 text; save it as UTF-8") from None
        except json.JSONDecodeError as error:
            remedy = _REMEDIES.get(error.doc[error.pos : error.pos + 1], "")
            raise BadConfig(f".lampson/{name} is not valid JSON: {error}{remedy}") from None
        except (ValueError, RecursionError) as error:
            raise BadConfig(f".lampson/{name} is not valid JSON: {error}") from None
        return self._fields(value, name)

    def _fields(self, value: object, name: str) -> Fields:
        return Fields(value, f".lampson/{name}", error=BadConfig)


def _is_traced(unless_told: bool) -> bool:
    word = os.environ.get("LLAMPHOUSE_TRACING_ENABLED", "").strip().lower()
    if word not in ("", "1", "true", "yes", "on", "0", "false", "no", "off"):
        raise BadConfig("LLAMPHOUSE_TRACING_ENABLED must be true or false")
    return word in ("1", "true", "yes", "on") if word else unless_told


def _arrive(tx: Tx, worker: Worker) -> None:
    for dead in worker.presence.arrive(worker.id):
        runs.set_lease(tx, dead, 0)  # Its file is gone, and other machines never saw that.


def _each_key_once(pairs: list[tuple[str, Any]]) -> Json:
    """Otherwise the first of two would be ignored, and it may be the one that restricts."""
    found: Json = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key '{key}' is given twice; keep one")
        found[key] = value
    return found
