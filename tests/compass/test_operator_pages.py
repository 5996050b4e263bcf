"""The operator's pages, in a browser."""

import os
import re
from contextlib import suppress

from playwright.sync_api import expect

from llamphouse import LampsonError
from llamphouse.testing import say
from tests.api.native.calling import Api
from tests.compass.browsing import HOSTILE, MARKUP, PHONE, UNREACHABLE
from tests.compass.collector import clickhouse
from tests.compass.shop import Operator, open_shop, refund, stock
from tests.stage import COMMAND, Server

HASTY_APP = """
from llamphouse.core import LLAMPHouse
from llamphouse_server.compass.operator import asking

asking.SEARCH_PATIENCE = 0
app = LLAMPHouse()
"""
APP = f"""
from llamphouse.core import *

class Writer(Agent):
    config = [
        NumberParam(key="heat", default=0.5, max=1, step=0.5),
        SelectParam(key="size", default=1, options=[1, 2]),
        BooleanParam(key="cite"),
        PromptParam(key="prompt", description={MARKUP!r}),
    ]

app = LLAMPHouse(agents=[Writer(id="writer", name={MARKUP!r}, description={MARKUP!r})])
"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_a_search_says_that_it_is_indexing_and_then_finds(served, open_tab):
    (app := served.folder / "app.py").write_text(HASTY_APP)
    server = served.serve(str(app))
    said = [{"role": "user", "content": text} for text in (*["horse"] * 300, "zebra")]
    assert Api(server.port, prefix="/v1").post("/threads", {"messages": said}).status == 200
    page = open_tab(f"{server.url}/compass").go("threads?text=zebra")
    expect(page.locator("main")).to_contain_text("still being indexed")
    expect(page.locator(".hit")).to_contain_text("zebra")


def test_every_page_shows_hostile_text_as_text(served, open_tab):
    client = open_shop(served).client(tools=[stock, refund])
    where = {"agent": "support", "thread": MARKUP, "from_": {"id": MARKUP}}
    led = client.ask(f"delegate {HOSTILE}", **where)
    parked = client.ask(f"refund {HOSTILE}", **where)
    with suppress(LampsonError):
        client.ask(f"fail {MARKUP}")
    served.write("tools/greet.py", f"def greet() -> str:\n    return {MARKUP!r}\n")
    wide = open_tab(f"{served.server.url}/compass")
    phone = open_tab(wide.url, viewport=PHONE, color_scheme="dark")
    shown = {
        "": "warehouse",
        "agents/warehouse": "'forklift' is not available",
        "threads?text=onerror": "In messages",
        f"threads/{led['session']}": "needs approval",
        "runs": "Failed",
        f"runs/{led['run']}": "Result: Result: 3 of <img",
        f"compare?a={led['run']}&b={parked['run']}": "Differs",
        "approvals": "onerror",
        "tools": MARKUP,
    }
    for number, (path, text) in enumerate(shown.items()):
        tab = (wide, phone)[number % 2]
        page = tab.go(path)
        expect(page.locator("main")).to_contain_text(text)
        assert not page.locator("main :is(img, script, a[href^=javascript])").count()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        tab.check_accessibility()

    page = wide.go("runs")
    page.get_by_label("Status").select_option("completed")
    expect(page.get_by_role("checkbox")).to_have_count(2)
    for box in page.get_by_role("checkbox").all():
        box.check()
    press(page, "Compare")
    page.get_by_role("link", name=f"Run {led['run'][-8:]}").click()
    expect(page.get_by_role("img", name="support called warehouse")).to_be_visible()
    rows = ["support", "openai", "warehouse", "openai", "stock", "openai", "openai"]
    expect(page.locator(".waterfall li")).to_contain_text(rows)
    page.locator(".call summary").last.click()
    expect(page.locator(".call pre").last).to_have_text(f"3 of {HOSTILE}")


def test_a_transcript_is_live_through_a_restart_and_a_cancel(served, open_tab):
    client = open_shop(served).client()
    first = client.ask("say one", thread="t")
    tab = open_tab(f"{served.server.url}/compass")
    tab.allow(UNREACHABLE)
    page = tab.go(f"threads/{first['session']}")
    said = page.locator(".message .text")
    stream = client.stream("hang two and", thread="t")
    run = next(stream)["run"]
    expect(said).to_have_text(["say one", "one", "hang two and", "two and"])
    served.model.script(say("again", then="hang"))
    served.restart()
    expect(said).to_have_text(["say one", "one", "hang two and", "again"])
    page.get_by_role("link", name="Run", exact=True).last.click()
    press(page, "Cancel run")
    press(page, "Cancel run")
    expect(page.locator(".facts")).to_contain_text("Cancelled")
    assert client.job(run)["status"] == "cancelled"
    served.server.kill()
    page.get_by_role("link", name="Keys").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_ui_stores_a_decision_for_the_script(local, open_tab):
    client = open_shop(local).client(tools=[refund])
    parked = client.ask("refund A\u202e1")
    argv = [*COMMAND, "ui", "--workspace", str(local.folder), "--port", "0"]
    ui = Server(argv, os.environ | local.env, local.folder.parent / "ui.log")
    try:
        tab = open_tab(ui.url)
        tab.allow(UNREACHABLE)  # The page outlives the server.
        page = tab.go()
        page.get_by_role("link", name="1 approval to decide").click()
        expect(page.locator(".approval pre")).to_contain_text("A\\u{202e}1")
        press(page, "Approve")
        expect(page.get_by_role("status")).to_contain_text("when its app resumes it")
        assert Operator(ui).get("overview")["workers"] == []
        page.get_by_role("link", name=parked["run"][-8:]).click()
        assert list(client.resume(parked["run"]))[-1]["data"]["stopped"] == "done"
        expect(page.locator(".transcript")).to_contain_text("Result: refunded A")
        expect(page.locator(".approval")).to_have_count(0)
    finally:
        ui.kill()


def test_config_tool_files_and_keys(served, open_tab):
    (served.folder / "app.py").write_text(APP)
    tab = open_tab(f"{served.serve(str(served.folder / 'app.py')).url}/compass")
    operator, page = Operator(served.server), tab.go("agents")
    page.get_by_role("link", name="onerror").click()
    page.get_by_label("heat").fill("0.3")
    page.get_by_label("size").select_option("2")
    page.get_by_label("cite").check()
    page.get_by_label("prompt").fill(MARKUP)
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    values = {"heat": 0.3, "size": 2, "cite": True, "prompt": MARKUP}
    assert operator.get("agents/writer")["config"] == values
    tab.check_accessibility()
    press(page, "Restore defaults")
    expect(page.get_by_label("heat")).to_have_value("0.5")
    served.model.script("Hello.")
    served.client().ask("hello")
    assert operator.get("overview")["total"]["runs"] == 1  # Its model loop is no second run.

    tab.allow("409")
    served.write("tools/greet.py", "def greet() -> int:\n    return 1\n")
    tab.go("tools")
    served.write("tools/greet.py", "def greet() -> int:\n    return 2\n")
    press(page, "Approve greet")
    expect(page.get_by_role("status")).to_contain_text("look at it again")
    press(tab.go("tools"), "Approve greet")
    expect(page.locator("h2")).to_contain_text("Approved")

    def make(name):
        press(page, "New key")
        page.get_by_label("Name", exact=True).fill(name)
        press(page, "Make key")
        key = page.locator("dialog pre").first.inner_text()
        press(page, "Done")
        expect(page.locator("tbody")).to_contain_text(name)
        return key

    tab.go("keys")
    boss, plain = make("boss"), make(MARKUP)
    press(page, "Forget key")
    page.get_by_label("Operator key").fill(plain)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("does not open the operator's pages")
    tab.check_accessibility()
    page.get_by_label("Operator key").fill(boss)
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(2)
    press(tab.go("keys"), "Remove")
    press(page, "Remove key")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_the_waterfall_has_the_collectors_spans(served, open_tab):
    with clickhouse() as (url, session):
        served.env["CLICKHOUSE_URL"] = url
        run = open_shop(served).client().ask("say hello")["run"]
        session.query(
            "INSERT INTO otel.otel_traces VALUES"
            f" (now64(9), 'a', '1', '', 'ask', 'shop', {{'llamphouse.run.id': '{run}'}}, 9e8, ''),"
            f" (now64(9) + 1, 'a', '2', '1', '{MARKUP}', 'till', {{}}, 2.5e8, 'Error'),"
            " (now64(9), 'b', '3', '', 'unrelated', 'shop', {'llamphouse.run.id': 'other'}, 1, '')"
        )
        tab = open_tab(f"{served.server.url}/compass")
        rows = tab.go(f"runs/{run}").locator(".waterfall").nth(1).locator("li")
        expect(rows).to_have_text(["ask shop900 ms", f"{MARKUP} till250 ms"])
        expect(rows.last.locator("i")).to_have_class(re.compile("failing"))
    expect(tab.go(f"runs/{run}").locator(".notice")).to_contain_text("check CLICKHOUSE_URL")
