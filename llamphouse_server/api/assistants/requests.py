"""Reading this API's requests."""

from collections.abc import Collection

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import file_routes, files, reading
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message

MESSAGE_KEYS = ("role", "content", "attachments", "metadata")
THREAD_KEYS = ("messages", "metadata", "tool_resources")


async def body(visit: Visit, keys: Collection[str]) -> Fields:
    fields = Fields(await visit.json(), "the request")
    fields.only(keys)
    await file_routes.admit(visit, fields)
    return fields


def new_metadata(fields: Fields) -> Json:
    """The change to an `extra` that the request asks for."""
    return {"metadata": reading.read_metadata(fields)} if "metadata" in fields.values else {}


def read_message(fields: Fields) -> Message:
    fields.only(MESSAGE_KEYS)
    fields.require("role", str)
    role = fields.choice("role", ("user", "assistant"))
    parts = reading.read_parts(fields)
    text, images = reading.flattened(parts)
    if not (text.strip() or images):
        fields.refuse("content", "is empty; send some text or an image")
    if images and role != "user":
        fields.refuse("content", "may hold an image only in a user's message")
    extra = new_metadata(fields)
    if attachments := files.read_attachments(fields):
        extra["attachments"] = attachments
    if len(parts) > 1:  # Each text's length, and null for each image.
        extra["layout"] = [len(part) if isinstance(part, str) else None for part in parts]
    return Message("user" if role == "user" else "assistant", text, images, extra=extra or None)


def read_thread(fields: Fields) -> tuple[list[Message], Json | None]:
    """Its messages and its `extra`."""
    fields.only(THREAD_KEYS)
    extra = new_metadata(fields) | files.new_resources(fields)
    return list(map(read_message, fields.children("messages"))), extra or None
