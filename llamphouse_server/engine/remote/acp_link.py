"""An ACP agent's process, with one session and one prompt."""

import asyncio
import os
from contextlib import suppress
from typing import Any, NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import Fields
from llamphouse_server.engine.remote.entry import Declaration, RemoteFailure
from llamphouse_server.rpc.child import Child
from llamphouse_server.rpc.messages import Request, RpcError, no_method
from llamphouse_server.rpc.peer import Lost
from llamphouse_server.tools import processes

VERSION = 1
START_SECONDS = 120
CANCEL_SECONDS = 2
CANCELLED: Json = {"outcome": "cancelled"}
HELLO = {"protocolVersion": VERSION, "clientCapabilities": {"session": {"tokenUsage": {}}}}


class Heard(NamedTuple):
    params: Json
    answer: asyncio.Future[Json] | None  # Only a request for permission has one.


class Link:
    """All that the agent sends waits in `inbox`, since the run may be parked when it comes."""

    def __init__(self, entry: Declaration) -> None:
        self._entry = entry
        self._child: Child | None = None
        self._answers: set[asyncio.Future[Json]] = set()
        self.session = ""
        self.takes_images = False
        self.prompt: asyncio.Task[Any] | None = None
        self.inbox: asyncio.Queue[Heard | None] = asyncio.Queue()  # None follows the result.

    async def open(self, earlier: str | None) -> bool:
        """Whether the session is the `earlier` one."""
        entry = self._entry
        entry.fields.only(("command", "env", "cwd"))
        command = entry.fields.strings("command") or entry.fields.refuse(
            "command", "is missing; give the program and its arguments as a list"
        )
        cwd = os.path.normpath(os.path.join(entry.workspace, entry.fields.get("cwd", str) or ""))
        try:
            process = await processes.start(command, env=entry.table("env"), cwd=cwd)
        except (OSError, ValueError) as error:
            raise entry.failure(f"could not start ({error}); check 'command' and 'cwd'") from None
        child = self._child = Child(process, self._answer, self._notice)
        try:
            async with asyncio.timeout(START_SECONDS):
                return await self._open_session(child, cwd, earlier)
        except TimeoutError:
            raise entry.failure(f"opened no session within {START_SECONDS} s") from None

    def send(self, blocks: list[Json]) -> asyncio.Task[Any]:
        assert self._child
        asked = self._child.request("session/prompt", {"sessionId": self.session, "prompt": blocks})
        self.prompt = asyncio.create_task(asked)
        self.prompt.add_done_callback(lambda _: self.inbox.put_nowait(None))
        return self.prompt

    def loss(self, lost: Lost) -> RemoteFailure:
        logged = self._entry.secrets.redact(self._child.stderr if self._child else "")[-500:]
        why = f"{lost}. {logged}".strip()
        return self._entry.unknown(why) if self.prompt else self._entry.failure(f"quit: {why}")

    async def leave(self) -> None:
        child, self._child = self._child, None
        if not child:
            return
        try:
            if self.prompt and not self.prompt.done():
                child.notify("session/cancel", {"sessionId": self.session})
                for answer in self._answers:
                    if not answer.done():
                        answer.set_result(CANCELLED)
            if self.prompt:
                with suppress(RpcError, Lost, TimeoutError):
                    await asyncio.wait_for(self.prompt, CANCEL_SECONDS)
        finally:
            await child.close()

    async def _open_session(self, child: Child, cwd: str, earlier: str | None) -> bool:
        welcome = Fields(await child.request("initialize", HELLO), "its 'initialize' result")
        if welcome.get("protocolVersion", int) != VERSION:
            welcome.refuse("protocolVersion", f"must be {VERSION}, which is the one that we speak")
        can, where = welcome.child("agentCapabilities"), {"cwd": cwd, "mcpServers": []}
        self.takes_images = bool(can.child("promptCapabilities").get("image", bool))
        resumes = can.child("sessionCapabilities").get("resume", dict) is not None
        if earlier and (resumes or can.get("loadSession", bool)):
            method = "session/resume" if resumes else "session/load"
            with suppress(RpcError):  # It has forgotten the session, and is told the thread anew.
                await child.request(method, where | {"sessionId": earlier})
                self.session = earlier
                return True
        made = Fields(await child.request("session/new", where), "its 'session/new' result")
        self.session = made.require("sessionId", str)
        return False

    def _notice(self, notice: Request) -> None:
        # What comes before the prompt is the replay of a loaded session.
        if notice.method == "session/update" and self.prompt:
            self.inbox.put_nowait(Heard(notice.params, None))

    async def _answer(self, request: Request) -> object:
        if request.method != "session/request_permission":
            raise no_method(request.method)
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._answers.add(answer)
        self.inbox.put_nowait(Heard(request.params, answer))
        return {"outcome": await answer}
