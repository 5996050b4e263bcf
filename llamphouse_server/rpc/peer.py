"""One end of a JSON-RPC conversation in which both ends may ask, over any carrier."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.rpc import messages
from llamphouse_server.rpc.errands import Errands
from llamphouse_server.rpc.messages import INTERNAL_ERROR, Id, Request, Response, RpcError

Answer = Callable[[Request], Awaitable[object]]  # Gives the result, or raises RpcError.
Notice = Callable[[Request], object]
OnCancel = Callable[[Id], object] | None

log = logging.getLogger("llamphouse")


class Lost(Exception):
    """A request will get no answer. If it was `sent`, it may have been acted on."""

    def __init__(self, why: str, *, sent: bool = True) -> None:
        super().__init__(why)
        self.sent = sent


class Peer:
    """Notices are taken in order, at once. Each request is answered in a task of its own."""

    def __init__(self, send: Callable[[Json], object], answer: Answer, notice: Notice) -> None:
        self._send, self._answer, self._notice = send, answer, notice
        self._ids = count(1)
        self._awaited: dict[Id | None, asyncio.Future[Any]] = {}
        self._answering = Errands()
        self.ended: str | None = None  # Why.

    @contextmanager
    def expecting(self, on_cancel: OnCancel) -> Iterator[tuple[Id, asyncio.Future[Any]]]:
        """An id and its result, for a request that the block sends itself."""
        if self.ended:
            raise Lost(self.ended, sent=False)
        id = next(self._ids)
        result = self._awaited[id] = asyncio.get_running_loop().create_future()
        try:
            yield id, result
        except asyncio.CancelledError:
            if on_cancel:
                on_cancel(id)
            raise
        finally:
            del self._awaited[id]
            if not (result.cancel() or result.cancelled()):
                result.exception()  # Else asyncio logs one that nobody took.

    async def request(self, method: str, params: Json, on_cancel: OnCancel = None) -> Any:
        """Raises RpcError or Lost. It waits without limit, so give it a time-out."""
        with self.expecting(on_cancel) as (id, result):
            self._send(messages.request(id, method, params))
            return await result

    def notify(self, method: str, params: Json) -> None:
        if not self.ended:
            self._send(messages.notification(method, params))

    def receive(self, message: Request | Response) -> None:
        if isinstance(message, Response):
            if (result := self._awaited.get(message.id)) and not result.done():
                if message.error:
                    result.set_exception(message.error)
                else:
                    result.set_result(message.result)
        elif message.id is None:
            self._notice(message)
        elif not self.ended:
            self._answering.start(self._reply(message.id, message))

    def end(self, why: str) -> None:
        self.ended = self.ended or why
        for result in self._awaited.values():
            if not result.done():
                result.set_exception(Lost(self.ended))
        self._answering.cancel()

    async def _reply(self, id: Id, request: Request) -> None:
        try:
            reply = messages.success(id, await self._answer(request))
        except RpcError as error:
            reply = messages.failure(id, error)
        except Exception:
            log.exception("%s failed", request.method[:100])
            reply = messages.failure(
                id, RpcError(INTERNAL_ERROR, "the request failed; see the log")
            )
        if not self.ended:
            self._send(reply)
