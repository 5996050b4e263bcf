"""A real Chromium. A test fails on any error in its console, and on any request to another host."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.compass.browsing import Tab


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "these tests need Chromium on PATH: apt-get install chromium"
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture
def open_tab(browser):
    """`open_tab(url, **context_options)`: a Tab with cookies and storage of its own."""
    tabs = []

    def make(url, **options):
        tabs.append(Tab(browser, url, **options))
        return tabs[-1]

    yield make
    problems = [problem for tab in tabs for problem in tab.close()]
    assert not problems
