"""One conversation with a server, in whichever version and over whichever transport it has."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress

from llamphouse.wire import trace_context
from llamphouse.wire.client import HttpClient
from llamphouse.wire.strict_json import Json
from llamphouse_server.engine.journal import traced
from llamphouse_server.rpc import mcp, messages
from llamphouse_server.rpc.messages import INTERNAL_ERROR, Request, RpcError
from llamphouse_server.rpc.peer import Lost
from llamphouse_server.tools.mcp.config import Config
from llamphouse_server.tools.mcp.link import NO_HEADERS, Link, Refused
from llamphouse_server.tools.mcp.older_sse import OlderSse
from llamphouse_server.tools.mcp.stdio import Stdio
from llamphouse_server.tools.mcp.streamable import Streamable

# Some legacy servers ignore a method that they do not know.
PROBE_SECONDS = 3.0
SUBSCRIBING_SECONDS = 0.5
MOST_PAGES = 1000
MOST_ROUNDS = 10


class Session:
    link: Link | None = None

    def __init__(self, config: Config, http: HttpClient, on_change: Callable[[], None]) -> None:
        self._config, self._http, self._on_change = config, http, on_change
        self._abilities: Json = {"elicitation": {"form": {}}} if config.accepts_defaults else {}
        self._meta = {
            mcp.VERSION: mcp.MODERN,
            mcp.CAPABILITIES: self._abilities,
            mcp.CLIENT_INFO: mcp.identity(),
        }
        self._listening: asyncio.Task[None] | None = None
        self._heard = asyncio.Event()  # From now on no notice can be missed.

    @property
    def _link(self) -> Link:
        if not self.link:
            raise Lost("it has not started", sent=False)
        return self.link

    @property
    def mirrors_arguments(self) -> bool:
        return self._link.has_headers and self._link.version == mcp.MODERN

    async def open(self) -> None:
        config = self._config
        if config.command:
            self.link = await Stdio.open(config, self._answer, self._notice)
            try:
                opening = await self._negotiate()
            except Lost:  # Some legacy servers exit on any first request but `initialize`.
                await self.link.close()
                self.link = await Stdio.open(config, self._answer, self._notice)
                opening = await self._initialize()
        elif config.type == "sse":
            opening = await self._open_older()
        else:
            self.link = Streamable(config, self._http, self._answer, self._notice)
            try:
                opening = await self._negotiate()
            except Refused as refusal:
                if config.type or refusal.status not in (400, 404, 405):
                    raise
                opening = await self._open_older()
        changes = mcp.inside(opening, "capabilities", "tools").get("listChanged")
        if changes or (self._abilities and self._link.version != mcp.MODERN):
            self._listening = asyncio.create_task(self._listen())
            with suppress(TimeoutError):
                await asyncio.wait_for(self._heard.wait(), SUBSCRIBING_SECONDS)

    async def close(self) -> None:
        if self._listening:
            self._listening.cancel()
        if self.link:
            await self.link.close()

    async def tools(self) -> list[Json]:
        found: list[Json] = []
        params: Json = {}
        cursors = set()
        for _ in range(MOST_PAGES):
            page = await self._request("tools/list", params)
            found += map(mcp.inside, page["tools"] if isinstance(page.get("tools"), list) else ())
            cursor = page.get("nextCursor")
            if not isinstance(cursor, str) or cursor in cursors:
                break
            cursors.add(cursor)
            params = {"cursor": cursor}
        return found

    async def call(self, name: str, args: Json, headers: Mapping[str, str]) -> Json:
        if self.mirrors_arguments:
            headers = {"mcp-name": mcp.to_header(name), **headers}
        params = call = {"name": name, "arguments": args}
        for round in range(MOST_ROUNDS):
            try:
                result = await self._request("tools/call", params, headers)
            except Lost as error:
                error.sent = error.sent or round > 0
                raise
            if result.get("resultType") != "input_required":
                return result
            params = call | {key: result[key] for key in result.keys() & {"requestState"}}
            if asked := mcp.inside(result, "inputRequests"):
                params["inputResponses"] = {
                    key: self._input(str(each.get("method")), mcp.inside(each, "params"))
                    for key, each in zip(asked, map(mcp.inside, asked.values()), strict=True)
                }
            else:
                await asyncio.sleep(0.1 * round)
        raise Lost(f"it still asked for input after {MOST_ROUNDS} rounds")

    async def _request(
        self, method: str, params: Json, headers: Mapping[str, str] = NO_HEADERS
    ) -> Json:
        meta: Json = self._meta if self._link.version == mcp.MODERN else {}
        if traced.get():  # Over stdio there are no headers.
            meta = meta | {"traceparent": trace_context.current.get()}
            if state := trace_context.state.get():
                meta["tracestate"] = state
        if meta:
            params = params | {"_meta": meta}
        result = await self._link.request(method, params, headers)
        if not isinstance(result, dict):
            raise Lost("its result is not an object")
        return result

    async def _open_older(self) -> Json:
        self.link = OlderSse(self._config, self._http, self._answer, self._notice)
        await self.link.open()
        return await self._initialize()

    async def _negotiate(self) -> Json:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(PROBE_SECONDS, self._config.start_seconds / 3)):
                if found := await self._discover():
                    return found
        try:
            return await self._initialize()
        except RpcError as error:  # The probe did land, late, and settled the version.
            if error.code == mcp.UNSUPPORTED_VERSION and (found := await self._discover()):
                return found
            raise

    async def _discover(self, *, again: bool = True) -> Json | None:
        """None if the server is not a modern one."""
        self._link.version = mcp.MODERN
        try:
            found = await self._request("server/discover", {})
        except RpcError as error:
            shared = mcp.MODERN in str(mcp.inside(error.data).get("supported"))
            return await self._discover(again=False) if shared and again else None
        except Lost as error:
            if self._link.has_headers and (error.sent or isinstance(error, Refused)):
                return None
            raise
        return found if mcp.MODERN in str(found.get("supportedVersions")) else None

    async def _initialize(self) -> Json:
        self._link.version = None
        hello = {"capabilities": self._abilities, "clientInfo": mcp.identity()}
        found = await self._request("initialize", {"protocolVersion": mcp.LEGACY[0], **hello})
        version = found.get("protocolVersion")
        if version not in mcp.LEGACY:
            raise RpcError(INTERNAL_ERROR, f"its protocol version, {version}, is not one of ours")
        self._link.version = version
        await self._link.notify("notifications/initialized", {})
        return found

    async def _listen(self) -> None:
        if self._link.version != mcp.MODERN:
            await self._link.listen(self._heard)
        else:
            with suppress(Lost, RpcError):  # The list is also read again from time to time.
                wanted = {"notifications": {"toolsListChanged": True}}
                await self._request("subscriptions/listen", wanted)
        self._heard.set()

    def _notice(self, notice: Request) -> None:
        if notice.method == "notifications/tools/list_changed":
            self._on_change()
        elif notice.method == "notifications/subscriptions/acknowledged":
            self._heard.set()

    async def _answer(self, request: Request) -> Json:
        return {} if request.method == "ping" else self._input(request.method, request.params)

    def _input(self, method: str, params: Json) -> Json:
        """Nobody is here to fill in a form, so only the operator's word can accept one."""
        if method != "elicitation/create":
            raise messages.no_method(method)
        form = mcp.inside(params, "requestedSchema")
        fields = mcp.inside(form, "properties")
        content = {
            name: fields[name]["default"]
            for name in fields
            if "default" in mcp.inside(fields, name)
        }
        required = form["required"] if isinstance(form.get("required"), list) else ()
        if self._abilities and form and all(str(name) in content for name in required):
            return {"action": "accept", "content": content}
        return {"action": "decline"}
