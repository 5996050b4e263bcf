"""Each takes an interface and a meter, checks every reply, and is timed inside `with meter`."""

from functools import partial

from tests.bench.sweep.interface import Order
from tests.bench.sweep.store import SAID


def turn(order, expected, via, meter, *, tools=0, verb="say"):
    via.offer(tools)
    for _ in meter.rounds():
        with meter:
            answer = getattr(via, verb)(order)
        assert answer == expected, str(answer)[:200]


def offering(tools):
    return partial(turn, "count", f"1 {tools} 5", tools=tools)


def calls(at_once=1, steps=1, size=0):
    return partial(turn, f"call stock {at_once} {steps} {size}", f"{at_once * steps} ok", tools=2)


def long_message(size):
    order = f"count {SAID * (size // len(SAID))}"
    return partial(turn, order, f"1 0 {len(order)}")


def tokens(count, *pause):
    return partial(turn, " ".join(["words", str(count), *pause]), "word " * count, verb="streamed")


def go_on(via, thread):
    assert int(via.say("count", thread).split()[0]) > thread.messages


def warm_thread(messages, via, meter):
    thread = via.store.thread(messages)
    for _ in meter.rounds():
        with meter:
            go_on(via, thread)


def cold_thread(messages, via, meter):
    thread = via.store.thread(messages)
    via.restart()
    go_on(via, via.store.thread(2))  # So that imports are not counted.
    with meter:
        go_on(via, thread)


def history(messages, via, meter):
    thread = via.store.thread(messages)
    for _ in meter.rounds():
        with meter:
            assert via.history(thread) == messages


def deleting(messages, via, meter):
    for _ in meter.rounds():
        thread = via.store.thread(messages)
        with meter:
            assert via.delete(thread)


def listing(via, meter):
    for _ in meter.rounds():
        with meter:
            assert via.listed()


def start_up(via, meter):
    via.stop()
    with meter:
        via.start()
        assert via.say("say ok") == "ok"


PLAIN = partial(turn, "Hello", "word " * 20)
ORDER = 'say {"product": "rye", "quantity": 2}', Order("rye", 2)

WORKLOADS = {
    "start-up": start_up,
    "plain turn": PLAIN,
    "structured output": partial(turn, *ORDER, verb="structured"),
    "message, 0.1 MB": long_message(10**5),
    "message, 1 MB": long_message(10**6),
    "tokens, burst of 500": tokens(500),
    "tokens, burst of 5,000": tokens(5000),
    "tokens, 40 paced": tokens(40, "0.005"),
    **{
        f"thread of {messages:,}, {name}": partial(workload, messages)
        for name, workload in (
            ("warm", warm_thread),
            ("restarted", cold_thread),
            ("history", history),
            ("deleting", deleting),
        )
        for messages in (1000, 10_000)
    },
    "tool turn": calls(),
    "approval": partial(turn, "call refund", "1 ok", tools=2, verb="approved"),
    "tool result, 0.5 MB": calls(size=500_000),
    "tool result, 5 MB": calls(size=5_000_000),
    "parallel calls, 10": calls(at_once=10),
    "parallel calls, 100": calls(at_once=100),
    "steps, 5": calls(steps=4),
    "steps, 50": calls(steps=49),
    "tools, 20": offering(20),
    "tools, 200": offering(200),
}
# On a store with a million messages.
CROWDED = {
    "million, start-up": start_up,
    "million, plain turn": PLAIN,
    "million, listing": listing,
    "million, deleting": partial(deleting, 20),
}
