"""An application's own way of knowing its callers, and the owner that each of them becomes."""

import hashlib
import hmac
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from inspect import isawaitable
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import SplitResult, unquote, urlencode

from llamphouse_server.domain.errors import BadConfig, Fault, Forbidden, Unauthorized
from llamphouse_server.domain.limits import Limits
from llamphouse_server.domain.owners import LOCAL, Caller
from llamphouse_server.http.messages import Request

# The first of these that an identity has names the user, within all of those that it has.
USER_KEYS = ("user_id", "oid", "sub", "uid", "id", "username", "user", "email")
TENANT_KEYS = ("iss", "tenant", "tenant_id", "tid", "org", "org_id")
USUAL_CREDENTIALS = ("authorization", "x-api-key", "api-key")
LONGEST_OWNER = 256


@dataclass
class AuthResult:
    authenticated: bool = False
    status_code: int = 401
    identity: dict[str, Any] = field(default_factory=dict)
    message: str = "the caller could not be authenticated"
    owner: str | None = None  # In place of the one that `identity` gives.
    operator: bool = False


class Address(NamedTuple):
    host: str
    port: int


class _Lookups(Mapping[str, str]):
    """Notes in `seen` each value that is asked for."""

    def __init__(self, place: str, values: Mapping[str, str], seen: dict[str, str]) -> None:
        self._place, self._values, self._seen = place, values, seen

    def __getitem__(self, name: str) -> str:
        name = name.lower() if self._place == "header" else name
        value = self._seen[f"{self._place} {name}"] = self._values[name]
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


class AuthRequest:
    """What `authenticate` sees, under the names of Starlette's request."""

    def __init__(self, request: Request, limits: Limits) -> None:
        self._request, self._limits = request, limits
        scope, headers = request.scope, request.headers
        self.seen: dict[str, str] = {}
        self.method, self.state = request.method, SimpleNamespace()
        self.client = Address(*scope["client"]) if scope.get("client") else None
        query = scope.get("query_string", b"").decode(errors="replace")
        where = scope.get("scheme", "http"), headers.get("host", ""), unquote(request.path)
        self.url = SplitResult(*where, query, "")
        crumbs = (crumb.strip().partition("=") for crumb in headers.get("cookie", "").split(";"))
        cookies = {name: value.strip('"') for name, _, value in crumbs if name}
        self.headers = _Lookups("header", headers, self.seen)
        self.cookies = _Lookups("cookie", cookies, self.seen)
        self.query_params = _Lookups("query", request.query, self.seen)

    async def body(self) -> bytes:
        return await self._request.body(self._limits.body_bytes)

    async def json(self) -> Any:
        return await self._request.json(self._limits.body_bytes, self._limits.json_depth)


class BaseAuth(ABC):
    @abstractmethod
    def authenticate(self, request: Any) -> AuthResult | bool | Awaitable[AuthResult | bool]:
        """`request` is an AuthRequest. This may be `async`, and must be if it waits."""


class KeyAuth(BaseAuth):
    """Whoever has the one key is the operator, and has the threads of local mode."""

    def __init__(self, api_key: str) -> None:
        if not (isinstance(api_key, str) and api_key.strip()):
            raise BadConfig("KeyAuth needs a key, and was given none; is its variable set?")
        self.api_key = api_key.strip()

    def authenticate(self, request: Any) -> AuthResult:
        check_secret(request.headers, self.api_key)
        return AuthResult(True, owner=LOCAL, operator=True)


def check_secret(headers: Mapping[str, str], secret: str) -> None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("this server needs a key; send `Authorization: Bearer KEY`")
    # Digests are of one length, so the time tells nothing of the secret's.
    if not hmac.compare_digest(_digest(token.strip()), _digest(secret)):
        raise Forbidden("the key is wrong")


async def identify(authenticator: BaseAuth, request: Request, limits: Limits) -> Caller | None:
    """None for a caller who was let in with no identity, and with no credential looked at."""
    shown = AuthRequest(request, limits)
    answer = authenticator.authenticate(shown)
    answer = await answer if isawaitable(answer) else answer
    if not isinstance(answer, AuthResult | bool | None):  # Any other object would count as true.
        raise TypeError(f"authenticate() must give a bool or an AuthResult, not {type(answer)}")
    result = answer if isinstance(answer, AuthResult) else AuthResult(bool(answer))
    if not result.authenticated:
        raise _refusal(result)
    state = {**request.scope.get("state", {}), **vars(shown.state), "identity": result.identity}
    request.scope["state"] = state
    owner = result.owner or _by_identity(result.identity or {}) or _by_credentials(shown)
    return Caller(owner, operator=result.operator) if owner else None


def _refusal(result: AuthResult) -> Fault:
    status = result.status_code if 400 <= result.status_code < 600 else 401
    fault = Unauthorized(result.message) if status == 401 else Forbidden(result.message)
    fault.status = status
    return fault


def _by_identity(identity: Mapping[str, Any]) -> str | None:
    users = [key for key in USER_KEYS if identity.get(key) not in (None, "")]
    if not users:
        return None
    keys = [*(key for key in TENANT_KEYS if identity.get(key) is not None), users[0]]
    name = urlencode([(key, _bytes(identity[key])) for key in keys])
    return f"auth:{name if len(name) < LONGEST_OWNER else _digest(name)}"


def _bytes(value: object) -> bytes:
    return str(value).encode(errors="surrogatepass")


def _by_credentials(shown: AuthRequest) -> str | None:
    """Many users may have one identity, such as a role, but not what they proved it with."""
    if not shown.seen:
        return None
    _explain_once()
    return f"auth:{_digest(ascii(sorted(shown.seen.items())))}"


def stranger(request: Request) -> Caller:
    """One whom the authenticator let in unseen, told from others as far as anything can."""
    credentials = [request.headers.get(name) for name in USUAL_CREDENTIALS]
    _explain_once()
    return Caller(f"auth:{_digest(ascii(credentials if any(credentials) else request.client))}")


@cache
def _explain_once() -> None:
    logging.getLogger("llamphouse").warning(
        "the authenticator names no user, so each credential has its own threads, and a new one"
        " starts with none; return AuthResult(True, identity={'user_id': ...})"
    )


def _digest(text: str) -> str:
    return hashlib.sha256(_bytes(text)).hexdigest()
