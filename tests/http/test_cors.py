import pytest
import requests

from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.http.cors import Cors
from llamphouse_server.http.messages import Response
from tests.http.servers import built_in

ALLOW = "access-control-allow-origin"
PREFLIGHT = {
    "Access-Control-Request-Method": "DELETE",
    "Access-Control-Request-Headers": "authorization",
}


@pytest.fixture(scope="module")
def url():
    async def app(scope, receive, send):
        assert scope["type"] == "http"
        await Response(b"the app", 401)(scope, receive, send)

    with built_in(Cors(app, ["https://Shop.example:443/"])) as server:
        yield f"http://127.0.0.1:{server.port}/"


def test_a_listed_origin_is_let_in(url):
    origin = {"Origin": "https://shop.example"}
    preflight = requests.options(url, headers=origin | PREFLIGHT)
    assert (preflight.status_code, preflight.headers[ALLOW]) == (204, "https://shop.example")
    assert preflight.headers["access-control-allow-methods"] == "DELETE"
    assert preflight.headers["access-control-allow-headers"] == "authorization"
    reply = requests.options(url, headers=origin)
    assert (reply.text, reply.headers[ALLOW]) == ("the app", "https://shop.example")


@pytest.mark.parametrize("origin", ["https://shop.example.net", "http://shop.example", "null"])
def test_any_other_is_not(url, origin):
    preflight = requests.options(url, headers={"Origin": origin} | PREFLIGHT)
    reply = requests.get(url, headers={"Origin": origin})
    assert preflight.status_code == 403
    assert ALLOW not in preflight.headers and ALLOW not in reply.headers
    assert reply.headers["vary"] == "origin"


@pytest.mark.parametrize("origin", ["*", "shop.example", "https://*.example", "https://a/b", ""])
def test_an_entry_that_could_never_match_is_refused(origin):
    with pytest.raises(BadConfig, match="scheme://host"):
        Cors(None, [origin])
