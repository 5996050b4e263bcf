"""JSON-RPC calls to another system's A2A agent, in the newest version that its card offers."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from llamphouse.wire import sse, strict_json
from llamphouse.wire.client import HttpClient, HttpError
from llamphouse.wire.strict_json import Json
from llamphouse.wire.urls import parse_url
from llamphouse_server.domain.errors import Invalid
from llamphouse_server.domain.fields import Fields
from llamphouse_server.engine.a2a import reading
from llamphouse_server.engine.a2a.objects import Said, Task
from llamphouse_server.engine.a2a.spelling import RPC_03, V1, present
from llamphouse_server.engine.remote.entry import Declaration
from llamphouse_server.rpc import messages

CARD_PATH = "/.well-known/agent-card.json"
CARD_SECONDS = 30
LONGEST_REPLY = sse.MAX_EVENT


class Link:
    def __init__(self, http: HttpClient, entry: Declaration) -> None:
        self._http, self._entry = http, entry
        entry.fields.only(("url", "headers", "endpoint"))
        self._url, self._headers = entry.fields.require("url", str), entry.table("headers")
        entry.secrets.add_url(self._url)
        for value in self._headers.values():
            entry.secrets.add(value.rpartition(" ")[2])  # Less a scheme such as `Bearer`.

    async def read_card(self) -> None:
        path, mark, query = self._url.partition("?")
        url = self._url if path.endswith(".json") else f"{path.rstrip('/')}{CARD_PATH}{mark}{query}"
        try:
            async with await self._http.send(
                "GET", url, self._headers, timeout=CARD_SECONDS, replayable=True
            ) as response:
                if response.status != 200:
                    raise HttpError(f"it answered HTTP {response.status}")
                card = Fields(strict_json.decode(await response.body(LONGEST_REPLY)), "the card")
            self._choose(card)
        except (HttpError, ValueError, Invalid) as error:
            raise self._entry.failure(f"has no usable card at {url}: {error}") from None

    def _choose(self, card: Fields) -> None:
        offered = [
            (each.get("protocolVersion", str) or "0.3", each)
            for each in card.children("supportedInterfaces")
            if each.get("protocolBinding", str) == "JSONRPC"
        ]
        if card.get("url", str) and card.get("preferredTransport", str) in (None, "JSONRPC"):
            offered.append(("0.3", card))
        more = card.children("additionalInterfaces")
        offered += [("0.3", each) for each in more if each.get("transport", str) == "JSONRPC"]
        if not offered:
            card.refuse("", "offers no JSON-RPC interface, which is the one that we speak")
        version, interface = max(offered, key=lambda each: each[0].split(".")[:2] == ["1", "0"])
        self.spelling = V1 if version.startswith("1.") else RPC_03
        self.streams = bool(card.child("capabilities").get("streaming", bool))
        self._tenant = interface.get("tenant", str) or None
        declared = self._entry.fields.get("endpoint", str)
        self._endpoint = declared or interface.require("url", str)
        # Else whoever writes the card could have our headers and messages sent anywhere.
        if not declared and parse_url(self._endpoint).origin != parse_url(self._url).origin:
            card.refuse(
                "", f"points to another host; to trust that, set 'endpoint' to {self._endpoint}"
            )

    async def call(self, op: str, params: Json) -> AsyncGenerator[Task | Said, None]:
        """The result, or each of a stream's. Raises HttpError or RpcError."""
        method, params = self.spelling.methods[op], params | present(tenant=self._tenant)
        try:
            async with aclosing(self._replies(messages.request(1, method, params))) as replies:
                async for source in replies:
                    reply = messages.read(strict_json.decode(source))
                    if not isinstance(reply, messages.Response):
                        raise ValueError("it is a request")
                    if reply.error:
                        raise reply.error
                    yield reading.event(Fields(reply.result, "the result"), self.spelling)
        except (ValueError, Invalid) as error:
            raise self._entry.failure(f"sent an answer that is not A2A: {error}") from None

    async def _replies(self, request: Json) -> AsyncGenerator[bytes, None]:
        headers = self._headers | {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "A2A-Version": self.spelling.version,
        }
        body = strict_json.encode(request)
        async with await self._http.send("POST", self._endpoint, headers, body) as response:
            if response.status != 200:
                said = (await response.body(LONGEST_REPLY)).decode(errors="replace")
                problem = f"it answered HTTP {response.status}: {said}"
                raise HttpError(problem, sent=response.status >= 500)
            if "event-stream" not in response.headers.get("content-type", ""):
                yield await response.body(LONGEST_REPLY)
                return
            decoder = sse.Decoder()
            while data := await response.read():
                for event in decoder.feed(data):
                    yield event
