"""Every public name of the server. Each loads its module on first use."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from llamphouse_server.access.authenticators import AuthResult as AuthResult
    from llamphouse_server.access.authenticators import BaseAuth as BaseAuth
    from llamphouse_server.access.authenticators import KeyAuth as KeyAuth
    from llamphouse_server.api.triggers import WebhookTrigger as WebhookTrigger
    from llamphouse_server.app import LLAMPHouse as LLAMPHouse
    from llamphouse_server.app.adapters import A2AAdapter as A2AAdapter
    from llamphouse_server.app.adapters import ASGIAdapter as ASGIAdapter
    from llamphouse_server.app.adapters import AssistantAPIAdapter as AssistantAPIAdapter
    from llamphouse_server.app.adapters import BaseAPIAdapter as BaseAPIAdapter
    from llamphouse_server.app.adapters import ChatCompletionsAdapter as ChatCompletionsAdapter
    from llamphouse_server.app.adapters import CompassAdapter as CompassAdapter
    from llamphouse_server.app.adapters import MCPAdapter as MCPAdapter
    from llamphouse_server.app.adapters import ResponsesAdapter as ResponsesAdapter
    from llamphouse_server.app.workers import AsyncWorker as AsyncWorker
    from llamphouse_server.app.workers import BaseWorker as BaseWorker
    from llamphouse_server.app.workers import DistributedWorker as DistributedWorker
    from llamphouse_server.app.workers import InMemoryEventQueue as InMemoryEventQueue
    from llamphouse_server.app.workers import InMemoryQueue as InMemoryQueue
    from llamphouse_server.app.workers import RateLimitPolicy as RateLimitPolicy
    from llamphouse_server.app.workers import RedisEventQueue as RedisEventQueue
    from llamphouse_server.app.workers import RedisEventQueueFactory as RedisEventQueueFactory
    from llamphouse_server.app.workers import RedisQueue as RedisQueue
    from llamphouse_server.app.workers import RetryPolicy as RetryPolicy
    from llamphouse_server.engine.python.agent import Agent as Agent
    from llamphouse_server.engine.python.agent import Rejected as Rejected
    from llamphouse_server.engine.python.config import BaseConfigStore as BaseConfigStore
    from llamphouse_server.engine.python.config import BaseParam as BaseParam
    from llamphouse_server.engine.python.config import BooleanParam as BooleanParam
    from llamphouse_server.engine.python.config import InMemoryConfigStore as InMemoryConfigStore
    from llamphouse_server.engine.python.config import NumberParam as NumberParam
    from llamphouse_server.engine.python.config import PromptParam as PromptParam
    from llamphouse_server.engine.python.config import SelectParam as SelectParam
    from llamphouse_server.engine.python.config import StringParam as StringParam
    from llamphouse_server.engine.python.context import Context as Context
    from llamphouse_server.engine.python.steps import OutcomeUnknown as OutcomeUnknown
    from llamphouse_server.engine.python.steps import step as step
    from llamphouse_server.engine.python.streams import BaseStreamAdapter as BaseStreamAdapter
    from llamphouse_server.engine.python.streams import StreamError as StreamError
    from llamphouse_server.engine.python.streams import StreamFinished as StreamFinished
    from llamphouse_server.engine.python.streams import StreamStarted as StreamStarted
    from llamphouse_server.engine.python.streams import TextDelta as TextDelta
    from llamphouse_server.engine.python.streams import TextSnapshot as TextSnapshot
    from llamphouse_server.engine.python.streams import ToolCallDelta as ToolCallDelta
    from llamphouse_server.engine.python.streams import get_adapter as get_adapter
    from llamphouse_server.engine.python.views import ToolOutput as ToolOutput
    from llamphouse_server.engine.retention.policy import RetentionPolicy as RetentionPolicy
    from llamphouse_server.knowledge.adapters import ChromaIndex as ChromaIndex
    from llamphouse_server.knowledge.adapters import LanceDBIndex as LanceDBIndex
    from llamphouse_server.knowledge.adapters import QdrantIndex as QdrantIndex
    from llamphouse_server.knowledge.retrieval import Retrieval as Retrieval
    from llamphouse_server.knowledge.retrieval import VectorIndex as VectorIndex
    from llamphouse_server.store.memory import InMemoryDataStore as InMemoryDataStore
    from llamphouse_server.store.postgres.url import PostgresDataStore as PostgresDataStore
    from llamphouse_server.tools.mcp.wrapping import mcp_tool as mcp_tool
    from llamphouse_server.tracing.own_spans import InMemoryTracingStore as InMemoryTracingStore
    from llamphouse_server.tracing.own_spans import get_tracer as get_tracer
    from llamphouse_server.tracing.own_spans import span_context as span_context

    Assistant = Agent

# A module of `llamphouse_server`, its names, and the paths below this module that have them too.
_TABLE = (
    ("app", "LLAMPHouse", "llamphouse"),
    ("engine.python.agent", "Agent Assistant Rejected", "assistant"),
    ("engine.python.context", "Context", "context"),
    ("knowledge.retrieval", "Retrieval VectorIndex", ""),
    ("knowledge.adapters", "QdrantIndex ChromaIndex LanceDBIndex", ""),
    ("engine.python.steps", "step OutcomeUnknown", ""),
    (
        "engine.python.config",
        "BaseParam BooleanParam NumberParam PromptParam SelectParam StringParam",
        "types.config",
    ),
    (
        "engine.python.config",
        "BaseConfigStore InMemoryConfigStore",
        "config_store config_stores.in_memory",
    ),
    ("engine.python.streams", "get_adapter", "streaming.adapters.registry"),
    ("engine.python.streams", "BaseStreamAdapter", "streaming.adapters.base_stream_adapter"),
    (
        "engine.python.streams",
        "StreamError StreamFinished StreamStarted TextDelta TextSnapshot ToolCallDelta",
        "streaming.stream_events",
    ),
    ("engine.python.views", "ToolOutput", "types.run"),
    ("access.authenticators", "AuthResult BaseAuth", "auth.base_auth"),
    ("access.authenticators", "KeyAuth", "auth.key_auth"),
    ("tools.mcp.wrapping", "mcp_tool", ""),
    ("api.triggers", "WebhookTrigger", "triggers"),
    ("app.adapters", "ASGIAdapter BaseAPIAdapter", "adapters.base"),
    ("app.adapters", "A2AAdapter", "adapters.a2a"),
    ("app.adapters", "AssistantAPIAdapter", "adapters.assistant_api"),
    ("app.adapters", "ChatCompletionsAdapter MCPAdapter ResponsesAdapter", "adapters"),
    ("app.workers", "AsyncWorker", "workers.async_worker"),
    ("app.workers", "BaseWorker", "workers.base_worker"),
    ("app.workers", "InMemoryQueue", "queue.in_memory_queue"),
    ("app.workers", "RateLimitPolicy RetryPolicy", "queue.types"),
    ("app.workers", "InMemoryEventQueue", "streaming.event_queue.in_memory_event_queue"),
    ("store.memory", "InMemoryDataStore", "data_stores.in_memory_store"),
    ("app.adapters", "CompassAdapter", "adapters.compass"),
    ("app.workers", "DistributedWorker", "workers.distributed_worker"),
    ("tracing.own_spans", "InMemoryTracingStore", "tracing.stores.in_memory_tracing_store"),
    ("tracing.own_spans", "get_tracer span_context", "tracing"),
    ("store.postgres.url", "PostgresDataStore", "data_stores.postgres_store"),
    (
        "app.workers",
        "RedisEventQueue RedisEventQueueFactory",
        "streaming.event_queue.redis_event_queue",
    ),
    ("app.workers", "RedisQueue", "queue.redis_queue queues.redis_queue"),
    ("engine.retention.policy", "RetentionPolicy", "data_stores.retention"),
)
_ALIASES = {"Assistant": "Agent"}


def _homes(module: str) -> dict[str, str]:
    """The names of one of our paths: its own, and those of the paths below it."""
    return {
        name: home
        for home, names, paths in _TABLE
        if any(f"{__name__}.{path}.".startswith(f"{module}.") for path in paths.split(" "))
        for name in names.split()
    }


def _furnish(module: ModuleType) -> None:
    homes = _homes(module.__name__)

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module '{module.__name__}' has no attribute '{name}'")
        return getattr(import_module(f"llamphouse_server.{homes[name]}"), _ALIASES.get(name, name))

    listed = sorted(homes)
    vars(module).update(__getattr__=load, __dir__=listed.copy, __all__=listed, __path__=[])


class _DeepPaths:
    """Lets `import` find the table's paths, none of which is a file."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        ours = name.startswith(f"{__name__}.") and _homes(name)
        return ModuleSpec(name, self) if ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None: ...

    def exec_module(self, module: ModuleType) -> None:
        _furnish(module)


_furnish(sys.modules[__name__])
sys.meta_path.append(_DeepPaths())
