"""What an application serves beside the native API: our protocols, and ASGI apps of its own."""

import re
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

from llamphouse_server.api.site import Mounted, Site
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.http.asgi import App


class BaseAPIAdapter:
    """Give it `get_routers()`, with FastAPI's routers, or make it an ASGI app with `__call__`."""

    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix


class ASGIAdapter(BaseAPIAdapter):
    """Any ASGI app, served below `prefix` to the callers whom the server lets in."""

    def __init__(self, app: App, prefix: str = "") -> None:
        super().__init__(prefix)
        self.app = app


class _Protocol(BaseAPIAdapter):
    face: ClassVar[str]  # Its package in `api`.

    def mount(self, site: Site, prefix: str) -> None:
        import_module(f"llamphouse_server.api.{self.face}").mount(site, prefix)


class AssistantAPIAdapter(_Protocol):
    face = "assistants"


class ChatCompletionsAdapter(_Protocol):
    face = "chat"


class ResponsesAdapter(_Protocol):
    face = "responses"


class A2AAdapter(_Protocol):
    face = "a2a"


class MCPAdapter(_Protocol):
    face = "mcp"


class CompassAdapter(_Protocol):
    """Serves Compass at another address than its usual one."""

    face = "compass"

    def __init__(self, prefix: str = "/compass") -> None:
        if not prefix.strip("/"):
            raise BadConfig("Compass needs a prefix of its own, such as '/compass'")
        super().__init__(prefix)

    def mount(self, site: Site, prefix: str) -> None:
        import_module("llamphouse_server.compass").mount(site, prefix.replace("}/api", "}", 1))


PROTOCOLS = (AssistantAPIAdapter, ChatCompletionsAdapter, ResponsesAdapter, A2AAdapter, MCPAdapter)


def mount(site: Site, adapters: Iterable[Any] | None, compass: bool) -> None:
    protocols: dict[tuple[str, str], _Protocol] = {}
    for adapter in [kind() for kind in PROTOCOLS] if adapters is None else adapters:
        prefix = _prefix(adapter)
        if isinstance(adapter, _Protocol):
            taken = (adapter.face, prefix) in protocols
            protocols[adapter.face, prefix] = adapter
        else:
            taken = prefix in site.mounted
            site.mounted[prefix] = Mounted(_as_asgi(adapter))
        if taken:
            raise BadConfig(f"two adapters have the prefix '{prefix}'; give each its own")
    if compass and "/compass" not in site.mounted and "compass" not in dict(protocols.keys()):
        protocols["compass", "/compass"] = CompassAdapter()
    site.home = dict(protocols.keys()).get("compass")
    # The first workspace has the protocols at the root, and every one under its name.
    for root in ("", "/w/{workspace}/api"):
        site.unmounted += [
            partial(adapter.mount, site, root + prefix)
            for (_, prefix), adapter in protocols.items()
        ]
    faces = {face for face, _ in protocols}
    if absent := [kind.__name__ for kind in PROTOCOLS if kind.face not in faces]:
        site.hint = f" This application's `adapters` leave out: {', '.join(absent)}."


def _prefix(adapter: Any) -> str:
    if isinstance(adapter, type):
        raise BadConfig(f"adapters holds the class {adapter.__name__}; write {adapter.__name__}()")
    given = getattr(adapter, "prefix", None)
    if not isinstance(given, str):
        raise BadConfig(
            f"adapters holds a {type(adapter).__name__}, which has no prefix;"
            " write ASGIAdapter(app, prefix='/path')"
        )
    prefix = f"/{given.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w.~-]+)*", prefix, re.ASCII):
        raise BadConfig(f"the prefix '{given}' must be a plain path, such as '/api/v2'")
    return prefix


def _as_asgi(adapter: Any) -> App:
    app: App = adapter.app if isinstance(adapter, ASGIAdapter) else adapter
    if hasattr(adapter, "get_routers"):
        holder = import_module("fastapi").FastAPI()  # The routers are its, so it is installed.
        for router in adapter.get_routers():
            holder.include_router(router)
        app = holder
    if not callable(app):
        raise BadConfig(f"{type(adapter).__name__} must be an ASGI app, or have get_routers()")
    return app
