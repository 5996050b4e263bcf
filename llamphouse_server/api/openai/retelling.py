"""A run's text for protocols that cannot take any of it back.

After a `reset`, a new attempt that repeats what was sent goes on where the last one stopped.
"""

from llamphouse_server.domain.errors import Fault


class Withdrawn(Fault):
    status, code = 502, "text_withdrawn"

    def __init__(self) -> None:
        super().__init__(
            "the model broke off and then answered differently, so the text so far is void;"
            " discard it, and send the request again"
        )


# The text to send now, and whether it begins the message anew and makes all before it void.
# A plain tuple, since there is one for each token.
News = tuple[str, bool]


class Retelling:
    """One message at a time."""

    __slots__ = ("_held", "_old", "_sent")

    def __init__(self) -> None:
        self._sent: list[str] = []
        self._old: str | None = None  # What an attempt has yet to repeat.
        self._held = ""  # Of this attempt: opening white space, or the text that it has repeated.

    @property
    def sent(self) -> str:
        return "".join(self._sent)

    @property
    def is_behind(self) -> bool:
        """Whether some of what was sent has been reset and not repeated."""
        return self._old is not None

    def delta(self, text: str) -> News:
        if self._sent and self._old is None:
            self._sent.append(text)
            return text, False
        whole = self._held = self._held + text
        old = self._old or ""
        if whole.isspace() or (old.startswith(whole) and old != whole):
            return "", False
        self._sent, self._old, self._held = [whole] * bool(whole), None, ""
        return (whole[len(old) :], False) if whole.startswith(old) else (whole, True)

    def reset(self) -> None:
        self._old, self._held = self.sent or None, ""

    def close(self, whole: str) -> News:
        """The message is `whole`. White space that was sent after it does no harm."""
        sent = self.sent
        self._sent, self._old, self._held = [], None, ""
        if whole.startswith(sent) or whole.rstrip() == sent.rstrip():
            return whole[len(sent) :], False
        return whole, True
