"""A workspace's files: agents, the config and the state."""

import codecs
import stat

import pytest

from llamphouse import tool
from llamphouse.testing import call
from tests.sdk.rig import refused

STOCK = tool(lambda: 3, name="stock", description="Units.")
PRICE = tool(lambda: 5, name="price", description="Cost.")
ASKED = {"name": "stock", "approve": "ask"}


def test_agent_files_are_ours_or_lampsons(stage, model):
    lampsons = {"id": "clerk", "base": "none", "system": "Serve.", "tools": ["sto*", "price"]}
    lampsons |= {"model": {"provider": "openai", "model": "small"}, "buffer": False}
    stage.write("agents/any.agent.json", lampsons)
    stage.write("agents/shop.agent.json", {"instructions": "Sell.", "tools": ["stock", "gone"]})
    stage.write("agents/._shop.agent.json", b"\0\5")
    model.default, heard = "ok", []
    lampson = stage.client(tools=[STOCK, PRICE], on_warning=heard.append)
    for agent in ("clerk", "shop", "shop"):
        lampson.ask("Hello", agent=agent)
    clerk, shop, _ = model.requests
    assert (clerk.system, clerk.tools, clerk.body["model"]) == (
        "Serve.",
        ["stock", "price"],
        "small",
    )
    assert (shop.system, shop.tools) == ("Sell.", ["stock"])
    assert {agent["id"] for agent in lampson.agents()} == {"clerk", "shop", "default"}
    missing, unlisted = heard
    assert "'gone' is not available" in missing and "not list the app's tool 'price'" in unlisted


def test_each_restricting_key_is_honoured_or_refused(local, model):
    agents = {
        "steps": {"steps": 2},
        "budget": {"budget_tokens": 1},
        "approve": {"tools": [ASKED]},
        "yolo": {"tools": [ASKED], "permission": "yolo"},
        "strict": {"tools": [ASKED], "permission": "strict", "steps": 1},
        "paths": {"tools": [{"name": "stock", "paths": ["a"]}]},
    }
    for id, keys in agents.items():
        local.write(f"agents/{id}.agent.json", {"tools": ["stock"]} | keys)
    model.default = lambda _: call("stock")
    lampson = local.client(tools=[STOCK])
    stepped = lampson.ask("Go", agent="steps", thread="t")
    assert stepped["stopped"] == "max_steps"
    assert [message["role"] for message in lampson.history("t", "steps")].count("tool") == 2
    assert lampson.ask("Go", agent="budget")["stopped"] == "budget"
    for agent in ("approve", "yolo"):
        assert lampson.ask("Go", agent=agent)["stopped"] == "approval"
    lampson.ask("Go", agent="strict", thread="t")
    assert "'strict' permission denies" in lampson.history("t", "strict")[2]["text"]
    assert "'paths'" in str(refused(lampson.ask, "Go", agent="paths"))


def test_a_bad_file_is_named_with_its_key_and_remedy_until_it_is_mended(local, model):
    agent, provider = "agents/shop.agent.json", {"id": "p", "type": "openai", "key": "{env:UNSET}"}
    lampson = local.client()
    for name, content, words in [
        ("config.json", {"modles": []}, ["'modles'", "did you mean 'models'"]),
        ("config.json", {"providers": [provider]}, ["providers[0].key", "UNSET"]),
        ("config.json", '{\n// A note.\n"limits": }', ["line 3"]),
        (agent, {"permision": "strict"}, ["did you mean 'permission'"]),
        (agent, '{"steps": 1, "steps": 9}', ["'steps'", "keep one"]),
        (agent, '{"system": "é"}'.encode("latin-1"), ["save it as UTF-8"]),
    ]:
        path = local.write(name, content)
        error = refused(lampson.ask, "Hello")
        assert error.code == "bad_config"
        assert all(word in str(error) for word in (name, *words)), error
        path.unlink()
    assert not (local.folder / ".lampson/state").exists()
    model.script("Mended.")
    assert lampson.ask("Hello")["text"] == "Mended."


def test_files_load_as_people_save_them(local, model):
    text = '{\n  // A note, "quoted".\n  "instructions": "Sé http://a/*b*/ ,]", /* more */\n}\n'
    forms = {
        "plain": text.encode(),
        "windows": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "little": text.encode("utf-16"),
        "big": codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    }
    for id, data in forms.items():
        local.write(f"agents/{id}.agent.json", data)
    config = '{"models": [{"id": "m", "provider": "openai", "systemPromptFile": "m.md"},],} // End'
    local.write("config.json", config.encode("utf-16"))
    local.write("m.md", "Be\r\nbrief.\r\n".encode("utf-8-sig"))
    local.env["LLAMPHOUSE_MODEL"] = "m"
    model.default = lambda request: request.system
    lampson = local.client(agents=[{"id": "other", "model": "openai:other", "instructions": "Hi."}])
    for id in forms:
        assert lampson.ask("Hello", agent=id)["text"] == "Be\nbrief.\n\nSé http://a/*b*/ ,]"
    assert lampson.ask("Hello", agent="other")["text"] == "Hi."


@pytest.mark.parametrize("made_before", [False, True])
def test_the_state_is_private_and_ignored_by_git(local, made_before):
    state = local.folder / ".lampson/state"
    if made_before:
        state.mkdir(0o755, parents=True)
    local.client().agents()
    assert stat.S_IMODE(state.stat().st_mode) == 0o700
    assert (state / ".gitignore").read_text() == "*\n"
