"""The shapes of ASGI."""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]

# In a scope's extensions when the server itself ends an upload that stalls.
TIMES_UPLOADS = "llamphouse.times_uploads"


class ClientGone(ConnectionError):
    """Raised by `send` when the response can no longer be delivered."""
