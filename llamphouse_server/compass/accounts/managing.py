"""The page of people: organizations, their users and their invitations."""

import time
from collections.abc import Callable
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.access.accounts import people
from llamphouse_server.access.accounts.people import ROLES, Manager
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.endpoints import NOT_OPERATOR, Api
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.fields import Fields
from llamphouse_server.store.accounts import Invitation, Organization, User, every
from llamphouse_server.store.interface import Tx

Change = Callable[[Tx, Manager, Fields], Json | None]


def mount(api: Api) -> None:
    api.for_viewers("GET", "/people", _people)
    api.for_viewers("POST", "/people/organizations", partial(_write, _add_organization))
    api.for_viewers("POST", "/people/invitations", partial(_write, _invite))
    api.for_viewers("DELETE", "/people/invitations/{id}", partial(_write, _withdraw))
    api.for_viewers("PATCH", "/people/users/{id}", partial(_write, _change))


def _manager(viewer: Viewer) -> Manager:
    """An operator's key counts as an admin, since an admin can make one."""
    if viewer.signed_in:
        user = viewer.signed_in.user
        return Manager(user.id, user.role, None if viewer.operator else user.organization)
    if not viewer.operator:
        raise Forbidden(NOT_OPERATOR)
    return Manager(viewer.id, "admin", None)


async def _people(visit: Visit, viewer: Viewer) -> Json:
    manager = _manager(viewer)
    manager.check()

    def read(tx: Tx) -> list[Json]:
        found = sorted(every(tx, Organization), key=lambda each: (-each.home, each.name))
        return [_report(tx, each) for each in found if manager.sees(each.id)]

    return {"role": manager.role, "organizations": await visit.engine.database.read(read)}


def _report(tx: Tx, organization: Organization) -> Json:
    users = every(tx, User, organization=organization.id)
    invitations = every(tx, Invitation, organization=organization.id)
    return organization._asdict() | {
        "users": _shown(users, "name", "suspended"),
        "invitations": _shown([i for i in invitations if i.expires_at > time.time()], "expires_at"),
    }


def _shown(listed: list[User] | list[Invitation], *more: str) -> list[Json]:
    found = ({key: getattr(each, key) for key in ("id", "email", "role", *more)} for each in listed)
    return sorted(found, key=lambda each: each["email"])


async def _write(change: Change, visit: Visit, viewer: Viewer) -> Json:
    manager, given = _manager(viewer), Fields(await visit.json(), "the form").values
    fields = Fields(given | visit.request.params, "the form")
    return await visit.engine.database.write(lambda tx: change(tx, manager, fields)) or {}


def _add_organization(tx: Tx, manager: Manager, form: Fields) -> Json:
    return people.add_organization(tx, manager, form.require("name", str))._asdict()


def _invite(tx: Tx, manager: Manager, form: Fields) -> Json:
    email, to = form.require("email", str), form.require("organization", str)
    made, token = people.invite(tx, manager, email, to, form.choice("role", ROLES) or "member")
    return {"id": made.id, "token": token}


def _withdraw(tx: Tx, manager: Manager, form: Fields) -> None:
    people.withdraw(tx, manager, form.require("id", str))


def _change(tx: Tx, manager: Manager, form: Fields) -> None:
    role, suspended = form.choice("role", ROLES), form.get("suspended", bool)
    people.change(tx, manager, form.require("id", str), role, suspended)
