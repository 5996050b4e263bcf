"""Letting a workspace's other processes know that a server takes loopback for the operator."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from llamphouse.wire.ids import new_id
from llamphouse_server.engine.workers.worker import Presence
from llamphouse_server.store import closure
from llamphouse_server.store.interface import Database


@asynccontextmanager
async def announced(database: Database, state: str) -> AsyncIterator[None]:
    presence, name = Presence(_folder(state)), new_id("server")
    await database.write(lambda _: presence.arrive(name))
    try:
        yield
    finally:
        presence.leave(name)


async def is_served(database: Database, state: str) -> bool:
    """Whether any program on this machine can now act as the workspace's operator."""
    folder = _folder(state)
    servers = os.listdir(folder) if os.path.isdir(folder) else ()
    if not any(map(Presence(folder).lives, servers)):
        return False
    return not await database.peek(closure.has_had_keys_or_accounts)


def _folder(state: str) -> str:
    return os.path.join(state, "keyless")
