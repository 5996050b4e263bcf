"""One request to the engine, sent again while that is safe and there is hope."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from llamphouse.background import in_thread
from llamphouse.errors import LampsonError
from llamphouse.transports.interface import Lost
from llamphouse.wire.routes import ROUTES
from llamphouse.wire.strict_json import Json

if TYPE_CHECKING:
    from llamphouse.link import Link

# How long to keep trying: to begin, and to finish what the engine may have begun.
CONNECT_SECONDS = 2
RECONNECT_SECONDS = 60

Deliver = Callable[[Json | LampsonError], None]


class Exchange:
    """`deliver` is called from the transport's thread."""

    def __init__(self, link: "Link", op: str, body: Json, deliver: Deliver) -> None:
        self._link, self._op, self._body, self._deliver = link, op, body, deliver
        self._sent = False
        self._failures = 0
        self._failing_since = 0.0

    def start(self) -> None:
        self._link.transport.send(self._op, self._body, self._link.app, self._receive)

    def _receive(self, item: Json | LampsonError | Lost) -> None:
        if isinstance(item, Lost):
            self._try_again(item)
            return
        if isinstance(item, LampsonError) and item.code == "indexing":
            self.start()  # Each search takes the index further.
            return
        if isinstance(item, dict):
            self._failures = 0
        self._take(item)

    def _take(self, item: Json | LampsonError) -> None:
        self._deliver(item)

    def _try_again(self, lost: Lost) -> None:
        self._sent |= lost.sent
        if not self._failures:
            self._failing_since = time.monotonic()
        patience = RECONNECT_SECONDS if self._sent else CONNECT_SECONDS
        unsafe = self._sent and not ROUTES[self._op].repeatable
        if unsafe or time.monotonic() - self._failing_since > patience:
            self._take(LampsonError(str(lost), code="connection"))
            return
        self._failures += 1
        if self._failures == 1:  # At once, so that lost requests go out again in their order.
            self.start()
        else:
            in_thread(self._start_later)

    def _start_later(self) -> None:
        time.sleep(min(0.02 * self._failures**2, 1))
        self.start()
