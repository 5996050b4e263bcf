"""The official client drives our server, on both transports and in both versions."""

import asyncio
import json
import os
import sys
from contextlib import closing
from itertools import islice

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import ElicitResult

from llamphouse.testing import ScriptedModel, call, fail, say
from tests.api.native.calling import Api, events_in
from tests.stage import Stage, eventually
from tests.tools.mcp.rig import odd

APP = "tests.api.mcp.shop_app"
MODERN, LEGACY = "2026-07-28", "2025-11-25"
STREAMS = {"Accept": "application/json, text/event-stream"}
RISKY = "mcp__odd__files_read"
RULES = {
    "risky": call(RISKY),
    "weigh": call("typed", n=1),
    "slow": [say(["a", "b"], pace=0.05), call("nothing")],
    "break": fail(401, "Revoked."),
}


def furnished(folder, model):
    stage = Stage("builtin", folder, model)
    stage.write("config.json", {"mcpServers": {"odd": odd(trusted=False, timeoutSeconds=1.5)}})
    stage.write("agents/shop.agent.json", {"description": "Sells.", "tools": ["mcp__odd__*"]})
    model.rules, model.respond = RULES, lambda request: f"Got: {request.text}"
    return stage


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp") / "shop"
    with ScriptedModel() as model, closing(furnished(folder, model)) as stage:
        stage.serve(APP)
        yield stage


@pytest.fixture(params=[f"{way} {v}" for way in ("http", "stdio") for v in (MODERN, LEGACY)])
def drive(request, shop):
    way, version = request.param.split()
    args = ["-m", "llamphouse", "mcp", APP, "--workspace", str(shop.folder)]
    child = StdioServerParameters(command=sys.executable, args=args, env=os.environ | shop.env)
    target = child if way == "stdio" else f"{shop.server.url}/mcp"

    async def connected(script, **options):
        async with Client(target, mode="auto" if version == MODERN else "legacy", **options) as c:
            assert c.protocol_version == version
            await script(c)

    return lambda script, **options: asyncio.run(connected(script, **options))


def test_agents_are_tools(drive, shop, tmp_path):
    async def script(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() == {"curious", "sleeper", "weigher", "shop"}
        assert tools["shop"].description == "Sells."
        first = await client.call_tool("shop", {"message": "héllo"})
        session = first.structured_content["session"]
        assert (first.content[0].text, first.is_error) == ("Got: héllo", False)
        assert session in first.content[1].text
        await client.call_tool("shop", {"message": "again", "session": session})
        assert "héllo" in str(shop.model.requests[-1].messages)

        heard = []

        async def hear(progress, total, message):
            heard.append((progress, message))

        await client.call_tool("shop", {"message": "slow"}, progress_callback=hear)
        assert "Writing" in dict(heard).values() and heard == sorted(dict(heard).items())

        for args, told in [
            ({"message": "break"}, "Revoked."),
            ({}, "'message' is missing"),
            ({"message": "hi", "session": "nowhere"}, "there is no thread"),
        ]:
            result = await client.call_tool("shop", args)
            assert result.is_error and told in result.content[0].text
        with pytest.raises(MCPError, match="did you mean 'shop'"):
            await client.call_tool("shoq", {"message": "hi"})

        note = tmp_path / "note"
        calling = asyncio.create_task(client.call_tool("sleeper", {"message": str(note)}))
        await asyncio.to_thread(eventually, note.exists)
        calling.cancel()
        await asyncio.to_thread(eventually, lambda: note.read_text() == "cancelled")

        waiting = await client.call_tool("shop", {"message": "risky"})
        (approval,) = waiting.structured_content["approvals"]
        assert waiting.is_error and approval["id"] in waiting.content[0].text
        asked = await client.call_tool("curious", {"message": "hi"})
        assert (asked.content[0].text, asked.is_error) == ("Your name?", False)
        answer = {"message": "Ana", "session": asked.structured_content["session"]}
        assert (await client.call_tool("curious", answer)).content[0].text == "Hello, Ana."

    drive(script)


def test_approvals_and_questions_are_forms(drive, shop):
    shown, answers = [], []

    async def fill(context, form):
        shown.append(form.message)
        content = answers.pop(0)
        return ElicitResult(action="accept" if content else "decline", content=content)

    async def script(client):
        async def ask(agent, message, *filled):
            answers.extend(filled)
            return (await client.call_tool(agent, {"message": message})).structured_content

        assert (await ask("shop", "risky", {"approve": True}))["text"] == "Got: odd files_read {}"
        assert shown == [f"Allow {RISKY} with {{}}?"]
        for refusal in ({"approve": False}, None):
            assert "denied" in (await ask("shop", "risky", refusal))["text"]
        assert (await ask("curious", "hi", {"answer": "Ana"}))["text"] == "Hello, Ana."
        assert (await ask("curious", "hi", None))["stopped"] == "cancelled"

        shop.model.script([call(RISKY, n=1), call(RISKY, n=1)])
        assert (await ask("shop", "both", {"approve": True}, None))["stopped"] == "done"
        told = sorted(shop.model.requests[-1].results)
        assert "denied" in told[0] and told[1] == 'odd files_read {"n": 1}'

    drive(script, elicitation_callback=fill)


def message(method, id=1, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})


def modern(method, version=MODERN, abilities=None, **params):
    meta = {"protocolVersion": version, "clientCapabilities": abilities or {}}
    params["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": method}
    named = {"Mcp-Name": params["name"]} if "name" in params else {}
    return {"body": message(method, **params), "headers": headers | named}


def modern_call(api, name, text="hi", session=None, **more):
    arguments, able = {"message": text, "session": session}, {"elicitation": {}}
    request = modern("tools/call", abilities=able, name=name, arguments=arguments, **more)
    reply = api.post("/mcp", **request).json
    return reply.get("result") or reply["error"]


@pytest.mark.parametrize(
    ("sent", "status", "code"),
    [
        ({"body": b"{"}, 400, -32700),
        ({"body": [message("ping")]}, 400, -32600),
        ({"body": message("ping") | {"id": None}}, 400, -32600),
        ({"body": message("nothing")}, 200, -32601),
        ({"body": message("tools/call", name=7)}, 200, -32602),
        ({"body": message("ping"), "headers": {"Origin": "http://other.test"}}, 403, -32600),
        (modern("ping"), 404, -32601),
        (modern("tools/list", version="2099-01-01"), 400, -32022),
        (modern("tools/list") | {"headers": {}}, 400, -32020),
        (modern("tools/list") | {"body": message("tools/list")}, 400, -32602),
        (
            modern("tools/call", name="a") | {"body": modern("tools/call", name="b")["body"]},
            400,
            -32020,
        ),
    ],
)
def test_a_malformed_request_gets_the_protocols_error(shop, sent, status, code):
    reply = Api(shop.server.port, prefix="").post("/mcp", **sent)
    assert (reply.status, reply.json["error"]["code"]) == (status, code)


def test_a_wrapped_tool_serves_a_python_agent(shop):
    result = modern_call(Api(shop.server.port, prefix=""), "weigher", "weigh")
    assert result["content"][0]["text"] == 'Got: ODD TYPED {"N": 1}'


def test_stdio_answers_bad_lines_and_leaves_at_the_end_of_its_input(shop):
    done = shop.command("mcp", input=f"nonsense\n{json.dumps(message('ping'))}")
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["error"]["code"], second["result"], done.returncode) == (-32700, {}, 0)


def test_a_repeated_id_is_named_and_starts_nothing(shop, tmp_path):
    def says(text, name="shop"):
        return message("tools/call", 7, name=name, arguments={"message": text})

    api, session = Api(shop.server.port, prefix=""), {"Mcp-Session-Id": "repeats"}
    first, retry, other = (
        api.post("/mcp", says(text), headers=session).json["result"] for text in ("a", "a", "b7")
    )
    assert first == retry and other["isError"]
    lines = [says(str(tmp_path / "note"), "sleeper"), says("b7")]
    done = shop.command("mcp", APP, input="\n".join(map(json.dumps, lines)))
    [refusal] = done.stdout.splitlines()
    for said in (other["content"][0]["text"], json.loads(refusal)["error"]["message"]):
        assert "the id 7 is that of an earlier call" in said
    assert "b7" not in [request.text for request in shop.model.requests]


def test_any_process_takes_any_request(tmp_path, model):
    with closing(furnished(tmp_path / "two", model)) as stage:
        one, two = (Api(stage.serve(APP).port, prefix="") for _ in range(2))
        hello = message("initialize", protocolVersion=LEGACY, capabilities={"elicitation": {}})
        headers = STREAMS | {"Mcp-Session-Id": two.post("/mcp", hello).headers["Mcp-Session-Id"]}
        yes = {"action": "accept", "content": {"approve": True}}

        risky = message("tools/call", 2, name="shop", arguments={"message": "risky"})
        with one.open("POST", "/mcp", risky, headers) as stream:
            events = events_in(stream)
            answer = {"jsonrpc": "2.0", "id": next(events)["id"], "result": yes}
            assert two.post("/mcp", answer, headers=headers).status == 202
            assert next(events)["result"]["content"][0]["text"] == "Got: odd files_read {}"

        # The second answer comes while the first has the run at work.
        model.script([call(RISKY, n=1), call("mcp__odd__hang")])
        with one.open("POST", "/mcp", risky | {"id": 4}, headers) as stream:
            events = events_in(stream)
            forms = sorted(islice(events, 2), key=lambda form: "hang" not in str(form))
            for form in forms:
                one.post("/mcp", answer | {"id": form["id"]}, headers=headers)
                eventually(lambda: "call hang" in (stage.folder / "odd.log").read_text())
            assert next(events)["result"]["structuredContent"]["stopped"] == "done"

        note = tmp_path / "note"
        sleep = message("tools/call", 3, name="sleeper", arguments={"message": str(note)})
        with one.open("POST", "/mcp", sleep, headers):
            eventually(note.exists)
            two.post("/mcp", message("notifications/cancelled", None, requestId=3), headers=headers)
            eventually(lambda: note.read_text() == "cancelled")

        asked = modern_call(two, "shop", "risky")
        stage.server.kill()
        filled = dict.fromkeys(asked["inputRequests"], yes)
        for _ in range(2):
            done = modern_call(
                one, "shop", requestState=asked["requestState"], inputResponses=filled
            )
            assert done["content"][0]["text"] == "Got: odd files_read {}"
        assert (stage.folder / "odd.log").read_text().count("call files_read") == 3


def test_a_key_reaches_only_its_own(tmp_path, model):
    with closing(furnished(tmp_path / "keyed", model)) as stage:
        port = stage.serve(APP).port
        owner, stranger = (Api(port, stage.key(name), prefix="") for name in "ab")
        limited = Api(port, stage.key("c", "--owner", "a", "--agent", "shop"), prefix="")
        assert Api(port, prefix="").post("/mcp", **modern("tools/list")).status == 401
        listed = limited.post("/mcp", **modern("tools/list")).json["result"]["tools"]
        assert [tool["name"] for tool in listed] == ["shop"]
        assert "may not use" in modern_call(limited, "curious")["message"]

        asked = modern_call(owner, "curious")
        run, (wait,) = asked["requestState"], asked["inputRequests"]
        session = owner.get(f"/w/default/v1/jobs/{run}").json["result"]["session"]
        filled = {"action": "accept", "content": {"answer": "Eve"}}
        for api, told in ((stranger, "there is no"), (limited, "may not use")):
            for ids in (
                {"session": session},
                {"requestState": run, "inputResponses": {wait: filled}},
            ):
                result = modern_call(api, "shop", **ids)
                assert result["isError"] and told in result["content"][0]["text"]
            api.post("/mcp", {"jsonrpc": "2.0", "id": wait, "result": filled})
        assert modern_call(owner, "curious", "Ana", session)["content"][0]["text"] == "Hello, Ana."

        # The tool runs on the host, so this key is shown no form, and cannot forge one.
        waiting = modern_call(owner, "shop", "risky")["structuredContent"]
        forged = {waiting["approvals"][0]["id"]: {"action": "accept", "content": {"approve": True}}}
        result = modern_call(owner, "shop", requestState=waiting["run"], inputResponses=forged)
        assert "only the operator" in result["content"][0]["text"]
