"""The app that the crash harness kills. Each line of its input is a batch of messages to send."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from llamphouse import Lampson, LampsonError, tool


def note(name, *record):
    """One write, so that a kill leaves no half line."""
    with open(name, "ab", buffering=0) as file:
        file.write(json.dumps(record).encode() + b"\n")


def act(order, ctx):
    note("ledger", ctx["run"], order, ctx["idempotency_key"])
    time.sleep(0.003)
    return "acted"


# A server learns that an app died in a tool only from the call's time-out.
@tool(timeout=0.5)
def charge(order: str, ctx: dict) -> str:
    """Take the money."""
    return act(order, ctx)


@tool(timeout=0.5, approval=True)
def ship(order: str, ctx: dict) -> str:
    """Send the goods."""
    return act(order, ctx)


@tool(timeout=0.5, idempotent=True)
def mark(order: str, ctx: dict) -> str:
    """Set a flag."""
    return act(order, ctx)


def converse(lampson, thread, text):
    try:
        for event in lampson.stream(text, thread=thread, idempotency_key=text, timeout=60):
            note("seen", text, os.getpid(), event)
    except LampsonError as error:
        note("errors", text, error.code, str(error))


if __name__ == "__main__":
    options = {"tools": [charge, ship, mark], "on_approval": lambda _: True}
    with Lampson(**json.loads(sys.argv[1]), **options) as lampson, ThreadPoolExecutor() as pool:
        lampson.agents()
        print("ready", flush=True)
        for line in sys.stdin:
            list(pool.map(lambda message: converse(lampson, *message), json.loads(line)))
            print("done", flush=True)
