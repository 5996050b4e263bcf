"""A request may last for hours, but no longer than whatever let it in."""

import asyncio
import logging
from collections.abc import Callable
from contextvars import Context
from types import TracebackType
from typing import Any, NamedTuple

from llamphouse_server.domain.errors import Fault, Unauthorized
from llamphouse_server.http.asgi import Scope
from llamphouse_server.store.interface import EVERYONE, Database, Tx, acting_for

CHECK_SECONDS = 0.5
_IN_SCOPE = "llamphouse.stay"

log = logging.getLogger("llamphouse")


class Ticket(NamedTuple):
    """A key, a sign-in or the lack of any key. The store says whether it still holds."""

    holds: Callable[..., object]  # Of a transaction and the terms.
    terms: tuple[str, ...]
    withdrawn: str  # What its bearer is told when it does not.


class Stay:
    """One request's. A `with` block raises Unauthorized when its ticket is withdrawn."""

    __slots__ = ("_held", "_refusal", "_task", "ticket")

    def __init__(self, scope: Scope) -> None:
        scope[_IN_SCOPE] = self
        self._held: set[Stay] | None = None
        self._task: asyncio.Task[Any] | None = None
        self._refusal: str | None = None

    def __enter__(self) -> None:
        self._task = asyncio.current_task()

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        task, self._task = self._task, None
        if task and self._refusal and not task.uncancel() and kind is asyncio.CancelledError:
            raise Unauthorized(self._refusal) from None

    def hold(self, ticket: Ticket, among: set["Stay"]) -> None:
        self.ticket, self._held = ticket, among
        among.add(self)

    def cut_short(self) -> None:
        if self._task:
            self.end()
            self._refusal = self.ticket.withdrawn
            self._task.cancel()

    def end(self) -> None:
        if self._held:
            self._held.discard(self)


class Stays:
    """Those of one workspace. Other processes remove keys too, so it asks the store."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._open: set[Stay] = set()
        self._checking: asyncio.Task[None] | None = None

    def hold(self, scope: Scope, ticket: Ticket) -> None:
        if stay := scope.get(_IN_SCOPE):
            stay.hold(ticket, self._open)
            if not self._checking or self._checking.done():
                self._checking = asyncio.create_task(self._keep_checking(), context=Context())

    async def _keep_checking(self) -> None:
        with acting_for(EVERYONE):
            while self._open:
                await asyncio.sleep(CHECK_SECONDS)
                try:
                    await self._check({stay.ticket for stay in self._open})
                except Fault as fault:
                    log.warning("the keys of open requests could not be checked: %s", fault)

    async def _check(self, tickets: set[Ticket]) -> None:
        def withdrawn(tx: Tx) -> set[Ticket]:
            return {ticket for ticket in tickets if not ticket.holds(tx, *ticket.terms)}

        if tickets and (void := await self._database.read(withdrawn)):
            for stay in [stay for stay in self._open if stay.ticket in void]:
                stay.cut_short()
