"""The ASGI application: finds a request's face and workspace, lets it in, reports its faults."""

import logging
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from llamphouse.wire import strict_json, trace_context
from llamphouse_server.access.gate import Gate
from llamphouse_server.access.stays import Stay
from llamphouse_server.api.operations import refusal
from llamphouse_server.domain.errors import Fault, NotFound, RateLimited, Unauthorized
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import Caller
from llamphouse_server.engine.engine import Engine
from llamphouse_server.http.asgi import App, Message, Receive, Scope, Send
from llamphouse_server.http.lifespan import Lifespan
from llamphouse_server.http.messages import EventStream, Request, Response, json_response
from llamphouse_server.http.router import MethodNotAllowed, Router
from llamphouse_server.store.interface import scope as store_scope

DEFAULT_WORKSPACE = "default"

log = logging.getLogger("llamphouse")


class Served(NamedTuple):
    """One workspace."""

    engine: Engine
    gate: Gate


class Visit(NamedTuple):
    request: Request
    engine: Engine
    caller: Caller
    site: "Site"
    workspace: str

    async def json(self) -> Any:
        """An empty body counts as an empty object."""
        size, depth = self.engine.limits.body_bytes, self.engine.limits.json_depth
        return await self.request.json(size, depth) if await self.request.body(size) else {}

    def named(self, name: str) -> str:
        """An id in the path."""
        return Fields(self.request.params, "the path").name(name) or ""

    def forwarded(self, name: str) -> str:
        """An X-Forwarded header, which counts only if a trusted proxy sent it."""
        is_trusted = self.request.client in self.site.trusted_proxies
        return self.request.headers.get(f"x-forwarded-{name}", "") if is_trusted else ""

    @property
    def base_url(self) -> str:
        """Where the world reaches the application: as configured, or as a trusted proxy says."""
        if self.site.public_url:
            return self.site.public_url.rstrip("/")
        request = self.request
        scheme, host, prefix = (
            self.forwarded(name).partition(",")[0].strip() for name in ("proto", "host", "prefix")
        )
        origin = f"{scheme or request.scope['scheme']}://{host or request.headers.get('host', '')}"
        return f"{origin}{prefix.rstrip('/')}{request.scope.get('root_path', '').rstrip('/')}"


def plain_error(fault: Fault) -> object:
    return {"error": str(fault), "code": fault.code}


class Endpoint(NamedTuple):
    handle: Callable[[Visit], Awaitable[App]]
    error: Callable[[Fault], object] = plain_error  # The body for a fault, in the face's shape.
    needs_caller: bool = True
    counted: bool = True  # Against the key's rate limit.
    open: bool = False  # One that needs no caller is still behind an authenticator, unless open.


class Mounted:
    """An ASGI app of the application's own."""

    def __init__(self, app: App) -> None:
        self.app, self.lifespan = app, Lifespan(app)


class Site:
    def __init__(self, workspaces: Mapping[str, Served]) -> None:
        self.workspaces = workspaces
        self.public_url: str | None = None
        self.trusted_proxies: Collection[str] = ()
        # Each adds a face's routes. They load one by one, until a request finds its route.
        self.unmounted: list[Callable[[], None]] = []
        self.mounted: dict[str, Mounted] = {}  # By prefix. They get what no route takes.
        self.home: str | None = None  # Where a browser is sent from the address that we announce.
        self.hint = ""  # For a request that nothing takes.
        self.router: Router[Endpoint] = Router()
        self.router.add("GET", "/health", Endpoint(_health, needs_caller=False, open=True))
        for root in ("", "/w/{workspace}"):
            self.router.add("GET", f"{root}/metrics", Endpoint(_metrics))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(Stay(scope)) as stay:
            response, shape = await self._answer(Request(scope, receive), stay)
            try:
                with stay:
                    await response(scope, receive, send)
            except Unauthorized as fault:
                if not isinstance(response, EventStream):
                    raise  # Only a broken connection shows that such a body is not whole.
                await _break_off(send, refusal(fault) if shape is plain_error else shape(fault))

    async def _answer(self, request: Request, stay: Stay) -> tuple[App, Callable[[Fault], object]]:
        shape: Callable[[Fault], object] = plain_error
        response: App
        try:
            endpoint, request.params = self._match(request)
            shape = endpoint.error
            with stay:
                response = await endpoint.handle(await self._visit(request, endpoint))
        except Fault as fault:
            response = json_response(shape(fault), fault.status, _headers(fault))
        except Exception:
            log.exception("%s %s failed", request.method, request.path[:200])
            response = json_response(shape(Fault("the request failed; see the server's log")), 500)
        return response, shape

    def answers(self, method: str, path: str) -> bool:
        with suppress(NotFound, MethodNotAllowed):
            return bool(self._route(method, path))
        return False

    def _route(self, method: str, path: str) -> tuple[Endpoint, dict[str, str]]:
        while self.unmounted:
            with suppress(NotFound, MethodNotAllowed):
                return self.router.match(method, path)
            self.unmounted.pop(0)()
        return self.router.match(method, path)

    def _match(self, request: Request) -> tuple[Endpoint, dict[str, str]]:
        try:
            return self._route(request.method, request.path)
        except (NotFound, MethodNotAllowed) as fault:
            for prefix in sorted(self.mounted, key=len, reverse=True):
                if f"{request.path}/".startswith(f"{prefix}/"):
                    return Endpoint(partial(_hand_over, prefix)), {}
            if self.home and (request.method, request.path) == ("GET", "/"):
                return Endpoint(_lead_home, needs_caller=False, open=True), {}
            if isinstance(fault, NotFound):
                raise NotFound(f"{fault}{self.hint}") from None
            raise

    async def _visit(self, request: Request, endpoint: Endpoint) -> Visit:
        name = request.params.pop("workspace", DEFAULT_WORKSPACE)
        if not (served := self.workspaces.get(name)):
            raise NotFound(f"there is no workspace '{name[:100]}'; check the url after /w/")
        if not endpoint.needs_caller:
            if served.gate.authenticator and not endpoint.open:
                await served.gate.admit(request, counted=endpoint.counted)
            caller = Caller("", agents=frozenset())
        else:
            caller = await served.gate.admit(request, counted=endpoint.counted)
        store_scope.set(caller.owner)
        trace_context.current.set(request.headers.get("traceparent"))
        trace_context.state.set(request.headers.get("tracestate"))
        return Visit(request, served.engine, caller, self, name)


async def _break_off(send: Send, error: object) -> None:
    """The blank line ends an event that may have been cut short."""
    last = b"\n\nevent: error\ndata: %b\n\n" % strict_json.encode(error)
    with suppress(OSError):
        await send({"type": "http.response.body", "body": last})


async def _hand_over(prefix: str, visit: Visit) -> App:
    mounted = visit.site.mounted[prefix]
    # An authenticator may have read the body already.
    body = await visit.request.body(visit.engine.limits.body_bytes)
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        state = {**mounted.lifespan.state, **scope.get("state", {}), "owner": visit.caller.owner}
        root = scope.get("root_path", "").rstrip("/") + prefix
        await mounted.app({**scope, "root_path": root, "state": state}, replay, send)

    return respond


async def _lead_home(visit: Visit) -> App:
    """A relative address is right under any mount, and behind a proxy that strips a prefix."""
    last = quote(visit.request.scope["path"].rpartition("/")[2])
    here = f"./{last}" if last else "."
    return Response(status=302, headers=[("location", f"{here}{visit.site.home}")])


async def _health(visit: Visit) -> App:
    stopping = visit.engine.stopping
    return json_response({"status": "stopping" if stopping else "ok"}, 503 if stopping else 200)


async def _metrics(visit: Visit) -> App:
    from llamphouse_server.api.metrics import scrape

    return await scrape(visit)


def _headers(fault: Fault) -> list[tuple[str, str]]:
    if isinstance(fault, RateLimited):
        return [("retry-after", str(fault.retry_after))]
    if isinstance(fault, MethodNotAllowed):
        return [("allow", ", ".join(fault.allowed))]
    if isinstance(fault, Unauthorized):
        return [("www-authenticate", "Bearer")]
    # OpenAI's clients would send a refused request twice more.
    return [("x-should-retry", "false")] if fault.status in (408, 409) else []
