"""Other agents as an agent's tools."""

from collections.abc import Iterator, Mapping

from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.tools import ToolSpec, as_legal_name

_TASK = {"type": "string", "description": "The whole task. The agent sees nothing else."}
_DELEGATE = {"type": "object", "properties": {"message": _TASK}, "required": ["message"]}
_HANDOVER = {"type": "object", "properties": {}}


def tools(agent: Declared, others: Mapping[str, Declared]) -> Iterator[ToolSpec]:
    kinds = (
        (
            "delegate",
            agent.delegates,
            "ask_{}",
            _DELEGATE,
            "Ask the agent '{}', and get its answer.",
        ),
        (
            "handover",
            agent.handover,
            "handover_to_{}",
            _HANDOVER,
            "Let the agent '{}' answer the user.",
        ),
    )
    for source, ids, name, parameters, purpose in kinds:
        for id in filter(others.__contains__, ids):
            yield ToolSpec(
                as_legal_name(name.format(id)),
                f"{purpose.format(id)} {others[id].description}".strip(),
                parameters,
                timeout=0,  # A child has budgets of its own.
                idempotent=True,  # Calling again finds the child that was started.
                approval="never",
                source=source,
                options={"agent": id},
            )
