"""A typed function as a tool. The built-in loop calls it and gives the model its result."""

from llamphouse import Agent, LLAMPHouse


def next_ferry(island: str) -> str:
    """When the next ferry leaves for an island."""
    return {"Skye": "09:40", "Mull": "11:15"}.get(island, "There is no ferry to there.")


app = LLAMPHouse(agents=[Agent(id="harbour", tools=[next_ferry])])

if __name__ == "__main__":
    app.ignite()
