"""Files, vector stores and `file_search`, through the official client."""

import json

import openai
import pytest

from llamphouse.testing import ScriptedModel, call
from llamphouse_server.api.openai.file_routes import ROUTES
from tests.api.assistants.client import connect, hosted_no_more
from tests.api.native.calling import Api
from tests.stage import Stage

pytestmark = hosted_no_more
SEARCH = {"type": "file_search"}


def respond(seen):
    if seen.role != "tool":
        return call("file_search", query=seen.text)
    found = json.loads(seen.results[0])["results"]
    cited = " ".join(result["text"] + result["cite"] for result in found)
    return f"{cited} 【file-{'0' * 16}†made-up.md】" if cited else "Nothing."


@pytest.fixture(scope="module", params=["builtin", "postgres"])
def site(request, tmp_path_factory):
    with ScriptedModel(respond=respond) as model:
        stage = Stage(request.param, tmp_path_factory.mktemp("files") / "workspace", model)
        stage.keys = {name: stage.key(name) for name in "ab"}
        stage.keys["limited"] = stage.key("limited", "--owner", "a", "--agent", "default")
        stage.serve()
        yield stage
        stage.close()


@pytest.fixture
def client(site):
    with connect(site.server.url, site.keys["a"]["key"]) as client:
        yield client


def upload(client, name="hours.md", content=b"We open at nine."):
    return client.files.create(file=(name, content), purpose="assistants").id


def test_a_file_comes_back_as_it_was_sent(client):
    content = bytes(range(256)) + b"\r\n--\r\n\r\n"
    id = upload(client, "退款; é.bin", content)
    assert client.files.retrieve(id).filename == "退款; é.bin"
    assert client.files.content(id).read() == content
    assert id in [file.id for file in client.files.list(limit=10_000)]
    assert client.files.delete(id).deleted
    with pytest.raises(openai.NotFoundError):
        client.files.content(id)


def test_a_store_follows_its_files(client):
    stores = client.vector_stores
    id = stores.create(name="Shop").id
    entries = [
        {"file_id": upload(client, f"{year}.md", b"open"), "attributes": {"year": year}}
        for year in (1, 2)
    ]
    bad = upload(client, "bad.pdf", b"%PDF")
    batch = stores.file_batches.create_and_poll(id, files=[*entries, {"file_id": bad}])
    assert (batch.status, batch.file_counts.completed) == ("completed", 2)
    [failed] = stores.file_batches.list_files(batch.id, vector_store_id=id, filter="failed")
    assert "bad.pdf is damaged" in failed.last_error.message

    def found(**options):
        return sorted(result.filename for result in stores.search(id, query="open", **options))

    later = {"type": "and", "filters": [{"type": "gte", "key": "year", "value": 2}]}
    assert (found(), found(filters=later)) == (["1.md", "2.md"], ["2.md"])
    first, second = (entry["file_id"] for entry in entries)
    stores.files.update(first, vector_store_id=id, attributes={"year": 3})
    assert [page.text for page in stores.files.content(first, vector_store_id=id)] == ["open"]
    client.files.delete(second)
    assert found(filters=later) == ["1.md"]
    stores.files.delete(first, vector_store_id=id)
    assert (found(), stores.update(id, name="Old").file_counts.total) == ([], 1)
    assert stores.delete(id).deleted and id not in [store.id for store in stores.list()]


def test_an_assistant_cites_its_stores_its_threads_and_attachments(client):
    ids = [upload(client, f"{name}.md", f"open {name}".encode()) for name in "abc"]
    own = {"file_search": {"vector_stores": [{"file_ids": ids[:1]}]}}
    assistant = client.beta.assistants.create(model="m", tools=[SEARCH], tool_resources=own).id
    threads, asked = client.beta.threads, {"role": "user", "content": "open"}
    store = client.vector_stores.create(file_ids=ids[1:2]).id
    thread = threads.create(
        messages=[asked | {"attachments": [{"file_id": ids[2], "tools": [SEARCH]}]}],
        tool_resources={"file_search": {"vector_store_ids": [store]}},
    )
    for id, cited in ((thread.id, ids), (threads.create(messages=[asked]).id, ids[:1])):
        with threads.runs.stream(thread_id=id, assistant_id=assistant) as stream:
            stream.until_done()
        text = threads.messages.list(id).data[0].content[0].text
        assert sorted(note.file_citation.file_id for note in text.annotations) == sorted(cited)
        assert stream.get_final_messages()[-1].content[0].text.annotations == text.annotations
        assert all(text.value[n.start_index : n.end_index] == n.text for n in text.annotations)
    step = threads.runs.steps.list(stream.current_run.id, thread_id=id).data[-1]
    assert [r.file_name for r in step.step_details.tool_calls[0].file_search.results] == ["a.md"]


def test_a_response_cites_a_file(client):
    id = upload(client)
    tools = [SEARCH | {"vector_store_ids": [client.vector_stores.create(file_ids=[id]).id]}]
    with client.responses.stream(model="default", input="open", tools=tools) as stream:
        made = stream.get_final_response()
    search, message = client.responses.retrieve(made.id).output
    assert (search.queries, search.results[0].text) == (["open"], "We open at nine.")
    assert [(n.file_id, n.filename) for n in message.content[0].annotations] == [(id, "hours.md")]
    assert [note.file_id for note in made.output[-1].content[0].annotations] == [id]
    again = [*(item.to_dict() for item in (search, message)), {"role": "user", "content": "shut"}]
    assert (
        client.responses.create(model="default", input=again, tools=tools).output_text == "Nothing."
    )


def test_only_the_owner_reaches_anything(site, client):
    ids = {"file": upload(client), "store": client.vector_stores.create().id}
    batches = client.vector_stores.file_batches
    ids["batch"] = batches.create(ids["store"], file_ids=[ids["file"]]).id
    named = {"vector_store_ids": [ids["store"]]}
    attached = {"role": "user", "content": "Hi", "attachments": [{"file_id": ids["file"]}]}
    requests = [(m, path.format(**ids), {}) for path in ROUTES if "{" in path for m in ROUTES[path]]
    requests += [
        ("POST", "/vector_stores", {"file_ids": [ids["file"]]}),
        ("POST", "/responses", {"model": "default", "input": "Hi", "tools": [SEARCH | named]}),
        ("POST", "/threads", {"tool_resources": {"file_search": named}}),
        ("POST", "/threads/runs", {"assistant_id": "default", "thread": {"messages": [attached]}}),
    ]
    for who, status in (("b", 404), ("limited", 403), (None, 401)):
        api = Api(site.server.port, site.keys.get(who), "/v1")
        for request in requests:
            assert api.send(*request).status == status, (who, request)
        assert b'_id":"' not in api.get("/files").body + api.get("/vector_stores").body
    assert len(client.vector_stores.search(ids["store"], query="nine").data) == 1


def test_bad_input_is_refused_by_name(site, client):
    api, store = Api(site.server.port, site.keys["a"], "/v1"), client.vector_stores.create().id
    search, form = f"/vector_stores/{store}/search", "multipart/form-data; boundary=x"
    for path, body, cause in [
        ("/files", b"--x\r\n\r\n", "cut short"),
        ("/files", b"--x--", "'purpose'"),
        ("/vector_stores", {"expires_after": {"days": 1}}, "not supported"),
        ("/vector_stores", {"file_ids": ["a\0"]}, "'file_ids'"),
        (search, {}, "'query'"),
        (search, {"query": "a", "filters": {"type": "in", "key": "a", "value": 1}}, "a list"),
        (search, {"query": "a", "max_num_results": 51}, "1 to 50"),
    ]:
        reply = api.send("POST", path, body, {"Content-Type": form} if path == "/files" else None)
        assert reply.status == 400 and cause in reply.json["error"]["message"], reply.body
