"""What each release stored opens whole, reads as it did, and goes on from where it stopped."""

import json
import time
from pathlib import Path

import pytest

from llamphouse import tool
from llamphouse.testing import ScriptedModel
from tests.services import postgres
from tests.stage import Stage, eventually
from tests.store.releases import dumps, shop
from tests.store.releases.make import CHAT, NATIVE, ODD, migrations
from tests.store.releases.shop import PASSWORD, Caller, use

KEPT = sorted(file.with_suffix("") for file in Path(__file__).parent.glob("*/*.sql"))
# These count down, so they are moved on as though the store had been left just now.
CLOCKS = {
    "waits": ("deadline",),
    "sign_ins": ("created_at", "seen_at"),
    "invitations": ("expires_at",),
}
# And these have run out.
RUN_OUT = "UPDATE runs SET lease_until = 0; UPDATE outbox SET due_at = 0 WHERE due_at IS NOT NULL;"


def restore(stage, kept):
    notes = json.loads(kept.with_suffix(".json").read_text("utf-8").replace(*hooks(stage)))
    for name, text in notes["files"].items():
        stage.write(f"../{name}", text)
    dumps.run(stage, kept.with_suffix(".sql").read_text("utf-8").replace(*hooks(stage)))
    late = time.time() - notes["left at"]
    moved = (f"UPDATE {t} SET {c} = {c} + {late};" for t, cs in CLOCKS.items() for c in cs)
    dumps.run(stage, RUN_OUT + "".join(moved))
    return notes


def hooks(stage):
    return "HOOKS_URL", f"{stage.model.url}/hooks"


def like(old, new):
    """`new` without the keys that `old` lacks, since a later release may say more."""
    if isinstance(old, dict) and isinstance(new, dict):
        moved = {key: old[key] for key in old.keys() & {"expires_at"}}
        return {key: like(old[key], new[key]) for key in old if key in new} | moved
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(like, old, new))
    return pytest.approx(new, abs=1e-4) if isinstance(new, float) else new


@pytest.fixture(params=KEPT, ids=lambda kept: f"{kept.parent.name}-{kept.name}")
def opened(request, tmp_path, monkeypatch):
    monkeypatch.delenv("SERVED_ON", raising=False)
    mode = "postgres" if request.param.name == "postgres" else "builtin"
    with ScriptedModel(respond=shop.respond, window=shop.WINDOW) as model:
        stage = Stage(mode, tmp_path / "shop", model)
        try:
            yield stage, restore(stage, request.param)
        finally:
            stage.close()


def test_released_migrations_are_as_they_were():
    assert {kept.name for kept in KEPT} == {"sqlite", "postgres"}
    for kept in KEPT:
        released = json.loads(kept.with_suffix(".json").read_text("utf-8"))["migrations"]
        last = max(released)[:3]
        assert {name: sum for name, sum in migrations().items() if name[:3] <= last} == released


def test_every_row_is_kept_and_reads_as_it_did(opened):
    stage, notes = opened
    before = dumps.tables(stage)
    assert [table for table, rows in before.items() if not rows] == []
    url = stage.serve(str(stage.folder / "app.py"), "--no-workers").url
    after = dumps.tables(stage)
    for table, rows in before.items():
        # The recall index may be built again. The searches among the answers below test it.
        if not table.startswith("recall_"):
            columns = [name for name in rows[0] if (table, name) != ("messages", "indexed")]
            old, new = (
                [[row[c] for c in columns] for row in each] for each in (rows, after[table])
            )
            assert [row for row in old if row not in new] == [], table

    callers = {who: Caller(url, login) for who, login in notes["logins"].items()}
    for who, route, body, answer in notes["answers"]:
        assert like(answer, callers[who](route, **body)) == answer, route
    # Its vectors serve as they are: only queries, and the probe beside each, are embedded.
    assert not any("Rye" in str(request.body) for request in stage.model.requests)


def test_unfinished_work_goes_on(opened):
    stage, notes = opened
    names, model, charged = notes["names"], stage.model, []

    @tool
    def charge(order: str) -> str:
        """Take the money."""
        charged.append(order)

    def text_of(events):
        return list(events)[-1]["data"]["text"]

    def last_sent():
        return [each for each in model.requests if each.is_chat][-1].messages

    url = stage.serve(str(stage.folder / "app.py")).url
    api, ann, bob = (Caller(url, notes["logins"][who]) for who in ("shop", "ann", "bob"))
    client = stage.client(key=names["key"], tools=[shop.stock, shop.refund, charge])
    app = stage.client(
        url=None, local={"workspace": stage.folder, "env": stage.env}, tools=[charge]
    )

    assert client.approve(names["approval"])["text"] == "Got refunded A1"
    assert client.approve(names["team"])["text"] == "Got Got refunded B2"
    assert text_of(client.resume(names["queued run"])) == "Heard Still there?"
    assert "outcome_unknown" in text_of(client.resume(names["served run"]))
    assert "outcome_unknown" in text_of(app.resume(names["local run"])) and not charged
    again = {"from_": {"id": "c-1"}, "meta": {"till": 2}, "idempotency_key": "first"}
    first = client.ask(ODD, thread="plain", agent="default", **again)
    assert first["run"] == client.history("plain", "default")[0]["run"]

    run = names["requires action"]
    [wanted] = api(f"GET {run}")["required_action"]["submit_tool_outputs"]["tool_calls"]
    outputs = [{"tool_call_id": wanted["id"], "output": "4"}]
    ended = api(f"POST {run}/submit_tool_outputs", tool_outputs=outputs, stream=True)[-1]
    assert ended["status"] == "completed"
    api("POST /v1/responses", model="default", input="On.", previous_response_id=names["branch"])
    said = [each["content"] for each in last_sent() if each["role"] == "user"]
    assert said == ["The root.", "Another way.", "On."]
    name = {"messageId": "m-2", "role": "ROLE_USER", "parts": [{"text": "Di"}]}
    task = api("POST /agents/clerk/message:send", message=name | {"taskId": names["task"]})["task"]
    assert f"Ahoy Di, {names['task']}" in json.dumps(task)

    def hooked(text):
        return [each for each in model.requests if "hooks" in each.path and text in str(each.body)]

    [result], _ = eventually(lambda: hooked("Heard A job.")), eventually(lambda: hooked("Ahoy Di"))
    body = json.dumps(result.body, separators=(",", ":")).encode()
    assert client.verify_signature(body, result.headers["x-lampson-signature"], notes["secret"])

    ann(f"POST /compass/api/operator/shared-approvals/{names['shared approval']}", approved=True)
    eventually((stage.folder / "a.txt").exists)
    stranger = Caller(url, {"Authorization": f"Bearer {names['removed key']}"})
    assert stranger.http.get(f"{NATIVE}/threads").status_code == 401
    Caller(url, {})("POST /compass/api/sign-in", email="bob@example.com", password=PASSWORD)
    Caller(url, {})(
        "POST /compass/api/join", token=names["invitation"], name="C", password=PASSWORD
    )

    client.ask("And?", thread="long", agent="default")
    assert "Notes on the long talk." in str(last_sent())
    found = client.ask(use("knowledge_search", query="loaf"), agent="librarian")
    assert "hours.md" in found["text"]
    for thread in client.threads():
        result = client.ask("Next.", session=thread["session"], agent="default")
        assert result["text"] == "Heard Next."
    for number, chat in enumerate(bob(f"GET {CHAT}/shelf")["chats"]):
        run = f"run_{number:032x}"
        bob(f"POST {CHAT}/messages", text="Next.", agent="default", chat=chat["id"], run=run)
        assert text_of(bob(f"GET {CHAT}/runs/{run}/events")) == "Heard Next."


@pytest.mark.parametrize("opened", [kept for kept in KEPT if kept.name == "sqlite"], indirect=True)
def test_it_moves_to_postgres_before_any_upgrade(opened):
    stage, _ = opened
    before, url = dumps.tables(stage), postgres().database()
    done = stage.command("store", "copy", url)
    assert done.returncode == 0, done.stderr
    assert dumps.tables(stage) == before
    stage.database_url = url
    moved = dumps.tables(stage)
    for table in moved.keys() & before.keys() - {"migrations"}:
        assert len(moved[table]) >= len(before[table]), table
