"""The client for synchronous programs. One may be shared by any number of threads."""

from collections.abc import Awaitable, Iterator
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Self, Unpack, cast, overload

from llamphouse import types
from llamphouse.background import shared_loop
from llamphouse.base_client import BaseClient
from llamphouse.envelope import without_nones
from llamphouse.errors import LampsonError
from llamphouse.turn import Turn
from llamphouse.types import AskOptions, Event, FollowOptions, Job, Result
from llamphouse.wire.strict_json import Json

if TYPE_CHECKING:
    from llamphouse.tools.endpoint import Seen


class Lampson(BaseClient):
    @overload
    def ask(self, text: str, *, callback: None = None, **options: Unpack[AskOptions]) -> Result: ...
    @overload
    def ask(self, text: str, *, callback: str, **options: Unpack[AskOptions]) -> Job: ...
    def ask(self, text: str, *, callback: str | None = None, **options: Unpack[AskOptions]) -> Any:
        """Send a message and wait for the answer. A run that fails raises `LampsonError`.

        With `callback` it returns a job at once, and the server posts the result there.
        """
        if callback is not None:
            return self._call("submit", **self._job_for(text, options, callback))
        return self._result(self._asking(text, options, quiet=True))

    def stream(self, text: str, **options: Unpack[AskOptions]) -> Iterator[Event]:
        """As `ask`, event by event. Leaving the loop early does not cancel the run."""
        return self._events(self._asking(text, options, quiet=False))

    def resume(self, run: str, after: int = 0, **options: Unpack[FollowOptions]) -> Iterator[Event]:
        """A run's events with a `seq` above `after`. An interrupted run goes on."""
        return self._events(self._resuming(run, after, options))

    def cancel(self, run: str) -> Result:
        """End a run and give its result. One that has already ended stays as it is."""
        return cast(Result, self._call("cancel", run=run))

    def approvals(self) -> list[types.Approval]:
        """The calls that wait for a decision, oldest first."""
        return list(self._call("approvals")["approvals"])

    def approve(
        self, id: str, args: Json | None = None, **options: Unpack[FollowOptions]
    ) -> Result:
        """Let a call run, with other `args` if given, and wait for the answer as `ask` does."""
        return self._result(self._deciding(id, True if args is None else dict(args), options))

    def deny(self, id: str, reason: str = "", **options: Unpack[FollowOptions]) -> Result:
        """Refuse a call, tell the model why, and wait for the answer as `ask` does."""
        return self._result(self._deciding(id, str(reason or ""), options))

    def agents(self) -> list[types.AgentInfo]:
        return list(self._agents_in(self._call("describe")))

    def job(self, id: str) -> Job:
        """The status of a job or of any other run, and its result once it has one."""
        return cast(Job, self._call("job", job=id))

    def receipt(self, run: str) -> types.Receipt:
        """The model, prompt and tools that a run had, and its steps."""
        return cast(types.Receipt, self._call("receipt", run=run))

    def history(
        self, thread: str | None = None, agent: str | None = None, *, session: str | None = None
    ) -> list[types.Message]:
        """All of a thread's messages, oldest first."""
        return list(self._call("history", **self._address(thread, agent, session))["messages"])

    def threads(
        self,
        from_: types.Person | str | None = None,
        *,
        limit: int | None = None,
        before: float | None = None,
    ) -> list[types.Thread]:
        """All threads, or one person's, the last used first. `before` is an `updated_at`."""
        page = without_nones({"limit": limit, "before": before})
        return list(self._call("threads", **page, **self._whose(from_))["threads"])

    def search(
        self, query: str, from_: types.Person | str | None = None, *, limit: int = 20
    ) -> list[types.Hit]:
        """Messages that have the query's words, in all threads or one person's. The best first."""
        return list(self._call("search", query=query, limit=limit, **self._whose(from_))["hits"])

    def delete(
        self, thread: str | None = None, agent: str | None = None, *, session: str | None = None
    ) -> bool:
        """Cancel a thread's runs and erase it. False if there was no such thread."""
        return bool(self._call("delete", **self._address(thread, agent, session))["deleted"])

    def erase(self, from_: types.Person | str) -> types.Erased:
        """Remove one person's threads, and their turns in others'. Gives the counts."""
        return cast(types.Erased, self._call("erase", **self._whose(from_)))

    def handle_tool_request(
        self, method: str, headers: Any, body: bytes, seen: "Seen | None" = None
    ) -> tuple[int, Json]:
        """Answer a signed tool call in any web framework: a status, and a body to send as JSON."""
        return self._endpoint.handle(method, headers, body, seen)

    def close(self) -> None:
        """End the child, or the connections. An unfinished run can be resumed."""
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._link.close(interrupted=isinstance(error, KeyboardInterrupt))

    def _result(self, turn: Turn) -> Result:
        *_, done = self._events(turn)
        return cast(Result, done["data"])

    def _events(self, turn: Turn) -> Iterator[Event]:
        inbox: SimpleQueue[Json | LampsonError] = SimpleQueue()
        try:
            turn.begin(inbox.put)
            while not turn.read_to_end:
                try:
                    item = inbox.get(timeout=turn.patience())
                except Empty:
                    raise turn.overdue() from None
                if turn.on_approval and (approval := turn.approval_in(item)):
                    turn.decide(approval, _awaited(turn.on_approval(approval)))
                else:
                    yield from turn.read(item)
        except KeyboardInterrupt:
            self._link.cancel([turn])
            raise
        finally:
            turn.leave()


def _awaited(verdict: types.Verdict | Awaitable[types.Verdict]) -> types.Verdict:
    if not isinstance(verdict, Awaitable):
        return verdict
    import asyncio

    return asyncio.run_coroutine_threadsafe(asyncio.wait_for(verdict, None), shared_loop()).result()
