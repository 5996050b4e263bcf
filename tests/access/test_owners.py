"""Every route, walked by callers who have no right to what they name."""

import re

import openai
import pytest

from llamphouse.core import LLAMPHouse
from llamphouse_server.api.openai import file_routes
from tests.api.native.calling import Api
from tests.api.native.routes import NEED_NO_KEY, PROBES, belongings, each_probe


def test_every_route_is_walked(tmp_path):
    assert set(LLAMPHouse(workspace=tmp_path)._site.router.routes) == PROBES.keys() | NEED_NO_KEY


def test_another_owners_ids_look_like_unknown_ones(served, model):
    port = served.serve().port
    stranger = Api(port, served.key("b"), prefix="")
    with belongings(Api(port, served.key("a"))) as ids:
        unknown = {name: id if name == "agent" else id[:-4] + "0000" for name, id in ids.items()}
        for route, probe in each_probe():
            real, absent = (stranger.send(*probe.request(route, each)) for each in (ids, unknown))
            assert real.status == absent.status == probe.status, route
            expected = absent.body.decode()
            for name, id in unknown.items():
                expected = expected.replace(id, ids[name])
            assert real.body.decode() == expected, route

        same_names = {"text": "hi", "thread": ids["thread"], "run": ids["run"]}
        assert stranger.post("/w/default/v1/messages", same_names).json["text"] == "Got: hi"
        assert "refund" not in str(model.requests[-1].messages)


def test_a_wrong_or_missing_key_gets_401(served):
    port, key = served.serve().port, served.key("a")
    anyone = Api(port, prefix="")
    wrong = ["", "Bearer", f"Bearer {key['key']}x", f"Bearer {key['secret']}", "Bearer é"]
    with belongings(Api(port, key)) as ids:
        for route, probe in each_probe():
            for headers in ({}, *({"Authorization": value} for value in wrong)):
                reply = anyone.send(*probe.request(route, ids), headers=headers)
                assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer"), route
    for method, path in NEED_NO_KEY:
        assert anyone.send(method, path.format(workspace="default")).status == 200


def test_a_wrong_key_gets_401_on_every_face(served, tmp_path):
    site = LLAMPHouse(workspace=tmp_path)._site
    site.answers("GET", "/to/load/every/face")
    wrong = Api(served.serve().port, {"key": served.key("a")["key"] + "x"}, prefix="")
    for method, pattern in set(site.router.routes) - NEED_NO_KEY:
        path = re.sub(r"{\w+}", "default", pattern)
        if "/compass" not in path and not path.endswith(".json"):  # Sign-in pages, and cards.
            assert wrong.send(method, path).status == 401, pattern


def test_another_owners_files_look_like_unknown_ones(served):
    url, keys = served.serve().url, [served.key(name) for name in "ab"]
    owner = openai.OpenAI(base_url=url, api_key=keys[0]["key"])
    file = owner.files.create(file=("a.txt", b"private"), purpose="assistants").id
    ids = {"file": file, "store": owner.vector_stores.create().id}
    ids["batch"] = owner.vector_stores.file_batches.create(ids["store"], file_ids=[file]).id
    unknown = {name: id[:-4] + "0000" for name, id in ids.items()}
    stranger = Api(served.server.port, keys[1], "/v1")
    for path, methods in file_routes.ROUTES.items():
        for method in methods if "{" in path else ():
            real, absent = (stranger.send(method, path.format(**x), {}) for x in (ids, unknown))
            expected = absent.body.decode()
            for name, id in unknown.items():
                expected = expected.replace(id, ids[name])
            assert (real.status, real.body.decode()) == (404, expected), (method, path)


@pytest.mark.parametrize("calls", [False, True], ids=["other routes", "tool results"])
def test_a_key_reaches_nothing_of_its_owners_other_agents(served, calls):
    served.write("agents/shop.agent.json", {})
    port = served.serve().port
    owner = Api(port, served.key("a"))
    limited = Api(port, served.key("shop", "--owner", "a", "--agent", "shop"), prefix="")
    with belongings(owner) as ids:
        for route, probe in each_probe():
            if ("{call_id}" in route[1]) == calls:
                reply = limited.send(*probe.request(route, ids))
                if probe.status != 200 or "{agent}" in probe.query or "/erase" in route[1]:
                    assert reply.status == 403, route
                else:
                    assert reply.status == 200, route
                    assert not any(id in reply.body.decode() for id in ids.values()), route
