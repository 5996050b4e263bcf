"""A run as server-sent events: one chunk for each batch of its feed.

No frame has an `id:` line, since a heartbeat after one breaks the official client.
"""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from llamphouse.wire.strict_json import encode
from llamphouse_server.api.assistants.run_object import RunObject
from llamphouse_server.api.assistants.steps import BROKEN, Change, Steps
from llamphouse_server.api.openai.errors import error_frame, fault_of
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine.engine import Engine

_DELTA = (
    b'event: thread.message.delta\ndata: {"id":"%b","object":"thread.message.delta","delta":'
    b'{"content":[{"index":0,"type":"text","text":{"value":%b,"annotations":[]}}]}}\n\n'
)
_DONE = b"event: done\ndata: [DONE]\n\n"


def frame(name: str, data: bytes) -> bytes:
    return b"event: thread.%b\ndata: %b\n\n" % (name.encode(), data)


async def chunks(
    engine: Engine, run: Run, shown: RunObject, steps: Steps, after: int, opening: bytes = b""
) -> AsyncGenerator[bytes, None]:
    """`steps` has taken the events up to `after`, which is 0 for a new run."""
    queued = shown.under_way("queued")
    starting = frame("run.in_progress", shown.under_way("in_progress"))
    if after:
        starting = frame("run.queued", queued) + starting
    else:
        opening += frame("run.created", queued) + frame("run.queued", queued)
        if run.status != "queued":
            opening, starting = opening + starting, b""
    del queued
    try:
        async with aclosing(engine.follow(run, after)) as batches:
            async for now, events in batches:
                changes = steps.take(events)
                frames, broken = _frames(changes)
                _, last, result = events[-1]
                if starting and (frames or last == "done"):
                    # The step that was waiting completes before the run goes on.
                    answered = bool(changes) and changes[0][0] == "run.step.completed"
                    frames.insert(answered, starting)
                    starting = b""
                if broken:
                    frames.append(error_frame(_broken_off(run), "error"))
                elif last == "done":
                    status, data = shown.at_rest(result, now.ended_at)
                    frames.append(frame(f"run.{status}", data))
                    # Or a reader of nothing but text would take half an answer for a whole one.
                    raises = status == "failed" and steps.lost_text
                    frames.append(error_frame(fault_of(result), "error") if raises else _DONE)
                if chunk := opening + b"".join(frames):
                    opening = b""
                    yield chunk
                if broken:
                    return
    except Fault as fault:
        yield error_frame(fault, "error")


def _frames(changes: list[Change]) -> tuple[list[bytes], bool]:
    """And whether the stream must end after them."""
    frames, previous, data = [], None, b""
    for name, value in changes:
        if name == "message.delta":
            frames.append(_DELTA % (value[0].encode(), encode(value[1])))
        elif name == BROKEN:
            return frames, True
        else:
            if value is not previous:
                previous, data = value, encode(value)
            frames.append(frame(name, data))
    return frames, False


def _broken_off(run: Run) -> Fault:
    return Fault(
        "the text so far was withdrawn, and the answer is being written again; discard that text,"
        f" poll the run '{run.id}' of the thread '{run.thread}', and then list its messages",
        code="answer_restarted",
    )
