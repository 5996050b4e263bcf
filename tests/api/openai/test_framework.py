"""An agent framework with one of our agents as its model."""

import asyncio

import openai
import pydantic
import pytest
from pydantic_ai import Agent, NativeOutput
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from llamphouse.testing import call


class Report(pydantic.BaseModel):
    sky: str


def weather(city: str) -> str:
    """Today's weather."""
    return f"rain in {city}"


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("native", [False, True], ids=["output tool", "output format"])
@pytest.mark.parametrize("wire", [OpenAIChatModel, OpenAIResponsesModel])
def test_with_its_own_tools_and_structured_output(rig, wire, native, streams):
    async def ask():
        async with openai.AsyncOpenAI(base_url=f"{rig.server.url}/v1", api_key="none") as client:
            model = wire("plain", provider=OpenAIProvider(openai_client=client))
            output = NativeOutput(Report) if native else Report
            agent = Agent(model, output_type=output, tools=[weather], instructions="Look it up.")
            if not streams:
                return (await agent.run("Oslo?")).output
            async with agent.run_stream("Oslo?") as run:
                return await run.get_output()

    last = '{"sky": "wet"}' if native else call("final_result", sky="wet")
    rig.model.script(call("weather", city="Oslo"), last)
    assert asyncio.run(ask()) == Report(sky="wet")
    assert rig.model.requests[-1].results == ["rain in Oslo"]
    assert "Look it up." in rig.model.requests[-1].system
