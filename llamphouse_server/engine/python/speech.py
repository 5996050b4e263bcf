"""The text that a Python agent streams. A replay sends only what the feed does not have yet."""

from collections.abc import Callable, Sequence
from typing import Any

from llamphouse_server.domain.events import Event, unfinished_text
from llamphouse_server.domain.messages import Message
from llamphouse_server.engine.attempt import Attempt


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
        self._others_stored = sum(kind in ("custom", "artifact") for _, kind, _ in stored)
        self._pieces: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def attach(self, attempt: Attempt) -> None:
        earlier = getattr(self, "attempt", None)
        attempt.text_began = earlier.text_began if earlier else self._began * bool(self._ahead)
        self.attempt = attempt

    def send(self, text: str) -> None:
        self._pieces.append(text)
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

    def emit(self, kind: str, data: Any) -> None:
        if self._others_stored:
            self._others_stored -= 1
        else:
            self.attempt.show(kind, data, at_once=self._at_once)

    def close(self, text: str) -> Message:
        """`text` takes the place of what was streamed. Commit the message before any await."""
        if self.attempt.text_began and (self._ahead or not text.startswith(self.text.rstrip())):
            self.attempt.reset()
        self.forget()
        self._ahead = ""
        return self.attempt.say(text)

    def forget(self) -> None:
        self._pieces.clear()
