"""A conversation with the workspace's model, which sees the whole thread."""

from llamphouse import Agent, LLAMPHouse

app = LLAMPHouse(agents=[Agent(id="guide", instructions="You are a city guide. Be brief.")])

if __name__ == "__main__":
    app.ignite()
