"""A2A's objects from JSON, in any of their spellings. Unknown keys are passed over."""

import base64
import re

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import Fields
from llamphouse_server.engine.a2a.objects import STATES, Artifact, Hook, Said, Status, Task
from llamphouse_server.engine.a2a.spelling import REST_03, Spelling, present

_URL_SAFE = str.maketrans("-_", "+/", "\r\n")


def camel(fields: Fields) -> Fields:
    """Protocol Buffers' JSON allows `message_id` for `messageId`."""
    for key in [key for key in fields.values if "_" in key]:
        first, *rest = key.split("_")
        fields.values.setdefault(first + "".join(map(str.capitalize, rest)), fields.values[key])
    return fields


def optional_id(fields: Fields, key: str) -> str | None:
    """An empty string is how Protocol Buffers say that there is none."""
    return fields.name(key) if fields.get(key, str) else None


def required_id(fields: Fields, key: str) -> str:
    return optional_id(fields, key) or fields.refuse(key, "is missing; give a string")


def state_in(fields: Fields, key: str) -> str | None:
    word = (fields.get(key, str) or "unknown").lower().removeprefix("task_state_")
    state = word.replace("_", "-").replace("cancelled", "canceled")
    if state not in (*STATES, "unknown", "unspecified"):
        fields.refuse(key, f"must be one of the states {', '.join(sorted(STATES))}")
    return state if state in STATES else None


def message(fields: Fields, spelling: Spelling) -> Said:
    id, role = required_id(camel(fields), "messageId"), fields.require("role", str)
    return Said(
        id,
        role.lower().removeprefix("role_"),
        [_part(each, spelling) for each in fields.children(spelling.parts_key)],
        optional_id(fields, "contextId"),
        optional_id(fields, "taskId"),
        fields.get("metadata", dict),
    )


def hook(fields: Fields, default_id: str) -> Hook:
    login = fields.child("authentication")
    scheme = login.get("scheme", str) or next(iter(login.strings("schemes") or ()), None)
    sent = fields.get("token", str) or None, scheme or None, login.get("credentials", str) or None
    if not re.fullmatch(r"[ -~]{0,8192}", "".join(filter(None, sent))):
        fields.refuse("", "must have printable ASCII in its token and its authentication")
    return Hook(optional_id(fields, "id") or default_id, fields.require("url", str), *sent)


def event(fields: Fields, spelling: Spelling) -> Task | Said:
    """A result or an event from another server. An update is a task with only what is new."""
    for wrapper in ("task", "message", "statusUpdate", "artifactUpdate"):
        if wrapper in fields.values:
            return event(fields.child(wrapper), spelling)
    if "messageId" in fields.values:
        return message(fields, spelling)
    artifacts = [_artifact(each, spelling) for each in fields.children("artifacts")]
    if "artifact" in fields.values:
        piece = _artifact(fields.child("artifact"), spelling)
        artifacts = [piece._replace(append=bool(fields.get("append", bool)))]
    status = fields.child("status")
    said = message(status.child("message"), spelling) if status.get("message", dict) else None
    return Task(
        optional_id(fields, "taskId") or required_id(fields, "id"),
        optional_id(fields, "contextId") or "",
        Status(state_in(status, "state") or "working", 0, said),
        artifacts,
        [] if "id" in fields.values else None,
    )


def _artifact(fields: Fields, spelling: Spelling) -> Artifact:
    parts = [_part(each, spelling) for each in fields.children("parts")]
    return Artifact(fields.get("artifactId", str) or "", fields.get("name", str), parts)


def _part(fields: Fields, spelling: Spelling) -> Json:
    if spelling.version == "1.0":
        file, url_key, raw_key, name_key, type_key = fields, "url", "raw", "filename", "mediaType"
    else:
        file, name_key, type_key = fields.child("file"), "name", "mimeType"
        url_key, raw_key = ("uri", "bytes")
        if spelling is REST_03:
            url_key, raw_key = "fileWithUri", "fileWithBytes"
    part = present(text=fields.get("text", str), url=camel(file).get(url_key, str))
    if (raw := file.get(raw_key, str)) is not None:
        content = _bytes(file, raw_key, raw)
        if spelling is REST_03:
            content = _bytes(file, raw_key, content.decode("latin-1"))
        part["raw"] = base64.b64encode(content).decode()
    if "data" in fields.values and not (part and fields.values["data"] is None):
        part["data"] = (fields.child("data") if spelling is REST_03 else fields).values.get("data")
    if len(part) != 1:
        fields.refuse("", f"must hold exactly one of text, data, a '{url_key}' and '{raw_key}'")
    return part | present(
        filename=file.get(name_key, str) or None,
        media_type=file.get(type_key, str) or None,
        metadata=fields.get("metadata", dict),
    )


def _bytes(fields: Fields, key: str, text: str) -> bytes:
    text = text.translate(_URL_SAFE)
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        fields.refuse(key, "must be base64")
