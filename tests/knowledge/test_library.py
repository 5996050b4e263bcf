"""The retrieval core, on each database."""

import asyncio
import math
import random
from contextlib import closing
from functools import partial

import pytest

from llamphouse.core import Retrieval
from llamphouse_server.knowledge import meanings
from llamphouse_server.knowledge.scan import Scan
from llamphouse_server.store import spaces, vectors
from llamphouse_server.store.sqlite import Connection
from llamphouse_server.workspace import Workspace
from tests.knowledge.rig import embed, opened, shelf, synchronous

WAYS = ("words", "meaning", "both")


async def names(knowledge, books, query, way="both", count=5):
    found = await knowledge.library.search([books], query, count, way)
    assert not found.notes
    return [hit.chunk.document for hit in found.hits]


@synchronous
async def test_only_the_present_content_is_found_once(folder):
    texts = {}
    async with opened(folder, Retrieval(embed)) as knowledge:
        for text in ("red fox", "red fox", "red hen", "", None, "red fox"):
            texts.clear() if text is None else texts.update({"a.md": text})
            for way in WAYS:
                found = await knowledge.library.search([shelf(texts)], "red", 5, way)
                assert [hit.chunk.text for hit in found.hits] == [text] * bool(text)


@synchronous
async def test_a_clause_is_found_by_its_number(folder):
    texts = {f"{number}.md": f"{number} Delivery" for number in ("2.4", "4.2", "4.2.1", "4.4")}
    async with opened(folder, Retrieval(embed)) as knowledge:
        for name in texts:
            query = f"What does clause {name.removesuffix('.md')} say?"
            assert await names(knowledge, shelf(texts), query, "words", 1) == [name]


@synchronous
async def test_a_query_is_never_syntax(folder):
    wanted = {
        "don't": "I don't mind",
        "multi-agent": "a multi-agent system",
        "a/b.py": "see a/b.py",
        "AND": "salt AND pepper",
        "退款": "申请退款流程",
        "CAFE": "Un café",
        "कहानी": "एक कहानी",
        "beyond": "x\0y beyond",
        'NEAR(zebra* "': "zebras",
    }
    books = shelf({f"{at}.txt": text for at, text in enumerate(wanted.values())})
    async with opened(folder) as knowledge:
        for at, query in enumerate(wanted):
            assert (await names(knowledge, books, query))[0] == f"{at}.txt", query
        for query in ('"', "", "' | !\\:*", "\0\udc97"):
            assert await names(knowledge, books, query) == []


@synchronous
async def test_the_vectors_of_two_models_never_meet(folder):
    books = shelf({"car.md": "automobile", "doctor.md": "physician", "other.md": "a red tulip"})
    for model in (embed, partial(embed, width=48), partial(embed, width=48, salt="other")):
        async with opened(folder, Retrieval(model)) as knowledge:
            found = await knowledge.library.search([books], "doctor", 3, "meaning")
            assert [hit.chunk.document for hit in found.hits if hit.score > 0.9] == ["doctor.md"]
            assert (await knowledge.library.settle(books)).embedded == 0


@synchronous
async def test_another_owners_matches_crowd_nothing_out(folder):
    theirs = shelf({f"a{at}": "refund policy" for at in range(1000)}, "a")
    mine = shelf({f"b{at}": "of many other words refund is one" for at in range(3)}, "b")
    async with opened(folder, Retrieval(embed)) as knowledge:
        await knowledge.library.settle(theirs, 600)
        for way in WAYS:
            assert sorted(await names(knowledge, mine, "refund policy", way)) == ["b0", "b1", "b2"]


@synchronous
async def test_two_engines_index_a_long_file_at_once(folder):
    texts = {"long.md": "".join(f"# Part\nword{at}\n" for at in range(450))}
    async with opened(folder) as one, opened(folder) as other:
        for count in (450, 451):
            await asyncio.gather(*(each.library.settle(shelf(texts)) for each in (one, other)))
            _, chunks = await one.library.content(shelf(texts), "long.md")
            assert [chunk.text.split()[-1] for chunk in chunks] == [
                f"word{n}" for n in range(count)
            ]
            texts["long.md"] += "# Part\nword450\n"


@synchronous
async def test_the_scan_agrees_with_an_exact_one_as_files_come_and_go(tmp_path):
    rng = random.Random(1)
    points = [[rng.gauss(at % 3, 1) for at in range(96)] for _ in range(2010)]
    points = [[value / math.hypot(*point) for value in point] for point in points]

    def model(texts):
        return [points[int(text) if text.isdigit() else 0] for text in texts]

    async with opened(tmp_path, Retrieval(model)) as knowledge:
        for present in (range(5), range(1200), range(2000), range(1500, 2000)):
            books = shelf({f"n{at}": str(at) for at in present})
            for asked in range(2000, 2005):
                exact = sorted(present, key=lambda at: math.dist(points[at], points[asked]))
                found = await names(knowledge, books, str(asked), "meaning")
                assert set(found) == {f"n{at}" for at in exact[:5]}


@synchronous
async def test_a_common_word_still_counts(folder):
    texts = {"many.md": "# Heading\nusual filler\n" * 2100, "both": "rare usual", "one": "rare odd"}
    async with opened(folder) as knowledge:
        found = await names(knowledge, shelf(texts), "usual rare")
        assert (set(found[:2]), found[2:]) == ({"both", "one"}, ["many.md"] * 3)


@synchronous
async def test_a_failing_model_leaves_words_and_says_so(tmp_path):
    async def broken(*_):
        raise RuntimeError("secret")

    async with opened(tmp_path, Retrieval(broken, broken)) as knowledge:
        found = await knowledge.library.search([shelf({"a": "red fox"})], "fox", 5)
    assert [hit.chunk.text for hit in found.hits] == ["red fox"]
    assert ["RuntimeError" in note and "secret" not in note for note in found.notes] == [True] * 2


@synchronous
async def test_a_search_on_an_older_snapshot_hides_nothing_from_later_ones(tmp_path):
    texts, scan, point = {"a": "tulip"}, Scan(), vectors.packed(embed(["car"])[0])
    async with opened(tmp_path, Retrieval(embed)) as knowledge:
        await knowledge.library.settle(shelf(texts))
        file = Workspace(tmp_path).file
        with closing(Connection(file)) as older, closing(Connection(file)) as newer:
            older.execute("BEGIN")
            space = spaces.find(older, "local", "shelf")
            await knowledge.library.settle(shelf(texts | {"b": "automobile"}))
            found = [scan.nearest(tx, space, point, 5, None) for tx in (newer, older, newer)]
    assert list(map(len, found)) == [2, 1, 2]


@pytest.mark.parametrize("folder", ["postgres"], indirect=True)
@synchronous
async def test_a_space_that_outgrows_pgvector_gives_the_same(folder, monkeypatch):
    books = shelf({"car.md": "automobile", "doctor.md": "physician", "both.md": "car physician"})
    async with opened(folder, Retrieval(embed)) as knowledge:
        for most in (3, 2):
            monkeypatch.setattr(meanings, "MOST_FOR_PGVECTOR", most)
            assert await names(knowledge, books, "car", "meaning", 2) == ["car.md", "both.md"]
