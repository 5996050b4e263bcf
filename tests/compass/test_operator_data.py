"""What the operator's pages are told, and who is told nothing."""

import json
from contextlib import suppress

import pytest

from llamphouse import LampsonError
from llamphouse_server.compass.operator import ROUTES
from tests.api.native.calling import Api
from tests.compass.shop import Operator, copy_runs, database_of, open_shop, refund, stock


@pytest.mark.parametrize("mode", ["builtin", "postgres"])
def test_the_operator_sees_and_acts_for_every_owner(make_stage, mode):
    stage = open_shop(make_stage(mode))
    boss, *keys = stage.key("boss", "--operator"), stage.key("north"), stage.key("south")
    north, south = (stage.client(key=key["key"], tools=[stock, refund]) for key in keys)
    operator = Operator(stage.server, boss)
    led = north.ask("delegate rye", agent="support", thread="100%_Rye")
    parked = south.ask("refund A1", agent="support", thread="100 rye")
    with suppress(LampsonError):
        south.ask("fail no", agent="warehouse")

    overview = operator.get("overview", span="1h")
    assert (overview["total"]["runs"], overview["total"]["errors"]) == (3, 1)
    assert overview["total"]["input"] == led["usage"]["input"]  # The child's count once.
    assert {id: sums["runs"] for id, sums in overview["agents"].items()} == {
        "support": 1,
        "warehouse": 2,
        "default": 0,
    }
    assert [sums["runs"] for sums in overview["models"].values()] == [3]
    assert (overview["queue"]["waiting"], overview["approvals"]) == (1, 1)

    def runs(**query):
        return [(run["owner"], run["status"]) for run in operator.get("runs", **query)["rows"]]

    assert runs() == [("south", "waiting"), ("south", "failed"), *[("north", "completed")] * 2]
    assert runs(owner="south", agent="warehouse") == runs(status="failed") == [("south", "failed")]
    assert runs(status="waiting") == runs(text=parked["run"][-8:]) == [("south", "waiting")]
    assert [row["thread"] for row in operator.get("threads", text="%_rYE")["rows"]] == ["100%_Rye"]
    assert {hit["owner"] for hit in operator.get("threads", text="A1")["said"]} == {"south"}
    family = operator.get(f"runs/{led['run']}", owner="north")["family"]
    assert [run["agent"] for run in family] == ["support", "warehouse"]
    assert operator.send("GET", f"runs/{led['run']}", owner="south").status == 404
    assert operator.get(f"threads/{led['session']}", owner="north")["upto"] == 4
    feed = operator.send("GET", f"runs/{led['run']}/events", owner="north")
    assert feed.events[-1]["data"]["text"] == led["text"]

    [question] = operator.get("approvals")["approvals"]
    decision = f"approvals/{question['id']}", {"approved": False}
    assert operator.send("POST", *decision, owner="south").status == 200
    assert operator.send("POST", *decision, owner="south").status == 409
    made = operator.send("POST", "keys", {"name": "east"}).json
    assert [key["name"] for key in operator.get("keys")["keys"]][-2:] == ["south", "east"]
    assert operator.send("DELETE", f"keys/{made['id']}").status == 200
    assert Operator(stage.server, made).send("GET", "keys").status == 401


def test_no_route_opens_without_an_operator(served):
    plain, boss = served.key("shop"), served.key("boss", "--operator")
    limited = served.key("limited", "--operator", "--agent", "default")
    server = served.serve()
    for route in ROUTES:
        method, path = route.replace("{", "").replace("}", "").split(" /")
        statuses = [Operator(server, k).send(method, path).status for k in (None, plain, limited)]
        assert statuses == [401, 403, 403], route
    forged = Api(server.port, boss, "/compass/api/operator").post("/keys", {"name": "x"})
    assert (forged.status, "x-compass" in forged.json["error"]) == (403, True)
    for query in ({"span": "1y"}, {"before": "x"}, {"owner": "\0"}, {"after": "-1"}):
        path = "overview" if "span" in query else "threads/t" if "after" in query else "runs"
        assert Operator(server, boss).send("GET", path, **query).status == 400


def test_members_chats_are_only_counted(served):
    client = open_shop(served).client(tools=[refund])
    client.ask("say walnut", thread="walnut-1")
    parked = client.ask("refund walnut", thread="walnut-2")
    with database_of(served) as database, database:
        for table in ("threads", "messages", "runs", "steps", "events", "waits", "setups"):
            database.execute(f"UPDATE {table} SET owner = 'user:1'")
    operator = Operator(served.server)
    assert operator.get("overview")["total"]["runs"] == 1
    assert operator.get("approvals") == {"approvals": [], "more": 0, "members": 1}
    for path in ("runs", "threads"):
        for query in ({}, {"text": "walnut"}, {"text": "walnut", "owner": "user:1"}):
            assert operator.get(path, **query) == {"rows": [], "next": None, "said": []}
    ids = {"run": parked["run"], "thread": parked["session"]}
    for route in ROUTES:
        if any(f"{{{name}}}" in route for name in (*ids, "approval")):
            method, path = route.format(**ids, approval=parked["approvals"][0]["id"]).split(" /")
            body = {"approved": True} if method == "POST" else None
            assert operator.send(method, path, body, owner="user:1").status == 403, route
    for key in ({"name": "user:1"}, {"name": "spy", "owner": "user:1"}):
        assert operator.send("POST", "keys", key).status == 403


def test_many_runs_are_each_counted_and_listed_once(served):
    first = open_shop(served).client().ask("say hello", agent="support")
    with database_of(served) as database:
        copy_runs(database, first["run"], 5000, 20 * 3600, ("support", "warehouse"))
        with database:  # Some clocks give many runs the same time.
            database.execute("UPDATE threads SET updated_at = 1.0")
    operator = Operator(served.server)
    assert operator.get("overview")["counted_to"]
    for span in ("24h", "7d", "30d"):
        overview = operator.get("overview", span=span)
        total = overview["total"]
        assert (total["runs"], total["errors"], overview["counted_to"]) == (5001, 100, None)
        assert total["output"] == 5001 * first["usage"]["output"]
        assert (total["p50"], total["p95"]) == pytest.approx((1.25, 2.5), rel=0.05)
        assert sum(point["runs"] for point in overview["series"]) == 5001
    narrowed = operator.get("overview", agent="warehouse")
    assert narrowed["total"] == narrowed["agents"]["warehouse"] != total

    for path, query, size in (
        ("runs", {"status": "failed"}, 100),
        ("threads", {"text": "-49"}, 111),
    ):
        page = operator.get(path, **query)
        rows = page["rows"]
        while page["next"]:
            page = operator.get(path, **query, before=page["next"])
            rows += page["rows"]
        assert len(rows) == len(set(map(json.dumps, rows))) == size
