"""The application under test: `python -m tests.api.a2a.agents WORKSPACE`."""

import asyncio
import sys

from llamphouse.core import Agent, LLAMPHouse, Rejected
from llamphouse_server.serving import Listening, serve

FILE = {"raw": "/wA=", "filename": "a.bin", "media_type": "application/octet-stream"}


class Clerk(Agent):
    async def run(self, context):
        text = context.messages[-1].text
        if text == "ask":
            text = f"{await context.ask_user('Which size?')} {await context.ask_user('Colour?')}"
        elif text == "hang":
            await asyncio.Event().wait()
        elif text == "direct":
            context.emit("direct_message")
        elif text == "reject":
            raise Rejected("not my department")
        elif text == "burst":
            for piece in ("Clerk", ": ", "bur"):
                context.send_chunk(piece)
        elif text == "make":
            context.emit("progress", {"message": "Making it"})
            context.add_artifact([{"text": "one "}], id="report", name="Report", last=False)
            context.add_artifact([{"text": "two"}, {"data": {"n": 2}}, FILE], id="report")
        await context.insert_message(f"Clerk: {text}")


if __name__ == "__main__":
    skills = ["filing", {"id": "scan", "name": "Scan", "input_modes": ["application/pdf"]}]
    clerk = Clerk("clerk", name="The clerk", description="Files.", version="2.1", skills=skills)
    serve(LLAMPHouse([clerk], workspace=sys.argv[1]), Listening(port=0))
