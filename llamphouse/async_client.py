"""The client for asyncio programs. Each method is described on `Lampson`."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, Unpack, cast, overload

from llamphouse import types
from llamphouse.base_client import BaseClient
from llamphouse.envelope import without_nones
from llamphouse.errors import LampsonError
from llamphouse.turn import Turn
from llamphouse.types import AskOptions, Event, FollowOptions, Job, Result
from llamphouse.wire.strict_json import Json

if TYPE_CHECKING:
    from llamphouse.tools.endpoint import Seen


class AsyncLampson(BaseClient):
    """Async tools run on the caller's loop. Cancelling a task that waits for a run cancels it."""

    @overload
    async def ask(
        self, text: str, *, callback: None = None, **options: Unpack[AskOptions]
    ) -> Result: ...
    @overload
    async def ask(self, text: str, *, callback: str, **options: Unpack[AskOptions]) -> Job: ...
    async def ask(
        self, text: str, *, callback: str | None = None, **options: Unpack[AskOptions]
    ) -> Any:
        if callback is not None:
            return await self._await("submit", **self._job_for(text, options, callback))
        return await self._result(self._asking(text, options, quiet=True))

    def stream(self, text: str, **options: Unpack[AskOptions]) -> AsyncIterator[Event]:
        return self._events(self._asking(text, options, quiet=False))

    def resume(
        self, run: str, after: int = 0, **options: Unpack[FollowOptions]
    ) -> AsyncIterator[Event]:
        return self._events(self._resuming(run, after, options))

    async def cancel(self, run: str) -> Result:
        return cast(Result, await self._await("cancel", run=run))

    async def approvals(self) -> list[types.Approval]:
        return list((await self._await("approvals"))["approvals"])

    async def approve(
        self, id: str, args: Json | None = None, **options: Unpack[FollowOptions]
    ) -> Result:
        return await self._result(self._deciding(id, True if args is None else dict(args), options))

    async def deny(self, id: str, reason: str = "", **options: Unpack[FollowOptions]) -> Result:
        return await self._result(self._deciding(id, str(reason or ""), options))

    async def agents(self) -> list[types.AgentInfo]:
        return list(self._agents_in(await self._await("describe")))

    async def job(self, id: str) -> Job:
        return cast(Job, await self._await("job", job=id))

    async def receipt(self, run: str) -> types.Receipt:
        return cast(types.Receipt, await self._await("receipt", run=run))

    async def history(
        self, thread: str | None = None, agent: str | None = None, *, session: str | None = None
    ) -> list[types.Message]:
        reply = await self._await("history", **self._address(thread, agent, session))
        return list(reply["messages"])

    async def threads(
        self,
        from_: types.Person | str | None = None,
        *,
        limit: int | None = None,
        before: float | None = None,
    ) -> list[types.Thread]:
        page = without_nones({"limit": limit, "before": before})
        return list((await self._await("threads", **page, **self._whose(from_)))["threads"])

    async def search(
        self, query: str, from_: types.Person | str | None = None, *, limit: int = 20
    ) -> list[types.Hit]:
        reply = await self._await("search", query=query, limit=limit, **self._whose(from_))
        return list(reply["hits"])

    async def delete(
        self, thread: str | None = None, agent: str | None = None, *, session: str | None = None
    ) -> bool:
        reply = await self._await("delete", **self._address(thread, agent, session))
        return bool(reply["deleted"])

    async def erase(self, from_: types.Person | str) -> types.Erased:
        return cast(types.Erased, await self._await("erase", **self._whose(from_)))

    async def handle_tool_request(
        self, method: str, headers: Any, body: bytes, seen: "Seen | None" = None
    ) -> tuple[int, Json]:
        return await self._endpoint.handle_async(method, headers, body, seen)

    async def close(self) -> None:
        await asyncio.to_thread(self._link.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        interrupted = isinstance(error, KeyboardInterrupt | asyncio.CancelledError)
        await asyncio.to_thread(self._link.close, interrupted)

    async def _await(self, op: str, **body: Any) -> Any:
        inbox = _Inbox()
        self._link.call(op, body, inbox.put)
        if isinstance(reply := await inbox.get(None), LampsonError):
            raise reply
        return reply

    async def _result(self, turn: Turn) -> Result:
        events = [event async for event in self._events(turn)]
        return cast(Result, events[-1]["data"])

    async def _events(self, turn: Turn) -> AsyncIterator[Event]:
        inbox = _Inbox()
        try:
            turn.begin(inbox.put, asyncio.get_running_loop())
            while not turn.read_to_end:
                try:
                    item = await inbox.get(turn.patience())
                except TimeoutError:
                    raise turn.overdue() from None
                if turn.on_approval and (approval := turn.approval_in(item)):
                    verdict = turn.on_approval(approval)
                    turn.decide(
                        approval, await verdict if isinstance(verdict, Awaitable) else verdict
                    )
                else:
                    for event in turn.read(item):
                        yield event
        except (asyncio.CancelledError, KeyboardInterrupt):
            turn.cancel()
            raise
        finally:
            turn.leave()


class _Inbox:
    """A queue from the transport's thread to a loop, which wakes the loop only when it waits."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._items: deque[Json | LampsonError] = deque()
        self._arrived = asyncio.Event()
        self._waiting = False

    def put(self, item: Json | LampsonError) -> None:
        self._items.append(item)
        if self._waiting:
            self._waiting = False
            with suppress(RuntimeError):  # The loop has closed, so nobody reads.
                self._loop.call_soon_threadsafe(self._arrived.set)

    async def get(self, timeout: float | None) -> Json | LampsonError:
        while not self._items:
            self._arrived.clear()
            self._waiting = True
            if not self._items:  # One may have come just before the flag was up.
                async with asyncio.timeout(timeout):
                    await self._arrived.wait()
        return self._items.popleft()
