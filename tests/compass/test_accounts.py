"""Accounts, roles and privacy, through Compass's API on each database."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache
from itertools import islice

import pytest

from llamphouse.testing import call, fail, say
from tests.compass.household import OWNER, PASSWORD, Client, household_in, new_run

on_both = pytest.mark.parametrize("home", ["builtin", "postgres"], indirect=True)


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    with ExitStack() as stack:
        yield cache(
            lambda mode: stack.enter_context(household_in(tmp_path_factory.mktemp("h"), mode))
        )


@pytest.fixture
def home(request, homes):
    return homes(getattr(request, "param", "builtin"))


def sql(home, statement, *values):
    path = home.stage.folder / ".lampson/state/llamphouse.db"
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()


@on_both
def test_an_account_closes_the_workspace_to_keyless_callers(home):
    stranger = home.client()
    assert stranger.ok("GET", "session")["known"] is False
    assert stranger.status("GET", "chat/shelf") == 401
    assert home.owner.get(f"{home.stage.server.url}/w/default/v1/agents").status_code == 401


def test_the_cookie_is_guarded_and_no_secret_is_stored(home):
    form = {"email": f" {OWNER.upper()} ", "password": PASSWORD}
    cookie = home.client().post("sign-in", json=form).headers["set-cookie"]
    assert "HttpOnly; SameSite=Strict" in cookie and "Secure" not in cookie
    behind_tls = home.client(origin="https://chat.example.com").post("sign-in", json=form)
    assert behind_tls.headers["set-cookie"].endswith("; Secure")
    invitation = home.invite()
    stored = str([sql(home, f"SELECT * FROM {t}") for t in ("users", "sign_ins", "invitations")])
    for secret in (PASSWORD, invitation, cookie.partition("=")[2].partition(";")[0]):
        assert secret not in stored


def test_another_sites_page_cannot_use_the_cookie(home):
    sibling = {"sec-fetch-site": "same-site"}
    assert home.owner.post("chat/projects", json={"title": "x"}, headers=sibling).status_code == 403
    request = home.owner.build_request("POST", "sign-out")
    del request.headers["x-compass"]
    assert home.owner.send(request).status_code == 403
    assert home.owner.ok("GET", "chat/shelf")["projects"] == []


def test_sign_in_is_throttled_alike_for_known_and_unknown_emails(home):
    def answers(email):
        def guess(_):
            answer = home.client().post("sign-in", json={"email": email, "password": "a guess"})
            return answer.status_code, answer.json()["error"]

        sql(home, "DELETE FROM password_tries")
        first = guess(0)
        for _ in range(3):  # To eight tries, without the cost of checking them.
            sql(home, "INSERT INTO password_tries SELECT * FROM password_tries")
        with ThreadPoolExecutor(4) as pool:
            return [first, *sorted(pool.map(guess, range(4)))]

    unknown = answers("nobody\0@example.com")
    assert [status for status, _ in unknown] == [403, 403, 403, 429, 429]
    email = home.join().account["email"]
    assert answers(email) == unknown
    assert home.client().status("POST", "sign-in", email=email, password=PASSWORD) == 429
    sql(home, "UPDATE password_tries SET tried_at = tried_at - 301")
    home.sign_in(email)


@on_both
def test_an_invitation_works_once_even_in_a_race(home):
    form = {"token": home.invite(), "name": "Twin", "password": PASSWORD}
    assert home.client().status("POST", "join", **form | {"password": "short"}) == 400
    with ThreadPoolExecutor(2) as pool:
        statuses = pool.map(lambda _: home.client().status("POST", "join", **form), range(2))
    assert sorted(statuses) == [200, 404]


def test_signing_out_ends_the_sessions_open_streams(home):
    member = home.join()
    home.model.script(say("First", then="hang"))
    run = member.ok("POST", "chat/messages", text="Hi", run=new_run())["run"]
    with member.stream("GET", f"chat/runs/{run}/events") as stream:
        lines = islice(stream.iter_lines(), 20)
        assert any("First" in line for line in lines)
        member.ok("POST", "sign-out")
        assert any("this session has ended" in line for line in lines)


def test_invitations_and_sessions_expire(home):
    token, member = home.invite(), home.join()
    sql(home, "UPDATE invitations SET expires_at = expires_at - 7 * 86400")
    assert home.client().status("POST", "invitation", token=token) == 404
    idle = "UPDATE sign_ins SET seen_at = seen_at - ? * 86400 WHERE user_id = ?"
    for days, status in ((6, 200), (6, 200), (8, 401)):
        sql(home, idle, days, member.account["id"])
        assert member.status("GET", "chat/shelf") == status


def test_the_command_line_sets_a_forgotten_password(home):
    member = home.join()
    email = member.account["email"]
    assert home.stage.command("user", "password", email, input="a new password\r\n").returncode == 0
    assert member.status("GET", "chat/shelf") == 401
    home.sign_in(email, "a new password")
    assert f"{OWNER}  owner of 'Home'  operator" in home.stage.command("user", "list").stdout


@on_both
def test_only_owners_manage_owners_and_one_remains(home):
    admin = home.join("admin")
    owner, itself = (f"people/users/{each.account['id']}" for each in (home.owner, admin))
    assert admin.ok("GET", "session")["operator"]
    assert admin.status("PATCH", owner, suspended=True) == 403
    assert admin.status("PATCH", itself, role="owner") == 403
    asked = {"email": "x@example.com", "organization": home.home, "role": "owner"}
    assert admin.status("POST", "people/invitations", **asked) == 403
    assert home.owner.status("PATCH", owner, role="admin") == 409
    assert home.owner.status("PATCH", owner, suspended=True) == 409

    way_back = home.invite("admin", by=admin)
    keys = [admin.ok("POST", "operator/keys", name=f"k{n}", operator=bool(n)) for n in range(2)]
    spare = home.client(authorization=f"Bearer {keys[1]['key']}")
    copy = spare.ok("POST", "operator/keys", name="copy", operator=True)
    other_way = home.invite("admin", by=home.client(authorization=f"Bearer {copy['key']}"))
    home.owner.ok("PATCH", itself, role="member")
    assert not admin.ok("GET", "session")["operator"]
    assert admin.status("GET", "people") == 403
    assert spare.status("PATCH", itself, role="admin") == 401
    left = {key["name"] for key in home.owner.ok("GET", "operator/keys")["keys"]}
    assert left & {"k0", "k1", "copy"} == {"k0"}
    for token in (way_back, other_way):
        assert home.client().status("POST", "invitation", token=token) == 404
    home.owner.ok("PATCH", itself, suspended=True)
    assert admin.status("GET", "chat/shelf") == 401


def test_another_organizations_owner_is_no_operator(home):
    other = home.owner.ok("POST", "people/organizations", name="Neighbours")["id"]
    neighbour = home.join("owner", other)
    assert not neighbour.ok("GET", "session")["operator"]
    assert [each["id"] for each in neighbour.ok("GET", "people")["organizations"]] == [other]
    assert (
        neighbour.status("PATCH", f"people/users/{home.owner.account['id']}", role="admin") == 404
    )
    asked = {"email": "x@example.com", "organization": home.home}
    assert neighbour.status("POST", "people/invitations", **asked) == 404
    assert neighbour.status("POST", "people/organizations", name="More") == 403


@on_both
def test_a_members_things_do_not_exist_for_the_owner(home):
    member = home.join()
    project = member.ok("POST", "chat/projects", title="Plans")["id"]
    space = member.ok("POST", "chat/spaces", name="Diary")["id"]
    home.model.script(call("bash", command="true"))
    chat, run = member.say("my secret quince", agent="shell", project=project).values()
    [approval] = member.ok("GET", f"chat/chats/{chat}")["run"]["waiting"]["approvals"]
    attempts = [
        *(("GET", f"chats/{chat}{end}", {}) for end in ("", "/export")),
        *(("GET", f"runs/{run}/{end}", {}) for end in ("events", "receipt")),
        *(("POST", path, {}) for path in (f"runs/{run}/stop", f"chats/{chat}/title")),
        *(("PATCH", path, {"title": "x"}) for path in (f"chats/{chat}", f"projects/{project}")),
        *(("DELETE", p, {}) for p in (f"chats/{chat}", f"projects/{project}", f"spaces/{space}")),
        ("PUT", f"spaces/{space}/files", {"path": "a.md", "data": ""}),
        ("POST", f"approvals/{approval['id']}", {"approved": True}),
        ("POST", "messages", {"chat": chat, "text": "x", "run": new_run()}),
        ("POST", "messages", {"project": project, "text": "x", "run": new_run()}),
    ]
    for method, path, body in attempts:
        assert home.owner.status(method, f"chat/{path}", **body) == 404, path
    for path in ("shelf", "search?q=quince", "digest", "spaces"):
        seen = str(home.owner.ok("GET", f"chat/{path}"))
        assert "quince" not in seen and "Diary" not in seen
    assert member.ok("GET", "chat/search?q=quince")["hits"][0]["chat"] == chat
    assert member.status("POST", f"chat/approvals/{approval['id']}", approved=True) == 403
    member.ok("POST", f"chat/approvals/{approval['id']}", approved=False)
    assert '"failed":true' in member.get(f"chat/runs/{run}/events").text


@on_both
def test_an_operator_decides_only_what_a_member_shares_and_learns_no_more(home):
    member, other = home.join(name="Asker"), home.join()
    home.model.script(call("bash", command="true"))
    chat, run = member.say("my secret quince", agent="shell").values()
    id = member.ok("GET", f"chat/chats/{chat}")["run"]["waiting"]["approvals"][0]["id"]
    share, decide = f"chat/approvals/{id}/share", f"operator/shared-approvals/{id}"
    assert [each.status("POST", share) for each in (other, home.owner)] == [404, 404]
    assert home.owner.status("POST", decide, approved=True) == 404
    assert member.ok("POST", share) == member.ok("POST", share) == {}
    shown = {"id": id, "member": "Asker", "agent": "shell", "tool": "bash"}
    inbox = home.owner.ok("GET", "operator/approvals")
    assert inbox == {"approvals": [shown | {"args": {"command": "true"}}], "more": 0, "members": 0}
    assert home.owner.ok("GET", "operator/overview")["approvals"] == 1
    assert member.status("POST", decide, approved=True) == 403
    assert home.owner.ok("POST", decide, approved=False) == {}
    assert '"failed":true' in member.get(f"chat/runs/{run}/events").text
    assert home.owner.status("POST", decide, approved=True) == member.status("POST", share) == 404
    assert home.owner.ok("GET", "operator/approvals")["approvals"] == []


def test_the_command_line_makes_no_key_for_a_member(home):
    for terms in (["user:1"], ["spy", "--owner", "user:1"]):
        refused = home.stage.command("key", "add", *terms)
        assert refused.returncode and "give the key another owner" in refused.stderr


def test_an_ordinary_key_opens_neither_the_chat_nor_the_people(home):
    app = home.client(authorization=f"Bearer {home.stage.key('app')['key']}")
    assert [app.status("GET", path) for path in ("chat/shelf", "people")] == [403, 403]


def test_an_authenticator_cannot_name_a_member(make_stage):
    stage = make_stage("builtin")
    (stage.folder / "app.py").write_text(
        "from llamphouse.core import AuthResult, BaseAuth, LLAMPHouse\n"
        "class Trusting(BaseAuth):\n"
        "    def authenticate(self, request):\n"
        "        return AuthResult(True, owner=request.headers['x-owner'])\n"
        "app = LLAMPHouse(authenticator=Trusting())\n"
    )
    url = stage.serve(str(stage.folder / "app.py")).url
    for owner, status in (("someone", 200), ("user:1", 403)):
        with Client(url, **{"x-owner": owner}) as client:
            assert client.get(f"{url}/w/default/v1/agents").status_code == status


@on_both
def test_a_message_sent_twice_is_one_and_the_archive_takes_no_writes(home):
    run = new_run()
    first, again = (home.owner.say("once", run=run) for _ in range(2))
    chat = f"chat/chats/{first['chat']}"
    assert first == again
    assert [m["text"] for m in home.owner.ok("GET", chat)["messages"]] == ["once", "You said: once"]
    home.model.script(fail(401, "No titles today."))
    assert home.owner.ok("POST", f"{chat}/title")["title"] == "once"

    more = {"text": "more", "chat": first["chat"], "run": new_run()}
    assert home.owner.status("POST", "chat/messages", model="openai:costly", **more) == 403
    home.owner.ok("PATCH", chat, archived=True)
    assert home.owner.status("POST", "chat/messages", **more) == 409
    assert home.owner.status("PATCH", chat, title="New") == 409
    for odd in ("%00", "%F0%9F%A6%99" * 600):
        assert home.owner.status("GET", f"chat/chats/{odd}") == 400
