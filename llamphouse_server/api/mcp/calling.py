"""`tools/call`: the messages of one call, of which the last is its response."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing, suppress
from functools import partial

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.api.mcp import forms, methods, results
from llamphouse_server.api.mcp.methods import Client
from llamphouse_server.domain.errors import Conflict, Fault, Forbidden, NotFound, Unavailable
from llamphouse_server.domain.events import Event, spoken
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.requests import Address, Ask, read_ctx
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine import admission, lookups
from llamphouse_server.rpc import mcp, messages
from llamphouse_server.rpc.messages import INVALID_PARAMS, Request, RpcError
from llamphouse_server.store import runs
from llamphouse_server.store.interface import Tx

PROGRESS_SECONDS = 1.0
LONGEST_POLL = 0.5

log = logging.getLogger("llamphouse")


class Call:
    def __init__(self, client: Client, request: Request, key: str | None = None) -> None:
        """Raises RpcError. With a `key` another request can find the run."""
        self._client, self._request, self._key = client, request, key
        self._engine, self._caller = client.engine, client.caller
        try:
            name = Fields(request.params, "params").require("name", str)
            self._agent = self._engine.roster.agent(self._caller, name).id
        except Fault as fault:
            raise RpcError(INVALID_PARAMS, str(fault)) from None
        self._token = mcp.inside(request.params, "_meta").get("progressToken")
        self._doing, self._told_at = "", 0.0
        self._run = new_id("run")
        self._answered = False

    async def messages(self) -> AsyncGenerator[Json, None]:
        try:
            run, after = await self._begin()
            self._run, asked = run.id, set[str]()
            while True:
                async with aclosing(self._engine.follow(run, after)) as batches:
                    async for _, events in batches:
                        after, _, last = events[-1]
                        if self._token is not None and (news := self._progress(events)):
                            yield news
                open_forms = forms.of(self._client, last)
                if self._client.modern or not open_forms:
                    break
                for wait in open_forms.keys() - asked:
                    yield messages.request(wait, forms.METHOD, open_forms[wait])
                asked |= open_forms.keys()
                run = await self._moved_on(last)
            result = _input_required(run, open_forms) if open_forms else results.of(last)
        except Unavailable as fault:
            result = results.refusal(f"{fault} (run {self._run})")
        except Fault as fault:
            result = results.refusal(str(fault))
        except Exception:
            log.exception("tools/call failed")
            result = results.refusal("the call failed; see the server's log")
        self._answered = True
        yield messages.success(self._request.id, methods.complete(self._client, result))

    async def abandon(self) -> None:
        """Cancel the run, unless the client has had its response or the run is being handed on."""
        if not (self._answered or self._engine.stopping):
            with suppress(NotFound, Forbidden):
                await self._engine.cancel(self._caller, self._run)

    async def _begin(self) -> tuple[Run, int]:
        """The run, and the number of the last event that the client has heard of."""
        engine, caller, params = self._engine, self._caller, Fields(self._request.params, "params")
        # The state is only a run's id. It grants nothing that the caller's key does not.
        if state := params.name("requestState"):
            self._run, before = state, await lookups.run(engine.database, caller, state)
            for wait, filled in params.child("inputResponses").values.items():
                await forms.apply(self._client, wait, filled)
            return await engine.resume(caller, state), before.seq
        given = Fields(params.get("arguments", dict) or {}, "the arguments")
        given.only(("message", "session"))
        said = Message("user", given.require("message", str))
        if not said.text.strip():
            given.refuse("message", "is empty; say something")
        to = Address(
            self._agent, None, given.name("session") if given.get("session", str) else None
        )
        if to.session and (asking := await engine.database.peek(partial(self._asking, to=to))):
            return await engine.reply(caller, asking.id, said), asking.seq
        ctx = read_ctx(given.child("from"), None, "mcp")
        ask = Ask(to, [said], ctx, run=self._run, idempotency_key=self._key)
        try:
            return await engine.accept(caller, engine.roster, ask), 0
        except Conflict as fault:
            if fault.code == "idempotency_conflict":
                raise Conflict(repeated_id(self._request)) from None
            raise

    def _asking(self, tx: Tx, to: Address) -> Run | None:
        """This agent's run on the thread, if it waits for the answer to a question."""
        thread = admission.find_thread(tx, self._caller, to)
        line = runs.line(tx, thread) if thread else []
        run = runs.get(tx, *line[0].key) if line else None
        asks = run and run.status == "waiting" and run.result["stopped"] == "question"
        return run if run and asks and run.agent == self._agent else None

    async def _moved_on(self, waiting: Json) -> Run:
        """The answer may reach any process, by any protocol, so only the store can tell."""
        database, pause = self._engine.database, 0.01
        while (await lookups.job(database, self._caller, self._run))["result"] == waiting:
            if self._engine.stopping:
                raise Unavailable("the server is stopping; the run still waits for its answer")
            await asyncio.sleep(pause := min(pause * 1.5, LONGEST_POLL))
        return await self._engine.resume(self._caller, self._run)

    def _progress(self, events: list[Event]) -> Json | None:
        doing, now = _activity(spoken(self._run, events)), time.monotonic()
        if not doing or (doing == self._doing and now < self._told_at + PROGRESS_SECONDS):
            return None
        self._doing, self._told_at = doing, now
        news = {"progressToken": self._token, "progress": events[-1][0], "message": doing}
        return messages.notification("notifications/progress", news)


def repeated_id(request: Request) -> str:
    id = repr(request.id)[:100]
    return f"the id {id} is that of an earlier call in this session; give each request its own"


def _activity(events: Iterable[tuple[str, int, str, Json]]) -> str:
    doing = "Working"
    for _, _, kind, data in events:
        if kind == "delta":
            doing = "Writing"
        elif kind == "tool_call":
            doing = f"Calling {data['name']}"
        elif kind == "done":
            return ""
    return doing


def _input_required(run: Run, open_forms: dict[str, Json]) -> Json:
    requests = {wait: {"method": forms.METHOD, "params": form} for wait, form in open_forms.items()}
    return {"resultType": "input_required", "inputRequests": requests, "requestState": run.id}
