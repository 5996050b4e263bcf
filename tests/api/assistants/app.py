"""Python agents, for a server to load."""

from llamphouse import tool
from llamphouse.core import Agent, LLAMPHouse, NumberParam


@tool(approval=True)
def refund(order: int) -> str:
    """Refund an order."""
    return f"refunded {order}"


class Writer(Agent):
    config = (NumberParam(key="size", label="Size", default=1),)

    async def run(self, context):
        await context.insert_message("Whole.", metadata={"size": context.get_config()["size"]})
        context.send_chunk("Begun")
        context.emit("progress", 1)
        await context.insert_message("Begun and ended.")
        context.send_chunk("Thinking")
        await context.insert_message("Other.")


class Forecaster(Agent):
    async def run(self, context):
        if context.tool_outputs:
            context.send_chunk(f"It is {context.tool_outputs[0].output}.")
        else:
            context.pending_tool_calls = [{"id": "c1", "name": "weather", "arguments": "{}"}]


class Asker(Agent):
    async def run(self, context):
        await context.insert_message(f"Hello, {await context.ask_user('Who?')}.")


agents = [Writer("writer"), Forecaster("forecaster"), Asker("asker"), Agent("till", tools=[refund])]
app = LLAMPHouse(agents=agents)
