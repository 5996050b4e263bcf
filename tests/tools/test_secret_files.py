"""A file that the config names with `{path:}` is out of every tool's reach."""

from tests.tools.rig import Rig

PEEK = "requires = {'read': ['docs']}\ndef peek(name: str):\n    return open(name).read()\n"
SECRETS = ("docs/model.txt", "docs/search.txt", "docs/peer.txt")


def test_no_tool_reads_or_finds_one(local):
    local.env["LAMPSON_APPROVE_TOOLS"] = "1"
    model, search, peer = (f"{{path:../{name}}}" for name in SECRETS)
    providers = [{"id": "own", "type": "openai", "key": model}]
    web = {"provider": "tavily", "key": search}
    local.write("config.json", {"providers": providers, "webSearch": web})
    local.write("tools/peek.py", PEEK)
    reader = {"tools": ["read", "grep", "peek"], "knowledge": ["docs"]}
    remote = {"a2a": {"url": "http://127.0.0.1:9", "headers": {"Authorization": f"Bearer {peer}"}}}
    rig = Rig(local, {"a": reader, "remote": remote})
    for name in SECRETS:
        rig.put(name, "rye classified")
    rig.put("docs/open.txt", "rye bread")

    assert rig("grep", pattern="rye") == "docs/open.txt:1:rye bread"
    found = rig("knowledge_search", query="rye")
    assert "rye bread" in found and "classified" not in found
    assert "rye bread" in rig("read", path="kb://docs/open.txt")
    assert rig("peek", name="docs/open.txt") == "rye bread"
    for name in SECRETS:
        assert "protected" in rig("read", path=name)
        assert "protected" in rig("read", path=f"kb://{name}")
        assert rig("peek", name=name).startswith("ERROR: Permission")
