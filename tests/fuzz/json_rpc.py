"""A message is read or refused with RpcError, and what answers it is a message too."""

from llamphouse.wire.strict_json import encode
from llamphouse_server.rpc import messages
from tests.fuzz.harness import fuzz


def check(data):
    try:
        message = messages.decode(data)
    except messages.RpcError as error:
        answer = messages.failure(None, error)
    else:
        assert message.id is None or type(message.id) in (str, int)
        if isinstance(message, messages.Request):
            assert type(message.method) is str and type(message.params) is dict
        error = getattr(message, "error", None)
        answer = messages.failure(message.id, error) if error else messages.success(message.id, 1)
    assert isinstance(messages.decode(encode(answer)), messages.Response)


if __name__ == "__main__":
    seeds = (
        messages.request(1, "tools/call", {"name": "a"}),
        messages.success("a", [1]),
        messages.failure(None, messages.RpcError(-1, "no", {"a": 1})),
    )
    fuzz(check, list(map(encode, seeds)))
