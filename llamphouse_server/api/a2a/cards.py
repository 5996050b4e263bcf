"""Agents' cards. Unless a client asks for 1.0, one document holds the fields of both versions."""

import os
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from llamphouse.wire import strict_json
from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import BadConfig, NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import IMAGE_TYPES
from llamphouse_server.domain.owners import Caller
from llamphouse_server.engine.a2a.content import TEXTS
from llamphouse_server.engine.a2a.reading import camel
from llamphouse_server.engine.agents.setup import digest
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import Response, json_response

PATH = "/.well-known/agent-card.json"
BINDINGS = ("JSONRPC", "HTTP+JSON")
SKILL_LISTS = ("tags", "examples", "inputModes", "outputModes")
BEARER = {"type": "http", "scheme": "Bearer"}
# OpenAPI's types of security scheme, which are 0.3's, and what 1.0 calls them.
SCHEMES = {
    "http": "httpAuthSecurityScheme",
    "apiKey": "apiKeySecurityScheme",
    "oauth2": "oauth2SecurityScheme",
    "openIdConnect": "openIdConnectSecurityScheme",
    "mutualTLS": "mtlsSecurityScheme",
}


async def public(prefix: str, visit: Visit) -> App:
    """Anyone may learn that a key is needed. Otherwise the card is as private as the rest."""
    if not (keyed := await is_keyed(visit)):
        await visit.site.workspaces[visit.workspace].gate.admit(visit.request)
    roster = visit.engine.roster
    id = roster.choose(Caller(), visit.request.params.get("agent"))
    if id not in roster.agents:
        raise NotFound(f"there is no agent '{id[:100]}'")
    body = strict_json.encode(card(visit, prefix, roster.agents[id], keyed=keyed))
    tag = f'"{digest(body.decode())}"'
    headers = [("cache-control", "private, max-age=300"), ("etag", tag), ("vary", "A2A-Version")]
    if tag in visit.request.headers.get("if-none-match", ""):
        return Response(status=304, headers=headers)
    return Response(body, content_type="application/json", headers=headers)


async def directory(prefix: str, visit: Visit) -> App:
    return json_response(
        [
            {
                "id": agent.id,
                "name": _name(agent),
                "description": agent.description,
                "card_url": f"{_root(visit, prefix)}/agents/{agent.id}{PATH}",
            }
            for agent in visit.engine.roster.usable(visit.caller)
        ]
    )


async def is_keyed(visit: Visit) -> bool:
    return await visit.site.workspaces[visit.workspace].gate.needs_key()


def card(
    visit: Visit, prefix: str, agent: Declared, *, keyed: bool, more_skills: Iterable[Json] = ()
) -> Json:
    named = "agent" in visit.request.params
    url = _root(visit, prefix) + f"/agents/{agent.id}" * named
    name, description = _name(agent), agent.description or _name(agent)
    skills = _skills(agent) or [skill({"id": agent.id, "name": name, "description": description})]
    document: Json = {
        "name": name,
        "description": description,
        "version": str((agent.code and agent.code.agent.version) or "1.0.0"),
        "supportedInterfaces": [
            {"url": url, "protocolBinding": binding, "protocolVersion": version}
            for version in ("1.0", "0.3")
            for binding in BINDINGS
        ],
        "capabilities": {"streaming": True, "pushNotifications": True, "extendedAgentCard": keyed},
        "defaultInputModes": ["text/plain", *TEXTS, *IMAGE_TYPES],
        "defaultOutputModes": ["text/plain", "application/json"],
        "skills": [*skills, *more_skills],
    }
    if organization := os.environ.get("LLAMPHOUSE_PROVIDER_NAME"):
        home = os.environ.get("LLAMPHOUSE_PROVIDER_URL") or visit.base_url
        document["provider"] = {"organization": organization, "url": home}
    scheme = _scheme(visit) if keyed else None
    if scheme:
        terms = {("location" if k == "in" else k): v for k, v in scheme.items() if k != "type"}
        document["securitySchemes"] = {"key": {SCHEMES[scheme["type"]]: terms}}
        document["securityRequirements"] = [{"schemes": {"key": {"list": []}}}]
    if visit.request.headers.get("a2a-version", "").startswith("1."):
        return document
    if scheme:
        lower = {"scheme": scheme["scheme"].lower()} if "scheme" in scheme else {}
        document["securitySchemes"]["key"] |= scheme | lower
        document["security"] = [{"key": []}]
    return document | {
        "url": url,
        "protocolVersion": "0.3.0",
        "preferredTransport": BINDINGS[0],
        "additionalInterfaces": [{"url": url, "transport": binding} for binding in BINDINGS],
        "supportsAuthenticatedExtendedCard": keyed,
    }


def also_takes(agent: Declared) -> list[str]:
    """The media types that a Python agent's skills say that it reads."""
    return [mode for each in _skills(agent) for mode in each.get("inputModes", ())]


def skill(given: Any) -> Json:
    """From a name, a dict, or an object with such attributes."""
    if isinstance(given, str):
        given = {"name": given}
    values = camel(Fields(dict(given if isinstance(given, dict) else vars(given)), "")).values
    name = values.get("name") or values["id"]
    id = values.get("id") or name
    lists = {key: list(values[key]) for key in SKILL_LISTS if values.get(key)}
    described = {"id": id, "name": name, "description": values.get("description") or name}
    return described | {"tags": [id]} | lists


def _scheme(visit: Visit) -> Json | None:
    """An application's authenticator may read anything, so only it can say what to send."""
    if not (authenticator := visit.site.workspaces[visit.workspace].gate.authenticator):
        return BEARER
    from llamphouse_server.access.authenticators import KeyAuth

    usual = BEARER if isinstance(authenticator, KeyAuth) else None
    if scheme := getattr(authenticator, "security_scheme", usual):
        fields = Fields(scheme, "the authenticator", "security_scheme", BadConfig)
        fields.require("type", str)
        fields.choice("type", tuple(SCHEMES))
    return scheme


def _skills(agent: Declared) -> list[Json]:
    return list(map(skill, (agent.code and agent.code.agent.skills) or ()))


def _name(agent: Declared) -> str:
    return str(agent.code.agent.name) if agent.code else agent.id


def _root(visit: Visit, prefix: str) -> str:
    return visit.base_url + prefix.replace("{workspace}", quote(visit.workspace, safe=""))
