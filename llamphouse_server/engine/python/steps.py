"""`@step`: a function whose calls are journalled in the run that makes them."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial, wraps
from typing import TYPE_CHECKING, Any

from llamphouse_server.domain.errors import Fault

if TYPE_CHECKING:
    from llamphouse_server.engine.python.context import Context

current: ContextVar["Context | None"] = ContextVar("llamphouse_context", default=None)


class OutcomeUnknown(Fault):
    """A step had begun when its process died. It may or may not have had its effect."""

    code = "outcome_unknown"


def step(
    function: Callable[..., Any] | str | None = None,
    /,
    *,
    name: str | None = None,
    timeout: float | None = None,
    idempotent: bool = False,
) -> Any:
    """Makes each call a `context.step`. Outside a run the function is only called."""
    if not callable(function):
        return partial(step, name=function or name, timeout=timeout, idempotent=idempotent)

    def journalled(*args: Any, **kwargs: Any) -> Any:
        if not (context := current.get()):
            return function(*args, **kwargs)
        # Bound first, as the function may have a `timeout` of its own.
        call = partial(function, *args, **kwargs)
        return context.step(name or function.__name__, call, timeout=timeout, idempotent=idempotent)

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await journalled(*args, **kwargs)

    return wraps(function)(awaited if inspect.iscoroutinefunction(function) else journalled)
