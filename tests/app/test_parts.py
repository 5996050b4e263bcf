"""Each part that an application is given has its effect."""

import pytest

from llamphouse import LampsonError
from tests.stage import eventually


def test_in_memory_nothing_is_left_on_disk(folder):
    server = folder.serve("""
        app = LLAMPHouse(
            agents=[echo],
            adapters=[A2AAdapter(), AssistantAPIAdapter()],
            data_store=InMemoryDataStore(),
            authenticator=None,
            event_queue_class=InMemoryEventQueue,
            run_queue=InMemoryQueue(RetryPolicy()),
            config_store=InMemoryConfigStore(),
            retention_policy=None,
            exclude_spans=["store.*"],
            compass=True,
        )
    """)
    client = folder.client(server)
    assert [client.ask(text, thread="t")["text"] for text in "ab"] == ["echo: a", "echo: a b"]
    assert len(client.history("t")) == 4
    assert server.stop() == 0
    assert sorted(path.name for path in folder.path.iterdir()) == ["app.py", "server-1.log"]


HOOKS = """
    def note(text):
        with open("notes", "a") as notes:
            notes.write(text + " ")

    class Hooked(Agent):
        durable = True
        async def on_startup(self):
            await asyncio.sleep(0.1)
            note(f"+{self.id}")
        def on_shutdown(self):
            note(f"-{self.id}")
        async def run(self, context):
            note("run")
            await asyncio.sleep(60 * os.path.exists("slow"))

    class Worker(BaseWorker):
        async def start(self):
            note("+worker")
            assert not os.path.exists("broken"), "no fuel"
        def stop(self):
            note("-worker")

    app = LLAMPHouse([Hooked(id="a"), Hooked(id="b")], worker=Worker())
"""


def test_hooks_come_before_recovered_runs_and_end_in_reverse(folder):
    notes, slow = folder.path / "notes", folder.path / "slow"
    slow.touch()
    first = folder.serve(HOOKS)
    with first.api.open("POST", "/messages/stream", {"text": "a"}):
        eventually(lambda: "run" in notes.read_text())
        first.kill()
    notes.write_text("")
    slow.unlink()
    second = folder.serve(HOOKS)
    eventually(lambda: "run" in notes.read_text())
    assert second.stop() == 0
    assert notes.read_text() == "+a +b +worker run -worker -b -a "


def test_hooks_in_local_mode(folder):
    with folder.local(folder.write(HOOKS)) as client:
        client.ask("a")
    assert (folder.path / "notes").read_text() == "+a +b +worker run -worker -b -a "


def test_a_failed_hook_stops_the_start_and_undoes_the_others(folder):
    (folder.path / "broken").touch()
    done = folder.command(str(folder.write(HOOKS)), "--port", "0")
    assert done.returncode == 1 and "start() of the worker failed: AssertionError" in done.stderr
    assert (folder.path / "notes").read_text() == "+a +b +worker -b -a "


def test_a_run_over_the_time_out_expires_and_the_thread_goes_on(folder):
    code = """
        class Slow(Agent):
            async def run(self, context):
                await asyncio.sleep(60 * (context.messages[-1].text == "slow"))
                await context.insert_message("quick")
        app = LLAMPHouse([Slow(id="slow")], worker=AsyncWorker(time_out=1))
    """
    client = folder.local(folder.write(code))
    with pytest.raises(LampsonError, match="time_out") as caught:
        client.ask("slow", thread="t")
    assert caught.value.code == "expired"
    assert client.ask("again", thread="t")["text"] == "quick"


def test_the_rate_limit_is_each_agent_s_own(folder):
    api = folder.serve("""
        queue = InMemoryQueue(rate_limit=RateLimitPolicy(max_per_minute=2, window_seconds=500))
        app = LLAMPHouse([echo, Echo(id="other")], run_queue=queue)
    """).api
    replies = [api.post("/messages", {"text": "a", "to": to}) for to in [*["echo"] * 3, "other"]]
    assert [reply.status for reply in replies] == [200, 200, 429, 200]
    assert 400 < int(replies[2].headers["retry-after"]) <= 500


def test_the_config_store_gives_the_values(folder):
    code = """
        class Toned(Agent):
            config = [StringParam(key="tone", label="Tone", default="plain")]
            async def run(self, context):
                await context.insert_message(context.get_config()["tone"])
        store = InMemoryConfigStore()
        app = LLAMPHouse([Toned(id="toned")], config_store=store)
        store.update_defaults("toned", {"tone": store.get_config("toned")["tone"] + "er"})
    """
    assert folder.local(folder.write(code)).ask("a")["text"] == "plainer"


CARD = "/.well-known/agent-card.json"


def test_adapters_choose_the_protocols_and_their_prefixes(folder):
    root = folder.serve("app = LLAMPHouse([echo], adapters=[A2AAdapter(prefix='/a2a/')])").root
    assert root.get(f"/a2a{CARD}").status == root.get(f"/w/default/api/a2a{CARD}").status == 200
    assert root.get(CARD).status == 404
    refused = root.post("/threads")
    assert refused.status == 404 and "AssistantAPIAdapter" in refused.json["error"]


def test_with_no_adapters_only_the_native_api_is_left(folder):
    server = folder.serve("app = LLAMPHouse([echo], adapters=[])")
    assert server.root.get(CARD).status == 404
    assert folder.client(server).ask("a")["text"] == "echo: a"


def test_the_address_in_a_card_is_the_configured_one_or_a_trusted_proxy_s(folder):
    forwarded = {"X-Forwarded-Host": "proxied.example", "X-Forwarded-Proto": "https"}

    def card(arguments, *options):
        server = folder.serve(f"app = LLAMPHouse([echo], public=True, {arguments})", *options)
        return server.root.get(CARD, headers=forwarded).body

    assert b"proxied" not in card("")
    assert b"https://proxied.example" in card("", "--trusted-proxy", "127.0.0.1")
    assert b"https://given.example/x" in card("public_url='https://given.example/x/'")


def test_adapters_of_the_app_s_own(folder):
    root = folder.serve("""
        from contextlib import asynccontextmanager
        from fastapi import APIRouter, FastAPI, Request

        @asynccontextmanager
        async def lifespan(_):
            yield {"pool": "open"}

        shop, router = FastAPI(lifespan=lifespan), APIRouter()

        @shop.post("/items/{name}")
        async def item(name: str, request: Request):
            return [name, await request.json(), request.state.pool, request.state.owner]

        router.get("/ping")(lambda: "pong")

        class Routed(BaseAPIAdapter):
            def get_routers(self):
                return [router]

        app = LLAMPHouse([echo], adapters=[Routed(), ASGIAdapter(shop, "/shop")])
    """).root
    assert root.post("/shop/items/t%C3%A9", {"n": 1}).json == ["té", {"n": 1}, "open", "local"]
    assert root.post("/shopping/items/tea", {}).status == 404
    assert root.get("/ping").json == "pong"
    assert root.get("/ping", headers={"Host": "elsewhere.example"}).status == 403
    assert root.get("/health").json == {"status": "ok"}
