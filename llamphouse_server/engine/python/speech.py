"""The text that a Python agent streams. A replay sends only what the feed does not have yet."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from llamphouse_server.domain.events import Event, unfinished_text
from llamphouse_server.domain.messages import Message
from llamphouse_server.engine.workers.attempt import Attempt


class Speech:
    attempt: Attempt

    def __init__(
        self, stored: Sequence[Event], is_behind: Callable[[], bool], durable: bool
    ) -> None:
        """While it `is_behind`, the text belongs to a message that has already been stored."""
        self._is_behind = is_behind
        # A durable agent's events wait for their commit, so the feed says exactly what was seen.
        self._at_once = not durable
        self._began, self._ahead = unfinished_text(stored)
        self._pieces: list[str] = []
        self._by_step: dict[str, list[str]] = {}

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def attach(self, attempt: Attempt) -> None:
        earlier = getattr(self, "attempt", None)
        attempt.text_began = earlier.text_began if earlier else self._began * bool(self._ahead)
        self.attempt = attempt

    @contextmanager
    def recording(self, step: str) -> Iterator[list[str]]:
        """What a step sends and leaves unstored. A replay that skips the step needs it."""
        self._by_step[step] = []
        try:
            yield self._by_step[step]
        finally:
            del self._by_step[step]

    def send(self, text: str, steps: Sequence[str]) -> None:
        self._pieces.append(text)
        for step in steps:
            self._by_step.get(step, []).append(text)
        if self._is_behind():
            return
        if self._ahead.startswith(text):
            self._ahead = self._ahead[len(text) :]
            return
        new = text[len(self._ahead) :]
        if not text.startswith(self._ahead):
            self.attempt.reset()
            new = self.text
        self._ahead = ""
        self.attempt.delta(new, at_once=self._at_once)

    def retract(self, text: str) -> None:
        """Take back the text that was sent last."""
        if not (text and self.text.endswith(text)):
            return
        for pieces in self._pieces, *self._by_step.values():
            pieces[:] = ["".join(pieces).removesuffix(text)]
        if self.attempt.text_began:
            self.attempt.reset()
            self._ahead = ""
            if self.text:
                self.attempt.delta(self.text, at_once=self._at_once)

    def close(self, text: str) -> Message:
        """`text` takes the place of what was streamed. Commit the message before any await."""
        if self.attempt.text_began and (self._ahead or not text.startswith(self.text.rstrip())):
            self.attempt.reset()
        self.forget()
        self._ahead = ""
        return self.attempt.say(text)

    def forget(self) -> None:
        for pieces in self._pieces, *self._by_step.values():
            pieces.clear()
