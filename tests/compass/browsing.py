"""One person's browser, and text that tries to be more than text."""

import re
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=20_000)

PHONE = {"width": 390, "height": 800}
# Its addresses are the test server's own, where a request for them would be noticed.
MARKUP = '<img src=/trap onerror="window.ran=1"><script>window.ran=1</script>'
HOSTILE = f"{MARKUP} [click](javascript:window.ran=1) ![picture](/trap.png)"
UNREACHABLE = "net::ERR_"


class Tab:
    """`url` is Compass's own address. `page` is Playwright's."""

    def __init__(self, browser, url, **options):
        self.url, self._problems, self._expected = url, [], []
        self._context = browser.new_context(**options)
        self.page = self._context.new_page()
        self.page.on("console", self._logged)
        self.page.on("pageerror", lambda error: self._problems.append(str(error)))
        self.page.on("request", self._asked)

    def go(self, path=""):
        self.page.goto(f"{self.url}/{path}" if path else self.url)
        self.page.locator("main:not([aria-busy]) > *").first.wait_for()
        return self.page

    def allow(self, *patterns):
        """Chromium logs each failed request as an error, even one that the test brings about."""
        self._expected += patterns

    def check_accessibility(self):
        found = Axe().run(self.page).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert not [(each["id"], each["nodes"][0]["html"]) for each in serious]

    def close(self):
        if self.page.evaluate("window.ran"):
            self._problems.append("markup ran as a script")
        self._context.close()
        return [p for p in self._problems if not any(re.search(e, p) for e in self._expected)]

    def _logged(self, message):
        if message.type == "error":
            self._problems.append(f"{message.text} at {message.location['url']}")

    def _asked(self, request):
        asked = urlsplit(request.url)
        foreign = asked.scheme.startswith("http") and asked.netloc != urlsplit(self.url).netloc
        if foreign or asked.path.startswith("/trap"):
            self._problems.append(f"the browser fetched {request.url}")
