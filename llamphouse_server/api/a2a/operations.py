"""A2A's operations. Each gives its result, or a stream of them."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.a2a import cards, sending, streams
from llamphouse_server.api.a2a.call import Call, Stream, history_length
from llamphouse_server.api.a2a.errors import NoExtendedCard, NotCancelable, Unsupported
from llamphouse_server.domain.fields import Fields, storable
from llamphouse_server.domain.runs import FINAL
from llamphouse_server.engine.a2a import push, reading, tasks
from llamphouse_server.engine.a2a.objects import Hook
from llamphouse_server.engine.a2a.reading import optional_id, required_id
from llamphouse_server.engine.a2a.spelling import REST_03, RPC_03, V1
from llamphouse_server.engine.a2a.tasks import TaskNotFound
from llamphouse_server.store import outbox
from llamphouse_server.store import tasks as listing
from llamphouse_server.store.interface import Tx

PAGE, LARGEST_PAGE = 50, 100


async def get(call: Call) -> object:
    found = await call.snapshot(required_id(call.params, "id"), history_length(call.params))
    return call.spelling.task(found.task)


async def cancel(call: Call) -> object:
    run = await call.run(required_id(call.params, "id"))
    has_ended = run.status in FINAL
    if not has_ended:
        await call.visit.engine.cancel(call.visit.caller, run.id)
    task = (await call.snapshot(run.id)).task
    if has_ended or task.status.state != "canceled":
        raise NotCancelable(f"the task '{run.id}' is already {task.status.state}")
    return call.spelling.task(task)


async def subscribe(call: Call) -> Stream:
    start = await call.snapshot(required_id(call.params, "id"))
    if start.run.status in FINAL:
        raise Unsupported(f"the task '{start.run.id}' is {start.task.status.state}; get it instead")
    return streams.of(call.visit.engine, call.spelling, start, outwait=True)


async def list_tasks(call: Call) -> object:
    params, caller = call.params, call.visit.caller
    size = PAGE if params.values.get("pageSize") is None else params.require("pageSize", int)
    if not 0 < size <= LARGEST_PAGE:
        params.refuse("pageSize", f"must be from 1 to {LARGEST_PAGE}")
    if agent := call.agent:
        call.visit.engine.roster.agent(caller, agent)
    wanted = listing.Wanted(
        caller.owner,
        [agent] if agent else caller.agents,
        optional_id(params, "contextId"),
        reading.state_in(params, "status"),
        _since(params),
    )
    after, history = _place(params), history_length(params)
    with_artifacts = bool(params.get("includeArtifacts", bool))

    def read(tx: Tx) -> Json:
        places = listing.page(tx, wanted, after, size + 1)
        runs = (tasks.find(tx, caller, id) for _, id in places[:size])
        found = (tasks.snapshot(tx, run, history, artifacts=with_artifacts) for run in runs)
        return {
            "tasks": [call.spelling.task(each.task) for each in found],
            "nextPageToken": "{!r}~{}".format(*places[size - 1]) if places[size:] else "",
            "pageSize": size,
            "totalSize": listing.count(tx, wanted),
        }

    return await call.visit.engine.database.read(read)


def _since(params: Fields) -> float | None:
    if not (given := params.get("statusTimestampAfter", str)):
        return None
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(given)).tzinfo:
            return moment.timestamp() - 1e-6  # Times are shown to the microsecond.
    return params.refuse("statusTimestampAfter", "must be a time such as 2030-01-31T12:00:00Z")


def _place(params: Fields) -> listing.Place | None:
    if not (token := params.get("pageToken", str)):
        return None
    at, _, id = token.partition("~")
    if not (at.replace(".", "", 1).isdecimal() and storable(id)):
        params.refuse("pageToken", "must be the 'nextPageToken' of an earlier page")
    return float(at), id


async def set_hook(call: Call) -> object:
    params, caller, spelling = call.params, call.visit.caller, call.spelling
    run = await call.run(required_id(params, "taskId"))
    default_id = optional_id(params, "configId") or run.id
    if spelling is REST_03 and "config" in params.values:
        params = reading.camel(params.child("config"))
    given = params if spelling is V1 else params.child("pushNotificationConfig")
    hook = reading.hook(given, default_id)
    push.check(caller, hook)
    await call.visit.engine.transact(
        partial(push.add, caller=caller, id=run.id, hook=hook, spelling=spelling, told=None)
    )
    return spelling.hook(run.id, hook)


async def get_hook(call: Call) -> object:
    task, hooks = await _hooks(call)
    id = _hook_id(call)
    for hook in hooks:
        if id in (None, hook.id):
            return call.spelling.hook(task, hook)
    raise TaskNotFound(f"the task '{task}' has no such push notification config")


async def list_hooks(call: Call) -> object:
    task, hooks = await _hooks(call)
    return call.spelling.hooks([call.spelling.hook(task, hook) for hook in hooks])


async def delete_hook(call: Call) -> object:
    run = await call.run(_task_id(call))
    id = _hook_id(call) or run.id
    await call.visit.engine.transact(
        lambda life: outbox.delete_hook(life.tx, life.run(*run.key), id)
    )
    return None if call.spelling is RPC_03 else {}


async def _hooks(call: Call) -> tuple[str, list[Hook]]:
    run = await call.run(_task_id(call))
    return run.id, await call.visit.engine.database.peek(partial(push.hooks, run=run))


def _task_id(call: Call) -> str:
    return required_id(call.params, "id" if call.spelling is RPC_03 else "taskId")


def _hook_id(call: Call) -> str | None:
    if call.spelling is RPC_03:
        return optional_id(call.params, "pushNotificationConfigId")
    return required_id(call.params, "id")


async def extended_card(call: Call) -> object:
    """The public card, and a skill for each of the agent's tools."""
    visit, roster = call.visit, call.visit.engine.roster
    if not await cards.is_keyed(visit):
        refusal = Unsupported if call.spelling is V1 else NoExtendedCard
        raise refusal("only a workspace with keys has extended cards; read the public card")
    agent = roster.agent(visit.caller, roster.choose(visit.caller, call.agent))
    skills = [
        cards.skill({"id": f"tool:{name}", "name": name, "description": text, "tags": ["tool"]})
        for name, text, *_ in (await roster.setup(visit.caller, agent.id)).terms.tools
    ]
    return cards.card(visit, call.prefix, agent, keyed=True, more_skills=skills)


CALLS: dict[str, Callable[[Call], Awaitable[object]]] = {
    "send": sending.send,
    "get": get,
    "list": list_tasks,
    "cancel": cancel,
    "set_hook": set_hook,
    "get_hook": get_hook,
    "list_hooks": list_hooks,
    "delete_hook": delete_hook,
    "extended_card": extended_card,
}
STREAMS: dict[str, Callable[[Call], Awaitable[Stream]]] = {
    "stream": sending.stream,
    "subscribe": subscribe,
}
