"""Holding what an app saw, and what its tools did, against what was stored."""

import json
from collections import Counter, defaultdict

from llamphouse import LampsonError

# The kinds that are shown only once they are stored. A `done` is repeated to every reader.
STORED_FIRST = {"assistant", "tool_call", "tool_result", "approval"}


def shown(events):
    """The text on a reader's screen since the last tool result."""
    text = ""
    for event in events:
        if event["kind"] in ("reset", "tool_result"):
            text = ""
        elif event["kind"] == "delta":
            text += event["data"]
    return text


def in_order(events):
    numbers = [event["seq"] for event in events]
    return numbers == sorted(set(numbers))


def audit(rig, threads):
    """`threads` gives the thread of each message that was sent."""
    lampson = rig.client()
    broken = [f"error: {record}" for record in _records(rig, "errors")]
    for thread in dict.fromkeys(threads.values()):
        if lampson.ask("next", thread=thread, timeout=60)["text"] != "ready":
            broken.append(f"unanswered: {thread}")
    histories = {thread: lampson.history(thread) for thread in set(threads.values())}

    streams = defaultdict(list)
    for text, reader, event in _records(rig, "seen"):
        streams[text, reader].append(event)
    for (text, _), events in streams.items():
        if [message["text"] for message in histories[threads[text]]].count(text) != 1:
            broken.append(f"lost or doubled: {text}")
        broken += [f"{flaw}: {text}" for flaw in _flaws(lampson, text, events)]

    effects = defaultdict(list)
    for _, order, key in _records(rig, "ledger"):
        effects[order].append(key)
    for order, keys in effects.items():
        if len(set(keys) if order.startswith("mark") else keys) > 1:
            broken.append(f"repeated: {order}")

    figures = Counter(
        {
            "messages acknowledged": len({text for text, _ in streams}),
            "effects": len(effects),
            "idempotent calls run again": sum(len(keys) > 1 for keys in effects.values()),
            "threads": len(histories),
        }
    )
    for messages in histories.values():
        for order, told in _told(messages).items():
            unknown = any("outcome_unknown:" in text for text in told)
            figures["calls with an unknown outcome"] += unknown
            figures["repeats refused"] += any("an equal call" in text for text in told)
            if not unknown and ("acted" in told) != (order in effects):
                broken.append(f"untrue result: {order} {told}")
    if not rig.is_intact():
        broken.append("damaged database")
    return figures, broken


def _flaws(lampson, text, events):
    if not in_order(events):
        yield "disorder"
    last = events[-1]
    stored = []
    try:
        for event in lampson.resume(last["run"]):
            stored += [event] * (event["seq"] <= last["seq"])
    except LampsonError as error:
        # A run that its killed app never came back for lingers, until its timeout or until later
        # kills have used up its recoveries.
        if error.code not in ("timeout", "crash_loop") or last["kind"] == "done":
            yield f"failed ({error})"
    seen, kept = ([e for e in each if e["kind"] in STORED_FIRST] for each in (events, stored))
    if seen != kept:
        yield "the stream differs from the store"
    if (
        last["kind"] == "done"
        and not last["data"]["text"] == shown(events) == f"All done for {text}"
    ):
        yield f"wrong answer ({last['data']['stopped']}, {shown(events)!r})"


def _told(messages):
    """The results that the model got for each order."""
    orders, told = {}, defaultdict(list)
    for message in messages:
        orders |= {each["id"]: each["args"]["order"] for each in message.get("tool_calls", ())}
        if message["role"] == "tool":
            told[orders[message["call_id"]]].append(message["text"])
    return told


def _records(rig, name):
    path = rig.folder / name
    return map(json.loads, path.read_text().splitlines() if path.exists() else ())
