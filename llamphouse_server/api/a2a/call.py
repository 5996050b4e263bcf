"""One A2A request, whichever binding it came by."""

from collections.abc import AsyncGenerator
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.fields import LARGEST, Fields
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine.a2a import tasks
from llamphouse_server.engine.a2a.spelling import Spelling
from llamphouse_server.engine.a2a.tasks import Snapshot

Stream = AsyncGenerator[list[Json], None]


class Call(NamedTuple):
    visit: Visit
    prefix: str
    spelling: Spelling
    params: Fields

    @property
    def agent(self) -> str | None:
        """The one that the address or the metadata names."""
        metadata = self.params.child("metadata")
        at, chosen = self.visit.request.params.get("agent"), metadata.name("assistant_id")
        if at and chosen and at != chosen:
            metadata.refuse("assistant_id", "names another agent than the URL does; leave it out")
        return at or chosen

    async def run(self, id: str) -> Run:
        caller = self.visit.caller
        return await self.visit.engine.database.peek(lambda tx: tasks.find(tx, caller, id))

    async def snapshot(self, id: str, history: int | None = None) -> Snapshot:
        caller = self.visit.caller
        return await self.visit.engine.database.read(
            lambda tx: tasks.snapshot(tx, tasks.find(tx, caller, id), history)
        )


def history_length(fields: Fields) -> int | None:
    length = fields.get("historyLength", int)
    if length is not None and not 0 <= length <= LARGEST * 3:
        fields.refuse("historyLength", "must be 0 or more")
    return length
