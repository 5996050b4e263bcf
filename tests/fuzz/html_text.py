"""Any page gives text, and words that were escaped come out as they went in."""

from html import escape

from llamphouse_server.tools.html_text import html_to_text
from tests.fuzz.harness import fuzz

PAGE = (
    b"<!doctype html><h1>A &amp; b</h1><!-- c --><script>d</script><ul><li><a href='/e'>f</a></ul>"
    b'<pre> g </pre><table><tr><td>h<td><img alt="i&#x41;"></table><svg/>'
)


def check(data):
    page = data.decode(errors="replace")
    html_to_text(page, "https://site.test/a/b").encode()
    assert html_to_text(f"<p>{escape(page)}</p>") == " ".join(page.split())


if __name__ == "__main__":
    words = (b"<", b"</", b">", b"<!--", b"='", b"&#", b"&#x", b"<a href=//[", b"</style", b"<svg>")
    fuzz(check, [PAGE], words)
