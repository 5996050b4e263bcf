"""Dropping the index of a folder that is gone, or that no agent lists any more.

No process knows all the agents: apps bring their own, and the machines of a cluster may differ.
So each claims for a while the folders that others cannot know of, and drops those nobody claims.
"""

import asyncio
import logging
import math
import time
from contextlib import suppress
from functools import partial

from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import BadConfig, Fault
from llamphouse_server.knowledge import folders
from llamphouse_server.knowledge.folders import Folder
from llamphouse_server.knowledge.library import Library, Shelf
from llamphouse_server.store import records, spaces
from llamphouse_server.store.interface import Tx, acting_for
from llamphouse_server.store.spaces import WORKSPACE
from llamphouse_server.tools.registry import Premises

CLAIM = "claim on a folder"
APP_SECONDS, CLUSTER_SECONDS = 30 * 86400, 86400
EVERY_SECONDS = 3600
BRIEFLY = 2  # Seconds that a run waits for it.


class Tidier:
    def __init__(self, premises: Premises, library: Library) -> None:
        self._premises, self._library = premises, library
        self._engine = premises.engine
        self._noted: dict[tuple[str, ...], float] = {}
        self._sweeping: asyncio.Task[None] | None = None

    async def note_use(self, agent: Declared, used: list[Folder]) -> None:
        """Called for each run, and at work once an hour."""
        key, now = (agent.id, *(folder.id for folder in used)), time.monotonic()
        if now < self._noted.get(key, -math.inf) + EVERY_SECONDS:
            return
        self._noted[key] = now
        if used and self._engine.roster.agents.get(agent.id) is not agent:
            with acting_for(WORKSPACE):
                await self._engine.database.write(partial(_claim, used=used, seconds=APP_SECONDS))
        await self.sweep(BRIEFLY)

    async def close(self) -> None:
        if self._sweeping:
            self._sweeping.cancel()
            await asyncio.wait([self._sweeping])

    async def sweep(self, patience: float | None = None) -> None:
        """A large index goes on being dropped after `patience` seconds."""
        if not self._sweeping or self._sweeping.done():
            self._sweeping = asyncio.create_task(self._sweep())
        await asyncio.wait([self._sweeping], timeout=patience)

    async def _sweep(self) -> None:
        try:
            await self._drop_unwanted()
        except Fault as fault:
            logging.getLogger("llamphouse").error("%s", fault)

    async def _drop_unwanted(self) -> None:
        agents = self._engine.roster.agents.values()
        # A mistake in an agent's entry ends it here, and so costs no index.
        listed = [folder for agent in agents for folder in folders.read_folders(agent)[0]]
        present = [folder for folder in listed if self._exists(folder)]

        def unwanted(tx: Tx) -> list[str]:
            is_alone = tx.dialect == "sqlite"  # Then all processes see these files and folders.
            _claim(tx, [] if is_alone else present, CLUSTER_SECONDS)
            wanted = {folder.id for folder in present}
            for claim in records.every(tx, WORKSPACE, CLAIM):
                folder = Folder(*claim["folder"])
                if claim["until"] > time.time() and (not is_alone or self._exists(folder)):
                    wanted.add(folder.id)
                else:
                    records.delete(tx, WORKSPACE, CLAIM, folder.id)
            return [id for id in spaces.ids_of(tx, WORKSPACE) if id not in wanted]

        with acting_for(WORKSPACE):
            for id in await self._engine.database.write(unwanted):
                await self._library.drop(Shelf(WORKSPACE, id, id, lambda: asyncio.sleep(0, ())))

    def _exists(self, folder: Folder) -> bool:
        with suppress(BadConfig):
            return bool(folders.where(self._premises, folder))
        return False


def _claim(tx: Tx, used: list[Folder], seconds: float) -> None:
    tx.lock(CLAIM)
    for folder in used:
        earlier = records.get(tx, WORKSPACE, CLAIM, folder.id) or {"until": 0}
        until = max(earlier["until"], time.time() + seconds)
        records.put(tx, WORKSPACE, CLAIM, folder.id, {"folder": folder, "until": until})
