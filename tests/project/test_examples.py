import json
import os
import re
import subprocess
import sys
from functools import partial

import pytest
from fastapi.testclient import TestClient

from examples import shop
from llamphouse.testing import call, fail
from tests.knowledge.rig import pdf
from tests.stage import ROOT


@pytest.fixture
def example(tmp_path):
    def run(name, *words, env=None, bare=True):
        # -S hides all that is installed, as on a fresh machine.
        return subprocess.run(
            [sys.executable, *["-S"] * bare, "-m", f"examples.{name}", *words],
            cwd=tmp_path,
            env=os.environ | (env or {}) | {"PYTHONPATH": str(ROOT)},
            capture_output=True,
            text=True,
        )

    return run


def test_with_no_model_the_quickstart_says_that_it_is_scripted(example):
    done = example("quickstart")
    assert (done.returncode, done.stderr) == (0, "")
    assert "scripted" in done.stdout
    assert done.stdout.endswith("Agent: There are 42 apples.\n")


def test_the_quickstart_uses_a_configured_model(example, model):
    model.script(call("get_stock", item="apples"), lambda seen: f"I hear: {seen.results[0]}")
    done = example("quickstart", env=model.env)
    assert "scripted" not in done.stdout
    assert done.stdout.endswith("Agent: I hear: There are 42 apples.\n")


def test_the_quickstart_does_not_hide_a_failing_model(example, model):
    model.script(fail(401, "The key was revoked."))
    done = example("quickstart", env=model.env)
    assert done.returncode == 1 and "revoked" in done.stderr and "Agent:" not in done.stdout


def test_structured_output(example, stage):
    stage.model.script('{"name": "Ada", "guests": 4, "day": "2030-05-17"}')
    if stage.mode == "local":
        done = example("structured_output", env=stage.env)
    else:
        done = example("structured_output", stage.serve().url)
    assert done.stdout == "Ada: 4 guests on Friday 17 May\n", done.stderr


def test_pdfs(example, model, tmp_path):
    (tmp_path / "my manuals").mkdir()
    (tmp_path / "my manuals/kettle.pdf").write_bytes(pdf("Fill it.", "The warranty is two years."))
    model.script(call("knowledge_search", query="warranty"), lambda seen: seen.results[0])
    done = example("pdfs", "my manuals", "How long is the warranty?", env=model.env, bare=False)
    assert "kettle.pdf#page=2" in done.stdout and "two years" in done.stdout, done.stderr


def test_assistants(example, served):
    def search(seen):
        (name,) = set(seen.tools) - {"get_stock"}
        return call(name, query="return kettle")

    def answer(seen):
        stock, passages = seen.results
        assert "30 days" in passages
        return f"{stock} Within 30 days.{re.search('【file-.*?】', passages)[0]}"

    served.model.script(
        call("get_stock", item="apples"),
        lambda seen: seen.results[0],
        lambda seen: [call("get_stock", item="kettle"), search(seen)],
        answer,
    )
    done = example("assistants", f"{served.serve().url}/v1", bare=False)
    assert done.returncode == 0, done.stderr
    polled, *_, streamed, source = done.stdout.splitlines()
    assert (polled, source) == ("There are 42 apples.", "Source: returns.md")
    assert streamed.startswith("There are none. Within 30 days.")


def test_the_shop_holds_a_refund_across_a_restart(stage, monkeypatch):
    def chat(browser, text):
        lines = browser.post("/chat/c-42", json={"text": text}).text.splitlines()
        return [json.loads(line)["kind"] for line in lines]

    settings = dict(stage.env)
    if stage.mode != "local":
        settings |= {"AGENTS_KEY": stage.key("shop")["key"], "AGENTS_URL": stage.serve().url}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(stage.folder)
    stage.model.script("Hello!", fail(401), call("refund", order="A-17"), lambda seen: seen.text)

    with TestClient(shop.app) as browser:
        assert "<form>" in browser.get("/").text
        assert chat(browser, "Hi") == ["delta", "assistant"]
        assert chat(browser, "Hi") == chat(browser, " ") == ["failed"]
        assert chat(browser, "Refund order A-17.") == ["approval"]
        assert chat(browser, "Thanks!") == ["busy"]
    with TestClient(shop.app) as browser:
        (waiting,) = browser.get("/refunds").json()
        assert (waiting["person"], waiting["args"]) == ("c-42", {"order": "A-17"})
        decide = partial(browser.post, f"/refunds/{waiting['id']}", json={"approve": True})
        assert decide().json() == {"text": "Refunded 35 euros for order A-17."}
        assert decide().status_code == 409
