"""How long a client may keep the server waiting, and how much it may send before its body."""

from typing import NamedTuple

from llamphouse.wire.http11 import MAX_HEAD
from llamphouse_server.domain.errors import Fault


class ServerLimits(NamedTuple):
    header_timeout: float = 10.0
    body_timeout: float = 30.0
    idle_timeout: float = 75.0
    write_timeout: float = 60.0
    min_body_rate: float = 1024.0  # Bytes a second.
    header_bytes: int = MAX_HEAD

    def patience(self, left: float, received: int) -> float:
        """Seconds left for an upload. Waiting spends them and bytes earn them back, up to a cap."""
        return min(self.body_timeout, left + received / self.min_body_rate)

    def stalled_upload(self) -> "RequestTimeout":
        return RequestTimeout(
            f"The request's body stopped for {self.body_timeout:g} s, or came at under "
            f"{self.min_body_rate:g} bytes a second. Send it again."
        )


DEFAULT_LIMITS = ServerLimits()


class RequestTimeout(Fault):
    status, code = 408, "request_timeout"
