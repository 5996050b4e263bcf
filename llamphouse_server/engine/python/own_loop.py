"""The built-in model loop as a Python agent's child, with the functions and client lent to it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from llamphouse.tools.shapes import Shape
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.requests import Overrides
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec, read_tool
from llamphouse_server.engine.children import Errand
from llamphouse_server.engine.hosts.functions import Functions
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.engine.python import actions
from llamphouse_server.engine.python.child_call import ChildCall
from llamphouse_server.engine.python.session import Session


async def ask(
    session: Session,
    prompt: str | None,
    instructions: str | None,
    model: Any,
    tools: Sequence[Any] | None,
    output: Any,
) -> Any:
    engine, agent, terms = session.engine, session.program.agent, session.journal.setup.terms
    run, shape = session.attempt.run, None if output is None else Shape(output)
    [(callers_model, usual)] = terms.prompts.items()
    if any(isinstance(tool, str) for tool in tools or ()):
        raise ValueError("ask_model takes functions and schemas; name a host's tool on the agent")
    if tools is None:
        tools, functions = agent.tools or (), session.program.functions
    else:
        functions = Functions(filter(callable, tools), "code")
    callers = []
    if prompt is None:  # A question on the side has no caller to run them.
        callers = [_callers_function(tool) for tool in tools if isinstance(tool, dict)]
        callers += [spec for spec in terms.tools if spec.source == "caller"]
        await actions.store_streamed(session)
    if model is None:
        model = agent.model if _is_client(agent.model) else callers_model or None
    spent = run.usage.input + run.usage.output
    overrides = Overrides(
        instructions=usual if instructions is None else instructions,
        settings=terms.settings,
        tools=(*callers, *functions.specs.values()),
        budget_tokens=terms.budget_tokens and max(terms.budget_tokens - spent, 1),
        allowance={way: max(left, 1) for way, left in terms.tokens_left(run.usage).items()},
        last_messages=terms.last_messages,
        as_model=True,
    )

    @contextmanager
    def lend(errand: Errand) -> Iterator[Errand]:
        with ExitStack() as lent:
            name = model
            if _is_client(model):
                client, name = model if isinstance(model, tuple) else (model, None)
                name = callers_model or name if model is agent.model else name
                name = lent.enter_context(engine.catalog.borrowed(client, name, errand.run))
            for hosts, host in (engine.code, functions), (engine.checkers, shape and _Check(shape)):
                if host:
                    hosts[errand.run] = host
                    lent.callback(hosts.pop, errand.run, None)
            yield errand._replace(overrides=overrides._replace(model=name))

    asked = run.request.get("output") if prompt is None else None
    errand = Errand("", run.agent, prompt, None, overrides, shape.schema if shape else asked)
    result = await ChildCall(session, errand, lend).result()
    if result["stopped"] == "budget" and (shape or prompt is not None):
        session.check_budget()
    return shape.convert(result.get("output")) if shape else result["text"]


def _is_client(model: Any) -> bool:
    return not (model is None or isinstance(model, str))


def _callers_function(schema: Json) -> ToolSpec:
    """In the form of Chat Completions, or of Responses."""
    fields = Fields(schema, "an agent's tool", error=BadConfig)
    fields.choice("type", ("function",))
    function = fields.child("function") if "function" in schema else fields
    return read_tool(function)._replace(source="caller")


class _Check(NamedTuple):
    shape: Shape

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        try:
            self.shape.convert(request["args"]["value"])
        except ValueError as mismatch:
            return Outcome("done", str(mismatch))
        return Outcome("done", None)
