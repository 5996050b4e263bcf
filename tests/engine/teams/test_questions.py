"""A Python agent's question, answered by the next message."""

from tests.engine.teams.crew import agent, ask, play
from tests.engine.teams.serving import serve_app


def test_the_same_persons_next_message_is_the_answer(served, model):
    serve_app(served)
    client = served.client(agent="asking", agents=[agent("boss", delegates=["asking"])])
    asked = client.ask("Hi.", thread="t", config={"greeting": "Ahoy"})
    assert (asked["stopped"], asked["questions"][0]["text"]) == ("question", "Your name?")
    for _ in range(2):
        result = client.ask("Ada", thread="t", idempotency_key="once")
        assert (result["run"], result["text"]) == (asked["run"], "Ahoy, Ada.")
    assert [m["text"] for m in client.history("t")] == ["Hi.", "Your name?", "Ada", "Ahoy, Ada."]
    assert client.receipt(asked["run"])["config"] == {"greeting": "Ahoy"}

    for other in ({"from_": {"id": "eve"}}, {"on_busy": "interrupt"}):
        asked = client.ask("Hi.")
        assert client.ask("Eve", session=asked["session"], **other)["stopped"] == "question"
        assert client.job(asked["run"])["status"] == "cancelled"

    play(model, boss=ask("asking"))
    assert client.ask("Hi.", agent="boss", thread="t")["questions"][0]["child"] == "asking"
    assert client.ask("Bo", agent="boss", thread="t")["text"] == "boss(Hello, Bo.)"


def test_after_a_restart_only_a_durable_agent_can_take_its_answer(served):
    server, client = serve_app(served), served.client()
    for id in ("asking", "lasting"):
        client.ask("Hi.", agent=id, thread="t")
    server.stop()
    serve_app(served, server.port)
    assert client.ask("Ada", agent="lasting", thread="t")["text"] == "Hello, Ada."
    assert client.ask("Ada", agent="asking", thread="t")["stopped"] == "question"
