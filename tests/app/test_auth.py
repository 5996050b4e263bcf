import json

import pytest

from llamphouse import LLAMPHouse
from tests.app.programs import bearer

GUARDED = """
    class Own(BaseAPIAdapter):
        async def __call__(self, scope, receive, send):
            await send({"type": "http.response.start", "status": 200, "headers": []})
            await send({"type": "http.response.body", "body": (await receive())["body"]})

    echo.triggers = [WebhookTrigger("/hook")]
    kinds = (A2AAdapter, AssistantAPIAdapter, ChatCompletionsAdapter, ResponsesAdapter, MCPAdapter)
    adapters = [Own("/own"), *(kind() for kind in kinds)]
"""


def said(server, text, **headers):
    reply = server.api.post("/messages", {"text": text, "thread": "t"}, headers=headers)
    return reply.json.get("text", reply.status)


def test_key_auth_guards_every_route_but_health(folder):
    code = "    app = LLAMPHouse([echo], adapters=adapters, authenticator=KeyAuth('sesame'))"
    server = folder.serve(GUARDED + code)
    site = LLAMPHouse()._site
    site.answers("GET", "/to/load/every/face")
    routes = {*site.router.routes, ("GET", "/own/x"), ("POST", "/hook")} - {("GET", "/health")}
    for method, pattern in routes:
        path = pattern.replace("{workspace}", "default").replace("{", "").replace("}", "")
        if "/compass" in path:  # Its sign-in page and static files are for anyone.
            if "/api/operator/" in path or "/api/chat" in path:
                assert server.root.send(method, path, headers={"x-compass": "1"}).status == 401
            continue
        assert server.root.send(method, path).status == 401, pattern
        assert server.root.send(method, path, headers=bearer("sésame")).status == 403, pattern
    assert server.root.get("/health").status == 200
    assert server.root.post("/hook", headers=bearer("sesame")).status == 202
    # Its caller has the threads of local mode, from any host.
    assert folder.local(folder.path / "app.py").ask("a", thread="t")["text"] == "echo: a"
    assert said(server, "b", Host="agents.example", **bearer("sesame")) == "echo: a b"


TOLD = """
    import json

    class Told(BaseAuth):
        async def authenticate(self, request):
            if request.url.path == "/own/signed":
                return await request.body() == b"signed"
            if not (token := request.headers.get("X-Token") or request.cookies.get("token")):
                return AuthResult(status_code=402, message="pay first")
            answer = json.loads(token.partition("|")[2])
            return AuthResult(True, identity=answer) if isinstance(answer, dict) else answer

    app = LLAMPHouse([echo], adapters=adapters, authenticator=Told())
"""


def test_users_never_share_threads(folder):
    server = folder.serve(GUARDED + TOLD)

    def ask(text, credential, answer):
        return said(server, text, **{"x-token": f"{credential}|{json.dumps(answer)}"})

    users = [
        ("k", {"user_id": "ada"}),
        ("k", {"user_id": "local"}),
        ("k", {"user_id": "ada", "tenant": "other"}),
        ("k", {"user_id": 0}),
        ("k", {"id": 0}),
        ("k", {"sub": "\0\ud800" * 500}),
        *((credential, answer) for credential in "kl" for answer in ({"role": "admin"}, True)),
    ]
    for expected in ("echo: {0}", "echo: {0} {0}"):
        for number, user in enumerate(users):
            assert ask(str(number), *user) == expected.format(number), user
    assert ask("x", "renewed", {"user_id": "ada", "expires": 5}) == "echo: 0 0 x"
    assert server.output.count("names no user") == 1

    assert [ask("x", "k", answer) for answer in (False, None, "denied")] == [401, 401, 500]
    refused = server.api.get("/agents")
    assert (refused.status, refused.json["error"]) == (402, "pay first")
    assert server.root.post("/own/signed", b"signed").body == b"signed"
    assert said(server, "x", Cookie="a=b; token=k|true") == "echo: x"
    assert said(server, "x", Cookie="token=k|true", Origin="https://page.example") == 403


def test_stored_keys_hold_beside_an_authenticator(folder):
    server = folder.serve("""
        class Anyone(BaseAuth):
            def authenticate(self, request):
                return True
        app = LLAMPHouse([echo, Echo(id="other")], authenticator=Anyone())
    """)
    assert [said(server, user, **bearer(user)) for user in "ab"] == ["echo: a", "echo: b"]
    key = json.loads(folder.command("key", "add", "shop", "--json").stdout)["key"]
    assert said(server, "a") == said(server, "a", **bearer("a")) == 401
    assert said(server, "k", **bearer(key)) == "echo: k"
    folder.command("key", "remove", "shop")
    assert said(server, "k", **bearer(key)) == 401


@pytest.mark.parametrize("added_first", [True, False])
def test_stored_keys_hold_for_a_store_in_memory(folder, added_first):
    code = "app = LLAMPHouse([echo], data_store=InMemoryDataStore())"
    server = None if added_first else folder.serve(code)
    key = json.loads(folder.command("key", "add", "shop", "--json").stdout)["key"]
    server = server or folder.serve(code)
    assert said(server, "a") == 401
    assert said(server, "a", **bearer(key)) == "echo: a"
    assert folder.command("key", "remove", "shop").returncode == 0
    assert said(server, "a", **bearer(key)) == 401
