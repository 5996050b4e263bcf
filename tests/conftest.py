"""Fixtures that put real parts together: a strict model, children and servers."""

import os
import signal

import pytest

from llamphouse.testing import ScriptedModel
from tests.stage import MODES, Stage

# A shell's background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return no_skips_in_ci((yield))


def no_skips_in_ci(report):
    """There a skip means that something was not installed, and would pass unseen."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"CI allows no skips. {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    """A developer's own model, keys and proxies must reach no test."""
    for name in list(os.environ):
        provider = name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "AZURE_"))
        if provider or name.startswith(("LLAMPHOUSE_", "LAMPSON_")) or "_PROXY" in name.upper():
            monkeypatch.delenv(name)


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def make_stage(tmp_path, model):
    """`make_stage(mode)`: one workspace and its clients, all ended with the test."""
    stages = []

    def make(mode, folder="workspace", kind=Stage):
        stages.append(kind(mode, tmp_path / folder, model))
        return stages[-1]

    yield make
    for each in stages:
        each.close()


@pytest.fixture(params=MODES[:2])
def stage(request, make_stage):
    """In local mode, and on the built-in server."""
    return make_stage(request.param)


@pytest.fixture
def local(make_stage):
    return make_stage("local")


@pytest.fixture
def served(make_stage):
    return make_stage("builtin")
