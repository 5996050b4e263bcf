"""Between the event loop and the threads in which an agent's plain functions run."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from llamphouse_server.engine.python import replay
from llamphouse_server.engine.python.views import Inserted, MessageView

if TYPE_CHECKING:
    from llamphouse_server.engine.python.session import Session

P = ParamSpec("P")
T = TypeVar("T")


def _spawn(function: Callable[[], T]) -> asyncio.Future[T]:
    """Not a pool, which agents that wait for each other could exhaust. Nor does exit wait."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(function())
        except StopIteration as error:  # A future cannot carry it.
            outcome.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return asyncio.wrap_future(outcome)


async def call(function: Callable[[], Any]) -> Any:
    """The result of a function of either kind. A plain one runs in a thread."""
    if inspect.iscoroutinefunction(function):
        return await function()
    baton = replay.Baton()

    def work() -> Any:
        with baton:
            return function()

    try:
        result = await _spawn(work)
    finally:
        baton.take_back()
    return await result if inspect.isawaitable(result) else result


async def drained(items: Iterable[T]) -> AsyncGenerator[T, None]:
    """Reads a blocking iterable in a thread."""
    loop, wanted = asyncio.get_running_loop(), True
    queue: asyncio.Queue[Any] = asyncio.Queue()

    def pump() -> None:
        for item in items:
            if not wanted:
                return
            loop.call_soon_threadsafe(queue.put_nowait, item)

    pumping = _spawn(pump)
    pumping.add_done_callback(queue.put_nowait)
    try:
        while (item := await queue.get()) is not pumping:
            yield item
        pumping.result()
    finally:
        wanted = False
        pumping.cancel()


def across(session: "Session", work: Callable[[], Coroutine[Any, Any, T]]) -> Any:
    """From another thread: the result of `work`; or an awaitable, if it has a loop of its own."""
    session.check_alive()
    baton = replay.Baton()

    async def there() -> T:
        session.check_alive()
        session.keep(asyncio.current_task())
        with baton:
            return await work()

    outcome = asyncio.run_coroutine_threadsafe(there(), session.loop)

    async def awaited() -> T:
        try:
            return await asyncio.wrap_future(outcome)
        finally:
            baton.take_back()

    with suppress(RuntimeError):
        asyncio.get_running_loop()
        return awaited()
    try:
        return outcome.result()
    except CancelledError:  # As asyncio's, which `except Exception` lets through.
        raise asyncio.CancelledError from None
    finally:
        baton.take_back()


def anywhere(method: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """An async method that a plain function can call too, without `await`."""

    @wraps(method)
    def called(*args: Any, **kwargs: Any) -> Any:
        session = args[0]._session
        if session.is_here():
            return method(*args, **kwargs)
        result = across(session, partial(method, *args, **kwargs))
        return Inserted(result) if isinstance(result, MessageView) else result

    return called
