"""What an application may say about how its runs are queued and worked on."""

from typing import TYPE_CHECKING, Any, NamedTuple

from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields

if TYPE_CHECKING:
    from llamphouse_server.cluster.redis_place import RedisPlace
    from llamphouse_server.engine.python.agent import Agent
    from llamphouse_server.store.postgres.url import PostgresDataStore


class BaseWorker:
    """The engine executes the runs. A worker's hooks, which may be `async`, come around that."""

    time_out: float | None = None
    concurrency: int | None = None

    def start(self) -> Any:
        """Called before the first run."""

    def stop(self) -> Any:
        """Called after the last."""


class AsyncWorker(BaseWorker):
    def __init__(self, time_out: float | None = 30.0, concurrency: int | None = None) -> None:
        """A run that works for longer at a stretch ends as expired."""
        values = {"time_out": time_out, "concurrency": concurrency}
        given = Fields(values, type(self).__name__, error=BadConfig)
        self.time_out, self.concurrency = given.seconds("time_out"), given.count("concurrency")


class DistributedWorker(AsyncWorker):
    """An application's `worker`, or by `run_forever()` a process that only executes runs."""

    def __init__(
        self,
        redis_url: str | None = None,
        data_store: "PostgresDataStore | None" = None,
        agents: "list[Agent] | None" = None,
        run_queue: "InMemoryQueue | None" = None,
        *,
        assistants: "list[Agent] | None" = None,
        time_out: float | None = 30.0,
        concurrency: int = 10,
    ) -> None:
        super().__init__(time_out, concurrency)
        self.data_store, self.agents = data_store, agents or assistants
        self.run_queue = run_queue or (RedisQueue(redis_url) if redis_url else None)

    async def run_forever(self) -> None:
        """Until Ctrl-C or SIGTERM, or until it is cancelled."""
        from llamphouse_server.app import LLAMPHouse
        from llamphouse_server.serving import USUAL, keep_working

        await keep_working(LLAMPHouse(self.agents, worker=self), USUAL.grace)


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


class RedisQueue(InMemoryQueue):
    """Workers hear of runs through Redis. The runs themselves wait in the store."""

    def __init__(
        self,
        redis_url: str | None = None,
        *,
        stream: str = "llamphouse",
        retry_policy: RetryPolicy | None = None,
        rate_limit: RateLimitPolicy | None = None,
    ) -> None:
        """`stream` begins the name of every key."""
        super().__init__(retry_policy, rate_limit)
        self.place = _redis_at(redis_url, "RedisQueue", stream)


class InMemoryEventQueue:
    """Events reach their readers within the process, which is the default."""


class RedisEventQueue:
    """Readers hear of events through the Redis of the run queue, or else that at `REDIS_URL`."""


class RedisEventQueueFactory:
    """As `RedisEventQueue`, with its URL."""

    def __init__(self, redis_url: str | None = None) -> None:
        self.place = _redis_at(redis_url, "RedisEventQueueFactory")


def redis_of(run_queue: InMemoryQueue, events: object) -> "RedisPlace | None":
    """One Redis carries both kinds of news, so either class is enough."""
    ours = run_queue.place if isinstance(run_queue, RedisQueue) else None
    if isinstance(events, RedisEventQueueFactory):
        if ours and ours.url != events.place.url:
            raise BadConfig("run_queue and event_queue_class name different Redis URLs; use one")
        return ours or events.place
    return ours or (_redis_at(None, "RedisEventQueue") if events is RedisEventQueue else None)


def _redis_at(url: str | None, asker: str, prefix: str = "llamphouse") -> "RedisPlace":
    from llamphouse_server.cluster.redis_place import RedisPlace

    return RedisPlace(url, asker, prefix)
