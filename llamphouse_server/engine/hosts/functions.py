"""Python functions in this process as tools, through the same code that runs an app's."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any

from llamphouse.tools.toolbox import Toolbox
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec, read_tool
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.hosts.relay import outcome_of
from llamphouse_server.engine.outcomes import Outcome


class Functions:
    """A function's `ctx` also has the run's `owner`, and the `options` of its spec."""

    def __init__(self, functions: Iterable[Callable[..., Any]], source: str) -> None:
        self._toolbox = Toolbox(functions)
        specs = [read_tool(Fields(each, "a tool")) for each in self._toolbox.declarations]
        self.specs = {spec.name: spec._replace(source=source) for spec in specs}

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        loop = asyncio.get_running_loop()
        replies: asyncio.Queue[Json] = asyncio.Queue()
        ctx = request["ctx"] | {"owner": run.owner, "options": spec.options or {}}
        cancel = self._toolbox.start(
            request | {"ctx": ctx},
            lambda reply: loop.call_soon_threadsafe(replies.put_nowait, reply),
            loop=loop,
        )
        try:
            async with asyncio.timeout(spec.timeout):
                return outcome_of(await replies.get())
        except TimeoutError:
            return outcomes.timed_out(spec.timeout)
        finally:
            cancel()
