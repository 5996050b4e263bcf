"""The chat and the accounts, in a browser."""

import base64
import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from llamphouse.testing import call, fail, say
from tests.compass.browsing import HOSTILE, MARKUP, PHONE, UNREACHABLE
from tests.compass.household import (
    OWNER,
    PASSWORD,
    choose,
    household_in,
    is_about_a_title,
    press,
    write,
)

DOT = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
ASKING_APP = """
from llamphouse.core import Agent, LLAMPHouse

class Host(Agent):
    durable = True

    async def run(self, context):
        await context.insert_message(f"Table for {await context.ask_user('How many?')}.")

app = LLAMPHouse(agents=[Host("host")])
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with household_in(tmp_path_factory.mktemp("home")) as household:
        yield household


@pytest.fixture
def tab(home, open_tab):
    """A new member's."""
    member = home.join()
    tab = home.tab(open_tab, member)
    tab.client = member
    return tab


def said(page):
    return page.locator(".message > .text")


def settled(page):
    expect(page.locator("h1")).to_have_text("A good title")


def test_joining_signing_in_and_sessions(home, open_tab):
    owner, guest = open_tab(home.url), open_tab(home.url, viewport=PHONE, color_scheme="dark")
    owner.allow("403")
    guest.allow("401", "404")
    page = owner.go("people")
    page.get_by_label("Email").fill(OWNER)
    page.get_by_label("Password").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The email or the password is wrong")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    press(page, "Invite")
    page.get_by_label("Email").fill("<b>guest</b>@example.com")
    press(page, "Make a link")
    link = page.locator("dialog code").inner_text().removeprefix(f"{home.url}/")
    press(page, "Done")

    phone = guest.go(link)
    phone.get_by_label("Name").fill(MARKUP)
    phone.get_by_label("Password").fill(PASSWORD)
    press(phone, "Create account")
    expect(phone.locator(".welcome")).to_contain_text(MARKUP)
    guest.check_accessibility()
    expect(guest.go(link).get_by_role("alert")).to_contain_text("has been used")

    revoked, ended = (home.sign_in("<b>guest</b>@example.com") for _ in range(2))
    guest.go("account").get_by_role("button", name="Revoke").last.click()
    expect(phone.get_by_role("button", name="Revoke")).to_have_count(1)
    assert [each.status("GET", "chat/shelf") for each in (revoked, ended)] == [401, 200]
    phone.get_by_label("Current password").fill(PASSWORD)
    phone.get_by_label("New password").fill(HOSTILE)
    press(phone, "Change password")
    expect(phone.get_by_role("button", name="Revoke")).to_have_count(0)
    assert ended.status("GET", "chat/shelf") == 401
    guest.check_accessibility()

    row = owner.go("people").get_by_role("row").filter(has_text=MARKUP)
    row.get_by_role("button", name="Suspend").click()
    expect(row).to_contain_text("Suspended")
    owner.check_accessibility()
    expect(guest.go("chat").locator("h1")).to_have_text("Sign in")
    press(page, "Sign out")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_a_chat_with_markup_an_image_a_switch_and_a_receipt(home, tab, open_tab):
    page = tab.go()
    home.model.script(f"**Bold** {HOSTILE}\n\n```py\nprint(1)\n```", MARKUP[:50])
    picture = {"name": "dot.gif", "mimeType": "image/gif", "buffer": base64.b64decode(DOT)}
    page.get_by_label("Images", exact=True).set_input_files(picture)
    expect(page.get_by_alt_text("Image to send")).to_be_visible()
    write(page, HOSTILE)
    expect(page.locator("h1")).to_have_text(MARKUP[:50])
    expect(page.locator(".prose strong")).to_have_text("Bold")
    expect(page.locator(".fenced code")).to_have_text("print(1)")
    assert DOT in json.dumps(home.model.requests[-2].body)

    page.get_by_label("Model").select_option("deep")
    write(page, "again")
    expect(page.get_by_role("button", name="Receipt")).to_have_count(2)
    assert home.model.requests[-1].body["model"] == "deep"
    page.reload()
    expect(page.locator(".switch")).to_have_text("Switched to default · deep")
    expect(page.get_by_label("Model")).to_have_value("deep")
    expect(said(page).first).to_have_text(HOSTILE)
    tab.check_accessibility()
    page.get_by_role("button", name="Receipt").last.click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("deep.*Be kind"))

    other = home.tab(open_tab, home.owner)
    other.allow("404")
    expect(other.go(page.url.removeprefix(f"{home.url}/")).locator("h1")).to_have_text("Not found")


def test_an_answer_outlasts_a_lost_reply_a_refresh_and_a_restart(home, tab):
    tab.allow(UNREACHABLE)
    page, asked = tab.go("chat"), len(home.model.requests)
    home.model.script(say("The first half", then="hang"), "The whole answer.")
    page.route("**/messages", lambda route: (route.fetch(), route.abort()))
    write(page, "Tell me")
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    page.unroute_all(behavior="ignoreErrors")
    expect(said(page)).to_have_text(["Tell me", "The first half"])
    page.reload()
    expect(said(page)).to_have_text(["Tell me", "The first half"])
    home.stage.restart(home.app)
    expect(said(page)).to_have_text(["Tell me", "The whole answer."])
    settled(page)
    assert len(tab.client.ok("GET", "chat/shelf")["chats"]) == 1
    prompts = [r.messages[1:] for r in home.model.requests[asked:] if not is_about_a_title(r)]
    assert prompts == [[{"role": "user", "content": "Tell me"}]] * 2


def test_stopping_failing_and_being_refused_lose_nothing(home, tab):
    tab.allow("409")
    page = tab.go("chat")
    home.model.script(say("So far", then="hang"), fail(401, MARKUP))
    write(page, "Go")
    expect(said(page).last).to_have_text("So far")
    press(page, "Stop")
    expect(page.get_by_text("Stopped.")).to_be_visible()
    write(page, "Again")
    expect(page.get_by_role("alert")).to_contain_text("401")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("401")
    expect(page.get_by_text("Stopped.")).to_be_visible()

    tab.client.ok("PATCH", f"chat/chats/{page.url.rpartition('/')[2]}", archived=True)
    write(page, "Too late")
    expect(page.get_by_role("alert").last).to_contain_text("archived")
    expect(page.get_by_role("textbox", name="Message")).to_have_value("Too late")
    expect(said(page)).to_have_text(["Go", "So far", "Again"])


def test_only_an_operator_approves_what_runs_on_the_host(home, tab, open_tab):
    for each, choice in ((tab, "Deny"), (home.tab(open_tab, home.owner), "Approve")):
        page = each.go("chat")
        home.model.script(call("bash", command="echo $((6 * 7))"))
        page.get_by_label("Agent").select_option("shell")
        write(page, "Work it out")
        expect(page.locator(".approval")).to_contain_text("echo $((6 * 7))")
        page.reload()
        expect(page.locator(".approval button").first).to_have_text(choice)
        press(page, choice)
        settled(page)
        expect(page.locator(".call")).to_contain_text("Done" if choice == "Approve" else "Failed")
        assert ("42" in said(page).last.inner_text()) == (choice == "Approve")


def test_a_member_asks_an_operator_who_sees_only_the_call(home, open_tab):
    tab = home.tab(open_tab, home.join(name=MARKUP))
    page = tab.go("chat")
    home.model.script(call("bash", command="echo $((6 * 7))"))
    page.get_by_label("Agent").select_option("shell")
    write(page, "My secret quince")
    expect(page.locator(".approval")).to_contain_text("your name, the agent, the tool and its")
    inbox = home.tab(open_tab, home.owner).go("approvals")
    expect(inbox.get_by_text("Members have 1 approval waiting")).to_be_visible()
    expect(inbox.locator(".approval")).to_have_count(0)

    press(page, "Ask an operator")
    expect(page.get_by_text("Waiting for an operator")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Waiting for an operator")).to_be_visible()
    tab.check_accessibility()
    expect(inbox.locator(".approval dd")).to_have_text([MARKUP, "shell", "This host"])
    expect(inbox.locator(".approval")).to_contain_text("echo $((6 * 7))")
    press(inbox, "Approve")
    expect(said(page).last).to_contain_text("42")
    expect(page.locator(".approval")).to_have_count(0)


def test_projects_pins_the_archive_search_export_and_deleting(tab):
    page = tab.go("chat")
    press(page, "New project")
    page.get_by_role("textbox", name="Name").fill(MARKUP)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="New chat here").click()
    write(page, f"Quince jam {MARKUP}")
    settled(page)
    expect(page.locator(".chat > header a")).to_have_text(MARKUP)
    choose(page, "Rename")
    page.get_by_role("textbox", name="Name").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(HOSTILE)
    choose(page, "Pin")
    expect(page.locator(".shelf .group").first).to_have_text(f"Pinned{HOSTILE}")
    choose(page, "Move to a project")
    page.get_by_role("dialog").get_by_role("combobox").select_option("")
    press(page, "Move")
    expect(page.locator(".chat > header a")).to_have_count(0)
    with page.expect_download() as export:
        choose(page, "Export as Markdown")
    assert f"## You\n\nQuince jam {MARKUP}\n\n## default" in export.value.path().read_text()

    choose(page, "Archive")
    expect(page.get_by_text("This chat is archived.")).to_be_visible()
    expect(page.locator(".shelf")).not_to_contain_text("Pinned")
    page.get_by_role("link", name="Search chats").click()
    page.get_by_role("searchbox").fill("quince")
    expect(page.locator(".listing")).to_contain_text(re.compile("Archived.*Quince jam"))
    tab.check_accessibility()
    page.locator(".listing a").click()
    press(page, "Restore")
    expect(page.locator(".shelf")).to_contain_text("Pinned")
    choose(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("h1")).to_have_text("New chat")
    assert tab.client.ok("GET", "chat/shelf")["chats"] == []


def test_a_space_is_cited_and_the_digest_is_shared_only_when_on(home, tab):
    tab.client.say("My bicycle is green")
    tab.client.say("Anything?")
    assert "bicycle" not in home.model.requests[-1].system
    page = tab.go("knowledge")
    press(page, "New space")
    page.get_by_role("textbox", name="Name").fill(MARKUP)
    page.keyboard.press("Enter")
    notes = {
        "name": "jam.md",
        "mimeType": "text/plain",
        "buffer": f"Boil quinces {MARKUP}".encode(),
    }
    page.get_by_label("Files for").set_input_files(notes)
    expect(page.get_by_text("jam.md")).to_be_visible()
    page.get_by_text("What a new chat would share").click()
    expect(page.locator("main pre")).to_contain_text("My bicycle is green")
    page.get_by_role("checkbox").check()
    expect(page.locator(".toast")).to_have_text("The digest is on")
    tab.check_accessibility()

    def cite(request):
        address = re.search(r"kb://\S+", request.text)[0]
        return f"See {address}, and {address.replace('jam', 'ham')}"

    home.model.script(call("knowledge_search", query="quinces"), cite)
    tab.go("chat").get_by_label("Agent").select_option("librarian")
    write(page, "How is jam made?")
    settled(page)
    assert "bicycle" in home.model.requests[-2].system
    for _ in ("live", "stored"):
        expect(page.locator(".notice.warn")).to_contain_text("ham.md:1-1, which no search gave")
        page.reload()
    page.locator(".source").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"Boil quinces {MARKUP}")


def test_with_no_accounts_an_agent_asks_and_a_long_chat_pages(served, open_tab):
    (served.folder / "app.py").write_text(ASKING_APP)
    url = served.serve(str(served.folder / "app.py")).url
    page = open_tab(f"{url}/compass").go("chat")
    write(page, "A table, please")
    expect(page.get_by_text("The agent is waiting for your answer.")).to_be_visible()
    page.reload()
    write(page, "four")
    expect(said(page)).to_have_text(["A table, please", "How many?", "four", "Table for four."])
    [thread] = served.client().threads()
    assert thread["person"] == "local"

    with httpx.Client(base_url=url, trust_env=False) as client:
        for n in range(200):
            line = {"role": ("user", "assistant")[n % 2], "content": f"line {n}"}
            client.post(f"/threads/{thread['session']}/messages", json=line).raise_for_status()
    page.reload()
    expect(said(page).last).to_be_in_viewport()
    expect(said(page)).to_have_count(80)
    for count, first in ((160, "line 120"), (204, "line 40")):
        page.locator(".pane").evaluate("pane => pane.scrollTo(0, 0)")
        expect(said(page)).to_have_count(count)
        expect(page.get_by_text(first, exact=True)).to_be_in_viewport()
