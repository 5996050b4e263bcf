"""Tasks, contexts, content and streams."""

import pytest

from llamphouse.testing import call, fail, say
from tests.api.a2a.calling import Rest, message, state_of, text_of
from tests.api.native.calling import events_in

PDF = {"raw": "JVBERg==", "filename": "a.pdf"}


def test_a_context_is_a_thread_and_files_reach_the_model(served, model):
    served.write("agents/shop.agent.json", {"instructions": "Sell."})
    api = Rest(served.serve().port)
    body = {"message": message("one"), "metadata": {"assistant_id": "shop"}}
    context = api.post("/message:send", body).json["task"]["contextId"]
    task = api.task("two", {"raw": "AAAA", "mediaType": "image/png"}, contextId=context)
    assert (task["contextId"], task["metadata"]) == (context, {"agent": "shop"})
    seen = str(model.requests[-1].messages)
    assert all(each in seen for each in ("Sell.", "Got: one", "data:image/png;base64,AAAA"))
    refusal = api.say(PDF).json["error"]
    assert refusal["details"][0]["reason"] == "CONTENT_TYPE_NOT_SUPPORTED"
    assert "application/pdf" in refusal["message"] and len(model.requests) == 2


def test_a_python_agent_takes_what_its_skills_declare(clerk):
    assert "a.pdf (application/pdf)" in text_of(clerk.task(PDF)["artifacts"][0])


def test_a_rejection(clerk):
    task = clerk.task("reject", contextId="refusals")
    assert state_of(task) == "REJECTED" and "department" in text_of(task["status"]["message"])
    for state, count in (("REJECTED", 1), ("FAILED", 0)):
        query = f"/tasks?contextId=refusals&status=TASK_STATE_{state}"
        assert clerk.get(query).json["totalSize"] == count


def test_text_that_is_ready_together_is_one_update(clerk):
    events = clerk.post("/message:stream", {"message": message("burst")}).events
    pieces = [event["artifactUpdate"] for event in events if "artifactUpdate" in event]
    assert [(text_of(piece["artifact"]), piece["append"]) for piece in pieces] == [
        ("Clerk: bur", False),
        ("st", True),
    ]


def test_a_retry_replaces_the_artifact_and_a_failure_ends_the_stream(served, model):
    replies = iter([say("Hello, wor", then="drop"), say(["Hello,", " world"])])
    model.respond = lambda _: next(replies)
    api = Rest(served.serve().port)
    first, *events, last = api.post("/message:stream", {"message": message("hi")}).events
    shown = ""
    for piece in (event["artifactUpdate"] for event in events if "artifactUpdate" in event):
        shown = shown * piece["append"] + text_of(piece["artifact"])
    assert (shown, state_of(last["statusUpdate"])) == ("Hello, world", "COMPLETED")
    [artifact] = api.get(f"/tasks/{first['task']['id']}").json["artifacts"]
    assert artifact["parts"] == [{"text": "Hello, world"}]
    model.respond = lambda _: fail(400)
    last = api.post("/message:stream", {"message": message("hi")}).events[-1]
    assert state_of(last["statusUpdate"]) == "FAILED"


def test_a_task_is_read_to_its_end_after_a_crash(served, model):
    replies = iter([say("Half", then="hang"), say("Whole", delay=0.5)])
    model.respond = lambda _: next(replies)
    api = Rest(served.serve().port)
    with api.open("POST", "/message:stream", {"message": message("hi")}) as stream:
        events = events_in(stream)
        id = next(events)["task"]["id"]
        next(event for event in events if "artifactUpdate" in event)
    served.restart()
    assert list(served.client().resume(id))[-1]["data"]["text"] == "Whole"
    assert text_of(api.get(f"/tasks/{id}").json["artifacts"][0]) == "Whole"


def test_a_repeated_message_is_not_run_twice(clerk):
    first = clerk.task("ask", messageId="once")
    assert clerk.task("ask", messageId="once")["id"] == first["id"]
    for _ in range(2):
        task = clerk.task("large", taskId=first["id"], messageId="reply")
        assert text_of(task["status"]["message"]) == "Colour?"
    assert clerk.task("ask", messageId="once")["id"] != first["id"]  # It has been answered.


def test_listing(clerk):
    ids = [clerk.task(f"{n}", contextId="listed")["id"] for n in range(5)]
    pages = [clerk.get("/tasks?contextId=listed&pageSize=2&historyLength=1").json]
    while token := pages[-1]["nextPageToken"]:
        pages.append(clerk.get(f"/tasks?contextId=listed&pageSize=2&pageToken={token}").json)
    assert [task["id"] for page in pages for task in page["tasks"]] == ids[::-1]
    newest, second = pages[0]["tasks"]
    assert (pages[0]["totalSize"], len(newest["history"]), "artifacts" in newest) == (5, 1, False)
    since = {"statusTimestampAfter": second["status"]["timestamp"], "includeArtifacts": True}
    found = clerk.rpc("ListTasks", {"contextId": "listed", **since})["result"]["tasks"]
    assert [text_of(task["artifacts"][0]) for task in found] == ["Clerk: 4", "Clerk: 3"]


def test_a_working_task_takes_no_message_but_can_be_cancelled(clerk):
    task = clerk.task("hang", configuration={"returnImmediately": True})
    assert state_of(task) == "WORKING"
    assert "not waiting" in clerk.say("more", taskId=task["id"]).json["error"]["message"]
    assert state_of(clerk.post(f"/tasks/{task['id']}:cancel").json) == "CANCELED"


def test_only_an_explicit_answer_approves(served, model):
    served.write("agents/default.agent.json", {"tools": ["write"]})
    model.respond = lambda request: (
        call("write", path=f"{request.text}.txt", content="x") if len(request.text) == 1 else "Done"
    )
    api = Rest(served.serve().port)
    tasks = [api.task(name) for name in "abc"]
    a, b, c = (task["status"]["message"]["parts"][1]["data"]["approval"] for task in tasks)
    vague = ["yes", "approve", f"do not approve {a}", f"approve {b}"]
    for answer in (*vague, {"data": {"approved": True}}, {"data": {"approval": a, "approved": 1}}):
        assert api.say(answer, taskId=tasks[0]["id"]).status == 400
    assert not list(served.folder.glob("*.txt"))
    answers = f"approve {a}", f"deny {b}", {"data": {"approval": c, "approved": True}}
    for task, answer in zip(tasks, answers, strict=True):
        assert state_of(api.task(answer, taskId=task["id"])) == "COMPLETED"
    assert sorted(path.name for path in served.folder.glob("*.txt")) == ["a.txt", "c.txt"]


@pytest.mark.parametrize(
    ("method", "params", "code", "cause"),
    [
        ("Nothing", {}, -32601, "Nothing"),
        ("message/send", {}, -32009, "A2A-Version"),
        ("SendMessage", [], -32602, "params"),
        ("SendMessage", {}, -32602, "message"),
        ("SendMessage", {"message": message()}, -32602, "one part"),
        ("SendMessage", {"message": message({"text": "a", "url": "b"})}, -32602, "exactly one"),
        ("SendMessage", {"message": message({"raw": "é"})}, -32602, "base64"),
        ("SendMessage", {"message": message("a", role="ROLE_AGENT")}, -32602, "ROLE_USER"),
        ("SendMessage", {"message": message("a", contextId="\0")}, -32602, "contextId"),
        ("SendStreamingMessage", {"message": message("a", taskId="x")}, -32001, "'x'"),
        (
            "SendStreamingMessage",
            {"message": message("a"), "metadata": {"assistant_id": "clerc"}},
            -32602,
            "did you mean 'clerk'",
        ),
        ("GetTask", {"id": "x", "historyLength": -1}, -32602, "historyLength"),
        ("ListTasks", {"pageToken": "x"}, -32602, "pageToken"),
        ("ListTasks", {"status": "x"}, -32602, "status"),
        ("ListTasks", {"statusTimestampAfter": "x"}, -32602, "statusTimestampAfter"),
        ("GetExtendedAgentCard", {}, -32004, "keys"),
    ],
)
def test_a_malformed_request_gets_the_protocols_error(clerk, method, params, code, cause):
    reply = clerk.rpc(method, params)
    assert (reply["id"], reply["error"]["code"]) == (7, code)
    assert cause in reply["error"]["message"]
