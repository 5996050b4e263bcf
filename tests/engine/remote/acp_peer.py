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

    async def initialize(self, protocol_version, client_capabilities, **_):
        self.counts = client_capabilities.session.token_usage is not None
        can = schema.AgentCapabilities(
            load_session="--loads" in sys.argv,
            session_capabilities={"resume": {}} if "--resumes" in sys.argv else {},
        )
        return schema.InitializeResponse(protocol_version=1, agent_capabilities=can)

    async def new_session(self, **_):
        return schema.NewSessionResponse(session_id="s")

    async def load_session(self, session_id, **_):
        await self.say("An old answer")
        return schema.LoadSessionResponse()

    async def resume_session(self, session_id, **_):
        return schema.ResumeSessionResponse()

    async def cancel(self, session_id, **_):
        note("cancel")
        self.stop.set()

    async def say(self, said, id="first"):
        content = {"type": "text", "text": said} if isinstance(said, str) else said
        chunk = schema.AgentMessageChunk(content=content, message_id=id)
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
        elif text.startswith("end "):
            return schema.PromptResponse.model_construct(stop_reason=text[4:])
        elif text == "rich":
            await self.say({"type": "image", "data": "AAAA", "mimeType": "image/png"})
            await self.say({"type": "resource_link", "uri": "file:///a.py", "name": "a.py"})
            await self.say({"type": "resource", "resource": {"uri": "file:///b", "text": "b"}})
            await self.say("Next.", id="second")
            usage = schema.Usage(total_tokens=37, output_tokens=7, cached_read_tokens=20)
            for _ in range(2 * self.counts):
                await self.editor.session_update("s", schema.SessionUpdateTokenUsage(usage=usage))
            return schema.PromptResponse(stop_reason="max_tokens")
        elif text == "env":
            text = str("OPENAI_API_KEY" in os.environ)
        await self.say(text)
        return schema.PromptResponse(stop_reason="end_turn")


asyncio.run(acp.run_agent(Coder()))
