"""What ends a run, other than the model's words."""

from dataclasses import dataclass

import pytest

from llamphouse import Done, LampsonError, ToolError
from llamphouse.testing import call
from tests.engine.teams.crew import agent, ask, play


@dataclass
class Total:
    euros: int


def echo(text: str) -> str:
    if text == "bad":
        raise ToolError("No.")
    return text


def finish(euros: int) -> Done:
    return Done(Total(euros))


def echoing(text):
    return call("echo", text=text)


LONG = "x" * 40_000
NAG = {"handle_llm_no_tool": "Call a tool, or say DONE."}
CASES = [
    (["T,A"], {}, [echoing(LONG)], LONG),
    ([" tool , Agent "], {}, [[echoing("1"), echoing("2")]], "1\n2"),
    (["T,A"], {}, [[echoing("bad"), echoing("1")], echoing("good")], "good"),
    (["T[echo],A"], {}, [[echoing("1"), echoing("2")], echoing("lone")], "lone"),
    (["T[other],A"], {}, [echoing("1"), "Words."], "Words."),
    (["T,A,T,A", "U,L"], {}, [echoing("1"), echoing("2")], "2"),
    (["T,C[^fin+e$]"], {}, [echoing("1"), echoing("FINE")], "FINE"),
    (["T,A,L"], NAG, ["Forgot.", echoing("1"), "Now."], "Now."),
    (["C[done]"], NAG, ["Forgot.", "All done."], "All done."),
    ([], {"handle_llm_no_tool": "done"}, ["Words."], "Words."),
    ([], {"handle_llm_no_tool": "user"}, ["Words?"], "Words?"),
]


def test_sequences_end_a_run_at_their_last_move(local, model):
    agents = [
        agent(f"a{n}", tools=["echo"], done_sequences=sequences, **keys)
        for n, (sequences, keys, _, _) in enumerate(CASES)
    ]
    client = local.client(tools=[echo], agents=agents)
    for n, (sequences, _, replies, answer) in enumerate(CASES):
        model.script(*replies)
        result = client.ask("Go.", agent=f"a{n}", thread="t")
        assert (result["text"], result["stopped"], model.pending) == (answer, "done", 0), sequences
        assert client.history("t", f"a{n}")[-1]["text"] == answer


@pytest.mark.parametrize("sequence", ["T,X", " , ", "C[(]"])
def test_a_bad_sequence_is_refused(local, sequence):
    with pytest.raises(LampsonError, match="done_sequences"):
        local.client(agents=[agent("a", done_sequences=[sequence])]).agents()


def test_done_if_tool_gives_the_call_and_runs_nothing(local, model):
    agents = [agent("a", tools=["finish"], done_if_tool=True), agent("boss", delegates=["a"])]
    client = local.client(tools=[finish], agents=agents)
    model.script(call("absent"), call("finish", "{"), call("finish", euros=3))
    result = client.ask("Go.", agent="a", thread="t", output=Total)
    assert (result["output"], result["calls"][0]["name"]) == (Total(3), "finish")
    assert "did not run" in client.history("t", "a")[-1]["text"]
    play(model, a=call("finish", euros=4), boss=ask("a"))
    assert '"args":{"euros":4}' in client.ask("Go.", agent="boss", thread="t")["text"]
    assert client.ask("Again.", agent="a", thread="t")["calls"][0]["args"] == {"euros": 4}


def test_a_tool_ends_the_run_with_a_typed_result(stage, model):
    client = stage.client(tools=[echo, finish])
    model.default = [call("finish", euros=3), echoing("too")]
    result = client.ask("Go.", thread="t", output=Total)
    assert (result["output"], result["steps"]) == (Total(3), 1)
    assert client.ask("Go.", thread="t")["output"] == {"euros": 3}
    with pytest.raises(LampsonError, match="output type"):
        client.ask("Go.", output=list[int])


def test_a_function_handles_words_and_is_hidden_from_models(stage, model):
    async def judge(text):
        return {"Hm.": "Try again.", "Five.": Done(Total(5)), "Fine.": None}[text]

    client = stage.client(agents=[agent("a", tools=["*"], handle_llm_no_tool=judge)])
    model.script("Hm.", "Five.", "Fine.", "Fine.", "Odd.")
    assert client.ask("Go.", agent="a", output=Total)["output"] == Total(5)
    assert model.requests[1].text == "Try again."
    assert [client.ask("Go.", agent=id)["text"] for id in ("a", "default")] == ["Fine."] * 2
    with pytest.raises(LampsonError, match="handle_llm_no_tool failed: KeyError"):
        client.ask("Go.", agent="a")
    assert not any(request.tools for request in model.requests)
    assert client.warnings == []


def test_a_model_that_ignores_its_reminder_is_stopped(local, model):
    model.default = "No."
    result = local.client(agents=[agent("a", **NAG)]).ask("Go.", agent="a")
    assert (result["stopped"], result["steps"]) == ("max_steps", 9)


def test_moves_before_a_handover_are_not_the_next_agents(local, model):
    second = agent("b", tools=["echo"], done_sequences=["T,A,L"], **NAG)
    client = local.client(tools=[echo], agents=[agent("a", handover=["b"]), second])
    model.script(call("handover_to_b"), "Forgot.", echoing("1"), "Now.")
    assert client.ask("Go.", agent="a")["text"] == "Now."


def test_a_model_with_no_calls_of_its_own_uses_tools(local, model):
    local.env["LLAMPHOUSE_MODEL_TOOL_CALLS"] = "prompt"
    model.script('Wait. {"name": "echo", "arguments": {"text": "hi"}}', lambda asked: asked.text)
    events = list(local.client(tools=[echo]).stream("Go."))
    assert "".join(e["data"] for e in events if e["kind"] == "delta") == "Wait.Result of echo:\nhi"
