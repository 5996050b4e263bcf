"""Push notifications: a task's hooks lie in the outbox, and are due whenever it comes to rest."""

from llamphouse.wire import strict_json
from llamphouse_server.access.allowlist import check_allowed, is_loopback, read_address
from llamphouse_server.domain.errors import Forbidden, Invalid
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine.a2a import tasks
from llamphouse_server.engine.a2a.objects import Hook
from llamphouse_server.engine.a2a.spelling import RPC_03, V1, Spelling
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import outbox
from llamphouse_server.store.interface import Tx, load

HOOKS_A_TASK = 10


def check(caller: Caller, hook: Hook) -> None:
    """A caller with no key who is on this machine could call this machine's addresses itself."""
    url = read_address("a push notification's 'url'", hook.url)
    if not (caller.operator and not caller.key and is_loopback(url.origin.host)):
        try:
            check_allowed(caller, "url", hook.url)
        except Forbidden as refusal:
            raise Invalid(str(refusal)) from None


def add(
    life: Lifecycle, caller: Caller, id: str, hook: Hook, spelling: Spelling, told: int | None
) -> None:
    """The hook hears of every rest after the event `told`, which by default is the latest."""
    run = life.run(*tasks.find(life.tx, caller, id).key)
    if len({hook.id, *(each.id for each in hooks(life.tx, run))}) > HOOKS_A_TASK:
        raise Invalid(f"a task may have {HOOKS_A_TASK} push notification configs; delete one")
    content = {"version": spelling.version, "hook": hook}
    told = run.seq if told is None else told
    outbox.put_hook(life.tx, run, hook.id, caller.key or "", hook.url, content, told)


def hooks(tx: Tx, run: Run) -> list[Hook]:
    return [Hook(*content["hook"]) for content in outbox.hooks(tx, run)]


def notification(tx: Tx, run: Run, stored: str) -> tuple[dict[str, str], bytes]:
    """The headers and the body that tell a hook of the task as it is now."""
    content = load(stored)
    hook, spelling = Hook(*content["hook"]), V1 if content["version"] == V1.version else RPC_03
    headers = {}
    if hook.token:
        headers["X-A2A-Notification-Token"] = hook.token
    if hook.scheme and hook.credentials:
        headers["Authorization"] = f"{hook.scheme} {hook.credentials}"
    task = tasks.snapshot(tx, run, history=0).task
    return headers, strict_json.encode(spelling.reply(task))
