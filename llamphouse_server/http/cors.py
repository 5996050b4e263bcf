"""Letting pages from listed origins call an app."""

import re
from collections.abc import Iterable

from llamphouse.wire.headers import header_dict
from llamphouse_server.domain.errors import BadConfig, Forbidden
from llamphouse_server.http.asgi import App, Message, Receive, Scope, Send
from llamphouse_server.http.messages import Response, json_response


class Cors:
    """Cookies are never allowed across origins: a page sends a key."""

    def __init__(self, app: App, origins: Iterable[str]) -> None:
        self.origins = frozenset(map(_as_browsers_send, origins))
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = header_dict(scope["headers"])
        origin = headers.get("origin", "")
        added = [(b"vary", b"origin")]
        if origin in self.origins:
            added.append((b"access-control-allow-origin", origin.encode()))
            added.append((b"access-control-expose-headers", b"*"))

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message.get("headers", ()), *added]}
            await send(message)

        asks_first = scope["method"] == "OPTIONS" and "access-control-request-method" in headers
        app = self._preflight(origin, headers) if origin and asks_first else self._app
        await app(scope, receive, send_marked)

    def _preflight(self, origin: str, headers: dict[str, str]) -> Response:
        if origin not in self.origins:
            cause = f"Pages from {origin} may not call this server. Add it to the CORS origins."
            return json_response({"error": cause, "code": Forbidden.code}, Forbidden.status)
        granted = {
            "access-control-allow-methods": headers["access-control-request-method"],
            "access-control-allow-headers": headers.get("access-control-request-headers", ""),
            "access-control-max-age": "600",
        }
        return Response(status=204, headers=granted.items())


def _as_browsers_send(origin: str) -> str:
    tidy = origin.strip().lower().removesuffix("/")
    if not re.fullmatch(r"[a-z][-+.a-z0-9]*://[-_.a-z0-9:\[\]]+", tidy):
        raise BadConfig(
            f"{origin!r} is not an origin. List each as scheme://host[:port], in ASCII, "
            "with no path and no wildcard."
        )
    usual_port = {"http": ":80", "https": ":443"}.get(tidy.partition(":")[0], "")
    return tidy.removesuffix(usual_port)
