import pytest

from llamphouse import Done, tool
from llamphouse.core import mcp_tool
from llamphouse.testing import call
from tests.tools.mcp.odd_server import TYPED
from tests.tools.mcp.rig import odd


@pytest.fixture
def entry(tmp_path):
    return odd(cwd=str(tmp_path))


def test_a_wrapper_changes_the_result_or_ends_the_run(stage, entry):
    @mcp_tool(entry, "typed")
    def weigh(result, args):
        return Done(result) if args["n"] > 1 else result.upper()

    stage.model.script(call("typed", n="one"), call("typed", n=1), call("typed", n=2))
    assert stage.client(tools=[weigh]).ask("Go.")["text"] == 'odd typed {"n": 2}'
    first, second, third = stage.model.requests
    assert first.body["tools"][0]["function"]["parameters"] == TYPED | {"type": "object"}
    assert "'n' must be a whole number" in second.results[0]
    assert third.results == ['ODD TYPED {"N": 1}']


def test_it_needs_approval_unless_the_entry_waives_that(local, entry):
    @mcp_tool(entry | {"trusted": False}, "files.read", name="read_it")
    async def read(result):
        return result

    local.model.script(call("read_it", path="a"), "Read.")
    lampson = local.client(tools=[read])
    (asked,) = lampson.ask("Go.")["approvals"]
    lampson.approve(asked["id"])
    assert local.model.requests[-1].results == ['odd files.read {"path": "a"}']


def test_an_unknown_outcome_is_not_repeated(stage, entry, tmp_path):
    leave = mcp_tool(entry, "exit")(lambda result: result)
    stage.model.script(call("exit"), call("exit"), "Sorry.")
    lampson = stage.client(tools=[leave])
    steps = lampson.receipt(lampson.ask("Go.")["run"])["steps"]
    assert [step["status"] for step in steps if step["kind"] == "tool"] == ["unknown", "failed"]
    assert "outcome_unknown" in stage.model.requests[1].results[0]
    assert (tmp_path / "odd.log").read_text().count("call exit") == 1


def test_mistakes_are_named_at_once(entry):
    with pytest.raises(ValueError, match="did you mean 'typed'"):
        mcp_tool(entry, "type")
    with pytest.raises(TypeError, match="not 'n'"):
        mcp_tool(entry, "typed")(lambda n: n)
    with pytest.raises(ConnectionError, match="cannot start"):
        mcp_tool({"command": "no-such-program"}, "typed")


def test_it_keeps_the_servers_schema_when_it_is_decorated_again(local, entry):
    local.model.script(call("weigh", n=1), "Done.")
    lampson = local.client()
    lampson.tool(tool(mcp_tool(entry, "typed")(lambda result: result), name="weigh"))
    lampson.ask("Go.")
    first, second = local.model.requests
    assert first.body["tools"][0]["function"]["parameters"] == TYPED | {"type": "object"}
    assert second.results == ['odd typed {"n": 1}']
