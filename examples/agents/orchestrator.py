"""One agent asks two others in parallel, and streams what a third makes of their answers."""

import asyncio

from llamphouse import Agent, Context, LLAMPHouse


class Chair(Agent):
    async def run(self, context: Context) -> None:
        plan = context.messages[-1].text

        async def opinion(agent: str) -> str:
            return "".join([piece async for piece in context.call_agent(agent, plan)])

        good, bad = await asyncio.gather(opinion("advocate"), opinion("critic"))
        async for piece in context.call_agent("judge", f"For: {good}\nAgainst: {bad}"):
            context.send_chunk(piece)


app = LLAMPHouse(
    agents=[
        Chair(id="chair"),
        Agent(id="advocate", instructions="Praise the plan."),
        Agent(id="critic", instructions="Fault the plan."),
        Agent(id="judge", instructions="Weigh both sides."),
    ]
)

if __name__ == "__main__":
    app.ignite()
