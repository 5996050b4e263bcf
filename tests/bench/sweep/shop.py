"""The tools, and an application that has them for protocols whose callers bring none."""

from functools import cache

from llamphouse import Agent, LLAMPHouse, tool

TOOL_COUNTS = (2, 20, 200)


@tool
def stock(item: int, size: int) -> str:
    """Describe an item, in `size` characters."""
    return 'A "loaf" of rye.\n' * (size // 17) + "ok"


@tool(approval=True)
def refund(item: int, size: int) -> str:
    """Pay for an item that came back."""
    return "ok"


@cache
def spare(number):
    def search(query: str, tags: list[str], limit: int = 10, exact: bool = False) -> str:
        """Search one of the shop's catalogues, and list what matches with its price and stock."""
        raise AssertionError("the model never calls this")

    return tool(name=f"search_{number}")(search)


def tools(count):
    return [stock, refund, *map(spare, range(count - 2))][:count]


class Coded(Agent):
    async def run(self, context):
        assert context.messages[-1].role == "user"
        await context.ask_model()


def agent(kind, count):
    made = kind(id=f"{kind.__name__}-{count}")
    made.tools = tools(count)
    return made


if __name__ == "__main__":
    agents = [agent(Agent, count) for count in TOOL_COUNTS]
    agents += [agent(Coded, count) for count in (0, *TOOL_COUNTS)]
    LLAMPHouse(agents=agents).ignite()
