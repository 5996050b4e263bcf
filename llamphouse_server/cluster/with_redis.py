"""What Redis does for an engine, by its store."""

from typing import TYPE_CHECKING, cast

from llamphouse_server.cluster import one_file
from llamphouse_server.cluster.redis_notifier import RedisNotifier
from llamphouse_server.cluster.redis_place import RedisPlace
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.engine.engine import Engine
from llamphouse_server.store.postgres.url import PostgresDataStore
from llamphouse_server.store.sqlite import SqliteDatabase

if TYPE_CHECKING:
    from llamphouse_server.store.postgres.database import PostgresDatabase


async def join(
    place: RedisPlace, engine: Engine, postgres: PostgresDataStore | None, file: str
) -> None:
    """Call this before the engine starts."""
    if isinstance(engine.database, SqliteDatabase):
        await one_file.insist(place, file, engine)
    elif postgres and engine.database.notifier:
        database = cast("PostgresDatabase", engine.database)
        name = postgres.place.rpartition("/")[2]
        database.notifier = RedisNotifier(place, database, name, engine.scheduler)
    else:
        raise BadConfig(
            "Redis hands runs to other processes, and they cannot reach an InMemoryDataStore; use"
            " data_store=PostgresDataStore(), or leave Redis out"
        )
