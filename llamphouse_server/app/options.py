"""Checking what `LLAMPHouse(...)` is given, so that a mistake shows where it is made."""

import inspect
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from llamphouse_server.app.workers import (
    BaseWorker,
    InMemoryEventQueue,
    RedisEventQueue,
    RedisEventQueueFactory,
)
from llamphouse_server.domain.errors import BadConfig

if TYPE_CHECKING:
    from llamphouse_server.api.triggers import WebhookTrigger
    from llamphouse_server.engine.python.agent import Agent
    from llamphouse_server.store.postgres.url import PostgresDataStore

T = TypeVar("T")


def listed(name: str, given: Iterable[T] | None) -> list[T]:
    if isinstance(given, str) or not isinstance(given, Iterable | None):
        raise BadConfig(f"{name} must be a list; put the {type(given).__name__} in [brackets]")
    return list(given or ())


def instance(name: str, given: Any, kind: type[T]) -> T:
    if isinstance(given, type) and issubclass(given, kind):
        raise BadConfig(f"{name} was given the class {given.__name__}; write {given.__name__}(...)")
    if not isinstance(given, kind):
        raise BadConfig(f"{name} takes {kind.__name__} objects, not {type(given).__name__}")
    return given


def read_agents(
    agents: Iterable["Agent"] | None, assistants: Iterable["Agent"] | None
) -> list["Agent"]:
    if agents is not None and assistants is not None:
        raise BadConfig("assistants is another name for agents; give one of the two")
    found = listed("agents", assistants if agents is None else agents)
    if found:
        from llamphouse_server.engine.python.agent import Agent

        ids = [instance("agents", agent, Agent).id for agent in found]
        for agent, id in zip(found, ids, strict=True):
            if not id:
                raise BadConfig(f"an agent has no id; write {type(agent).__name__}(id='...')")
            if ids.count(id) > 1:
                raise BadConfig(f"two agents have the id '{id}'; give each its own")
    return found


def read_triggers(agent: "Agent") -> list["WebhookTrigger"]:
    name = f"{type(agent).__name__}.triggers"
    if not (given := listed(name, agent.triggers)):
        return []
    from llamphouse_server.api.triggers import WebhookTrigger

    return [instance(name, trigger, WebhookTrigger) for trigger in given]


def read_public_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+[^\s?#]*", url):
        raise BadConfig(f"the public URL '{url}' must have the form https://host[/path]")
    return url


def read_proxies(given: Iterable[str]) -> list[str]:
    """In the form that a socket gives for its peer."""
    if not (addresses := listed("trusted_proxies", given)):
        return []
    from ipaddress import ip_address

    try:
        return [str(ip_address(address)) for address in addresses]
    except ValueError as error:
        raise BadConfig(f"a trusted proxy is given by its own IP address: {error}") from None


def check_parts(
    authenticator: object, worker: object, event_queue: object, store: object, config_store: object
) -> None:
    """Only the parts that are given are imported."""
    if authenticator is not None:
        from llamphouse_server.access.authenticators import BaseAuth

        instance("authenticator", authenticator, BaseAuth)  # type: ignore[type-abstract]
    if worker is not None:
        _check_hooks(instance("worker", worker, BaseWorker))
    if event_queue is not None:
        _check_event_queue(event_queue)
    if store is not None:
        from llamphouse_server.store.memory import InMemoryDataStore
        from llamphouse_server.store.postgres.url import PostgresDataStore

        durable = store is PostgresDataStore or isinstance(store, PostgresDataStore)
        instance("data_store", store, PostgresDataStore if durable else InMemoryDataStore)
    if config_store is not None:
        from llamphouse_server.engine.python.config import BaseConfigStore

        instance("config_store", config_store, BaseConfigStore)  # type: ignore[type-abstract]


def postgres_in(store: object) -> "PostgresDataStore | None":
    if store is None:
        return None
    from llamphouse_server.store.postgres.url import PostgresDataStore

    return store if isinstance(store, PostgresDataStore) else None


def _check_hooks(worker: BaseWorker) -> None:
    for hook in (worker.start, worker.stop):
        try:
            inspect.signature(hook).bind()
        except TypeError:
            raise BadConfig(
                f"{hook.__qualname__}() must take no arguments: the engine executes the runs, so a"
                " worker is given no queue or store"
            ) from None


def _check_event_queue(given: object) -> None:
    classes = InMemoryEventQueue, RedisEventQueue
    if given not in classes and not isinstance(given, RedisEventQueueFactory):
        raise BadConfig(
            "event_queue_class can only be InMemoryEventQueue, RedisEventQueue or a"
            " RedisEventQueueFactory(...): events are kept in the store, so that every stream can"
            " be resumed"
        )


def check_upkeep(retention_policy: object, exclude_spans: list[str], tracing_store: object) -> None:
    if retention_policy is not None:
        from llamphouse_server.engine.retention.policy import RetentionPolicy

        instance("retention_policy", retention_policy, RetentionPolicy)
    for pattern in exclude_spans:
        instance("exclude_spans", pattern, str)
    if tracing_store is not None:
        from llamphouse_server.tracing.own_spans import InMemoryTracingStore

        instance("tracing_store", tracing_store, InMemoryTracingStore)
