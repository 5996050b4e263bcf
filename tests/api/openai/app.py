"""Python agents for the server under test. Each tool notes its calls in a file."""

from llamphouse import tool
from llamphouse.core import Agent, LLAMPHouse


def note(line):
    with open("effects.txt", "a") as effects:
        print(line, file=effects)


@tool
def reserve(item: str) -> str:
    """Put an item aside."""
    note(f"reserve {item}")
    return f"reserved {item}"


@tool(approval=True)
def refund(order: str) -> str:
    """Pay an order back."""
    note(f"refund {order}")
    return f"refunded {order}"


class Greeter(Agent):
    async def run(self, context):
        name = await context.ask_user("Who are you?")
        await context.insert_message(f"Hello, {name}.")


app = LLAMPHouse(agents=[Agent(id="shop", tools=[reserve, refund]), Greeter(id="greeter")])
