"""The routes of files."""

import asyncio
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import multipart, paging
from llamphouse_server.api.openai.holdings import Holdings
from llamphouse_server.domain.fields import Fields
from llamphouse_server.http.messages import Response
from llamphouse_server.knowledge import stores
from llamphouse_server.store import records, uploads
from llamphouse_server.store.interface import Tx

PURPOSES = ("assistants", "user_data", "vision", "batch", "fine-tune", "evals")


async def create(held: Holdings) -> Json:
    request = held.visit.request
    body = await request.body(held.visit.engine.limits.body_bytes)
    form = await asyncio.to_thread(
        multipart.read_form, request.headers.get("content-type", ""), body
    )
    file = form.pop("file", None)
    texts = {name: part.content.decode(errors="replace") for name, part in form.items()}
    fields = Fields(texts, "the form")
    if any(name.startswith("expires_after") for name in texts):
        fields.refuse("expires_after", "is not supported; delete the file when it is done with")
    fields.only(("purpose",))
    purpose = fields.choice("purpose", PURPOSES) or fields.require("purpose", str)
    if not (file and file.filename):
        fields.refuse("file", "is missing; send it as a file, with its name")
    Fields({"filename": file.filename}, "the form").name("filename")
    add = partial(stores.add_file, filename=file.filename, purpose=purpose, content=file.content)
    return _shown(await held.write(add))


async def page(held: Holdings) -> Json:
    query = held.visit.request.query
    every = await held.read(partial(records.every, kind=stores.FILE))
    wanted = [file for file in every if query.get("purpose") in (None, "", file["purpose"])]
    # Clients ask for up to 10,000 here, and page on when they are given fewer.
    limit = query.get("limit") or "100"
    window = paging.read_window(query | {"limit": limit if len(limit) < 3 else "100"})
    return paging.page_of(list(map(_shown, wanted)), window)


async def get(held: Holdings) -> Json:
    id = held.visit.named("file")
    return _shown(await held.read(partial(stores.get, kind=stores.FILE, id=id)))


async def content(held: Holdings) -> Response:
    def read(tx: Tx, owner: str) -> bytes:
        file = stores.get(tx, owner, stores.FILE, held.visit.named("file"))
        return uploads.get(tx, owner, file["id"])

    headers = [("content-disposition", "attachment")]
    return Response(await held.read(read), 200, "application/octet-stream", headers)


async def delete(held: Holdings) -> Json:
    id = held.visit.named("file")
    await asyncio.gather(*map(held.index, await held.write(partial(stores.delete_file, id=id))))
    return {"id": id, "object": "file", "deleted": True}


def _shown(file: Json) -> Json:
    return file | {"object": "file", "status": "processed", "expires_at": None}
