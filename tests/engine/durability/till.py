"""Tools that record their effects, and small steps that many of these tests take."""

import threading

import pytest

from llamphouse import LampsonError, tool


class Till:
    """`charge` and `mark` do not return until `release` is set."""

    def __init__(self):
        self.effects, self.keys, self.release = [], [], threading.Event()

        @tool
        def charge(amount: int) -> str:
            """Take money."""
            self.effects.append(("charge", amount))
            self.release.wait(30)
            return "charged"

        @tool(idempotent=True)
        def mark(ctx: dict) -> str:
            """Set a flag."""
            self.keys.append(ctx["idempotency_key"])
            self.release.wait(30)
            return "marked"

        @tool
        def email() -> str:
            """Send a note."""
            self.effects.append(("email",))
            return "sent"

        @tool(approval=True)
        def refund(amount: int) -> str:
            """Give money back."""
            self.effects.append(("refund", amount))
            return f"refunded {amount}"

        @tool(approval=lambda args: args["table"] != "scratch")
        def erase(table: str) -> str:
            """Empty a table."""
            self.effects.append(("erase", table))
            return "erased"

        self.tools = [charge, mark, email, refund, erase]


def until(events, kind):
    """The next event of that kind."""
    return next(event for event in events if event["kind"] == kind)


def result(events):
    return until(events, "done")["data"]


def refusal(function, *args, **options):
    with pytest.raises(LampsonError) as caught:
        function(*args, **options)
    return caught.value


def texts(lampson, role="user", thread="t"):
    return [message["text"] for message in lampson.history(thread) if message["role"] == role]


def told(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def goes_on(lampson, model, **options):
    """The request with which the thread took one more message."""
    model.rules["next"] = "ready"
    assert lampson.ask("next", thread="t", timeout=20, **options)["text"] == "ready"
    return model.requests[-1]
