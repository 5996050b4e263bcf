"""`POST /responses/compact`. Its one item names a history that stays on the server."""

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import asking
from llamphouse_server.api.responses import finding, items, request
from llamphouse_server.api.responses.response import usage_object
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.fields import Fields
from llamphouse_server.engine.threads import compacted
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import json_response


async def compact(visit: Visit) -> App:
    fields, engine, caller = Fields(await visit.json(), "the request"), visit.engine, visit.caller
    agent, previous = fields.require("model", str), fields.name("previous_response_id")
    given, named = request.read_input(fields), asking.read_person(fields)
    asking.refuse_unsupported(fields, {"conversation": [], "stream": []})
    after, said, person = await engine.database.read(
        lambda tx: (
            previous and finding.part(tx, caller, previous).run.id,
            finding.said(tx, caller, given),
            named or finding.person(tx, caller, given),  # So that erasure finds it.
        )
    )
    if not (after or said):
        fields.refuse("input", "is empty; send the items to compact, or a 'previous_response_id'")
    thread, usage = await compacted.make(engine, caller, agent, after, said, person)
    item = items.compaction_item(thread.id)
    body: Json = {"id": item["id"], "object": "response.compaction", "output": [item]}
    return json_response(
        body | {"created_at": int(thread.created_at), "usage": usage_object(*usage)}
    )
