"""Keep a release's store: `python -m tests.store.releases.make`, in a checkout of that release.

It fills a workspace through the public interfaces, kills the servers with work in progress, and
writes the folder `VERSION/` beside this file. For each database that has the store as SQL, and
notes: the workspace's files, and what the release answered. Never change a released folder.
"""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from contextlib import suppress
from pathlib import Path

from llamphouse import LampsonError, tool
from llamphouse.testing import ScriptedModel, fail
from tests.stage import ROOT, Stage, eventually
from tests.store.releases import dumps, shop
from tests.store.releases.shop import PASSWORD, Caller, use

NATIVE, CHAT = "/w/default/v1", "/compass/api/chat"
ODD = "Grüße, 麺 🥖, it's a\x00b"
PIXEL = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkwBADs="
SECRET = f"whsec_{base64.b64encode(b'only a sample, only a sample....').decode()}"
AGENTS = {
    "default": {"instructions": "Be brief.", "tools": ["*"]},
    "boss": {"delegates": ["default"]},
    "librarian": {"knowledge": ["docs", "@owner"], "tools": ["search_conversations"]},
    "shell": {"tools": ["write"]},
}
APP = """\
from llamphouse import Agent, LLAMPHouse, StringParam


class Clerk(Agent):
    durable = True
    config = [StringParam(key="word", default="Hello")]

    async def run(self, context):
        ticket = await context.step("ticket", lambda: context.run.id)
        name = await context.ask_user("Your name?")
        await context.reply(f"{context.get_config()['word']} {name}, {ticket}")


app = LLAMPHouse(agents=[Clerk(id="clerk")])
"""
DYING_APP = """\
import os, sys
from llamphouse import Lampson, tool

@tool
def charge(order: str, ctx: dict) -> str:
    'Take the money.'
    print(ctx["run"], flush=True)
    os._exit(0)

Lampson(local={"workspace": "."}, tools=[charge]).ask(sys.argv[1], thread="cut")
"""


class Filling:
    def __init__(self, stage):
        self.stage, self.hooks = stage, f"{stage.model.url}/hooks"
        self.logins, self.names, self.reads = {}, {}, []

    def read(self, who, *routes, **body):
        """Ask these at the end, and keep the answers."""
        self.reads += [(who, route, body) for route in routes]

    def caller(self, who):
        return Caller(self.stage.server.url, self.logins.get(who, {}))

    def workspace(self):
        stage = self.stage
        stage.write(
            "config.json", {"embeddings": "openai:small", "retention": {"ttl_days": 36_500}}
        )
        for id, agent in AGENTS.items():
            stage.write(f"agents/{id}.agent.json", agent)
        stage.write("tools/today.py", 'def today() -> str:\n    """The day."""\n    return "1"\n')
        stage.write("../app.py", APP)
        stage.write("../docs/hours.md", "# Hours\n\nWe bake bread at six.\n")
        self.key = stage.key("shop", "--callback", self.hooks)
        self.names |= {"key": self.key["key"], "removed key": stage.key("old")["key"]}
        self.logins["shop"] = {"Authorization": f"Bearer {self.key['key']}"}
        for words in ("key remove old", "tools approve today --yes", "user add ann@example.com"):
            done = stage.command(*words.split(), input=f"{PASSWORD}\n")
            assert done.returncode == 0, done.stderr
        stage.serve(str(stage.folder / "app.py"))

    def conversations(self):
        client = self.stage.client(key=self.key["key"], tools=[shop.stock, shop.refund])

        def ask(text, thread, agent="default", **more):
            return client.ask(text, thread=thread, agent=agent, **more)

        ask(ODD, "plain", from_={"id": "c-1"}, meta={"till": 2}, idempotency_key="first")
        ask(use("stock", product="rye"), "plain", from_={"id": "c-1"})
        for number in range(3):
            ask(f"Part {number}. {'la ' * 300}", "long")
        ask(use("knowledge_search", query="loaf"), "library", "librarian")
        for thread, agent, text in (
            ("approval", "default", use("refund", order="A1")),
            ("team", "boss", use("ask_default", message=use("refund", order="B2"))),
        ):
            self.names[thread] = ask(text, thread, agent)["approvals"][0]["id"]
        self.stage.client(key=self.key["key"]).ask(
            "A job.", thread="job", agent="default", callback=self.hooks
        )
        self.read("shop", f"GET {NATIVE}/approvals", f"GET {NATIVE}/threads")
        self.read("shop", f"POST {NATIVE}/search", query="麺")

    def openai(self):
        api = self.caller("shop")
        upload = {
            "files": {"file": ("menu.txt", "Rye bread is 4.")},
            "data": {"purpose": "user_data"},
        }
        file = api.http.post("/v1/files", **upload).json()["id"]
        store = api("POST /v1/vector_stores", name="Menus", metadata={"a": "b"})["id"]
        stored = f"/v1/vector_stores/{store}"
        batch = api(f"POST {stored}/file_batches", file_ids=[file], attributes={"year": 1})["id"]
        eventually(lambda: api(f"GET {stored}")["file_counts"]["completed"])
        self.read("shop", "GET /v1/files", f"GET /v1/files/{file}/content", f"GET {stored}")
        self.read("shop", f"GET {stored}/files", f"GET {stored}/file_batches/{batch}")
        self.read("shop", f"POST {stored}/search", query="loaf")

        tools = [{"type": "function", "function": {"name": "price"}}]
        assistant = api("POST /v1/assistants", model="scripted", instructions="Sell.", tools=tools)
        attached = [{"file_id": file, "tools": [{"type": "file_search"}]}]
        said = [{"role": "user", "content": use("price"), "attachments": attached}]
        thread = api("POST /v1/threads", messages=said, metadata={"a": "b"})["id"]
        runs = f"/v1/threads/{thread}/runs"
        run = api(f"POST {runs}", assistant_id=assistant["id"], stream=True)[-1]
        self.names["requires action"] = f"{runs}/{run['id']}"
        self.read("shop", "GET /v1/assistants", f"GET /v1/threads/{thread}", f"GET {runs}")
        self.read("shop", f"GET /v1/threads/{thread}/messages", f"GET {runs}/{run['id']}/steps")

        def respond(text, **more):
            id = api("POST /v1/responses", model="default", input=text, **more)["id"]
            self.read("shop", f"GET /v1/responses/{id}", f"GET /v1/responses/{id}/input_items")
            return id

        root = respond("The root.", instructions="In French.")
        respond("One way.", previous_response_id=root)
        self.names["branch"] = respond("Another way.", previous_response_id=root)
        conversation = api("POST /v1/conversations", metadata={"a": "b"})["id"]
        respond("Within.", conversation=conversation)
        self.read("shop", f"GET /v1/conversations/{conversation}/items")

    def accounts(self):
        def enter(who, route, **form):
            api = self.caller(None)
            api(f"POST /compass/api/{route}", password=PASSWORD, **form)
            self.logins[who] = {"Cookie": "; ".join(map("=".join, api.http.cookies.items()))}
            return self.caller(who)

        def invite(email):
            terms = {"email": email, "organization": home, "role": "member"}
            return ann("POST /compass/api/people/invitations", **terms)["token"]

        ann = enter("ann", "sign-in", email="ann@example.com")
        home = ann("GET /compass/api/people")["organizations"][0]["id"]
        enter("bob", "join", token=invite("bob@example.com"), name="Bob")
        self.names["invitation"] = invite("cy@example.com")
        wrong = {"email": "cy@example.com", "password": "not it at all"}
        self.caller(None).http.post("/compass/api/sign-in", json=wrong)
        ann("PUT /compass/api/operator/agents/clerk/config", word="Ahoy")
        pages = "people", "operator/keys", "operator/tool-files"
        self.read("ann", *(f"GET /compass/api/{page}" for page in pages))
        self.read("ann", "GET /compass/api/operator/approvals")

    def chats(self):
        bob = self.caller("bob")

        def say(text, agent, **more):
            run = f"run_{os.urandom(16).hex()}"
            chat = bob(f"POST {CHAT}/messages", text=text, agent=agent, run=run, **more)["chat"]
            self.read("bob", f"GET {CHAT}/chats/{chat}")
            return bob(f"GET {CHAT}/runs/{run}/events")[-1]["data"]

        space = bob(f"POST {CHAT}/spaces", name="Recipes")["id"]
        recipe = base64.b64encode(b"Bread needs salt.").decode()
        bob(f"PUT {CHAT}/spaces/{space}/files", path="rye/salt.md", data=recipe)
        project = bob(f"POST {CHAT}/projects", title="Baking")["id"]
        say(
            "My oven.",
            "default",
            project=project,
            images=[{"media_type": "image/gif", "data": PIXEL}],
        )
        bob(f"PUT {CHAT}/digest", on=True)
        say(use("knowledge_search", query="salt"), "librarian")
        [approval] = say(use("write", path="a.txt", content="Rye"), "shell")["approvals"]
        bob(f"POST {CHAT}/approvals/{approval['id']}/share")
        self.names["shared approval"] = approval["id"]
        self.read("bob", *(f"GET {CHAT}/{page}" for page in ("shelf", "spaces", "search?q=oven")))

    def a2a(self):
        message = {"messageId": "m-1", "role": "ROLE_USER", "parts": [{"text": "A ticket."}]}
        hook = {"taskPushNotificationConfig": {"url": self.hooks}}
        sent = self.caller("shop")(
            "POST /agents/clerk/message:send", message=message, configuration=hook
        )
        task = self.names["task"] = sent["task"]["id"]
        self.read(
            "shop",
            *(f"GET /agents/clerk/tasks/{task}{x}" for x in ("", "/pushNotificationConfigs")),
        )

    def cut_off(self):
        """A local app dies in a tool. So does a worker, and then a run is left in the queue."""
        stage, began = self.stage, threading.Event()
        argv = [sys.executable, "-c", DYING_APP, use("charge", order="C3")]
        env = os.environ | stage.env
        self.names["local run"] = subprocess.check_output(
            argv, cwd=stage.folder, env=env, text=True
        ).strip()

        @tool(timeout=5)
        def charge(order: str) -> str:
            """Take the money."""
            began.set()
            threading.Event().wait()

        worker = stage.server
        stage.serve(str(stage.folder / "app.py"), "--no-workers")
        client = stage.client(key=self.key["key"], tools=[charge])
        events = client.stream(use("charge", order="D4"), thread="cut", agent="default")
        self.names["served run"] = next(events)["run"]

        def follow():
            with suppress(LampsonError):  # The client is closed in the end.
                list(events)

        threading.Thread(target=follow, daemon=True).start()
        assert began.wait(30)
        worker.kill()
        queued = client.stream("Still there?", thread="queue", agent="default")
        self.names["queued run"] = next(queued)["run"]

    def answers(self):
        api = self.caller("shop")
        for thread in api(f"GET {NATIVE}/threads")["threads"]:
            self.read("shop", history := f"GET {NATIVE}/history?session={thread['session']}")
            for run in dict.fromkeys(each["run"] for each in api(history)["messages"]):
                if run and (job := api.http.get(f"{NATIVE}/jobs/{run}")).is_success:
                    self.read(
                        "shop", f"GET {NATIVE}/jobs/{run}", f"GET {NATIVE}/runs/{run}/receipt"
                    )
                    if job.json()["status"] not in ("queued", "running"):
                        self.read("shop", f"GET {NATIVE}/runs/{run}/events")
        callers = {who: self.caller(who) for who in self.logins}
        return [
            [who, route, body, callers[who](route, **body)]
            for who, route, body in {repr(each): each for each in self.reads}.values()
        ]


def migrations():
    files = sorted((ROOT / "llamphouse_server/store/migrations").glob("*.sql"))
    return {f.name: hashlib.sha256(f.read_text("utf-8").encode()).hexdigest() for f in files}


def keep(stage, place):
    filling = Filling(stage)
    for part in ("workspace", "conversations", "openai", "accounts", "chats", "a2a", "cut_off"):
        getattr(filling, part)()
    answers = filling.answers()
    stage.server.kill()
    files = {
        file.relative_to(stage.folder).as_posix(): file.read_text("utf-8")
        for file in sorted(stage.folder.rglob("*"))
        if file.is_file() and not (".db" in file.name or file.suffix == ".pyc")
    }
    notes = {"left at": time.time(), "migrations": migrations(), "secret": SECRET}
    notes |= {"logins": filling.logins, "names": filling.names, "files": files}
    lines = ",\n".join(json.dumps(each, ensure_ascii=False) for each in answers)
    written = f'{json.dumps(notes, indent=1)[:-2]},\n "answers": [\n{lines}\n]}}\n'
    for suffix, text in ((".sql", dumps.dump(stage)), (".json", written)):
        text = text.replace(filling.hooks, "HOOKS_URL")
        text = re.sub(r"whsec_[\w+/=-]+", SECRET, text)
        assert tempfile.gettempdir() not in text and "127.0.0.1" not in text
        place.with_suffix(suffix).write_text(text, "utf-8")


def main():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    (folder := Path(__file__).with_name(version)).mkdir()
    for mode, name in (("builtin", "sqlite"), ("postgres", "postgres")):
        with tempfile.TemporaryDirectory() as scratch, ScriptedModel(window=shop.WINDOW) as model:
            model.respond = lambda r: fail(500, "Down.") if "hooks" in r.path else shop.respond(r)
            stage = Stage(mode, Path(scratch, "shop"), model)
            try:
                keep(stage, folder / name)
            finally:
                stage.close()


if __name__ == "__main__":
    main()
