"""Where Compass is served, and how it shows Markdown."""

import os
import sys

from playwright.sync_api import expect

from tests.api.native.calling import Api
from tests.compass.browsing import HOSTILE, UNREACHABLE
from tests.stage import Server

MOUNTED = """
import socket, uvicorn
from fastapi import FastAPI
from llamphouse.core import LLAMPHouse, CompassAdapter, KeyAuth

outer = FastAPI()
folders = {"north": "north", "south": "south"}
adapters = [CompassAdapter("/ops/view")]
outer.mount("/ai", LLAMPHouse(adapters=adapters, workspace=folders, authenticator=KeyAuth("k")))
outer.mount("/bare", LLAMPHouse(compass=False, workspace="bare"))
listener = socket.create_server(("127.0.0.1", 0))
print(f"serves http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(outer)).run([listener])
"""
RENDER = """async (text) => {
  const { markdown } = await import(new URL("static/shell/markdown.js", document.baseURI));
  const outline = (node) => node.tagName
    ? `${node.localName}(${[...node.childNodes].map(outline).join("")})` : node.data;
  return markdown(text).map(outline).join(" ");
}"""
MARKDOWN = {
    "# A\n**b *c*** `<d>` 2 * 3 * 4": "h2(A) p(strong(b em(c)) code(<d>) 2 * 3 * 4)",
    "snake_case_name _é_ \\*a\\*": "p(snake_case_name em(é) *a*)",
    "1. a\n   - b\n\n2. c\n> d": "ol(li(p(a)ul(li(p(b))))li(p(c))) blockquote(p(d))",
    "|a|b|\n|-|-:|\n|1\\|2|3|": "div(table(thead(tr(th(a)th(b)))tbody(tr(td(1|2)td(3)))))",
    "```py\r\n# *a*": "div(div(span(py)button(Copy))pre(code(# *a*)))",
    "[a](https://a.test/(b)), see https://a.test.": "p(a(a), see a(https://a.test).)",
    "![a](https://a.test/b.png) [b](JavaScript:1) [c](//a.test)": "p(a(Image: a) b c)",
    HOSTILE: f"p({HOSTILE.partition(' [')[0]} click Image: picture)",
}


def test_under_a_mount_with_several_workspaces(local, open_tab):
    agents = local.folder.parent / "south/.lampson/agents"
    agents.mkdir(parents=True)
    (agents / "baker.agent.json").write_text("{}")
    log = local.folder.parent / "outer.log"
    server = Server([sys.executable, "-c", MOUNTED], os.environ | local.env, log)
    try:
        tab = open_tab(f"{server.url}/ai/ops/view")
        tab.allow(UNREACHABLE)  # The page outlives the server.
        page = tab.go("agents/default/")
        for then in ("default", "Overview"):
            page.get_by_label("Operator key").fill("k")
            page.keyboard.press("Enter")
            expect(page.locator("h1")).to_have_text(then)
            if then == "default":
                page.get_by_label("Workspace").select_option("south")
        expect(page.locator("main")).to_contain_text("baker")
        assert page.url == f"{server.url}/ai/w/south/ops/view/"
        for path in ("/ai/compass", "/bare/compass", "/ai/ops/view/static/..%2Fshell.py"):
            assert Api(server.port, prefix="").get(path).status == 404
    finally:
        server.kill()


def test_markdown_and_the_policy(served, open_tab):
    page = open_tab(f"{served.serve().url}/compass").go("nowhere")
    expect(page.locator("h1")).to_have_text("Not found")
    for text, outline in MARKDOWN.items():
        assert page.evaluate(RENDER, text) == outline
    for unit in ("[", "**a ", "> ", "- ", "`", "[a](", "_a ", "|\n"):
        assert page.evaluate(RENDER, unit * 5000)
    policy = Api(served.server.port, prefix="").get("/compass").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self';")
