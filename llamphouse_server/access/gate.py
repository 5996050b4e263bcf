"""Who an HTTP request comes from, and whether it may come in."""

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from llamphouse_server.access.allowlist import is_loopback
from llamphouse_server.access.keys import token_hash
from llamphouse_server.access.rates import Rates
from llamphouse_server.access.stays import Stays, Ticket
from llamphouse_server.domain.errors import Forbidden, Unauthorized
from llamphouse_server.domain.limits import Limits
from llamphouse_server.domain.owners import MEMBER, Caller
from llamphouse_server.http.messages import Request
from llamphouse_server.store import closure, keys
from llamphouse_server.store.interface import Database, Tx

if TYPE_CHECKING:
    from llamphouse_server.access.authenticators import BaseAuth

FORWARDED = frozenset(
    {"forwarded", "via", "x-real-ip", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto"}
)
NEEDS_KEY = "this workspace needs a key; send `Authorization: Bearer lk_…`"
REMEDY = "add a key with `llamphouse key add NAME`, or serve everyone with --public"
UNKNOWN_KEY = "the key is unknown or has been removed; see `llamphouse key list`"


class Gate:
    """Keys are looked up for each request, so that adding or removing one acts at once."""

    def __init__(
        self,
        database: Database,
        limits: Limits,
        public: bool,
        origins: Collection[str],
        authenticator: "BaseAuth | None",
    ) -> None:
        self._database, self._limits, self._public = database, limits, public
        self._origins, self.authenticator = origins, authenticator
        self.stays = Stays(database)
        self._closed = False
        self._rates = Rates()

    async def needs_key(self) -> bool:
        return self.authenticator is not None or await self._is_closed()

    async def has_had_keys(self) -> bool:
        return await self._database.peek(keys.ever_added)

    async def admit(self, request: Request, *, counted: bool = True) -> Caller:
        """What helps a run to end is not `counted` against the rate limit."""
        caller = await self._caller(request, counted)
        if caller.owner.startswith(MEMBER):
            raise Forbidden(
                f"owners that begin with '{MEMBER}' are Compass's users; give the key or the"
                " authenticator another owner"
            )
        return caller

    async def _is_closed(self) -> bool:
        self._closed = self._closed or await self._database.peek(closure.has_had_keys_or_accounts)
        return self._closed

    async def _caller(self, request: Request, counted: bool) -> Caller:
        keyed = await self._is_closed()
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        # A stored key is held to its own terms, whatever an authenticator would make of it.
        if self.authenticator and not (keyed and token.strip().startswith("lk_")):
            return await self._authenticate(self.authenticator, request, keyed)
        if not keyed:
            self._check_keyless(request)
            self.stays.hold(request.scope, Ticket(_is_keyless, (), NEEDS_KEY))
            return Caller(operator=not self._public)
        if scheme.lower() != "bearer":
            raise Unauthorized(NEEDS_KEY)
        key = await self._database.peek(partial(keys.by_hash, token_hash=token_hash(token.strip())))
        if not key:
            raise Unauthorized(UNKNOWN_KEY)
        if counted:
            self._rates.count(key)
        self.stays.hold(request.scope, Ticket(keys.get, (key.owner, key.id), UNKNOWN_KEY))
        return key.caller

    async def _authenticate(
        self, authenticator: "BaseAuth", request: Request, keyed: bool
    ) -> Caller:
        from llamphouse_server.access.authenticators import identify, stranger

        self._check_origin(request)  # A browser sends its cookies for any page that asks.
        if caller := await identify(authenticator, request, self._limits):
            return caller
        if keyed:
            raise Unauthorized(NEEDS_KEY)
        return stranger(request)

    def _check_origin(self, request: Request) -> None:
        origin, host = request.headers.get("origin"), request.headers.get("host", "")
        if origin and origin not in self._origins and origin.partition("://")[2] != host:
            raise Forbidden("pages from this origin may not call the server; list it with --cors")

    def _check_keyless(self, request: Request) -> None:
        """Any web page can have a browser call loopback, so the address alone proves little."""
        self._check_origin(request)
        if self._public:
            return
        headers, host = request.headers, request.headers.get("host", "")
        # By default nginx adds no header, and is given away only by speaking HTTP/1.0.
        forwarded = request.scope.get("http_version") == "1.0" or not FORWARDED.isdisjoint(headers)
        if forwarded or not is_loopback(request.client or ""):
            raise Unauthorized(f"with no keys, only callers on this machine are served; {REMEDY}")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not is_loopback(name):
            raise Forbidden(f"with no keys, the Host must be localhost or 127.0.0.1; {REMEDY}")


def _is_keyless(tx: Tx) -> bool:
    return not closure.has_had_keys_or_accounts(tx)
