"""Parameters that can change without a change of code, for all runs or for one."""

from llamphouse import Agent, Context, LLAMPHouse, NumberParam, PromptParam, SelectParam


class Tutor(Agent):
    config = (
        PromptParam(key="role", label="Role", default="You teach chemistry."),
        SelectParam(key="level", label="Level", default="school", options=["school", "university"]),
        NumberParam(key="words", label="Longest answer", default=80, min=10, max=500),
    )

    async def run(self, context: Context) -> None:
        prompt = "{role} Answer at {level} level, in at most {words} words."
        await context.ask_model(instructions=prompt.format(**context.get_config()))


app = LLAMPHouse(agents=[Tutor(id="tutor")])

if __name__ == "__main__":
    app.ignite()
