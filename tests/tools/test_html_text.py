import random

import pytest

from llamphouse_server.tools.html_text import html_to_text


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<H2>A\n b</H2>c &amp; <b>d</b>e < f", "## A b\n\nc & de < f"),
        ("a<script>'<p>x'</script><!-- <p>y --><style>z</style>b", "ab"),
        ("<ul><li>a<li><p>b</ul>c", "- a\n\n- b\n\nc"),
        ("<tr><th>a<th>b<th>c<tr><td>1<td><td>3", "a | b | c\n1 | | 3"),
        ("<pre>if a:\n  b</pre>c", "```\nif a:\n  b\n```\n\nc"),
        ('<a title="a>b" href=/x?a&amp;b>c</a><a href="/y"></a>', "[c](https://s.test/x?a&b)"),
        ('<a href="javascript:x">a</a><img alt="b">', "a b"),
    ],
)
def test_text(page, text):
    assert html_to_text(page, "https://s.test/") == text


@pytest.mark.parametrize("piece", ["<a ", "<!--", '<a b="', "</", "<script>", "&#99", "<a b= "])
def test_a_huge_unfinished_page_ends(piece):
    assert len(html_to_text(piece * 100_000)) <= len(piece) * 100_000


def test_any_soup_keeps_the_text_before_it():
    chance = random.Random(1)
    pieces = [*"<>/\"'= &#a", "<a href=//[>", "</a>", "<pre>", "<td>", "&#" + "9" * 5000]
    for _ in range(500):
        soup = "".join(chance.choices(pieces, k=30))
        assert html_to_text(f"start {soup}", "https://s.test/").startswith("start")
