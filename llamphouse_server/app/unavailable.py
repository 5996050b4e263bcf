"""What this version lacks. Its names import, and using one says what to do instead."""

from typing import ClassVar

from llamphouse_server.domain.errors import BadConfig

_ONE_MACHINE = "processes on one machine share their runs and events through the workspace"


class Unavailable:
    instead: ClassVar[str]

    def __init__(self, *_: object, **__: object) -> None:
        raise self.refusal()

    @classmethod
    def refusal(cls) -> BadConfig:
        return BadConfig(f"this version has no {cls.__name__}; {cls.instead}")


class PostgresDataStore(Unavailable):
    instead = "leave data_store out, and the data is kept in the workspace's SQLite file"


class RedisQueue(Unavailable):
    instead = f"leave run_queue out: {_ONE_MACHINE}"


class RedisEventQueue(Unavailable):
    instead = f"leave event_queue_class out: {_ONE_MACHINE}"


class RedisEventQueueFactory(RedisEventQueue):
    pass


class DistributedWorker(Unavailable):
    instead = f"start a second `llamphouse serve`: {_ONE_MACHINE}"


class RetentionPolicy(Unavailable):
    instead = "leave retention_policy out, and delete the threads that you do not want to keep"


class InMemoryTracingStore(Unavailable):
    instead = "leave tracing_store out, and read a run's steps from its receipt"
