"""Searching vector stores: for the search route, and as the tool `file_search`."""

import re
from collections.abc import Sequence
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.runs import Run
from llamphouse_server.knowledge import stores
from llamphouse_server.knowledge.library import Library
from llamphouse_server.store import messages, records, threads
from llamphouse_server.store.interface import Database, Tx

USUAL_RESULTS = 10


async def search(
    library: Library, database: Database, owner: str, query: str, options: Json
) -> tuple[list[Json], list[str]]:
    """The results, and why some may be missing.

    `options` has `stores`, and may have `attached` files, `filters`, a `count` and a `threshold`.
    """
    shelves, files = [], {}
    for store in dict.fromkeys(
        [*options["stores"], *[stores.ATTACHED] * bool(options.get("attached"))]
    ):
        held = await database.read(partial(_held, owner=owner, store=store, options=options))
        files[store] = {member["id"]: member for member in held}
        narrowed = store == stores.ATTACHED or options.get("filters")
        shelf = stores.shelf_of(database, owner, store)
        shelves.append(shelf._replace(only=files[store] if narrowed else None))
    count = options.get("count") or USUAL_RESULTS
    found = await library.search(shelves, query, count * len(shelves))
    results: dict[tuple[str, str], Json] = {}  # A file may be in several of the stores.
    for shelf, chunk, score in found.hits:
        if (file := files[shelf.id].get(chunk.document)) and score >= (
            options.get("threshold") or 0
        ):
            result = {"file_id": file["id"], "filename": file["filename"], "score": round(score, 4)}
            result |= {
                "attributes": file["attributes"],
                "heading": chunk.heading,
                "text": chunk.text,
            }
            results.setdefault((file["id"], chunk.text), result)
    unread = [
        f"{files[shelf.id][name]['filename']} {problem}."
        for shelf, name, problem in found.unread
        if name in files[shelf.id]
    ]
    return list(results.values())[:count], found.notes + unread[:5]


def with_thread(tx: Tx, run: Run, options: Json) -> Json:
    """With the stores of the run's thread, and the files attached to its messages."""
    if not (thread := threads.get(tx, run.owner, run.thread)):
        return options
    resources = (thread.extra or {}).get("tool_resources", {})
    own = resources.get("file_search", {}).get("vector_store_ids", [])
    attached = [
        attachment.get("file_id")
        for message in messages.after(tx, thread, 0)
        for attachment in (message.extra or {}).get("attachments", ())
        if isinstance(attachment, dict)
    ]
    ids = [id for id in (*options["stores"], *own) if records.get(tx, run.owner, stores.STORE, id)]
    return options | {"stores": ids, "attached": attached}


def marker(result: Json) -> str:
    """What a model writes to cite a file. It holds all that an annotation needs."""
    return f"【{result['file_id']}†{re.sub('[【】]', '', result['filename'])}】"


def _held(tx: Tx, owner: str, store: str, options: Json) -> Sequence[Json]:
    if store == stores.ATTACHED:
        kind = stores.members(store)
        found = (records.get(tx, owner, kind, id) for id in options["attached"] if id)
        return list(filter(None, found))
    held, condition = records.every(tx, owner, stores.members(store)), options.get("filters")
    return [each for each in held if not condition or stores.passes(condition, each["attributes"])]
