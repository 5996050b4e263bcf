"""Compass with 100,000 runs: `python -m tests.bench.compass_pages [postgres]`. Linux only."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright

from llamphouse.testing import ScriptedModel
from tests import services
from tests.api.native.calling import Api
from tests.compass.browsing import Tab
from tests.compass.shop import Operator, copy_runs, database_of, open_shop
from tests.stage import COMMAND, Stage

RUNS, MESSAGES, BAR_MS = 100_000, 2000, 200
ANSWER = "We have **three** loaves of `rye`.\n\n- One is sliced.\n- Two are whole. " * 4
SCROLL = """async () => {
  const frames = [];
  for (let last = await new Promise(requestAnimationFrame); frames.length < 100; ) {
    scrollBy(0, -120);
    const now = await new Promise(requestAnimationFrame);
    frames.push(now - last);
    last = now;
  }
  return frames;
}"""


def timed(server, path, **query):
    """Milliseconds on the clock and of the server's CPU, and the answer."""

    def clocks():
        threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
        return time.perf_counter() * 1e3, sum(int(t.read_text().split()[0]) for t in threads) / 1e6

    before, answer, after = clocks(), Operator(server).get(path, **query), clocks()
    return after[0] - before[0], after[1] - before[1], answer


def report(title, looks):
    clock, cpu = (statistics.median(look[n] for look in looks) for n in (0, 1))
    print(f"{title}: {clock:.0f} ms (bar {BAR_MS}), CPU {cpu:.0f} ms")


def move_to_postgres(stage):
    stage.server.stop()
    url = services.postgres().database()
    argv = [*COMMAND, "store", "copy", url, "--workspace", stage.folder]
    subprocess.run(argv, check=True, capture_output=True)
    services.sql(url, "VACUUM ANALYZE")  # As autovacuum would have by now.
    stage.env["LLAMPHOUSE_DATABASE_URL"] = url
    stage.serve()


def measure_data(server, run, thread):
    looks = [timed(server, "overview")]
    while looks[-1][2]["counted_to"]:
        looks.append(timed(server, "overview"))
    report(f"each of the first count's {len(looks)} looks", looks)
    assert Operator(server).get("overview", span="30d")["total"]["runs"] == RUNS + 1
    old = f"{time.time() - 25 * 86400}-run"
    for path, query in (
        ("overview", {"span": "30d"}),
        *(("runs", query) for query in ({}, {"before": old}, {"agent": "nobody"}, {"text": "zz"})),
        *(("threads", query) for query in ({}, {"agent": "a"}, {"text": "copy"}, {"text": "zz"})),
        *((path, {}) for path in (f"runs/{run}", f"threads/{thread}", "approvals", "agents")),
    ):
        report(f"{path[:14]} {query}", [timed(server, path, **query) for _ in range(3)])


def measure_scrolling(url, thread):
    with sync_playwright() as playwright:
        tab = Tab(playwright.chromium.launch(executable_path=shutil.which("chromium")), url)
        page = tab.go(f"threads/{thread}")
        while page.locator(".message").count() < MESSAGES:
            page.evaluate("scrollTo(0, 0)")
            page.wait_for_timeout(100)
        page.evaluate("scrollTo(0, 1e9)")
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        frames = statistics.quantiles(page.evaluate(SCROLL), n=20)
        metrics = tools.send("Performance.getMetrics")["metrics"]
        [busy] = [each["value"] for each in metrics if each["name"] == "TaskDuration"]
        print(f"the page's CPU: {busy * 1000 / 100:.1f} ms a frame")
        print(f"scrolling {MESSAGES} messages: a frame {frames[9]:.1f} ms, p95 {frames[18]:.1f} ms")
        assert not tab.close()


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel() as model,
        closing(open_shop(Stage("builtin", Path(folder) / "shop", model))) as stage,
    ):
        run = stage.client().ask(f"say {ANSWER}", agent="support")["run"]
        turn = [{"role": role, "content": ANSWER} for role in ("user", "assistant")]
        body = {"messages": turn * (MESSAGES // 2)}
        thread = Api(stage.server.port, prefix="/v1").post("/threads", body).json["id"]
        with database_of(stage) as database:
            owners = [*(f"app-{n}" for n in range(50)), *(f"user:{n}" for n in range(50))]
            copy_runs(database, run, RUNS, 28 * 86400, "abcde", owners)
        if sys.argv[1:]:
            move_to_postgres(stage)
        measure_data(stage.server, run, thread)
        measure_scrolling(f"{stage.server.url}/compass", thread)
