"""The built-in agent: ask the model, run its calls, and again, until it answers.

Its whole state is in the thread and the journal, so after a crash it goes on from where it was.
"""

import asyncio
import re
from typing import Any

from llamphouse.wire import strict_json
from llamphouse.wire.ids import new_id
from llamphouse.wire.routes import OUTPUT_CHECK
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.messages import Message
from llamphouse_server.engine.attempt import Entry
from llamphouse_server.engine.calls import Calls
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.model_step import ask_model
from llamphouse_server.engine.relay import Host
from llamphouse_server.engine.scheduler import OverBudget
from llamphouse_server.models.catalog import Catalog
from llamphouse_server.models.interface import Reply

LAST_WORD = (
    "You can call no more tools in this turn. Answer now with what you have, and say what is"
    " unfinished."
)
OUTPUT_CHECK_SECONDS = 10


class BadOutput(Fault):
    status, code = 502, "output"


class ModelLoop:
    def __init__(self, journal: Journal, catalog: Catalog, tools: Host, asker: Host) -> None:
        """`tools` reaches the app's tools, and `asker` the client that knows the output type."""
        self._journal, self._catalog, self._asker = journal, catalog, asker
        self._attempt, self._run = journal.attempt, journal.attempt.run
        self._terms = journal.setup.terms
        self._calls = Calls(journal, tools)
        self._last_exchange: object = None
        self._repeats = self._mismatches = 0

    async def run(self) -> None:
        if self._run.fence == 1:
            for warning in self._terms.warnings:
                self._attempt.warn(warning)
        elif not self._calls.open:
            self._attempt.reset()  # The last attempt may have shown text that it never stored.
        if not self._terms.budget_seconds:
            return await self._turn()
        spent = sum(s.ended_at - s.started_at for s in self._journal.earlier if s.ended_at)
        try:
            async with asyncio.timeout(self._terms.budget_seconds - spent):
                await self._turn()
        except TimeoutError:
            raise OverBudget from None

    async def _turn(self) -> None:
        journal, calls = self._journal, self._calls
        while True:
            while calls.open:
                await calls.settle()
                if calls.open and await journal.park(list(calls.open)):
                    return None
            usage, budget = self._run.usage, self._terms.budget_tokens
            if budget and usage.input + usage.output >= budget:
                return await journal.finish(Entry(), "budget")
            last = self._run.result["steps"] >= self._terms.steps or self._is_going_round()
            transcript = await journal.transcript()
            reply, entry = await ask_model(
                journal, self._catalog, transcript, LAST_WORD if last else None
            )
            message = self._record(reply, entry)
            # A reply that was cut off may hold half a call, or half of those that were meant.
            if reply.calls and reply.finish == "stop" and not last:
                entry.messages.append(message)
                message.calls = tuple(await calls.plan(reply.calls, transcript.messages, entry))
                await calls.commit(entry)
                continue
            if message.text:
                entry.messages.append(message)
            if last or reply.finish != "stop":
                return await journal.finish(entry, "max_steps" if last else reply.finish)
            if "output" not in self._run.request or await self._check_output(message, entry):
                return await journal.finish(entry, "done")

    def _record(self, reply: Reply, entry: Entry) -> Message:
        text = "" if reply.text.isspace() else reply.text
        self._run.result["text"] = text
        if reply.text:
            entry.events.append(("assistant", text) if text else ("reset", ""))
        return Message("assistant", text, echo=reply.echo, run=self._run.id)

    def _is_going_round(self) -> bool:
        """The same calls with the same results, step after step. Polling that gets news is not."""
        exchange = sorted(self._calls.exchanged, key=str)
        self._repeats = self._repeats + 1 if exchange and exchange == self._last_exchange else 1
        self._last_exchange = exchange
        return bool(exchange) and self._repeats >= self._journal.limits.repeated_calls

    async def _check_output(self, message: Message, entry: Entry) -> bool:
        """Keep a fitting answer as the output. For any other, store what the model must correct."""
        value = _value_in(message.text)
        request = {"call_id": new_id("call"), "name": OUTPUT_CHECK, "args": {"value": value}}
        verdict = await self._asker.call(self._run, request, OUTPUT_CHECK_SECONDS)
        # With no client to ask it passes here. Whoever reads the result checks it again.
        if verdict.status != "done" or not verdict.value:
            self._run.result["output"] = value
            return True
        self._mismatches += 1
        message.internal = True
        correction = f"That answer does not fit the schema: {verdict.value}\nSend corrected JSON."
        if giving_up := self._mismatches > self._journal.limits.output_retries:
            message.withheld = True
        else:
            entry.messages.append(Message("user", correction, run=self._run.id, internal=True))
        await self._journal.commit(entry, absorb=False)
        if giving_up:
            raise BadOutput(
                f"the model's answer did not fit the output type in {self._mismatches} tries:"
                f" {verdict.value}"
            )
        return False


def _value_in(text: str) -> Any:
    """The JSON in an answer, which models like to fence. Bare text may be a string or a choice."""
    fenced = re.search(r"^```(?:json)?\s*\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    for source in (text, fenced and fenced[1]):
        try:
            return strict_json.decode(source or "", strict_json.MAX_DEPTH // 2)
        except ValueError:
            continue
    return text.strip()
