"""A Python agent's call of another agent, or of its own model loop."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from contextlib import AbstractContextManager, aclosing, nullcontext
from functools import partial
from typing import Any, Self

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.events import Event, spoken
from llamphouse_server.domain.runs import Run, Step
from llamphouse_server.engine import reports
from llamphouse_server.engine.children import ChildFailed, Errand, failure_of
from llamphouse_server.engine.python.bridge import across, anywhere
from llamphouse_server.engine.python.session import Session
from llamphouse_server.engine.workers.attempt import Entry


class ChildCall:
    """Iterate over it for the answer as it is written, or await `text()` for all of it."""

    def __init__(
        self,
        session: Session,
        errand: Errand,
        lend: Callable[[Errand], AbstractContextManager[Errand]] = nullcontext,
    ) -> None:
        """`lend` holds what the child needs of this process, for as long as it runs."""
        self._session, self._errand, self._lend = session, errand, lend
        name = "its model loop" if errand.is_own_loop else f"a call of the agent '{errand.agent}'"
        self._action = session.replay.next("child", name, errand.message or "")
        self._task: asyncio.Task[Json] | None = None
        self._chunks: list[str] = []
        self._news = asyncio.Event()
        self._seq = 0
        self._given: list[str] = []  # What has been handed out of the message in hand.
        self._ahead = ""  # The end of that, which a retry has yet to repeat.
        self._diverged = self._replayed = False
        self.thread_id: str | None = None

    def __await__(self) -> Generator[Any, None, Self]:
        """`await` only starts it, so that `async for chunk in await call` works too."""
        if self._session.is_here():
            self._start()
        yield from ()
        return self

    async def __aiter__(self) -> AsyncIterator[str]:
        taken = 0
        while chunks := await self._after(taken):
            taken += len(chunks)
            for chunk in chunks:
                yield chunk

    def __iter__(self) -> Iterator[str]:
        if self._session.is_here():
            raise TypeError("an async run() reads a call's chunks with `async for`")
        taken = 0
        while chunks := across(self._session, partial(self._after, taken)):
            taken += len(chunks)
            yield from chunks

    @anywhere
    async def _after(self, taken: int) -> list[str]:
        """The next chunks, or at the end none."""
        task = self._start()
        while taken == len(self._chunks) and not task.done():
            self._news.clear()
            await self._news.wait()
        if chunks := self._chunks[taken:]:
            return chunks
        await self.result()
        if self._diverged:
            raise ChildFailed(
                f"the agent '{self._errand.agent}' began its answer again, so the chunks so far are"
                " not its answer; await text() to get only that"
            )
        return []

    @anywhere
    async def text(self) -> str:
        return str((await self.result())["text"])

    @anywhere
    async def result(self) -> Json:
        """As the SDK's `ask` gives it. Raises if the child failed."""
        result = await self._start()
        if failure := failure_of(result):
            raise failure
        return result

    def _start(self) -> asyncio.Task[Json]:
        if not self._task:
            self._task = asyncio.create_task(self._lead())
            self._session.keep(self._task)
            self._task.add_done_callback(lambda _: self._news.set())
        return self._task

    async def _lead(self) -> Json:
        session = self._session
        async with session.doing(self._action) as step:
            self._replayed = step is not None
            if not step:
                session.check_budget()
                step = session.step(self._action, "started", child=new_id("run"))
                await session.commit(Entry(steps=[step]))
            with self._lend(self._errand._replace(run=step.data["child"])) as self._errand:
                while reports.is_waiting(result := await self._follow()):
                    await session.block(self._action, step)
            await self._conclude(step, result)
        return result

    async def _follow(self) -> Json:
        children = self._session.children
        child = await children.start(self._errand)
        self.thread_id = child.thread
        if self._errand.message is not None and not self._errand.is_own_loop:
            self._session.last_call_thread = child.thread
        async with aclosing(children.follow(self._errand, child)) as batches:
            async for batch in batches:
                self._take(child, [event for event in batch if event[0] > self._seq])
                self._seq, _, last = batch[-1]
                self._news.set()
        return dict(last)

    def _take(self, child: Run, events: list[Event]) -> None:
        # After a crash, stored text may never have been finished, so only whole messages count.
        live = not self._replayed
        for _, _, kind, data in spoken(child.id, events):
            if kind == "delta" and live:
                self._give(data)
            elif kind == "reset":
                self._ahead = "".join(self._given)
            elif kind == "assistant":
                self._ahead = "".join(self._given)
                self._give(data)
                self._given, self._ahead = [], ""

    def _give(self, text: str) -> None:
        """A retry that repeats what was handed out goes unnoticed. Any other cannot be undone."""
        repeated, new = text[: len(self._ahead)], text[len(self._ahead) :]
        self._diverged |= not self._ahead.startswith(repeated)
        self._ahead = self._ahead[len(repeated) :]
        if new and not self._diverged:
            self._chunks.append(new)
            self._given.append(new)

    async def _conclude(self, step: Step, result: Json) -> None:
        session = self._session
        run, within = session.attempt.run, self._errand.message is None
        if step.status == "started":
            session.children.count(result)
            if within:
                answer = (
                    "text",
                    "calls",
                    *["output"] * (self._errand.output == run.request.get("output")),
                )
                run.result |= {key: result[key] for key in answer if key in result}
                run.result["steps"] += result["steps"] * self._errand.is_own_loop
            data = step.data | {"tail": session.attempt.thread.tail}
            step = step._replace(status="done", data=data, ended_at=time.time())
            await session.commit(Entry(steps=[step]))
        session.heard(result["text"], result["stopped"])
        if within:
            session.stopped = "done" if failure_of(result) else result["stopped"]
            await session.see_up_to(step.data["tail"])
