import io

import docx
import openpyxl
import pptx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llamphouse_server.knowledge.documents import chunks_of, pages_of
from tests.knowledge.rig import pdf


def read(name, data):
    return [tuple(chunk) for chunk in chunks_of(name, pages_of(name, data), 1200)]


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_chunks_follow_headings(encoding, ending):
    text = "# Shop\n\n## Hours\n9 to 5\n```\n# code\n```\n\nCafé\n---\nYes.\n"
    assert read("a.md", text.replace("\n", ending).encode(encoding)) == [
        (":1-7", "Shop > Hours", "# Shop\n\n## Hours\n9 to 5\n```\n# code\n```"),
        (":9-11", "Shop > Café", "Café\n---\nYes."),
    ]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(["\n", "\n\n", " ", "# ", "---", "```", "é", "退" * 9, "word. "])))
def test_no_text_is_lost_and_every_chunk_is_at_its_lines(parts):
    text = "".join(parts)
    chunks = chunks_of("a.md", [text], 20)
    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())
    for place, _, part in chunks:
        first, last = map(int, place[1:].split("-"))
        assert len(part.encode()) <= 20 and part in "\n".join(text.split("\n")[first - 1 : last])


def test_the_core_formats():
    page = b"<script>no</script><h1>Fees</h1><p>Ten &euro;</p>"
    assert read("a.HTML", page) == [("#part=1", "Fees", "# Fees\n\nTen €")]
    assert read("a.json", rb'["\u9000\u6b3e", "\\u9000"]')[0][2] == '["退款", "\\\\u9000"]'
    assert read("a.csv", b"Sales;\nitem;price\n" + b"tea;3\n" * 400)[-1][1] == "item;price"
    assert read("a.txt", b"a\0b a\xed\xb2\x97b")[0][2] == "a\ufffdb a\ufffdb"


def test_the_formats_of_the_extra():
    assert read("a.pdf", pdf("One", "Two")) == [("#page=1", "", "One"), ("#page=2", "", "Two")]
    letter = docx.Document()
    letter.add_heading("Fees")
    letter.add_table(1, 2).cell(0, 1).text = "ten"
    assert read("a.docx", saved(letter)) == [("#part=1", "Fees", "# Fees\n\n | ten")]
    book = openpyxl.Workbook()
    book.create_sheet("Q1").append(["tea", 3])
    assert read("a.xlsx", saved(book))[-1] == ("#page=2", "Q1 > tea | 3", "# Q1\ntea | 3")
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Plan", "Grow"
    assert read("a.pptx", saved(deck)) == [("#page=1", "Plan", "# Plan\n\nGrow")]
