import asyncio

import httpx
import pytest
from a2a.compat.v0_3.types import AgentCard as Card03
from a2a.types import AgentCard
from google.protobuf.json_format import ParseDict

from llamphouse.core import BaseAuth, KeyAuth, LLAMPHouse
from tests.api.a2a.calling import Rest
from tests.api.native.calling import Api

CARD = "/.well-known/agent-card.json"


def test_a_card_has_the_agents_skills(clerk, office):
    [listed] = clerk.get("/agents").json
    reply = clerk.get(listed["card_url"].removeprefix(office.url))
    card = ParseDict(reply.json, AgentCard())
    assert (card.name, card.version) == ("The clerk", "2.1")
    assert [(skill.id, *skill.tags) for skill in card.skills] == [("filing",) * 2, ("scan",) * 2]
    assert card.supported_interfaces[0].url == f"{office.url}/agents/clerk"
    again = clerk.get(f"/agents/clerk{CARD}", headers={"If-None-Match": reply.headers["ETag"]})
    assert again.status == 304
    assert clerk.get(CARD, headers={"X-Forwarded-For": "127.0.0.2"}).status == 401


def test_with_keys_the_card_is_public_and_the_extended_one_is_not(served):
    served.write("agents/default.agent.json", {"tools": ["ls"]})
    key, port = served.key("a"), served.serve().port
    old = Card03.model_validate(Api(port, prefix="").get(CARD).json)
    assert (old.security, old.security_schemes["key"].root.scheme) == ([{"key": []}], "bearer")
    assert Rest(port).get("/extendedAgentCard").status == 401
    card = ParseDict(Rest(port, key).get("/extendedAgentCard").json, AgentCard())
    assert [skill.id for skill in card.skills] == ["default", "tool:ls"]
    assert card.security_schemes["key"].http_auth_security_scheme.scheme == "Bearer"


def test_a_card_has_the_public_address(tmp_path):
    said = {"Proto": "https", "Host": "shop.test", "Prefix": "/agents"}
    forwarded = {f"X-Forwarded-{name}": value for name, value in said.items()}

    async def address(path="", **options):
        app = LLAMPHouse(workspace=tmp_path, public=True, **options)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
            card = await http.get(f"http://localhost{path}{CARD}", headers=forwarded)
        await app.stop()
        return card.json()["url"]

    assert asyncio.run(address()) == "http://localhost"
    assert asyncio.run(address(trusted_proxies=["127.0.0.1"])) == "https://shop.test/agents"
    configured = address("/w/default/api", public_url="https://shop.test/a/")
    assert asyncio.run(configured) == "https://shop.test/a/w/default/api"


def test_a_server_on_all_interfaces_gives_its_proxys_address(served):
    served.key("a")
    port = served.serve("--host", "0.0.0.0", "--trusted-proxy", "127.0.0.1").port
    said = {"Proto": "https", "Host": "shop.test", "Prefix": "/agents"}
    forwarded = {f"X-Forwarded-{name}": value for name, value in said.items()}
    card = Api(port, prefix="").get(CARD, headers=forwarded).json
    assert card["url"] == "https://shop.test/agents"


class Unexplained(BaseAuth):
    def authenticate(self, request):
        return request.headers.get("x-shop") == "open"


class Explained(Unexplained):
    def __init__(self):
        self.security_scheme = {"type": "apiKey", "in": "header", "name": "X-Shop"}


@pytest.mark.parametrize(
    ("authenticator", "old", "new"),
    [
        (KeyAuth("secret"), ["http"], ["http_auth_security_scheme"]),
        (Explained(), ["apiKey"], ["api_key_security_scheme"]),
        (Unexplained(), [], []),
    ],
)
def test_a_card_names_only_the_scheme_that_is_in_use(tmp_path, authenticator, old, new):
    async def cards():
        app = LLAMPHouse(workspace=tmp_path, authenticator=authenticator)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
            http.headers.update({"Authorization": "Bearer secret", "X-Shop": "open"})
            versions = [{"A2A-Version": version} for version in ("0.3", "1.0")]
            got = [await http.get(f"http://localhost{CARD}", headers=each) for each in versions]
        await app.stop()
        return Card03.model_validate(got[0].json()), ParseDict(got[1].json(), AgentCard())

    first, second = asyncio.run(cards())
    assert [each.root.type for each in (first.security_schemes or {}).values()] == old
    assert [each.WhichOneof("scheme") for each in second.security_schemes.values()] == new
