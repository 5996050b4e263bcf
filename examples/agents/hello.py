"""The smallest agent: no model, one message."""

from llamphouse import Agent, Context, LLAMPHouse


class Greeter(Agent):
    async def run(self, context: Context) -> None:
        await context.insert_message(f"Hello! You said: {context.messages[-1].text}")


app = LLAMPHouse(agents=[Greeter(id="greeter", description="Says hello.")])

if __name__ == "__main__":
    app.ignite()
