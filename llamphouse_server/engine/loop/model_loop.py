"""The built-in agent: ask the model, run its calls, and again, until it answers.

Its whole state is in the thread and the journal, so after a crash it goes on from where it was.
"""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from llamphouse_server.domain import endings
from llamphouse_server.domain.endings import Move
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.messages import Message
from llamphouse_server.engine.children import Children
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.loop import output, team
from llamphouse_server.engine.loop.calls import Calls
from llamphouse_server.engine.loop.model_step import ask_model
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.engine.workers.attempt import Entry
from llamphouse_server.models.interface import Reply
from llamphouse_server.store import messages

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

LAST_WORD = (
    "You can call no more tools in this turn. Answer now with what you have, and say what is"
    " unfinished."
)


async def execute(engine: "Engine", journal: Journal) -> None:
    await ModelLoop(engine, journal).run()


class ModelLoop:
    def __init__(self, engine: "Engine", journal: Journal) -> None:
        self._engine, self._journal = engine, journal
        self._attempt, self._run = journal.attempt, journal.attempt.run
        self._terms = journal.setup.terms
        self._children = Children(engine, journal)
        self._calls = Calls(engine, journal, self._children)
        self._log: Sequence[Message] = ()
        self._last_exchange: object = None
        self._repeats = self._mismatches = 0

    async def run(self) -> None:
        journal = self._journal
        if self._run.fence > 1 and not (self._calls.open or journal.ending()):
            self._attempt.reset()  # The last attempt may have shown text that it never stored.
        while await self._calls.finish_or_park():
            log = self._log = (transcript := await journal.transcript()).messages
            if await self._ended_by_calls(log):
                return None
            if self._terms.is_spent(self._run.usage):
                return await journal.finish(Entry(), "budget")
            last = self._run.result["steps"] >= self._terms.steps or self._is_going_round()
            reply, entry = await ask_model(
                journal, self._engine.catalog, transcript, LAST_WORD if last else None
            )
            # A reply that was cut off may hold half a call, or half of those that were meant.
            if last or reply.finish != "stop":
                self._say(reply, entry)
                return await journal.finish(entry, "max_steps" if last else reply.finish)
            if reply.calls:
                await self._take_calls(reply, entry, log)
            elif await self._take_words(reply, entry, log):
                return await journal.finish(entry, "done")
        return None

    def _message_of(self, reply: Reply) -> Message:
        warning = None
        if "kb://" in reply.text or "【file-" in reply.text:
            from llamphouse_server.knowledge.citations import warning_for

            prompt = " ".join(self._terms.prompts.values())
            if warning := warning_for(reply.text, prompt, self._log):
                self._attempt.warn(warning)
        message = self._attempt.say("" if reply.text.isspace() else reply.text)
        message.echo = reply.echo
        if warning:
            message.extra = {"warning": warning}
        return message

    def _say(self, reply: Reply, entry: Entry) -> Message:
        message = self._message_of(reply)
        if message.text:
            entry.messages.append(message)
        return message

    async def _take_calls(self, reply: Reply, entry: Entry, log: Sequence[Message]) -> None:
        offered = (spec.name for spec in self._journal.setup.offered)
        names = tuple(call.name for call in reply.calls)
        known = any(name in names for name in offered)
        done = known and self._is_done(log, Move("T", reply.text, names))
        place = len(entry.messages)
        calls = await self._calls.plan(reply.calls, log, entry, "nobody" if done else None)
        message = self._message_of(reply)
        message.calls = calls
        entry.messages.insert(place, message)
        await self._calls.commit(entry)

    async def _take_words(self, reply: Reply, entry: Entry, log: Sequence[Message]) -> bool:
        """Whether the words end the run. If not, they and an answer to them have been stored."""
        move = Move("L" if reply.text.strip() else "N", reply.text)
        handled = None if self._is_done(log, move) else await self._without_tool(reply.text)
        if handled and handled.ends_run:
            await self._answer_with(handled, entry, after=reply)
            return True
        if handled:
            self._say(reply, entry)
            self._calls.exchanged = [("", {"text": reply.text}, handled.text)]
            await self._retort(handled.text, entry)
            return False
        problem = None
        if "output" in self._run.request:
            problem = await output.check(self._engine, self._run, output.value_in(reply.text))
        message = self._say(reply, entry)
        if not problem:
            return True
        self._mismatches += 1
        self._calls.exchanged = []
        message.internal = True
        if self._mismatches <= self._journal.limits.output_retries:
            await self._retort(
                f"That does not fit the schema: {problem}\nSend corrected JSON.", entry
            )
            return False
        message.withheld = True
        await self._journal.commit(entry)
        raise output.BadOutput(f"in {self._mismatches} tries: {problem}")

    async def _without_tool(self, text: str) -> Outcome | None:
        """What `handle_llm_no_tool` says to words with no call. None lets them stand."""
        handler = self._terms.endings.get("no_tool")
        if not isinstance(handler, dict):
            return Outcome("done", handler) if handler else None
        if not (spec := self._journal.setup.tools.get(handler["call"])):
            raise Fault(
                f"handle_llm_no_tool names '{handler['call']}', which the app does not have"
            )
        step = self._journal.step("tool", "started", {"args": {"text": text}})
        outcome = await self._calls.call(spec, step)
        if outcome.status != "done":
            raise Fault(f"handle_llm_no_tool failed: {outcome.value}")
        return outcome if outcome.value or outcome.ends_run else None

    async def _retort(self, text: str, entry: Entry) -> None:
        entry.messages.append(Message("user", text, run=self._run.turn_of, internal=True))
        await self._journal.commit(entry)

    async def _ended_by_calls(self, log: Sequence[Message]) -> bool:
        """End the run, or park it, if the latest calls have settled what its answer is."""
        entry, ending, result = Entry(), self._journal.ending(), self._run.result
        if ending and "handover" in ending.data:
            await team.hand_over(self._journal, self._children, ending)
            return True
        if ending:
            await self._answer_with(Outcome("done", ending.data["ends_with"]), entry)
        elif "calls" in result:
            if "hand_back" not in self._run.request:
                await output.require(self._engine, self._run, result["calls"][0]["args"])
        elif result["steps"] and self._was_answered(log[-1]) and self._is_done(log):
            text = await self._results_in_words(log)
            await output.require(self._engine, self._run, output.value_in(text))
            entry.messages.append(self._attempt.say(text))
        else:
            return False
        await self._journal.finish(entry, "done")
        return True

    async def _answer_with(
        self, outcome: Outcome, entry: Entry, after: Reply | None = None
    ) -> None:
        await output.require(self._engine, self._run, outcome.value)
        if after:
            self._say(after, entry)
        self._run.result["output"] = outcome.value
        if outcome.value not in (None, ""):
            entry.messages.append(self._attempt.say(outcome.text))

    async def _results_in_words(self, log: Sequence[Message]) -> str:
        """The latest results, whole and in the order of their calls; or a handler's reply."""
        if log[-1].role != "tool":
            return log[-1].text
        asked = next(message for message in reversed(log) if message.calls)
        read = partial(messages.after, thread=self._attempt.thread, position=asked.position)
        texts = {result.call_id: result.text for result in await self._engine.database.read(read)}
        return "\n".join(texts[call.id] for call in asked.calls)

    def _was_answered(self, last: Message) -> bool:
        """By tools or by a handler. A steering message, or a correction, must reach the model."""
        return last.role == "tool" or (last.internal and not self._mismatches)

    def _is_done(self, log: Sequence[Message], *next_moves: Move) -> bool:
        sequences = self._terms.endings.get("sequences")
        if not sequences:
            return False
        turn = [message for message in log if message.run == self._run.turn_of]
        return endings.is_done(sequences, [*endings.moves(turn, self._run.agent), *next_moves])

    def _is_going_round(self) -> bool:
        """The same calls or words, with the same answers, again and again. News is not that."""
        exchange = sorted(self._calls.exchanged, key=str)
        self._repeats = self._repeats + 1 if exchange and exchange == self._last_exchange else 1
        self._last_exchange = exchange
        return bool(exchange) and self._repeats >= self._journal.limits.repeated_calls
