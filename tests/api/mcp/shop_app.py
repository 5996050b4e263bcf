"""Python agents for the server's tests."""

import asyncio
from pathlib import Path

from llamphouse.core import Agent, LLAMPHouse
from llamphouse_server.tools.mcp.wrapping import mcp_tool
from tests.tools.mcp.rig import odd

print("This must not reach the protocol's stream.")


class Curious(Agent):
    async def run(self, context):
        name = await context.ask_user("Your name?")
        await context.insert_message(f"Hello, {name}.")


class Sleeper(Agent):
    async def run(self, context):
        note = Path(context.messages[-1].text)
        note.write_text("began")
        try:
            await asyncio.sleep(600)
        finally:
            note.write_text("cancelled")


class Weigher(Agent):
    async def run(self, context):
        weigh = mcp_tool(odd(), "typed")(lambda result: result.upper())
        await context.ask_model(tools=[weigh])


agents = [Curious(id="curious"), Sleeper(id="sleeper"), Weigher(id="weigher")]
app = LLAMPHouse(agents=agents)
