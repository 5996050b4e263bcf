"""Who is looking at Compass."""

from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.owners import Caller

MEMBER = "user:"  # Begins the name of an owner whose chats no operator's page shows.


class Viewer(NamedTuple):
    caller: Caller
    operator: bool  # May open the operator's pages.
    account: Json | None = None  # What the browser is told of a signed-in user.


async def identify(visit: Visit) -> Viewer:
    """Raises Unauthorized or Forbidden, with words for the sign-in form."""
    caller = await visit.site.workspaces[visit.workspace].gate.admit(visit.request)
    if caller.operator and caller.agents is not None:
        raise Forbidden("Compass shows every agent, so it takes no key that is limited to some")
    return Viewer(caller, caller.operator)
