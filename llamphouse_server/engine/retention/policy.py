"""How long things are kept."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields

if TYPE_CHECKING:
    from datetime import datetime

DAY = 86_400
LONGEST_TTL = 36_500
KEYS = ("ttl_days", "run_hour", "run_minute", "dry_run", "enabled", "batch_size")


@dataclass(frozen=True)
class RetentionPolicy:
    """Each day at `run_hour`:`run_minute` UTC, remove what is older than `ttl_days`."""

    ttl_days: float
    run_hour: int = 2
    run_minute: int = 0
    dry_run: bool = False
    enabled: bool = True
    batch_size: int | None = None
    now_fn: "Callable[[], datetime] | None" = None
    log_fn: Callable[[str], object] | None = None

    def __post_init__(self) -> None:
        values = {key: getattr(self, key) for key in KEYS}
        _checked(Fields(values, "RetentionPolicy", error=BadConfig))

    def now(self) -> float:
        if not self.now_fn:
            return time.time()
        from datetime import UTC

        now = self.now_fn()
        return now.replace(tzinfo=now.tzinfo or UTC).timestamp()


def read_policy(entry: Fields) -> RetentionPolicy:
    entry.only(KEYS)
    return RetentionPolicy(**_checked(entry))


def _checked(given: Fields) -> dict[str, Any]:
    if not 0 < given.require("ttl_days", float) <= LONGEST_TTL:
        given.refuse("ttl_days", f"must be a number of days above 0, at most {LONGEST_TTL:,}")
    for key, limit in ("run_hour", 24), ("run_minute", 60):
        if not 0 <= (given.get(key, int) or 0) < limit:
            given.refuse(key, f"must be from 0 to {limit - 1}")
    given.get("dry_run", bool)
    given.get("enabled", bool)
    values = given.values | {"batch_size": given.count("batch_size")}
    return {key: value for key, value in values.items() if value is not None}
