"""A citation that no search gave is reported with the answer."""

from llamphouse.testing import call


def test_a_made_up_citation_brings_a_warning(local):
    local.write("agents/clerk.agent.json", {"knowledge": ["."]})
    (local.folder / "a.md").write_text("We open at nine.")
    answer = "Nine (kb://workspace/a.md:1-1), or ten (kb://workspace/b.md:1-1)."
    local.model.script(call("knowledge_search", query="open"), answer)
    events = list(local.client().stream("When?", agent="clerk"))
    assert [event["data"] for event in events if event["kind"] == "warning"] == [
        "the answer cites kb://workspace/b.md:1-1, which no search gave the model"
    ]
    assert events[-1]["data"]["text"] == answer
