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
# A request that withdraws its own ticket, as by adding the first key, must still be answered.
GRACE_SECONDS = 0.4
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
        task, refusal = self._task, self._refusal
        self._task = self._refusal = None
        # A cancel that someone else asked for as well goes on.
        if task and refusal and not task.uncancel() and kind in (None, asyncio.CancelledError):
            raise Unauthorized(refusal) from None

    def hold(self, ticket: Ticket, among: set["Stay"]) -> None:
        self.ticket, self._held = ticket, among
        among.add(self)

    def cut_short(self) -> None:
        if self._task:
            self._refusal = self.ticket.withdrawn
            self._task.cancel()

    def close(self) -> None:
        if self._held:
            self._held.discard(self)


class Stays:
    """Those of one workspace. Other processes remove keys too, so it asks the store."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._open: set[Stay] = set()
        self._next: asyncio.TimerHandle | asyncio.Task[None] | None = None

    def hold(self, scope: Scope, ticket: Ticket) -> None:
        if stay := scope.get(_IN_SCOPE):
            stay.hold(ticket, self._open)
            if not self._next:
                self._check_later()

    def _check_later(self) -> None:
        loop = asyncio.get_running_loop()
        self._next = loop.call_later(CHECK_SECONDS, self._begin_check, context=Context())

    def _begin_check(self) -> None:
        self._next = asyncio.create_task(self._check()) if self._open else None

    async def _check(self) -> None:
        tickets = {stay.ticket for stay in self._open}

        def withdrawn(tx: Tx) -> set[Ticket]:
            return {ticket for ticket in tickets if not ticket.holds(tx, *ticket.terms)}

        try:
            with acting_for(EVERYONE):
                void = await self._database.read(withdrawn)
            for stay in [stay for stay in self._open if stay.ticket in void]:
                self._open.remove(stay)
                asyncio.get_running_loop().call_later(GRACE_SECONDS, stay.cut_short)
        except Fault as fault:
            log.warning("the keys of open requests could not be checked: %s", fault)
        finally:
            self._check_later()
