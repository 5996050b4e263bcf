"""An agent that a remote caller defines has the caller's tools and the operator's models, only."""

import json
from collections.abc import Callable, Iterable

from llamphouse_server.domain.agents import HOST_KEYS, Declared
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.limits import Limits
from llamphouse_server.domain.owners import Caller


def check_entry(entry: Fields, caller: Caller) -> None:
    if caller.agents is not None:
        raise Forbidden("this key is limited to certain agents, so it may not define its own")
    for key in (*HOST_KEYS, "paths", "mcpServers", "command", "url"):
        if key in entry.values:
            raise _only_in_a_file(f"'{key}'")
    text = json.dumps(entry.values)
    for source in ("{env:", "{path:"):
        if source in text:
            raise _only_in_a_file(f"'{source}…}}'")


def check_agent(
    agent: Declared,
    hosts_tools: Iterable[str],
    offered: Callable[[str | None], bool],
    limits: Limits,
) -> None:
    if not offered(agent.model):
        raise _only_in_a_file(f"a model that the server does not list ('{agent.model}')")
    if agent.steps and agent.steps > limits.steps:
        raise _only_in_a_file(f"more than the server's limit of {limits.steps} 'steps'")
    if any(grant.paths is not None for grant in agent.grants):
        raise _only_in_a_file("'paths'")
    # One regular expression can keep the whole server busy.
    if any("C[" in sequence for sequence in agent.endings.get("sequences", ())):
        raise _only_in_a_file("C[regex] in 'done_sequences'")
    for name in hosts_tools:
        raise _only_in_a_file(f"the built-in tool '{name}'")


def _only_in_a_file(what: str) -> Forbidden:
    return Forbidden(
        f"an agent that a remote caller defines may not use {what};"
        " the operator can declare it in the workspace's .lampson/agents"
    )
