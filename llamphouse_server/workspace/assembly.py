"""Putting a workspace's engine together, with what goes on beside its runs."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from llamphouse.wire.client import HttpClient
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.limits import read_limits
from llamphouse_server.engine.agents.roster import Roster
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.hosts.toolsets import Toolsets
from llamphouse_server.engine.workers.worker import Role, Worker
from llamphouse_server.models import catalog
from llamphouse_server.store import runs
from llamphouse_server.store.interface import Tx
from llamphouse_server.tools import registry
from llamphouse_server.workspace import files

if TYPE_CHECKING:
    from llamphouse_server.cluster.redis_place import RedisPlace
    from llamphouse_server.engine.agents.run_rate import RunRate
    from llamphouse_server.engine.retention.policy import RetentionPolicy
    from llamphouse_server.tracing.own_spans import InMemoryTracingStore
    from llamphouse_server.workspace import Workspace

CONFIG_KEYS = "$schema", "database", "redis", "limits", "retention", "exclude_spans"
FIRST_INDEXING_SECONDS = 30  # So that start-up imports none of it.


class Extras(NamedTuple):
    """What an application's code sets. Where the config says the same, this wins."""

    slots: int | None = None
    time_out: float | None = None
    rate: "RunRate | None" = None
    redis: "RedisPlace | None" = None
    retention: "RetentionPolicy | None" = None
    exclude_spans: Sequence[str] = ()
    tracing_store: "InMemoryTracingStore | None" = None


NO_EXTRAS = Extras()


async def open_engine(
    workspace: "Workspace", role: Role, programs: Iterable[Declared], extras: Extras
) -> Engine:
    config = files.config(workspace.dot)
    config.only((*CONFIG_KEYS, *catalog.KEYS, *registry.CONFIG_KEYS))
    limits, http = read_limits(config.child("limits")), HttpClient()
    retention = extras.retention or workspace.retention_policy()
    excluded = [*extras.exclude_spans, *(config.strings("exclude_spans") or ())]
    if is_traced := _is_traced(extras.tracing_store is not None):
        from llamphouse_server.tracing import settings, tracer

        tracing, http = settings.read(os.environ), tracer.TracedClient()
    models, toolsets = catalog.Catalog(config, workspace.dot, os.environ, http), Toolsets()
    roster = Roster(list(files.agents(workspace.dot, programs)), models, toolsets, limits)

    database = await workspace.database_for(role)
    worker = Worker(role, workspace.presence(database), limits.lease_seconds)
    worker.agents, worker.time_out = frozenset(roster.agents), extras.time_out
    worker.slots = extras.slots if role == "server" else None
    worker.is_picky = bool(worker.slots) or database.notifier is not None
    await database.write(partial(_arrive, worker=worker))
    engine = Engine(database, worker, roster, models, toolsets, http, limits)
    engine.rate = extras.rate
    if is_traced:
        engine.tracer = tracer.Tracer(engine, tracing, excluded, extras.tracing_store)
    try:
        if redis := extras.redis or workspace.redis():
            from llamphouse_server.cluster import with_redis

            await with_redis.join(redis, engine, workspace.postgres(), workspace.file)
        places = workspace.folder, workspace.dot, workspace.state
        registry.install(registry.Premises(*places, config, engine))
    except BadConfig:
        await engine.close()
        raise
    engine.start()
    _start_upkeep(engine, role, retention)
    return engine


def _is_traced(unless_told: bool) -> bool:
    word = os.environ.get("LLAMPHOUSE_TRACING_ENABLED", "").strip().lower()
    if word not in ("", "1", "true", "yes", "on", "0", "false", "no", "off"):
        raise BadConfig("LLAMPHOUSE_TRACING_ENABLED must be true or false")
    return word in ("1", "true", "yes", "on") if word else unless_told


def _arrive(tx: Tx, worker: Worker) -> None:
    for dead in worker.presence.arrive(worker.id):
        runs.set_lease(tx, dead, 0)  # Its file is gone, and other machines never saw that.


def _start_upkeep(engine: Engine, role: Role, policy: "RetentionPolicy | None") -> None:
    if role == "server":
        engine.add_duty(_index_when_idle(engine))
    if role == "server" or (policy and role == "local"):
        from llamphouse_server.engine.retention import duties

        engine.add_duty(duties.sweep_unkept(engine))
        if policy and policy.enabled:
            engine.add_duty(duties.keep_to(policy, engine))


async def _index_when_idle(engine: Engine) -> None:
    await asyncio.sleep(FIRST_INDEXING_SECONDS)
    from llamphouse_server.knowledge.upkeep import keep_up

    await keep_up(engine)
