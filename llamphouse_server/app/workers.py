"""What an application may say about how its runs are queued and worked on."""

from typing import Any, NamedTuple

from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields


class BaseWorker:
    """The engine executes the runs. A worker's hooks, which may be `async`, come around that."""

    time_out: float | None = None

    def start(self) -> Any:
        """Called before the first run."""

    def stop(self) -> Any:
        """Called after the last."""


class AsyncWorker(BaseWorker):
    def __init__(self, time_out: float | None = 30.0) -> None:
        """A run that works for longer at a stretch ends as expired."""
        given = Fields({"time_out": time_out}, "AsyncWorker", error=BadConfig)
        self.time_out = given.seconds("time_out")


class RetryPolicy(NamedTuple):
    max_attempts: int = 1
    backoff_seconds: float = 1.0
    backoff_multiplier: float = 2.0
    max_backoff_seconds: float = 60.0


class RateLimitPolicy(NamedTuple):
    """Each agent may be given `max_per_minute` runs in any `window_seconds`."""

    max_per_minute: int = 1000
    window_seconds: float = 60


class InMemoryQueue:
    """Runs are handed out within the process. Those that wait are in the store all the same."""

    def __init__(
        self, retry_policy: RetryPolicy | None = None, rate_limit: RateLimitPolicy | None = None
    ) -> None:
        if retry_policy and retry_policy.max_attempts != 1:
            raise BadConfig(
                "RetryPolicy's max_attempts must be 1: a second run() after a failure would repeat"
                " what the first had done. Retry the call that fails inside run(), and set"
                " `durable = True` for runs to go on after a crash"
            )
        if rate_limit:
            given = Fields(rate_limit._asdict(), "RateLimitPolicy", error=BadConfig)
            given.count("max_per_minute")
            given.seconds("window_seconds")
        self.retry_policy, self.rate_limit = retry_policy, rate_limit


class InMemoryEventQueue:
    """Events reach their readers within the process, which is the default."""
