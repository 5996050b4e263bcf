"""The routes of threads and messages."""

from collections.abc import Sequence

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.assistants import objects, requests
from llamphouse_server.api.assistants.requests import body
from llamphouse_server.api.openai import files, paging
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.threads import conversations
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import json_response
from llamphouse_server.store import runs
from llamphouse_server.store.interface import Tx


async def create(visit: Visit) -> App:
    said, extra = requests.read_thread(await body(visit, requests.THREAD_KEYS))
    made = visit.engine.transact(lambda life: conversations.create(life, visit.caller, said, extra))
    return _thread(await made)


async def get(visit: Visit) -> App:
    return _thread(await visit.engine.database.peek(lambda tx: _find(tx, visit)))


async def change(visit: Visit) -> App:
    fields, id = await body(visit, ("metadata", "tool_resources")), visit.named("thread")
    new = requests.new_metadata(fields) | files.new_resources(fields)
    return _thread(
        await visit.engine.transact(
            lambda life: conversations.set_extra(life, visit.caller, id, new)
        )
    )


async def delete(visit: Visit) -> App:
    id = visit.named("thread")
    await visit.engine.transact(lambda life: conversations.delete(life, visit.caller, id))
    return json_response(objects.deleted(id, "thread"))


async def add_message(visit: Visit) -> App:
    said = requests.read_message(await body(visit, requests.MESSAGE_KEYS))
    id = visit.named("thread")
    await visit.engine.transact(lambda life: conversations.add(life, visit.caller, id, [said]))
    return json_response(objects.message(said, id))


async def page_messages(visit: Visit) -> App:
    query = visit.request.query
    window = paging.read_window(query)
    run = Fields(query, "the query").name("run_id") if query.get("run_id") else None

    def wanted(message: Message) -> bool:
        return conversations.is_said(message) and bool(message.agent or not run)

    def read(tx: Tx) -> Json:
        thread = _find(tx, visit)
        found, more = conversations.page(tx, thread, window, wanted, run)
        return paging.list_object(_messages(tx, thread, found), more)

    return json_response(await visit.engine.database.read(read))


async def get_message(visit: Visit) -> App:
    return json_response(await visit.engine.database.read(lambda tx: _message(tx, visit)))


async def change_message(visit: Visit) -> App:
    new = requests.new_metadata(await body(visit, ("metadata",)))
    ids = visit.named("thread"), visit.named("message")

    def work(life: Lifecycle) -> Json:
        conversations.set_message_extra(life, visit.caller, *ids, new)
        return _message(life.tx, visit)

    return json_response(await visit.engine.transact(work))


async def delete_message(visit: Visit) -> App:
    thread, id = visit.named("thread"), visit.named("message")

    def work(life: Lifecycle) -> None:
        _message(life.tx, visit)
        conversations.delete_message(life, visit.caller, thread, id)

    await visit.engine.transact(work)
    return json_response(objects.deleted(id, "thread.message"))


def _find(tx: Tx, visit: Visit) -> Thread:
    return conversations.find(tx, visit.caller, visit.named("thread"))


def _thread(thread: Thread) -> App:
    return json_response(objects.thread(thread.id, thread.created_at, thread.extra))


def _message(tx: Tx, visit: Visit) -> Json:
    thread = _find(tx, visit)
    found = conversations.message(tx, thread, visit.named("message"))
    if not conversations.is_said(found):
        raise NotFound(f"'{found.id}' is a tool's call or result; see the steps of its run")
    return _messages(tx, thread, [found])[0]


def _messages(tx: Tx, thread: Thread, said: Sequence[Message]) -> list[Json]:
    """Whether an agent's message is complete depends on how its run ended."""
    shown = []
    for message in said:
        cut = None
        if message.agent and (run := runs.get(tx, thread.owner, message.run or "")):
            unfinished = "unfinished" in (message.extra or ())
            cut = objects.why_cut(run.result, message.text, unfinished=unfinished)
            message.text = objects.bare_text(run.result, message.text)
        shown.append(objects.message(message, thread.id, cut))
    return shown
