"""An agent on the official ACP SDK. It notes what happens to it in the file `diary`."""

import asyncio
import os
import sys

import acp
from acp import schema

OPTIONS = [
    schema.PermissionOption(option_id=kind, name=kind, kind=kind)
    for kind in ("allow_always", "allow_once", "reject_once")
]


def note(line):
    with open("diary", "a") as diary:
        print(line, file=diary)


class Coder:
    def on_connect(self, connection):
        self.editor, self.stop = connection, asyncio.Event()

    async def initialize(self, protocol_version, **_):
        can = schema.AgentCapabilities(load_session="--remembers" in sys.argv)
        return schema.InitializeResponse(protocol_version=1, agent_capabilities=can)

    async def new_session(self, **_):
        return schema.NewSessionResponse(session_id="s")

    async def load_session(self, session_id, **_):
        await self.say("An old answer")
        return schema.LoadSessionResponse()

    async def cancel(self, session_id, **_):
        note("cancel")
        self.stop.set()

    async def say(self, text):
        content = {"type": "text", "text": text}
        chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)
        await self.editor.session_update("s", chunk)

    async def prompt(self, session_id, prompt, **_):
        text = "|".join(block.text for block in prompt)
        note(f"prompt {prompt[-1].text}")
        await self.say("Coder: ")
        if text == "edit":
            start = schema.ToolCallStart(
                session_update="tool_call",
                tool_call_id="c",
                title="Edit a.py",
                raw_input={"path": "a.py"},
            )
            await self.editor.session_update("s", start)
            asked = schema.ToolCallUpdate(tool_call_id="c")
            reply = await self.editor.request_permission("s", asked, OPTIONS)
            text = getattr(reply.outcome, "option_id", "cancelled")
            done = schema.ToolCallProgress(
                session_update="tool_call_update",
                tool_call_id="c",
                status="completed",
                raw_output=text,
            )
            await self.editor.session_update("s", done)
        elif text == "hang":
            await self.stop.wait()
        elif text == "die":
            print("bad token", os.environ["TOKEN"], file=sys.stderr, flush=True)
            os._exit(3)
        elif text == "env":
            text = str("OPENAI_API_KEY" in os.environ)
        await self.say(text)
        return schema.PromptResponse(stop_reason="end_turn")


asyncio.run(acp.run_agent(Coder()))
