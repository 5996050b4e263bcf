"""Which Redis to use. A URL may hold a password, so no message quotes it."""

import os
from typing import TYPE_CHECKING

from llamphouse_server.domain.errors import BadConfig

if TYPE_CHECKING:
    from redis.asyncio import Redis

FORM = "redis://[user:password@]host:port/number"
BLOCK_SECONDS = 1
SILENCE_SECONDS = 3


class RedisPlace:
    def __init__(self, url: str | None, asker: str, prefix: str = "llamphouse") -> None:
        if not (url := url or os.environ.get("REDIS_URL")):
            raise BadConfig(f"{asker} needs redis_url or REDIS_URL, as {FORM}")
        try:
            from redis.asyncio.connection import parse_url
        except ImportError:
            raise BadConfig("Redis needs its library; run: pip install redis") from None
        self.url, self.prefix = str(url).strip(), prefix
        try:
            parts = parse_url(self.url)
        except ValueError:
            parts = {}
        if not (where := parts.get("host") or parts.get("path")):
            raise BadConfig(f"the Redis URL must have the form {FORM}")
        self.name = f"{where}:{parts['port']}" if "port" in parts else where

    def connect(self) -> "Redis":
        """It tries each command once: the caller has Postgres to fall back on."""
        from redis.asyncio import Redis
        from redis.asyncio.retry import Retry
        from redis.backoff import NoBackoff

        client: Redis = Redis.from_url(
            self.url,
            protocol=2,
            decode_responses=True,
            socket_timeout=SILENCE_SECONDS,
            socket_connect_timeout=SILENCE_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )
        return client
