"""A front desk that lets a specialist answer on the same thread."""

from llamphouse import Agent, Context, LLAMPHouse


class FrontDesk(Agent):
    async def run(self, context: Context) -> None:
        question = context.messages[-1].text
        if "invoice" in question.lower():
            await context.handover_to_agent("billing", question)
        else:
            await context.ask_model()


app = LLAMPHouse(
    agents=[
        FrontDesk(id="desk", instructions="Welcome the guests."),
        Agent(id="billing", instructions="Explain the invoices."),
    ]
)

if __name__ == "__main__":
    app.ignite()
