"""One end of a JSON-RPC conversation in which both ends may ask, over any carrier."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.rpc import messages
from llamphouse_server.rpc.messages import INTERNAL_ERROR, Id, Request, Response, RpcError

Answer = Callable[[Request], Awaitable[object]]  # Gives the result, or raises RpcError.
Notice = Callable[[Request], object]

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
        self.answering: dict[Id, asyncio.Task[None]] = {}  # A cancelled one answers nothing.
        self.ended: str | None = None  # Why.

    def expect(self) -> tuple[Id, asyncio.Future[Any]]:
        """An id and its result, for a request that the caller sends itself, and then `forget`s."""
        if self.ended:
            raise Lost(self.ended, sent=False)
        id = next(self._ids)
        result = self._awaited[id] = asyncio.get_running_loop().create_future()
        return id, result

    def forget(self, id: Id) -> None:
        result = self._awaited.pop(id)
        if not (result.cancel() or result.cancelled()):
            result.exception()  # Else asyncio logs one that nobody took.

    async def request(
        self, method: str, params: Json, on_cancel: Callable[[Id], object] | None = None
    ) -> Any:
        """Raises RpcError or Lost. It waits without limit, so give it a time-out."""
        id, result = self.expect()
        try:
            self._send(messages.request(id, method, params))
            return await result
        except asyncio.CancelledError:
            if on_cancel:
                on_cancel(id)
            raise
        finally:
            self.forget(id)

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
            self.answering[message.id] = asyncio.create_task(self._reply(message.id, message))

    def end(self, why: str) -> None:
        self.ended = self.ended or why
        for result in self._awaited.values():
            if not result.done():
                result.set_exception(Lost(self.ended))
        for task in self.answering.values():
            task.cancel()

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
        finally:
            self.answering.pop(id, None)
        if not self.ended:
            self._send(reply)
