import datetime
import io

import docx
import openpyxl
import pptx
import pypdf
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf.generic import DictionaryObject, NameObject, TextStringObject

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


def text_of(name, data):
    return "\n".join(chunk[2] for chunk in read(name, data))


def test_a_letter_reads_as_word_shows_it():
    def run(text, look=""):
        return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    shown = run(" days", '<w:vanish w:val="0"/>')
    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    body = (
        f"<w:p>{run('Within ')}<w:del><w:r><w:delText>14</w:delText></w:r></w:del>"
        f"<w:ins>{run('30')}</w:ins>{run(' secret', '<w:vanish/>')}"
        f"<w:moveFrom>{run(' moved')}</w:moveFrom>"
        f"<w:sdt><w:sdtContent>{shown}</w:sdtContent></w:sdt></w:p>",
        f"<w:sdt><w:sdtContent><w:p>{run('Filled in')}</w:p></w:sdtContent></w:sdt>",
        f"<w:p><w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}"
        "</mc:Fallback></mc:AlternateContent></w:r></w:p>",
    )
    spaces = (
        f'{nsdecls("w")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    )
    letter = docx.Document()
    letter.sections[0].header.paragraphs[0].text = "Policy 7"
    table = letter.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "North"
    table.cell(0, 1).merge(table.cell(0, 2)).text = "Wide"
    table.cell(1, 2).text = "4"
    for at, block in enumerate(parse_xml(f"<w:body {spaces}>{''.join(body)}</w:body>")[:]):
        letter.element.body.insert(at, block)
    note = f"<w:footnote><w:p>{run('Not on sale')}</w:p></w:footnote>"
    notes = f"<w:footnotes {spaces}>{note}</w:footnotes>"
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode())
    letter.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert text_of("a.docx", saved(letter)).split("\n\n") == [
        *("Policy 7", "Within 30 days", "Filled in", "Boxed"),
        *("North | Wide\nNorth |  | 4", "Not on sale"),
    ]


def test_a_contract_has_the_numbers_that_word_shows():
    def level(at, form, text, more=""):
        return (
            f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>{more}'
            f'<w:lvlText w:val="{text}"/></w:lvl>'
        )

    def number(holder, id, at=None):
        rule = holder.get_or_add_pPr().get_or_add_numPr()
        rule.get_or_add_numId().val = id
        if at is not None:
            rule.get_or_add_ilvl().val = at

    levels = level(0, "upperRoman", "Article %1") + level(2, "lowerLetter", "(%3)")
    levels += level(1, "decimal", "%1.%2", '<w:pStyle w:val="Heading2"/><w:isLgl/>')
    uses = '<w:abstractNumId w:val="70"/>'
    rules = (
        f'<w:abstractNum w:abstractNumId="70">{levels}</w:abstractNum>'
        f'<w:num w:numId="70">{uses}</w:num><w:num w:numId="71">{uses}'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="4"/></w:lvlOverride></w:num>'
    )
    contract = docx.Document()
    contract.part.numbering_part.element.extend(parse_xml(f"<w:p {nsdecls('w')}>{rules}</w:p>")[:])
    for style in ("Heading 1", "Heading 2"):
        number(contract.styles[style].element, 70)
    contract.add_heading("Scope")
    contract.add_heading("Goods", 2)
    number(contract.add_heading("Fees")._p, 71, 0)
    contract.add_heading("Rates", 2)
    number(contract.add_paragraph("by day")._p, 70, 2)
    number(contract.add_table(1, 1).cell(0, 0).paragraphs[0]._p, 70, 2)
    number(contract.add_heading("Aside", 2)._p, 0)
    contract.add_heading("Delay", 2)
    number(contract.add_paragraph("interest")._p, 70, 2)
    contract.add_paragraph("A point", "List Bullet")
    contract.add_paragraph("A step", "List Number")
    assert text_of("a.docx", saved(contract)).replace("\n\n", "\n").split("\n") == [
        *("# Article I Scope", "## 1.1 Goods", "# Article IV Fees", "## 4.1 Rates", "(a) by day"),
        *("(b)", "## Aside", "## 4.2 Delay", "(a) interest", "A point", "1. A step"),
    ]


def test_a_workbook_reads_as_it_is_shown():
    book = openpyxl.Workbook()
    book.active.append(["salaries"])
    book.active.sheet_state = "hidden"
    (sheet := book.create_sheet("Q1")).append([0.125, 1067, datetime.date(2024, 1, 5), 0.1 + 0.7])
    sheet["A1"].number_format, sheet["B1"].number_format = "0.0%", "00000"
    assert [(place, text) for place, _, text in read("a.xlsx", saved(book))] == [
        ("#page=2", "# Q1\n12.5% | 01067 | 2024-01-05 | 0.8")
    ]


def test_a_hidden_slide_is_left_out():
    deck = pptx.Presentation()
    for title in ("Layoffs", "Plan"):
        deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = title
    deck.slides[0].element.set("show", "0")
    assert read("a.pptx", saved(deck)) == [("#page=2", "Plan", "# Plan")]


def test_a_filled_in_form_and_one_that_is_locked_only_against_changes():
    form = pypdf.PdfWriter(clone_from=io.BytesIO(pdf("Name:")))
    field = {"/Subtype": NameObject("/Widget"), "/FT": NameObject("/Tx")}
    field |= {"/T": TextStringObject("surname"), "/V": TextStringObject("Müller")}
    form.add_annotation(0, DictionaryObject({NameObject(key): field[key] for key in field}))
    form.encrypt("", "the author's", algorithm="AES-256")
    form.write(file := io.BytesIO())
    assert text_of("a.pdf", file.getvalue()) == "Name:\nsurname: Müller"
