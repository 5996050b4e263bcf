import asyncio

import pytest

from llamphouse import AsyncLampson, LampsonError
from llamphouse.testing import call

TEXTS = {
    "don't": "I don't know",
    "multi-agent": "a multi-agent system",
    "a/b.py": "open a/b.py now",
    "AND": "this AND that",
    'NEAR("cafe" *': "au Café Crème",
    "退款": "申请退款流程",
    "とうきょう": "あしたとうきょうへ",
    "ПРИВЕТ": "привет, мир",
    "afterwards": "a\x00b a\udc97b afterwards",
}


def texts(hits):
    return [hit["text"] for hit in hits]


def test_any_script_is_found_and_nothing_is_syntax(stage):
    client = stage.client()
    for text in TEXTS.values():
        client.ask(text, thread="t")
    said = [message["text"] for message in client.history("t") if message["role"] == "user"]
    for query, text in zip(TEXTS, said, strict=True):
        assert texts(client.search(query))[0] == text
    for query in ('"', "", "*", "' & !", "\x00", "absent"):
        assert client.search(query) == []
    with pytest.raises(LampsonError, match="at most 100"):
        client.search("a", limit=101)


def test_the_best_comes_first_and_says_where_it_is(stage):
    client = stage.client()
    best = client.ask("Hello.\nMy blue bicycle is gone.", thread="t", from_={"id": "ann"})
    for text in ("blue sky", "blue sea", "a red bicycle"):
        client.ask(text)
    hits = client.search("blue bicycles")
    assert texts(hits)[1] == "a red bicycle" and len(hits) == 4
    place = {key: best[key] for key in ("agent", "thread", "session", "run")}
    expected = place | {"role": "user", "person": "ann", "excerpt": "My blue bicycle is gone."}
    assert expected.items() <= hits[0].items()

    async def search():
        async with stage.client(AsyncLampson) as other:
            return await other.search("blue bicycles", from_={"id": "ann"}, limit=1)

    assert asyncio.run(search()) == hits[:1]


def test_a_person_has_their_words_and_the_answers_to_them(stage):
    client = stage.client()
    for person in ("ann", "bob"):
        stage.model.script(f"The code of {person}.")
        client.ask(f"What code has {person}?", thread="group", from_={"id": person})
    assert sorted(texts(client.search("code", "bob"))) == ["The code of bob.", "What code has bob?"]
    assert len(client.search("code")) == 4
    with pytest.raises(LampsonError, match="person"):
        client.search("code", from_={"name": "Bob"})


def test_a_deleted_thread_stays_gone_and_its_successor_is_found(stage):
    client = stage.client()
    client.ask("zebra kept", thread="kept")
    for word in ("first", "second", "third"):
        client.ask(f"zebra {word}", thread="t")
        assert sorted(texts(client.search("zebra"))) == sorted(["zebra kept", f"zebra {word}"])
        client.delete("t")
    assert texts(client.search("zebra")) == ["zebra kept"]


def test_a_key_finds_only_its_owners_threads_with_its_agents(served):
    served.write("agents/shop.agent.json", {"tools": ["search_conversations"]})
    whole, other = (served.key(name)["key"] for name in ("whole", "other"))
    narrow = served.key("narrow", "--owner", "whole", "--agent", "shop")["key"]
    whole, other, narrow = (served.client(key=key) for key in (whole, other, narrow))
    whole.ask("zebra in the office", from_={"id": "ann"})
    whole.ask("zebra in the shop", agent="shop", from_={"id": "ann"})
    assert len(whole.search("zebra")) == 2 and other.search("zebra") == []
    assert texts(narrow.search("zebra")) == ["zebra in the shop"]
    served.model.script(call("search_conversations", query="zebra"), lambda seen: seen.results[0])
    recalled = narrow.ask("Look.", agent="shop", from_={"id": "ann"})["text"]
    assert "shop" in recalled and "office" not in recalled
