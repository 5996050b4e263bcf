import os
import subprocess
import sys

import pytest

from llamphouse.testing import call, fail
from tests.stage import ROOT


@pytest.fixture
def example(tmp_path):
    def run(name, *words, env=None, typed=""):
        # -S hides all that is installed, as on a fresh machine.
        return subprocess.run(
            [sys.executable, "-S", "-m", f"examples.{name}", *words],
            cwd=tmp_path,
            env=os.environ | (env or {}) | {"PYTHONPATH": str(ROOT)},
            input=typed,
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


@pytest.mark.parametrize("typed", ["y\n", "n\n"])
def test_approval(example, model, typed):
    model.script(call("refund", order="A-17", euros=35), lambda seen: seen.results[0])
    done = example("approval", env=model.env, typed=typed)
    assert done.returncode == 0 and "Allow refund" in done.stdout
    assert ("Refunded 35 euros" in done.stdout) == (typed == "y\n")


def test_structured_output(example, stage):
    stage.model.script('{"name": "Ada", "guests": 4, "day": "2030-05-17"}')
    if stage.mode == "local":
        done = example("structured_output", env=stage.env)
    else:
        done = example("structured_output", stage.serve().url)
    assert done.stdout == "Ada: 4 guests on Friday 17 May\n", done.stderr
