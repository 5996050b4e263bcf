"""From a thread's log to a history that every provider accepts, whatever happened to the thread."""

from collections.abc import Sequence
from dataclasses import replace

from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.engine import outcomes

BYTES_A_TOKEN = 4
IMAGE_TOKENS = 1000
SUMMARY_OPENING = "Summary of the conversation so far, which replaces its earlier messages:\n\n"


def valid(log: Sequence[Message]) -> list[Message]:
    """Each call is followed by one result, in the order of the calls, and nothing is empty."""
    results = {message.call_id: message for message in log if message.role == "tool"}
    history: list[Message] = []
    for message in log:
        if message.withheld or message.role == "tool":
            continue
        if message.calls:
            history.append(message)
            history += [_result(call, results.get(call.id)) for call in message.calls]
        elif message.images or (message.text and not message.text.isspace()):
            history.append(message)
    return history


def _result(call: Call, stored: Message | None) -> Message:
    if stored and not stored.withheld:
        return stored
    if stored:
        return replace(stored, text="(The tool ran, but its result cannot be shown.)", images=())
    text = outcomes.unknown("no result was recorded").text
    return Message("tool", text, call_id=call.id, tool=call.name, failed=True)


def since_summary(log: list[Message]) -> list[Message]:
    """The latest summary, and what it does not cover. The request in hand stays verbatim."""
    summary = next((message for message in reversed(log) if message.role == "summary"), None)
    if not summary:
        return log
    return [
        Message("user", SUMMARY_OPENING + summary.text, internal=True, covers=summary.covers),
        *(
            message
            for message in log
            if message.role != "summary"
            and (message.position > summary.covers or message.position == summary.keeps)
        ),
    ]


def newest_request(history: Sequence[Message]) -> Message | None:
    return next((m for m in reversed(history) if m.role == "user" and not m.internal), None)


def last(history: Sequence[Message], count: int) -> list[Message]:
    """The newest `count` messages that people see, with the calls and results among them."""
    seen = [index for index, m in enumerate(history) if m.role != "tool" and not m.calls]
    return list(history[seen[-count] if len(seen) > count else 0 :])


def newest(history: Sequence[Message], room: int) -> list[Message]:
    """The newest whole turns that fit in `room` bytes, and always the one in hand."""
    start, total = None, 0
    for index in reversed(range(len(history))):
        total += size(message := history[index])
        if total > room and start is not None:
            return list(history[start:])
        if message.role == "user" and not message.internal:
            start = index
    return list(history)


def with_result_cut(message: Message, limit: int) -> Message:
    if message.role != "tool" or len(message.text) <= limit:
        return message
    return replace(message, text=cut(message.text, limit))


def cut(text: str, limit: int) -> str:
    """At most `limit` characters of the text, from both ends: conclusions often come last."""
    if len(text) <= limit:
        return text
    notice = f"\n[Truncated: the middle of these {len(text):,} characters is left out.]\n"
    room = max(limit - len(notice), 0)
    return text[: room - room // 4] + notice + text[len(text) - room // 4 :]


def size(message: Message) -> int:
    """About `BYTES_A_TOKEN` for each token that a model will count."""
    text = message.text
    total = 16 + (len(text) if text.isascii() else len(text.encode(errors="replace")))
    total += sum(len(call.name) + len(call.arguments) for call in message.calls)
    return total + len(message.images) * IMAGE_TOKENS * BYTES_A_TOKEN


def weight(message: Message) -> int:
    """About the memory that a message takes, with its encoding."""
    content = len(message.text)
    if message.calls or message.images:
        content = size(message) + sum(len(image.data) for image in message.images)
    return 600 + 2 * content
