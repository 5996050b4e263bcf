from base64 import b64decode

import pytest

from llamphouse.testing import raw
from llamphouse_server.domain.messages import Call, Message
from tests.models.harness import KEY, STRICT, TOOLS, Caller, stored, turn, user
from tests.models.wires import check_gemini, function_call, gemini_events

DONE = raw(*gemini_events({"text": "Done"}))


@pytest.fixture
def caller(server):
    return Caller(server, "gemini", retries=0, baseUrl=server.url.removesuffix("/v1"))


def test_a_signature_goes_back_on_the_part_that_it_came_with(server, caller):
    last = {"text": "", "thoughtSignature": "QUFB"}
    first = stored(caller.ask(raw(*gemini_events({"text": "Hi"}, {"text": " there"}, last))))
    calls = function_call(product="bread") | {"thoughtSignature": "QkJC"}, function_call()
    reply = caller.ask(raw(*gemini_events(*calls)))
    second = stored(reply, calls=tuple(c._replace(id=f"c{n}") for n, c in enumerate(reply.calls)))
    caller.ask(DONE, messages=[user(), first, user(), *turn(second)], tools=TOOLS, may_call=False)
    check_gemini(caller.sent)
    turns = [content["parts"] for content in caller.sent["contents"]]
    assert turns[1] == [{"text": "Hi there"}, last]
    assert [part.get("thoughtSignature") for part in turns[3]] == ["QkJC", None]
    assert caller.sent["toolConfig"] == {"functionCallingConfig": {"mode": "NONE"}}
    assert server.requests[-1].path == "/v1beta/models/m:streamGenerateContent?alt=sse"
    assert server.requests[-1].headers["x-goog-api-key"] == KEY


def test_a_call_from_elsewhere_is_vouched_for(caller):
    made = Message("assistant", calls=(Call("a", "stock", "{}"),))
    failed = Message("tool", "no bread", call_id="a", tool="stock", failed=True)
    caller.ask(DONE, messages=[user(), made, failed])
    _, [called], [answered] = (content["parts"] for content in caller.sent["contents"])
    assert b64decode(called["thoughtSignature"]) == b"skip_thought_signature_validator"
    assert answered["functionResponse"]["response"] == {"error": "no bread"}


def test_finish_reasons(caller):
    assert caller.ask(raw(*gemini_events(finish="MAX_TOKENS"))).finish == "length"
    assert caller.ask(raw(*gemini_events(finish="IMAGE_SAFETY"))).finish == "refusal"
    assert caller.ask(raw({"promptFeedback": {"blockReason": "OTHER"}})).finish == "refusal"
    assert caller.fault(raw(*gemini_events(finish="MALFORMED_FUNCTION_CALL"))).kind == "passing"


def test_settings_join_the_catalogs_own_fields(server):
    request = {"generationConfig": {"seed": 7, "topP": 1}}
    caller = Caller(server, "gemini", {"request": request, "reasoning": "max"})
    unknown = STRICT | {"properties": {"product": {"const": "bread"}}}
    caller.ask(DONE, settings={"top_p": 0.5}, output=unknown)
    check_gemini(caller.sent)
    thinking = {"thinkingLevel": "HIGH"}
    assert caller.sent["generationConfig"] == {"seed": 7, "topP": 0.5, "thinkingConfig": thinking}
