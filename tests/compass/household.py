"""A served workspace with accounts, and its users' clients."""

import itertools
import secrets
from contextlib import contextmanager

import httpx
from playwright.sync_api import expect

from llamphouse.testing import ScriptedModel
from tests.stage import Stage

OWNER, PASSWORD = "owner@example.com", "correct horse battery"
# The first owner's password, which the command line sets, has the real cost.
HASTY_APP = """
from llamphouse.core import LLAMPHouse
from llamphouse_server.access.accounts import passwords

passwords.COST, passwords.NOBODYS = "16:8:1", "16:8:1:00:"
app = LLAMPHouse()
"""
_numbers = itertools.count()


class Client(httpx.Client):
    """What Compass's pages send, with cookies of its own."""

    def __init__(self, url, **headers):
        headers = {"x-compass": "1", **headers}
        plain = {"trust_env": False, "verify": False}  # No proxy, and no certificates to load.
        super().__init__(base_url=f"{url}/api/", headers=headers, timeout=60, **plain)

    def ok(self, method, path, /, **body):
        response = self.request(method, path, json=body or None)
        assert response.status_code == 200, response.text
        return response.json()

    def status(self, method, path, /, **body):
        return self.request(method, path, json=body or None).status_code

    def say(self, text, **more):
        """Send a message, and wait until its run comes to rest."""
        taken = self.ok("POST", "chat/messages", **{"text": text, "run": new_run()} | more)
        assert '"kind":"done"' in self.get(f"chat/runs/{taken['run']}/events").text
        return taken


def new_run():
    return f"run_{secrets.token_hex(16)}"


def is_about_a_title(request):
    return request.system.startswith("Write a title")


class Household:
    def __init__(self, stage):
        self.stage, self.model, self._clients = stage, stage.model, []
        models = [{"id": name, "provider": "openai"} for name in ("swift", "deep")]
        stage.write("config.json", {"models": models})
        stage.write("agents/default.agent.json", {"instructions": "Be kind.", "tools": []})
        stage.write("agents/librarian.agent.json", {"tools": ["knowledge_search"]})
        stage.write("agents/shell.agent.json", {"tools": ["bash"]})
        made = stage.command("user", "add", OWNER, "--name", "Owner", input=f"{PASSWORD}\n")
        assert made.returncode == 0, made.stderr
        self.app = str(stage.write("app.py", HASTY_APP))
        self.url = f"{stage.serve(self.app).url}/compass"
        self.owner = self.sign_in(OWNER)
        self.home = self.owner.ok("GET", "people")["organizations"][0]["id"]

    def client(self, **headers):
        self._clients.append(Client(self.url, **headers))
        return self._clients[-1]

    def sign_in(self, email, password=PASSWORD):
        return self._entered("sign-in", email=email, password=password)

    def invite(self, role="member", to=None, by=None):
        terms = {"email": f"user{next(_numbers)}@example.com", "organization": to or self.home}
        return (by or self.owner).ok("POST", "people/invitations", role=role, **terms)["token"]

    def join(self, role="member", to=None, name="Member"):
        return self._entered("join", token=self.invite(role, to), name=name, password=PASSWORD)

    def tab(self, open_tab, client, **options):
        """A browser in which the client's user is signed in."""
        tab = open_tab(self.url, **options)
        cookies = [
            {"name": each.name, "value": each.value, "domain": each.domain, "path": each.path}
            for each in client.cookies.jar
        ]
        tab.page.context.add_cookies(cookies)
        return tab

    def close(self):
        for client in self._clients:
            client.close()

    def _entered(self, path, **form):
        client = self.client()
        client.ok("POST", path, **form)
        client.account = client.ok("GET", "session")["account"]
        return client


def _reply(request):
    return '"A good title"' if is_about_a_title(request) else f"You said: {request.text}"


@contextmanager
def household_in(folder, mode="builtin"):
    with ScriptedModel(respond=_reply) as model:
        stage = Stage(mode, folder / "workspace", model)
        try:
            household = Household(stage)
            yield household
            household.close()
        finally:
            stage.close()


def write(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    expect(page.get_by_role("button", name="Send", exact=True)).to_be_visible()
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, name, kind="chat"):
    press(page, f"Options of this {kind}")
    page.locator(".options").get_by_role("button", name=name, exact=True).click()
