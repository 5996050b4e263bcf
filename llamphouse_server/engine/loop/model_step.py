"""One answer from a model: through its fallbacks, and through whatever it finds too long or bad.

A remedy changes only this step's view of the thread. It is stored once the model has accepted it,
so that a message which can never fit, or a wrong setting, costs the thread nothing.
"""

import time
from dataclasses import replace

from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Step
from llamphouse_server.engine import history, reports
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.loop import compaction
from llamphouse_server.engine.transcripts import Transcript
from llamphouse_server.engine.workers.attempt import Entry
from llamphouse_server.models import calling
from llamphouse_server.models.catalog import Catalog
from llamphouse_server.models.interface import ModelFault, Prompt, Reply
from llamphouse_server.models.model import Model

MOST_REMEDIES = 6
FEWEST_TOKENS = 16  # OpenAI refuses a lower cap on a reply.


async def ask_model(
    journal: Journal, catalog: Catalog, transcript: Transcript, last_word: str | None
) -> tuple[Reply, Entry]:
    """With `last_word`, the model is told that, and may call no tool."""
    names = list(journal.setup.terms.prompts)
    for name, fallback in zip(names, [*names[1:], None], strict=True):
        try:
            return await _Step(journal, catalog.chain(name)[0], transcript, last_word).take()
        except ModelFault as fault:
            if not fallback:
                raise
            journal.attempt.warn(f"{fault}; falling back on '{fallback}'")
    raise AssertionError("a setup has at least one model")


class _Step:
    def __init__(
        self, journal: Journal, model: Model, transcript: Transcript, last_word: str | None
    ) -> None:
        self._journal, self._model, self._transcript = journal, model, transcript
        self._run = journal.attempt.run
        self._closing = [Message("user", last_word)] if last_word else []
        self._view = history.valid(transcript.messages)
        if count := journal.setup.terms.last_messages:
            self._view = history.last(self._view, count)
        self._entry = Entry()
        self._digest = ""

    async def take(self) -> tuple[Reply, Entry]:
        journal, began = self._journal, time.time()
        first_digest = await self._recall() if self._has_digest() else None
        await self._stay_inside_window()
        remedies = 0
        while True:
            try:
                coming = Step(journal.next_key, 0, "model", "started", {"model": self._model.id}, 0)
                with journal.span(coming):
                    reply = await calling.ask(self._model, self._prompt(), journal.attempt)
                break
            except ModelFault as fault:
                remedies += 1
                if remedies > MOST_REMEDIES or not await self._remedy(fault):
                    raise _explained(fault) from None
        self._transcript.tokens = reply.usage.input + reply.usage.output
        journal.spend(reply.usage)
        self._run.result["steps"] += 1
        data = {"model": self._model.id, "finish": reply.finish, "usage": reply.usage._asdict()}
        if first_digest is not None:
            data["digest"] = first_digest
        self._entry.steps.append(journal.step("model", "done", data, began))
        if self._entry.withheld:
            journal.attempt.warn("earlier messages that the model cannot take are now left out")
        return reply, self._entry

    def _has_digest(self) -> bool:
        asked = self._run.request.get("extra", {}).get("digest") is True
        return asked or reports.DIGEST_RULE in self._journal.setup.terms.prompts[self._model.id]

    async def _recall(self) -> str | None:
        """Take the run's digest. It is given back if no step has kept it yet."""
        from llamphouse_server.knowledge.recall.digest import for_run

        if (kept := reports.digest_in(self._journal.steps.values())) is not None:
            self._digest = kept
            return None
        self._digest = await self._journal.attempt.fenced(lambda life: for_run(life.tx, self._run))
        return self._digest

    def _prompt(self) -> Prompt:
        setup, settings = self._journal.setup, self._journal.setup.terms.settings
        forced = settings.get("tool_choice") not in (None, "none")
        if forced and self._run.result["steps"]:  # Or it could never answer.
            settings = settings | {"tool_choice": None}
        view, left = self._view, setup.terms.tokens_left(self._run.usage)
        if "output" in left:
            usual = settings.get("max_tokens") or self._model.settings.get("max_tokens")
            cap = max(left["output"], FEWEST_TOKENS)
            settings = settings | {"max_tokens": min(cap, usual or cap)}
        if "input" in left:
            fixed = len(setup.content) + len(self._digest)
            view = history.newest(view, left["input"] * history.BYTES_A_TOKEN - fixed)
        return Prompt(
            reports.system_prompt(self._run, setup, self._model.id, self._digest),
            view + self._closing,
            setup.offered,
            not self._closing,
            self._run.request.get("output"),
            settings,
        )

    def _size(self) -> int:
        return sum(map(history.size, self._view))

    async def _stay_inside_window(self) -> None:
        if not self._model.compact_at:
            return
        limit = self._model.compact_at * history.BYTES_A_TOKEN
        size, fixed = self._size(), len(self._journal.setup.content) + len(self._digest)
        counted = max(size + fixed, self._transcript.tokens * history.BYTES_A_TOKEN)
        if counted > limit:
            # Scaled, since the provider may count more tokens than the bytes suggest.
            room = max(limit * (size + fixed) // counted - fixed, limit // 4)
            await self._shorten(room * 3 // 4)

    async def _remedy(self, fault: ModelFault) -> bool:
        """Change the view in a way that may help. False if there is none left."""
        if fault.kind == "rejected":
            return self._withhold(self._unanswered()) or self._drop_old_images()
        if fault.kind != "overflow":
            return False
        size = self._size()
        bulky = [message for message in self._unanswered() if history.size(message) > size // 2]
        return self._withhold(bulky) or await self._shorten(size // 2)

    def _unanswered(self) -> list[Message]:
        """What earlier runs left that no model has taken yet: the likely cause of a refusal."""
        found = []
        for message in reversed(self._view):
            if message.role == "assistant":
                break
            if self._is_older(message) and not message.withheld:
                found.append(message)
        return found

    def _is_older(self, message: Message) -> bool:
        """Than this run's request, which may have been added to the thread before the run began."""
        if message.run:
            return message.run != self._run.turn_of
        return bool(0 < message.created_at < self._run.request.get("last_turn_at", 0))

    def _withhold(self, messages: list[Message]) -> bool:
        self._entry.withheld += [message.position for message in messages]
        self._view = history.valid(
            [replace(m, withheld=True) if m in messages else m for m in self._view]
        )
        return bool(messages)

    def _drop_old_images(self) -> bool:
        """A thread may have moved to a model that cannot see."""
        old = [m for m in self._view if m.images and self._is_older(m)]
        self._view = [
            replace(m, images=(), text=f"{m.text}\n(An image is left out.)") if m in old else m
            for m in self._view
        ]
        return bool(old)

    async def _shorten(self, room: int) -> bool:
        before, view, run = self._size(), self._view, self._run.turn_of
        start = compaction.boundary(view, room // 2)
        while start < len(view) - 1 and view[start].position <= view[0].covers:
            start += 1  # A new summary covers at least what the last did.
        request = history.newest_request(view)
        kept = [message for message in view[:start] if message is request]
        covered = [message for message in view[:start] if message not in kept]
        if sum(map(history.size, covered)) > room // 4:
            began = time.time()
            text, usage = await compaction.summarise(self._model, covered, room * 4 // 3)
            self._journal.spend(usage)
            data = {"model": self._model.id, "usage": usage._asdict()}
            self._entry.steps.append(self._journal.step("summary", "done", data, began))
            covers = max(view[start].position - 1, view[0].covers)
            summary = Message("summary", text, run=run, internal=True, covers=covers)
            summary.keeps = request.position if request and request.position <= covers else 0
            self._entry.messages = [summary]
            self._entry.floor = summary.keeps - 1 if summary.keeps else covers
            self._view = [*history.since_summary([summary]), *kept, *view[start:]]
        if self._size() > room:
            self._view = compaction.with_results_cut(self._view, room)
        return self._size() < before


def _explained(fault: ModelFault) -> ModelFault:
    if fault.kind != "overflow":
        return fault
    return ModelFault(
        f"{fault}. The request does not fit the model's context window even with the history"
        " shortened; send less at a time, or use a model with a larger window",
        "overflow",
    )
