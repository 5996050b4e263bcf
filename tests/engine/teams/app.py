"""Python agents that ask their user, served from the workspace that is named."""

import sys

from llamphouse.core import Agent, LLAMPHouse, StringParam


class Asking(Agent):
    config = (StringParam(key="greeting", label="Greeting", default="Hello"),)

    async def run(self, context):
        context.emit("began", 1)
        context.add_artifact([{"text": "A form."}])
        name = await context.ask_user("Your name?")
        await context.insert_message(f"{context.get_config()['greeting']}, {name}.")


class Lasting(Asking):
    durable = True


if __name__ == "__main__":
    app = LLAMPHouse(agents=[Asking(id="asking"), Lasting(id="lasting")], workspace=sys.argv[1])
    app.ignite(host="127.0.0.1", port=int(sys.argv[2]))
