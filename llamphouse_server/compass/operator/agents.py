"""The workspace's agents, and the values of their config parameters."""

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.operator.asking import named
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import Fault, Invalid
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import LOCAL, Caller
from llamphouse_server.engine.engine import Engine
from llamphouse_server.store.interface import scope


async def listing(visit: Visit, viewer: Viewer) -> Json:
    """Of what is declared alone, since resolving an agent's tools may start its MCP servers."""
    return {"agents": [_report(visit.engine, each) for each in visit.engine.roster.agents.values()]}


async def agent(visit: Visit, viewer: Viewer) -> Json:
    engine, declared = visit.engine, _declared(visit)
    report: Json = _report(engine, declared) | {"instructions": declared.instructions, "tools": []}
    try:
        setup = await engine.roster.setup(Caller(), declared.id)
    except Fault as fault:
        report["warnings"].append(str(fault))
    else:
        report["warnings"] = setup.terms.warnings
        report["model"] = ", then ".join(filter(None, setup.terms.prompts)) or report["model"]
        report["tools"] = [spec._replace(options=None)._asdict() for spec in setup.offered]
    if code := declared.code:
        report["params"] = code.describe_config()
        report["config"] = await code.stored_config(engine.database)
    return report


async def set_config(visit: Visit, viewer: Viewer) -> Json:
    declared, values = _declared(visit), Fields(await visit.json(), "the request").values
    if not declared.code:
        raise Invalid(f"the agent '{declared.id}' has no config parameters; edit its file")
    return {"config": await declared.code.set_config(visit.engine.database, values)}


def _declared(visit: Visit) -> Declared:
    scope.set(LOCAL)  # Whose the stored config is.
    return visit.engine.roster.agent(Caller(), named(visit, "agent"))


def _report(engine: Engine, agent: Declared) -> Json:
    shown = ("id", "description", "kind", "model", "permission", "delegates", "handover")
    return {name: getattr(agent, name) for name in shown} | {
        "name": agent.code.agent.name if agent.code else agent.id,
        "grants": [grant.pattern for grant in agent.grants],
        "warnings": engine.roster.warnings(agent),
    }
