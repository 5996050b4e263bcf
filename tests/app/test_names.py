import ast
import subprocess
import sys
from importlib import import_module

import pytest

import llamphouse
from llamphouse import core
from tests.stage import ROOT

PATHS = {
    "context": "Context",
    "adapters": "A2AAdapter CompassAdapter MCPAdapter",
    "adapters.a2a": "A2AAdapter",
    "adapters.assistant_api": "AssistantAPIAdapter",
    "adapters.compass": "CompassAdapter",
    "auth.key_auth": "KeyAuth",
    "auth.base_auth": "BaseAuth AuthResult",
    "data_stores.in_memory_store": "InMemoryDataStore",
    "data_stores.postgres_store": "PostgresDataStore",
    "data_stores.retention": "RetentionPolicy",
    "queue.redis_queue": "RedisQueue",
    "queues.redis_queue": "RedisQueue",
    "config_store": "InMemoryConfigStore",
    "config_stores.in_memory": "InMemoryConfigStore",
    "streaming.adapters.registry": "get_adapter",
    "streaming.event_queue.redis_event_queue": "RedisEventQueue RedisEventQueueFactory",
    "types.run": "ToolOutput",
    "types.config": "NumberParam StringParam PromptParam SelectParam BooleanParam",
    "workers.async_worker": "AsyncWorker",
    "workers.distributed_worker": "DistributedWorker",
    "tracing.stores": "InMemoryTracingStore",
}


@pytest.mark.parametrize("path", PATHS)
def test_a_deep_path_has_the_same_objects_as_the_top(path):
    module = import_module(f"llamphouse.core.{path}")
    for name in PATHS[path].split():
        assert getattr(module, name) is getattr(core, name) is getattr(llamphouse, name)
        assert getattr(module, name).__name__ == name


def test_what_is_not_there_fails_as_any_import_does():
    with pytest.raises(ModuleNotFoundError):
        import_module("llamphouse.core.adapters.a2")
    with pytest.raises(ImportError):
        from llamphouse.core.adapters.a2a import KeyAuth  # noqa: F401


def test_type_checkers_see_exactly_the_names_that_load():
    tree = ast.parse((ROOT / "llamphouse/core.py").read_text())
    declared = {
        node.names[0].asname: getattr(import_module(node.module), node.names[0].name)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("llamphouse_server")
    }
    loaded = {name: getattr(core, name) for name in core.__all__}
    assert loaded == declared | {"Assistant": core.Agent}


@pytest.mark.parametrize(
    ("code", "unused"),
    [
        ("import llamphouse.core.adapters.a2a", ["llamphouse_server"]),
        ("from llamphouse import *", ["llamphouse_server", "llamphouse.core"]),
        (
            "from llamphouse import LLAMPHouse; LLAMPHouse()",
            ["authenticators", "store.memory", "triggers", "api.a2a", "engine.python", "reloading"],
        ),
    ],
)
def test_what_is_not_used_is_not_imported(code, unused):
    argv = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.check_output(argv, cwd=ROOT, text=True)
    assert [name for name in unused if name in loaded] == []
