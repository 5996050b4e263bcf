"""From the protocol's ids to runs, threads and items."""

import re
from collections.abc import Sequence

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.responses import items
from llamphouse_server.api.responses.response import Response
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine.threads import compacted, conversations, pauses
from llamphouse_server.engine.threads.pauses import Part
from llamphouse_server.store import runs
from llamphouse_server.store.interface import Tx

_OUTPUT = re.compile(r"(?:msg|fc)_([0-9a-f]{32})")  # An output item's id names its run.


def part(tx: Tx, caller: Caller, id: str) -> Part:
    named = re.fullmatch(r"resp_([0-9A-Za-z-]{1,128})(?:_([1-9][0-9]{0,8}))?", id)
    if named and (run := _run(tx, caller, named[1])):
        for found in pauses.parts(tx, run) if named[2] else [Part(run)]:
            if found.block == int(named[2] or 0):
                return found
    raise NotFound(f"there is no response '{id[:100]}'")


def response(tx: Tx, found: Part) -> Json:
    """As far as it has been stored."""
    built = Response(found)
    built.take(found.run, pauses.stored(tx, found))
    return built.body


def conversation(tx: Tx, caller: Caller, id: str) -> Thread:
    try:
        if named := re.fullmatch(r"conv_([0-9a-f]{32})", id):
            return conversations.find(tx, caller, f"thread_{named[1]}")
    except NotFound:
        pass
    raise NotFound(f"there is no conversation '{id[:100]}'")


def compaction(tx: Tx, caller: Caller, id: str) -> Thread:
    named = re.fullmatch(r"cmp_([0-9a-f]{32})", id)
    if named and (thread := compacted.find(tx, caller, f"thread_{named[1]}")):
        return thread
    raise NotFound(f"there is no compaction '{id[:100]}'; send the items that it was made from")


def names_stored(given: Sequence[Fields]) -> bool:
    """Otherwise `items.read_items` is enough."""
    return any(items.kind_of(item) in ("item_reference", "compaction") for item in given)


def said(tx: Tx, caller: Caller, given: Sequence[Fields]) -> list[Message]:
    """The items as messages, with what references and compactions name in their place."""
    known: dict[str, Json] = {}

    def read(item: Fields) -> list[Message]:
        if (kind := items.kind_of(item)) == "compaction":
            thread = compaction(tx, caller, item.require("encrypted_content", str))
            return compacted.as_said(tx, thread)
        return read(referred(item)) if kind == "item_reference" else items.read_items([item])

    def referred(item: Fields) -> Fields:
        id = item.require("id", str)
        if id.startswith("cmp_"):
            return item.nested({"type": "compaction", "encrypted_content": id}, "")
        named = _OUTPUT.match(id)
        if id not in known and named and (run := _run(tx, caller, named[1])):
            for each in pauses.parts(tx, run):
                known.update((output["id"], output) for output in response(tx, each)["output"])
        if id not in known:
            raise NotFound(f"no stored response has the output item '{id[:100]}'; send it whole")
        return item.nested(known[id], "")

    return [message for item in given for message in read(item)]


def person(tx: Tx, caller: Caller, given: Sequence[Fields]) -> str:
    """Whose the items are, by the newest that a stored response or compaction made for someone."""
    for item in reversed(given):
        is_compaction = items.kind_of(item) == "compaction"
        id = item.get("encrypted_content" if is_compaction else "id", str) or ""
        maker: Thread | Run | None = None
        if named := _OUTPUT.match(id):
            maker = runs.get(tx, caller.owner, f"run_{named[1]}")
        elif id.startswith("cmp_"):
            maker = compaction(tx, caller, id)
        if maker and maker.person:
            return maker.person
    return ""


def _run(tx: Tx, caller: Caller, name: str) -> Run | None:
    run = runs.get(tx, caller.owner, f"run_{name}")
    if run:
        caller.check(run.root["agent"])
    return run if run and run.status != "merged" else None
