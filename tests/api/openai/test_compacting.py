import openai
import pytest

from llamphouse.testing import call, fail
from tests.api.native.calling import Api
from tests.api.openai.rig import WEATHER, said

TOOLS = [{"type": "function", **WEATHER}]
TALK = [
    {"role": "developer", "content": "Rhyme."},
    {"role": "user", "content": "We launch on Tuesday."},
    {"role": "assistant", "content": "Noted."},
]


def user(text):
    return {"role": "user", "content": text}


@pytest.mark.parametrize("agent", ["plain", "shop"])
def test_a_compaction_stands_for_its_input_until_it_is_deleted(rig, agent):
    responses, notes = rig.openai.responses, f"Launch: Tuesday, says {agent}."
    rig.model.script(notes)
    made = responses.compact(model=agent, input=TALK)
    assert rig.model.requests[-1].text == "user: We launch on Tuesday.\nassistant: Noted."
    assert made.usage.output_tokens > 0 and notes not in made.to_json()
    assert not rig.stores("We launch")
    for given in (made.output, [{"type": "item_reference", "id": made.output[0].id}]):
        responses.create(model=agent, input=[*given, user("When?")], store=False)
        summary, question = said(rig.model.requests[-1])
        assert summary.endswith(notes) and question == "When?"
        assert rig.model.requests[-1].system.endswith("Rhyme.")
    responses.delete(made.id)
    assert not rig.stores(notes)
    with pytest.raises(openai.NotFoundError, match="no compaction"):
        responses.create(model=agent, input=made.output)


def test_a_compaction_is_compacted_again_and_keeps_an_unanswered_request(rig):
    responses = rig.openai.responses
    rig.model.script("First notes.", "Second notes.")
    first = responses.compact(model="plain", input=TALK)
    more = [user("And support?"), {"role": "assistant", "content": "Told."}, user("When?")]
    second = responses.compact(model="plain", input=[*first.output, *more])
    assert "First notes." in rig.model.requests[-1].text
    assert responses.create(model="plain", input=second.output).output_text == "Got: When?"
    summary, _ = said(rig.model.requests[-1])
    assert summary.endswith("Second notes.")
    assert rig.model.requests[-1].system == "Be brief.\n\nRhyme."


@pytest.mark.parametrize("chained", [True, False])
def test_an_open_call_is_answered_after_a_compaction(rig, chained):
    responses = rig.openai.responses
    rig.model.script(call("reserve", item="tent"), call("weather", city="Oslo"), "Has a tent.")
    made = responses.create(model="shop", input="Camping?", tools=TOOLS)
    past = {"input": [user("Camping?"), made.output[0].to_dict()]}
    short = responses.compact(
        model="shop", **{"previous_response_id": made.id} if chained else past
    )
    assert "reserved tent" in rig.model.requests[-1].text
    result = {"type": "function_call_output", "call_id": made.output[0].call_id, "output": "Rain"}
    responses.create(model="shop", input=[*short.output, result], tools=TOOLS)
    summary, *rest = said(rig.model.requests[-1])
    assert summary.endswith("Has a tent.") and rest == ["Camping?", None, "Rain"]


def test_a_bad_request_or_a_failing_model_names_its_cause(rig):
    with pytest.raises(openai.BadRequestError, match="'model' is missing"):
        rig.openai.responses.compact(model=None, input=TALK)
    with pytest.raises(openai.BadRequestError, match="is empty"):
        rig.openai.responses.compact(model="plain")
    rig.model.script(fail(401, "Revoked."))
    with pytest.raises(openai.APIStatusError, match="Revoked"):
        rig.openai.responses.compact(model="plain", input=TALK)


def test_only_its_owner_reaches_a_compaction_and_erasing_its_person_removes_it(make_stage, model):
    stage = make_stage("builtin")
    stage.write("agents/shop.agent.json", {})
    model.script("Hello.", "Secret notes.")
    port, key = stage.serve().port, stage.key("a")
    owner, stranger = Api(port, key, "/v1"), Api(port, stage.key("b"), "/v1")
    limited = Api(port, stage.key("shop", "--owner", "a", "--agent", "shop"), "/v1")
    first = owner.post("/responses", {"model": "default", "input": "hi", "user": "ann"}).json
    after = {"model": "default", "previous_response_id": first["id"]}
    made = owner.post("/responses/compact", after).json
    reference = {"type": "item_reference", "id": made["id"]}
    for api, status in ((stranger, 404), (limited, 403)):
        for path in ("/responses", "/responses/compact"):
            for items in (made["output"], [reference]):
                assert api.post(path, {"model": "shop", "input": items}).status == status
        assert api.post("/responses/compact", after | {"model": "shop"}).status == status
        assert api.post("/conversations", {"items": made["output"]}).status == status
        assert api.send("DELETE", f"/responses/{made['id']}").status == status
    assert limited.post("/responses/compact", {"model": "default", "input": "hi"}).status == 403
    assert owner.post("/conversations", {"items": made["output"]}).status == 200
    stage.client(key=key["key"]).erase("ann")
    assert owner.post("/responses", {"model": "default", "input": made["output"]}).status == 404


def test_it_is_erased_with_the_person_whose_items_it_was_made_from(rig):
    history = [{"role": "user", "content": "I keep an okapi."}]
    history += rig.openai.responses.create(model="plain", input=history, user="keeper").output
    later = [{"role": "user", "content": "Since May."}, {"role": "assistant", "content": "I see."}]
    for _ in range(2):
        rig.model.script("They keep an okapi.")
        history = rig.openai.responses.compact(model="plain", input=history + later).output
    assert rig.client().erase("keeper")["threads"] == 3
    assert not rig.stores("okapi")
