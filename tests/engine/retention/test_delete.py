"""Once something is deleted, no table has its text."""

import pytest

from llamphouse.testing import ScriptedModel, call
from tests.stage import Stage, eventually
from tests.store.releases import dumps, shop
from tests.store.releases.shop import Caller, use


@pytest.fixture(scope="module", params=["builtin", "postgres"])
def running(request, tmp_path_factory):
    with ScriptedModel(respond=shop.respond) as model:
        stage = Stage(request.param, tmp_path_factory.mktemp("delete") / "shop", model)
        stage.write("config.json", {"embeddings": "openai:small"})
        stage.write("agents/default.agent.json", {"tools": ["*"]})
        stage.write("agents/boss.agent.json", {"delegates": ["default"], "handover": ["default"]})
        try:
            stage.serve()
            yield stage
        finally:
            stage.close()


@pytest.fixture
def api(running):
    return Caller(f"{running.server.url}/v1", {})


@pytest.fixture
def mark(request):
    """Each test has its own, so that one's leak fails no other."""
    return f"zanzibar{sum(request.node.name.encode())}x"


def holders(stage, mark):
    tables = {name: str(rows) for name, rows in dumps.tables(stage).items()}
    return {name for name, rows in tables.items() if mark in rows or mark.encode().hex() in rows}


def test_a_thread(running, mark):
    agents = [{"id": "own", "instructions": mark, "delegates": ["aide"]}]
    agents += [{"id": "aide", "instructions": mark, "tools": ["*"]}]
    lampson = running.client(agents=agents, tools=[shop.refund])
    ask = {"agent": "own", "from_": {"id": mark}, "meta": {"note": mark}}
    errand = use("ask_aide", message=use("refund", order=mark))
    assert lampson.ask(errand, thread=mark, idempotency_key=mark, **ask)["approvals"]
    other = lampson.ask("hi", agent="own")
    assert lampson.search(mark) and {"setups", "waits"} < holders(running, mark)

    lampson.delete(mark, "own")
    assert holders(running, mark) == {"setups"}
    assert mark in lampson.receipt(other["run"])["prompt"]
    lampson.delete(session=other["session"])
    assert not holders(running, mark)
    again = lampson.ask("hi", agent="own")
    assert holders(running, mark) == {"setups"}
    lampson.delete(session=again["session"])


def test_a_chat_completion(running, api, mark):
    said = [{"role": role, "content": mark} for role in ("system", "user")]
    tools = [{"type": "function", "function": {"name": "price", "description": mark}}]
    id = api("POST /chat/completions", model="default", messages=said, tools=tools)["id"]
    lampson = running.client()
    lampson.delete(session=lampson.job(id.replace("chatcmpl-", "run_"))["result"]["session"])
    assert not holders(running, mark)


@pytest.mark.parametrize(
    "child", [call("ask_default", message="Go."), call("handover_to_default")], ids=["ask", "over"]
)
@pytest.mark.parametrize("place", ["alone", "last", "first", "unkept"])
def test_a_response(running, api, mark, place, child):
    def respond(text, after=None, **more):
        terms = {"model": "boss", "input": text, "previous_response_id": after}
        return api("POST /responses", **terms, **more)["id"]

    before = respond("Before.") if place == "last" else None
    running.model.script(child, mark)
    id = respond(mark, before, instructions=mark, metadata={"a": mark}, store=place != "unkept")
    if place == "first":
        respond("After.", id)
    if place != "unkept":
        api(f"DELETE /responses/{id}")
    assert not holders(running, mark)


def test_a_conversation(running, api, mark):
    id = api("POST /conversations", metadata={"a": mark})["id"]
    api("POST /responses", model="default", input=mark, instructions=mark, conversation=id)
    api(f"DELETE /conversations/{id}")
    assert not holders(running, mark)


def test_an_assistant_and_its_thread(running, api, mark):
    id = api("POST /assistants", model="scripted", name=mark, instructions=mark)["id"]
    thread = {"messages": [{"role": "user", "content": mark}]}
    run = api("POST /threads/runs", assistant_id=id, thread=thread, stream=True)[-1]
    api(f"DELETE /assistants/{id}")
    api(f"DELETE /threads/{run['thread_id']}")
    assert not holders(running, mark)


def test_a_file_and_its_store(running, api, mark):
    upload = {"files": {"file": (f"{mark}.txt", mark)}, "data": {"purpose": "user_data"}}
    file = api.http.post("/files", **upload).json()["id"]
    store = f"/vector_stores/{api('POST /vector_stores')['id']}"
    api(f"POST {store}/file_batches", file_ids=[file], attributes={"a": mark})
    attached = [{"file_id": file, "tools": [{"type": "file_search"}]}]
    api("POST /threads", messages=[{"role": "user", "content": "See", "attachments": attached}])
    eventually(lambda: api(f"GET {store}")["file_counts"]["completed"])
    assert {"uploads", "chunks", "records"} <= holders(running, mark)
    api(f"DELETE /files/{file}")
    assert not holders(running, mark)
