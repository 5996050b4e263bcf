"""Signing in and out, joining by invitation, and a user's own password and sessions."""

from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.access.accounts import passwords, people, sessions
from llamphouse_server.access.accounts.sessions import SignedIn
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.endpoints import PRIVATE, Api
from llamphouse_server.compass.viewer import Viewer, check_same_origin, cookie_name
from llamphouse_server.domain.errors import Forbidden, NotFound
from llamphouse_server.domain.fields import Fields, storable
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import json_response
from llamphouse_server.store.accounts import Organization, User, one
from llamphouse_server.store.interface import Tx

LARGEST_FORM = 2**14


def mount(api: Api) -> None:
    api.for_anyone("GET", "/sign-in", _is_offered)
    api.for_anyone("POST", "/sign-in", _sign_in)
    api.for_anyone("POST", "/invitation", _invitation)
    api.for_anyone("POST", "/join", _join)
    api.for_viewers("POST", "/sign-out", _sign_out)
    api.for_viewers("POST", "/account/password", _change_password)
    api.for_viewers("GET", "/account/sessions", _sessions)
    api.for_viewers("DELETE", "/account/sessions/{id}", _revoke)


async def _is_offered(visit: Visit) -> Json:
    home = await visit.engine.database.peek(lambda tx: one(tx, Organization, home=1))
    return {"accounts": home is not None}


async def _sign_in(visit: Visit) -> App:
    email, password = await _form(visit, "email", "password")
    user = await sessions.verify(visit.engine.database, email, password, _client(visit))
    return await _welcome(visit, user)


async def _invitation(visit: Visit) -> Json:
    [token] = await _form(visit, "token")

    def read(tx: Tx) -> Json:
        invited = people.invitation_for(tx, token)
        name = people.organization(tx, invited.organization).name
        return {"email": invited.email, "role": invited.role, "organization": name}

    return await visit.engine.database.peek(read)


async def _join(visit: Visit) -> App:
    token, name, password = await _form(visit, "token", "name", "password")
    database = visit.engine.database
    await database.peek(partial(people.invitation_for, token=token))  # Before the costly part.
    hashed = await passwords.hashed(password)
    user = await database.write(lambda tx: people.join(tx, token, name, hashed))
    return await _welcome(visit, user)


async def _sign_out(visit: Visit, viewer: Viewer) -> App:
    user, sign_in, _ = _own(viewer)
    await visit.engine.database.write(lambda tx: sessions.end(tx, user, sign_in.id))
    return _with_cookie(visit, "", 0)


async def _change_password(visit: Visit, viewer: Viewer) -> Json:
    (user, sign_in, _), database = _own(viewer), visit.engine.database
    current, new = await _form(visit, "current", "password")
    try:
        user = await sessions.verify(database, user.email, current, _client(visit))
    except Forbidden:
        raise Forbidden("the current password is wrong") from None
    hashed = await passwords.hashed(new)
    await database.write(lambda tx: sessions.set_password(tx, user, hashed, sign_in))
    return {}


async def _sessions(visit: Visit, viewer: Viewer) -> Json:
    user, current, _ = _own(viewer)
    found = await visit.engine.database.read(partial(sessions.of, user=user))
    shown = ("id", "browser", "created_at", "seen_at")
    return {
        "current": current.id,
        "sessions": [{key: getattr(each, key) for key in shown} for each in found],
    }


async def _revoke(visit: Visit, viewer: Viewer) -> Json:
    user, id = _own(viewer).user, visit.request.params["id"]
    end = partial(sessions.end, user=user, id=id)
    if not (storable(id) and await visit.engine.database.write(end)):
        raise NotFound("there is no such session")
    return {}


def _own(viewer: Viewer) -> SignedIn:
    if not viewer.signed_in:
        raise Forbidden("this needs an account; make the first with `llamphouse user add EMAIL`")
    return viewer.signed_in


async def _form(visit: Visit, *names: str) -> list[str]:
    check_same_origin(visit)
    fields = Fields(await visit.request.json(LARGEST_FORM), "the form")
    return [fields.require(name, str) for name in names]


def _client(visit: Visit) -> str:
    return visit.forwarded("for").rpartition(",")[2].strip() or visit.request.client or ""


async def _welcome(visit: Visit, user: User) -> App:
    browser = visit.request.headers.get("user-agent", "")
    token = await visit.engine.database.write(lambda tx: sessions.begin(tx, user, browser))
    return _with_cookie(visit, token, sessions.LIFE_SECONDS)


def _with_cookie(visit: Visit, token: str, seconds: int) -> App:
    """With no Path it goes to this request's folder, `api/`, whatever a proxy calls that."""
    addresses = visit.base_url, visit.request.headers.get("origin", "")
    secure = "; Secure" * any(address.startswith("https:") for address in addresses)
    cookie = f"{cookie_name(visit)}={token}; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"
    return json_response({}, headers=[*PRIVATE, ("set-cookie", cookie)])
