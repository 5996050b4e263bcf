"""An app's tools by name, and the running of one call."""

import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from contextvars import Context, ContextVar, copy_context
from functools import partial
from types import CoroutineType
from typing import TYPE_CHECKING, Any

from llamphouse.background import in_thread, shared_loop
from llamphouse.errors import LostCall, ToolError
from llamphouse.tools.definition import Tool, as_tool
from llamphouse.tools.forms import Mismatch, preview
from llamphouse.tools.results import MAX_ITEMS, Done, NotJson, to_json
from llamphouse.wire import trace_context
from llamphouse.wire.routes import DEFAULT_TIMEOUT
from llamphouse.wire.strict_json import Json

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Task

# The run whose tool is running, so that an `ask` inside the tool knows its parent.
current_run: ContextVar[str | None] = ContextVar("llamphouse_current_run", default=None)

Reply = Callable[[Json], object]


def log_failure(message: str, error: BaseException) -> None:
    import logging

    logging.getLogger("llamphouse").error("%s", message, exc_info=error)


class Toolbox:
    """Safe to use from any thread. `declarations` is a new list after each change."""

    def __init__(self, functions: Iterable[Callable[..., Any]] = ()) -> None:
        if callable(functions):
            raise TypeError("tools must be a list; write tools=[function]")
        self._tools: dict[str, Tool] = {}
        for made in map(as_tool, functions):
            if made.name in self._tools:
                raise ValueError(f"two tools are named {made.name!r}; rename one with tool(name=)")
            self._tools[made.name] = made
        self._changing = threading.Lock()
        self.declarations: list[Json] = [made.declaration for made in self._tools.values()]

    def add(self, function: Callable[..., Any]) -> None:
        """A tool of the same name is replaced, as when a notebook's cell runs again."""
        made = as_tool(function)
        with self._changing:
            self._tools[made.name] = made
            self.declarations = [each.declaration for each in self._tools.values()]

    def _find(self, request: Json) -> Tool | None:
        name = request.get("name")
        return self._tools.get(name) if isinstance(name, str) else None

    def timeout_of(self, request: Json) -> float:
        found = self._find(request)
        return found.timeout if found else DEFAULT_TIMEOUT

    def start(
        self,
        request: Json,
        reply: Reply,
        *,
        context: Context | None = None,
        loop: "AbstractEventLoop | None" = None,
    ) -> Callable[[], None]:
        """Begin a call without blocking, and return the function that cancels it.

        `reply` is called at most once, from any thread, perhaps before this returns. A call that
        timed out or was cancelled replies nothing.
        """
        found = self._find(request)
        if found is None:
            reply({"error": f"there is no tool named {preview(request.get('name'))}"})
            return lambda: None
        call = _Call(found, request, reply, loop)
        call.begin(copy_context() if context is None else context.copy())
        return call.cancel


class _Call:
    def __init__(self, tool: Tool, request: Json, reply: Reply, loop: "AbstractEventLoop | None"):
        self._tool = tool
        self._args = request.get("args")
        self._ctx: Json = ctx if isinstance(ctx := request.get("ctx"), dict) else {}
        self._for_approval = request.get("purpose") == "approval"
        self._reply = reply
        self._loop = loop
        self._deadline = time.monotonic() + tool.timeout
        self._cancelled = False
        self._task: Task[None] | None = None

    def begin(self, context: Context) -> None:
        context.run(current_run.set, self._ctx.get("run"))
        context.run(trace_context.enter, self._ctx.get("traceparent"), self._ctx.get("tracestate"))
        target = self._tool.predicate if self._for_approval else self._tool.signature
        try:
            if target and target.is_coroutine:
                self._on_loop(context, self._run)
            else:
                in_thread(partial(context.run, self._run))
        except RuntimeError as error:  # The loop is closed, or no more threads can start.
            self._fail(error)

    def cancel(self) -> None:
        self._cancelled = True
        if task := self._task:
            with suppress(RuntimeError):  # A closed loop runs nothing that needs cancelling.
                task.get_loop().call_soon_threadsafe(task.cancel)

    def _is_wanted(self) -> bool:
        return not self._cancelled and time.monotonic() < self._deadline

    def _on_loop(self, context: Context, step: Callable[[], None]) -> None:
        (self._loop or shared_loop()).call_soon_threadsafe(step, context=context)

    def _run(self) -> None:
        if not self._is_wanted():
            return
        try:
            try:
                arguments = self._tool.convert(self._args)
            except Mismatch as mismatch:
                advice = f"{self._tool.name} did not run. Correct its arguments and call it again:"
                self._answer({"error": f"{advice}\n{mismatch}"})
                return
            invoke = self._tool.needs_approval if self._for_approval else self._tool.call
            result = invoke(arguments, self._ctx)
            if isinstance(result, Awaitable | AsyncIterator):
                self._on_loop(copy_context(), partial(self._spawn, result))
            else:
                self._succeed(result)
        except BaseException as error:
            self._fail(error)

    def _spawn(self, pending: Any) -> None:
        import asyncio

        loop = asyncio.get_running_loop()
        self._task = task = loop.create_task(self._wait_for(pending), name=self._tool.name)
        # The timer is also what keeps the task alive: a loop holds its tasks weakly.
        timer = loop.call_later(self._deadline - time.monotonic(), self.cancel)
        task.add_done_callback(lambda _: timer.cancel())
        if isinstance(pending, CoroutineType):  # It is never awaited if the task ends early.
            task.add_done_callback(lambda _: pending.close())
        if not self._is_wanted():
            task.cancel()

    async def _wait_for(self, pending: Any) -> None:
        try:
            while isinstance(pending, Awaitable):
                pending = await pending
            if isinstance(pending, AsyncIterator):
                pending = await _collected(pending)
            self._succeed(pending)
        except GeneratorExit:
            raise
        except BaseException as error:
            if self._task and self._task.cancelling() and not isinstance(error, Exception):
                self._cancelled = True  # By us, or by a loop that is shutting down.
            else:
                self._fail(error)

    def _succeed(self, result: object) -> None:
        if self._for_approval:
            self._answer({"output": bool(result)})
            return
        try:
            if isinstance(result, Done):
                outcome = {"output": to_json(result.value), "done": True}
            else:
                outcome = {"output": to_json(result)}
        except NotJson as error:
            log_failure(f"The result of tool {self._tool.name} cannot be sent", error)
            outcome = {"error": f"{self._tool.name} ran, but its result cannot be sent: {error}"}
        self._answer(outcome)

    def _fail(self, error: BaseException) -> None:
        on_main_thread = threading.current_thread() is threading.main_thread()
        if isinstance(error, KeyboardInterrupt) and on_main_thread:
            raise error  # The user's Ctrl-C, which only happened to land in a tool.
        if self._for_approval:
            log_failure(f"The approval predicate of {self._tool.name} failed, so it asks", error)
            self._answer({"output": True})
            return
        kind, text = type(error).__name__, ""
        with suppress(Exception):
            text = str(error)
        if isinstance(error, LostCall):
            self._answer({"error": text, "unknown": True})
        elif isinstance(error, ToolError):
            self._answer({"error": text or kind})
        else:
            log_failure(f"Tool {self._tool.name} failed", error)
            self._answer({"error": f"{kind}: {text}" if text else kind})

    def _answer(self, outcome: Json) -> None:
        if self._is_wanted():
            self._cancelled = True
            try:
                self._reply(outcome)
            except Exception as error:
                log_failure(f"The outcome of tool {self._tool.name} was not delivered", error)


async def _collected(items: AsyncIterator[Any]) -> Iterable[Any]:
    """An iterator again, and one item too many at most, so that `to_json` applies its limit."""
    collected = []
    async for item in items:
        collected.append(item)
        if len(collected) > MAX_ITEMS:
            break
    return iter(collected)
