"""Holding an answer to the output type that it was asked with."""

import re
from typing import TYPE_CHECKING, Any

from llamphouse.wire import strict_json
from llamphouse.wire.ids import new_id
from llamphouse.wire.routes import OUTPUT_CHECK
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

CHECK = ToolSpec(OUTPUT_CHECK, "", {}, timeout=10, idempotent=False, approval="never")


class BadOutput(Fault):
    status, code = 502, "output"

    def __init__(self, problem: str) -> None:
        super().__init__(f"the answer did not fit the output type {problem}")


async def check(engine: "Engine", run: Run, value: Any) -> str | None:
    """Keep `value` as the run's output, or say what is wrong with it."""
    if "output" not in run.request:
        return None
    if "checks_output" in run.request:
        args = {"value": value}
        request = {"call_id": new_id("call"), "name": OUTPUT_CHECK, "args": args, "ctx": {}}
        verdict = await engine.checker(run).call(run, CHECK, request)
        # With no client to ask it passes here. Whoever reads the result checks it again.
        if verdict.status == "done" and verdict.value:
            return str(verdict.value)
    else:
        from llamphouse_server.engine.schemas.schema_check import problems

        if wrong := problems(run.request["output"], value):
            return "; ".join(wrong)
    run.result["output"] = value
    return None


async def require(engine: "Engine", run: Run, value: Any) -> None:
    """For an answer that no model can be asked to correct."""
    if problem := await check(engine, run, value):
        raise BadOutput(f"that was asked for: {problem}")


def value_in(text: str) -> Any:
    """The JSON in an answer, which models like to fence. Bare text may be a string or a choice."""
    for source in (text, unfenced(text)):
        try:
            return strict_json.decode(source, strict_json.MAX_DEPTH // 2)
        except ValueError:
            continue
    return text.strip()


def unfenced(text: str) -> str:
    fenced = re.search(r"^```(?:json)?\s*\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return fenced[1].strip() if fenced else text
