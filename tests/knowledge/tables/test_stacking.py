"""What may follow a table's rows: a total, another page, another table."""

import pytest

from llamphouse.errors import ToolError
from tests.knowledge.tables.conftest import book

SALES = "region,sales\nN,120\nS,237\nE,54\n"
PEOPLE = "Name,City\nAnn,Oslo\nBob,Rome\n"


@pytest.fixture(params=["csv", "xlsx"])
def saved(request):
    def as_book(text):
        return book(*([cell or None for cell in line.split(",")] for line in text.split("\n")))

    return str if request.param == "csv" else as_book


def test_a_total_by_another_name_is_not_counted_twice(read):
    for label in ("All regions", "Overall", "Yhteensä"):
        assert read(f"{SALES}{label},411") == read(SALES)
    with pytest.raises(ToolError, match=r"row 5 \(Company, 411\) is the sum"):
        read(f"{SALES}Company,411")
    assert read(f"{SALES}Company,411", totals="drop") == read(SALES)
    assert read(f"{SALES}W,411", totals="keep")[-1] == ["W", 411]


@pytest.mark.parametrize(
    "content",
    [
        "a,n\nx,1\ny,2\nz,3",
        "a,n\nw,1\nx,2\ny,3\nz,6",
        "a,n\nw,100\nx,200\ny,300\nz,600",
        "a,n\nw,50\nx,25\ny,25\nz,100",
        "a,n,cost\nw,1,15\nx,2,30\ny,3,45\nz,6,90",
        "id,a,n\n11,w,120\n12,x,237\n13,y,54\n14,z,411",
        "band,n\nBlur,1\nOasis,2\nAll Saints,3",
        "a,n\nx,30\ny,15\nz,5\nAll others,50",
    ],
)
def test_a_last_row_that_is_the_sum_by_chance_is_data(read, saved, content):
    assert len(read(saved(content))) == len(content.split("\n"))


def test_the_model_hears_of_a_sum_that_may_be_chance(read):
    read("a,n\nw,100\nx,200\ny,300\nz,600")
    assert "may be their total: z, 600" in read.schema


def test_the_pages_of_a_report_are_one_table(read, saved):
    for between in ("Page 1 of 2\n\nSales\n", "\nSales (continued)\n", "\nPrinted on Monday\n"):
        pages = f"Sales\n{SALES}{between}region,sales\nW,9"
        assert read(saved(pages)) == read(f"{SALES}W,9")


def test_titled_tables_with_one_header_are_told_apart_by_a_column(read, saved):
    parts = f"Real\n{SALES}Total,411\n\nPlan\nregion,sales\nN,100\n\nReal\nregion,sales\nW,9"
    assert read(saved(parts), select="section, sum(sales)", table="t GROUP BY 1")[1:] == [
        ["Plan", 100],
        ["Real", 420],
    ]
    assert "told apart by section: Real; Plan" in read.schema


@pytest.mark.parametrize(
    "content",
    [
        f"{PEOPLE}\nProduct,Colour\nTea,Green",
        f"{PEOPLE}Product,Colour\nTea,Green",
        f"{PEOPLE}\nPets\nName,Species\nRex,Dog",
        "name,city\nAnn,Oslo\nBob,Rome\n\nherb,flavour\nMint,Fresh",
        "Name,City,Team\nAnn,Oslo,Red\n\nHerb,Flavour\nMint,Fresh\nDill,Mild",
    ],
)
def test_a_second_table_of_words_is_not_merged(read, saved, content):
    with pytest.raises(ToolError, match=r"row [456] .* header of another table"):
        read(saved(content))
    assert len(read(saved(content), totals="keep")) == len(content.split())


@pytest.mark.parametrize(
    "content",
    [
        f"{PEOPLE}\nCy,Bern\nDi,Riga",
        f"{PEOPLE}\nCy,Mexico City\nDi,Riga",
        f"{PEOPLE}\nSouth\nCy,Bern\nDi,Riga",
        "Name,City,Note\nAnn,Oslo,New\n\nCy,Bern,\nDi,Riga,Left",
        "field,type\nname,text\ndate,date\nemail,text",
        "Name,Role\nAnn,Manager\nBob,Cook\n\nCy,Owner\nDi,Cook",
    ],
)
def test_one_table_of_words_with_gaps_is_read_whole(read, saved, content):
    assert len(read(saved(content))) == len([line for line in content.split("\n") if line])


def test_the_model_hears_of_a_gap_that_settles_nothing(read):
    read(f"{PEOPLE}\nHerb,Flavour\nMint,Fresh")
    assert "may begin another table: Herb, Flavour" in read.schema
