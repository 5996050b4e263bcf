"""Who is looking at Compass."""

import zlib
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.access.accounts import sessions
from llamphouse_server.access.accounts.sessions import SignedIn
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.owners import MEMBER, Caller
from llamphouse_server.store.interface import scope


class Viewer(NamedTuple):
    caller: Caller
    operator: bool  # May open the operator's pages.
    signed_in: SignedIn | None = None

    @property
    def id(self) -> str:
        """The user's or the key's. It is empty for anyone else."""
        return self.signed_in.user.id if self.signed_in else self.caller.key or ""

    @property
    def account(self) -> Json | None:
        """What the browser is told of a signed-in user."""
        if not self.signed_in:
            return None
        return {key: getattr(self.signed_in.user, key) for key in ("id", "email", "name", "role")}


async def identify(visit: Visit) -> Viewer:
    """Raises Unauthorized or Forbidden, with words for the sign-in form."""
    viewer = await _by_cookie(visit) or await _by_gate(visit)
    scope.set(viewer.caller.owner)
    return viewer


def cookie_name(visit: Visit) -> str:
    """Cookies know no ports, and two servers on one host must not sign each other's users out."""
    return f"compass_{zlib.crc32(visit.request.headers.get('host', '').encode()):x}"


def check_same_origin(visit: Visit) -> None:
    """To SameSite, a page on a sibling domain or on another port is no stranger."""
    if visit.request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise Forbidden("only Compass's own pages may use an account")


async def _by_cookie(visit: Visit) -> Viewer | None:
    cookies = visit.request.headers.get("cookie", "").split(";")
    wanted = f"{cookie_name(visit)}="
    token = next(
        (c.removeprefix(wanted) for c in map(str.strip, cookies) if c.startswith(wanted)), ""
    )
    if not (found := token and await sessions.resume(visit.engine.database, token)):
        return None
    check_same_origin(visit)
    stays = visit.site.workspaces[visit.workspace].gate.stays
    stays.hold(visit.request.scope, sessions.ticket(found))
    return Viewer(Caller(MEMBER + found.user.id, operator=found.operator), found.operator, found)


async def _by_gate(visit: Visit) -> Viewer:
    caller = await visit.site.workspaces[visit.workspace].gate.admit(visit.request)
    if caller.operator and caller.agents is not None:
        raise Forbidden("Compass shows every agent, so it takes no key that is limited to some")
    return Viewer(caller, caller.operator)
