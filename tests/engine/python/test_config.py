import pytest

from llamphouse.core import (
    BooleanParam,
    InMemoryConfigStore,
    NumberParam,
    PromptParam,
    SelectParam,
    StringParam,
)
from llamphouse_server.domain.errors import BadConfig, Invalid
from tests.engine.python.making import agent

PARAMS = [
    NumberParam(key="heat", label="Heat", default=0.7, min=0, max=2),
    SelectParam(key="tone", default="plain", options=["plain", "pirate"]),
    BooleanParam(key="loud"),
    StringParam(key="name", max_length=3),
    PromptParam(key="prompt", default="Help."),
]


async def tuned(context):
    await context.reply("{heat} {tone} {loud}".format(**context.get_config()))


def store(house, **values):
    house.do(house.app.agents[0].set_config(house.app, values))


def test_stored_values_outlive_the_app_and_a_run_overrides_them(house):
    assert house(agent(tuned, config=PARAMS)).ask()["text"] == "0.7 plain False"
    store(house, heat=2, tone="pirate")
    result = house(agent(tuned, config=PARAMS)).ask(config={"loud": True})
    assert result["text"] == "2 pirate True"
    kept = {"heat": 2, "tone": "pirate", "loud": True, "name": "", "prompt": "Help."}
    assert house.look_up("receipt", result["run"])["config"] == kept

    narrower = [NumberParam(key="heat", default=0.5, max=1), *PARAMS[1:]]
    assert house(agent(tuned, config=narrower)).ask()["text"] == "0.5 pirate False"


def test_an_apps_own_store(house):
    own = InMemoryConfigStore()
    house(agent(tuned, config=PARAMS), config_store=own)
    own.update_defaults("tuned", {"heat": 1})
    assert house.ask()["text"] == "1 plain False"
    store(house, loud=True)
    assert own.get_config("tuned")["loud"] is True
    assert house.ask()["text"] == "0.7 plain True"


def test_bad_values_are_refused_by_name(house):
    house(agent(tuned, config=PARAMS))
    for values, words in [
        ({"heat": 2.1}, "'heat' must be at most 2"),
        ({"heat": -1}, "at least 0"),
        ({"heat": True}, "must be a number"),
        ({"heat": float("nan")}, "must be a number"),
        ({"tone": "rude"}, "one of: plain, pirate"),
        ({"loud": 1}, "true or false"),
        ({"name": "long"}, "at most 3 characters"),
        ({"prompt": None}, "must be a string"),
        ({"haet": 1}, "did you mean 'heat'"),
    ]:
        with pytest.raises(Invalid, match=words):
            house.ask(config=values)
        with pytest.raises(Invalid, match=words):
            store(house, **values)
    assert house.history() == []


def test_parameters_are_described_and_checked(house):
    program = house(agent(tuned, config=PARAMS)).engine.roster.agents["tuned"].code
    described = [(each["type"], each["label"]) for each in program.describe_config()]
    assert described[:2] == [("number", "Heat"), ("select", "tone")]
    with pytest.raises(BadConfig, match="default of the parameter 'n' must be at most 1"):
        NumberParam(key="n", default=2, max=1)
