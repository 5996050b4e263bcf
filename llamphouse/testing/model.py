"""The scripted model: which reply a request gets, and what is remembered of it."""

import re
import threading
import traceback
from collections import deque
from collections.abc import Callable
from typing import Self

from .completion import render
from .replies import Raw, Reply, fail
from .request import Request
from .rules import broken_rules
from .server import Server

_KEY = "sk-scripted-Zq7Lm2Xv9Rt4Bn6Kd1Wp8Hs3Fj5Cy0GuAeTo"


class ScriptedModel:
    """A strict OpenAI-compatible provider on a loopback port, listening from construction.

    A request gets the next of `replies`; after those, the first of `rules` whose key is the last
    message's text or a pattern found in it; else what `respond` returns, unless None; else
    `default`. Messages of more than `window` characters get `context_length_exceeded`.

    A request that a real provider would refuse, a script that runs out and an exception in a reply
    function each answer 400 and join `violations`, which fail the `with` block at its end.
    """

    def __init__(
        self,
        *replies: Reply,
        rules: dict[str | re.Pattern[str], Reply] | None = None,
        respond: Callable[[Request], Reply | None] | None = None,
        default: Reply | None = None,
        window: int | None = None,
    ) -> None:
        self.rules = {} if rules is None else rules
        self.respond = respond
        self.default = default
        self.window = window
        self.requests: list[Request] = []
        self.violations: list[str] = []
        self._replies = deque(replies)
        self._arrival = threading.Condition()
        self._server = Server(self._answer)

    @property
    def url(self) -> str:
        host, port = self._server.address
        return f"http://{host}:{port}/v1"

    @property
    def env(self) -> dict[str, str]:
        """The environment variables that point llamphouse, or an OpenAI client, at this model."""
        return {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": _KEY,
            "LLAMPHOUSE_MODEL": "openai:scripted",
        }

    @property
    def pending(self) -> int:
        """The number of replies not used yet."""
        return len(self._replies)

    def script(self, *replies: Reply) -> None:
        """Add replies to the end of the script."""
        self._replies.extend(replies)

    def wait(self, count: int, timeout: float = 10) -> Request:
        """Block until `count` requests have come, and return the last of them."""
        with self._arrival:
            if not self._arrival.wait_for(lambda: len(self.requests) >= count, timeout):
                raise TimeoutError(f"{len(self.requests)} of {count} requests came in {timeout} s.")
            return self.requests[count - 1]

    def close(self) -> None:
        """Stop listening and cut every connection."""
        self._server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.close()
        if not self.violations:
            return
        report = "\n- ".join(["The scripted model saw violations:", *self.violations])
        if error is None:
            raise AssertionError(report)
        error.add_note(report)

    def _answer(self, request: Request) -> Raw:
        with self._arrival:  # Requests are recorded in the order in which they take replies.
            self.requests.append(request)
            self._arrival.notify_all()
            if request.is_chat and (refusal := self._refusal(request)):
                return refusal
            reply = self._replies.popleft() if self._replies else self._unscripted
        try:
            return render(reply, request)
        except BaseException:  # pytest.fail() raises no Exception.
            return self._violation(f"a reply failed:\n{traceback.format_exc()}")

    def _refusal(self, request: Request) -> Raw | None:
        if problems := broken_rules(request):
            return self._violation("; ".join(problems))
        if self.window is not None and request.size > self.window:
            message = (
                f"This model's maximum context length is {self.window} characters, "
                f"and the messages have {request.size}."
            )
            return fail(400, message, code="context_length_exceeded")
        return None

    def _unscripted(self, request: Request) -> Reply:
        for key, ruled in self.rules.copy().items():
            if key.search(request.text) if isinstance(key, re.Pattern) else key == request.text:
                return ruled
        if self.respond and (reply := self.respond(request)) is not None:
            return reply
        if self.default is not None:
            return self.default
        return self._violation(f"the script ran out: no reply is left for {request.text!r:.200}")

    def _violation(self, problem: str) -> Raw:
        self.violations.append(problem)
        return fail(400, problem)
