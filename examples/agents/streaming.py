"""Your own `openai` client, with its stream passed on to the caller piece by piece."""

from openai import AsyncOpenAI

from llamphouse import Agent, Context, LLAMPHouse, get_adapter

openai = AsyncOpenAI()


class Storyteller(Agent):
    async def run(self, context: Context) -> None:
        context.emit("status", {"message": "Thinking of a story"})
        history = [{"role": message.role, "content": message.text} for message in context.messages]
        stream = await openai.chat.completions.create(
            model="gpt-4o-mini", messages=history, stream=True
        )
        await context.insert_message(await context.process_stream(stream, get_adapter("openai")))


app = LLAMPHouse(agents=[Storyteller(id="storyteller")])

if __name__ == "__main__":
    app.ignite()
