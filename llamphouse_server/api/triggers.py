"""Webhooks: a POST to a path of the agent's choosing starts a run."""

import os
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import quote

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.access.authenticators import check_secret
from llamphouse_server.api.site import Endpoint, Site, Visit
from llamphouse_server.domain.errors import BadConfig, Invalid, Unavailable
from llamphouse_server.domain.fields import Fields, storable
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask, read_ctx
from llamphouse_server.engine.agents.setup import digest
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import json_response
from llamphouse_server.store.interface import acting_for

Places = Mapping[str, str]


class WebhookTrigger:
    """The values of each mapping are places in the posted JSON, such as `issue.title`."""

    def __init__(
        self,
        path: str,
        secret_env: str | None = None,
        thread: Places | None = None,
        message: Places | None = None,
        thread_metadata: Places | None = None,
        run_metadata: Places | None = None,
        idempotency: Places | None = None,
    ) -> None:
        if not (isinstance(path, str) and path.strip("/")):
            raise BadConfig("a WebhookTrigger needs a path, such as '/hooks/orders'")
        if secret_env is not None and not (isinstance(secret_env, str) and secret_env):
            raise BadConfig("a WebhookTrigger's secret_env must be the name of a variable")
        self.path, self.secret_env = "/" + path.lstrip("/"), secret_env
        self._thread = _places("thread", thread, only="id").get("id")
        self._text = _places("message", message, only="text").get("text")
        self._key = _places("idempotency", idempotency, only="key").get("key")
        self._thread_metadata = _places("thread_metadata", thread_metadata)
        self._run_metadata = _places("run_metadata", run_metadata)

    def mount(self, site: Site, agent: str) -> None:
        path, own_secret = quote(self.path, safe="/:@!$&'()*+,;="), bool(self.secret_env)
        if site.answers("POST", path):
            raise BadConfig(f"the path {self.path} of a trigger of '{agent}' is taken; change it")
        fire = partial(self._fire, agent)
        site.router.add("POST", path, Endpoint(fire, needs_caller=not own_secret, open=own_secret))

    async def _fire(self, agent: str, visit: Visit) -> App:
        caller = self._by_secret(visit, self.secret_env) if self.secret_env else visit.caller
        posted = await visit.json()
        ask = self._ask(agent, posted if isinstance(posted, dict) else {"payload": posted})
        with acting_for(caller.owner):
            run = await visit.engine.accept(caller, visit.engine.roster, ask)
        deduped = run.id != ask.run
        answer = {"run_id": run.id, "thread_id": run.thread, "deduped": deduped}
        return json_response(answer, 200 if deduped else 202)

    def _by_secret(self, visit: Visit, variable: str) -> Caller:
        if not (secret := os.environ.get(variable, "").strip()):
            raise Unavailable(f"this webhook has no secret; set {variable} where the server runs")
        check_secret(visit.request.headers, secret)
        return Caller()

    def _ask(self, agent: str, data: Json) -> Ask:
        thread = _at(data, self._thread) if self._thread else None
        if thread is not None and not (isinstance(thread, str) and storable(thread)):
            raise Invalid(f"the body's '{self._thread}' must be the id of a thread, or be absent")
        key = self._key and _required(data, self._key, (str, int), "a string or a whole number")
        said = [_required(data, self._text, (str,), "the message's text")] if self._text else []
        metadata = _picked(data, self._run_metadata)
        fired_at = datetime.now(UTC).isoformat()
        trigger = {"source": "webhook", "data": data, "event": None, "fired_at": fired_at}
        return Ask(
            Address(agent, session=thread),
            [Message("user", text) for text in said],
            read_ctx(Fields({"kind": "system"}, "the webhook"), metadata, "webhook"),
            idempotency_key=key and digest(ascii((agent, self.path, key))),
            run=new_id("run"),
            extra={"trigger": trigger, "metadata": metadata},
            thread_extra={"metadata": _picked(data, self._thread_metadata)},
        )


def _places(name: str, given: Places | None, only: str | None = None) -> dict[str, str]:
    fields = Fields({} if given is None else given, f"a trigger's {name}", error=BadConfig)
    if only and given is not None:
        fields.only([only])
        fields.require(only, str)
    return {key: fields.require(key, str) for key in fields.values}


def _at(data: Any, place: str) -> Any:
    for key in place.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _required(data: Json, place: str, kinds: tuple[type, ...], meaning: str) -> str:
    value = _at(data, place)
    if type(value) not in kinds or value == "":
        raise Invalid(f"the body needs '{place}', which must be {meaning}")
    return str(value)


def _picked(data: Json, places: Places) -> Json:
    found = {key: _at(data, place) for key, place in places.items()}
    return {key: value for key, value in found.items() if value is not None}
