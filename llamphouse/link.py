"""What a client holds: its way to the engine, the app's tools and agents, and its open turns."""

import atexit
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from llamphouse import system
from llamphouse.agents import declared
from llamphouse.exchange import Deliver, Exchange
from llamphouse.tools.shapes import Shape
from llamphouse.tools.toolbox import Toolbox
from llamphouse.transports.interface import Transport
from llamphouse.types import OnApproval
from llamphouse.wire.strict_json import Json

if TYPE_CHECKING:
    from llamphouse.turn import Turn

CANCEL_SECONDS = 2
KEPT_SHAPES = 2048

_open: set["Link"] = set()


class Link:
    def __init__(
        self,
        connect: Callable[[Callable[[str], None]], Transport],
        tools: Iterable[Callable[..., Any]],
        agents: Iterable[Mapping[str, Any]],
        tools_url: str | None,
        timeout: float | None,
        on_approval: OnApproval | None,
        on_warning: Callable[[str], object] | None,
    ) -> None:
        if isinstance(agents, Mapping):
            raise TypeError("agents must be a list; write agents=[{...}]")
        self.toolbox = Toolbox(tools)
        self.timeout, self.on_approval = timeout, on_approval
        self.turns: set[Turn] = set()
        self.warnings: dict[str, None] = {}
        self._on_warning = on_warning
        self._unreported: list[str] = []
        self._shapes: dict[str, Shape] = {}
        self._app: Json = {"agents": [declared(agent, self.toolbox) for agent in agents]}
        if tools_url:
            self._app["tools_url"] = tools_url
        self.transport = connect(self.note_warning)
        _open.add(self)

    @property
    def is_open(self) -> bool:
        return self in _open

    @property
    def app(self) -> Json:
        """The same dict for as long as the tools are the same."""
        if self._app.get("tools") is not self.toolbox.declarations:
            self._app = self._app | {"tools": self.toolbox.declarations}
        return self._app

    def tool_names(self) -> list[str]:
        return [declaration["name"] for declaration in self.toolbox.declarations]

    def call(self, op: str, body: Json, deliver: Deliver) -> None:
        Exchange(self, op, body, deliver).start()

    def shape_for(self, output: Any, body: Json) -> Shape | None:
        """A run that stopped for approval still has the output type that it was asked with."""
        if output is not None:
            return Shape(output)
        return self._shapes.get(body.get("approval") or body["run"])

    def keep_shape(self, shape: Shape, *ids: str) -> None:
        self._shapes.update(dict.fromkeys(ids, shape))
        for oldest in list(self._shapes)[:-KEPT_SHAPES]:
            self._shapes.pop(oldest, None)

    def note_warning(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings[text] = None
            self._unreported.append(text)

    def report_warnings(self) -> None:
        """On a caller's thread, so that `on_warning` may raise, block or use the client."""
        while self._unreported:
            try:
                text = self._unreported.pop(0)
            except IndexError:  # Another caller took it.
                return
            if self._on_warning:
                self._on_warning(text)

    def cancel(self, turns: Iterable["Turn"]) -> None:
        """Wait a moment for the engine to confirm, as the program may be about to exit."""
        cancelled = [turn for turn in turns if turn.cancel()]
        deadline = time.monotonic() + CANCEL_SECONDS
        for turn in cancelled:
            turn.ended.wait(max(deadline - time.monotonic(), 0))

    def close_when_idle(self) -> None:
        """The client has been collected, but its runs still need their tools, or a Ctrl-C."""
        for turn in list(self.turns):
            turn.ended.wait()
        self.close()

    def close(self, interrupted: bool = False) -> None:
        self.cancel([turn for turn in list(self.turns) if interrupted or turn.cancelled])
        _open.discard(self)
        self.transport.close()


@atexit.register
def _close_all() -> None:
    interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    for link in list(_open):
        link.close(interrupted)


def _forked() -> None:
    for link in _open:
        while link.turns:
            link.turns.pop().forked()
        link.transport.forked()


system.after_fork(_forked)
