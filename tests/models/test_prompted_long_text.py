from llamphouse.testing import say
from llamphouse_server.domain.messages import Call
from tests.models.harness import TOOLS, Caller


def test_a_call_after_much_that_is_not_json_is_found_in_its_place(server):
    caller, rows = Caller(server, entry={"toolCalls": "prompt"}), "{'id': 12}," * 2000
    reply = caller.ask(say([rows + '\n{"name": "stock", "arguments": {}}']), tools=TOOLS)
    assert (reply.text, reply.calls) == (rows, (Call("", "stock", "{}"),))
