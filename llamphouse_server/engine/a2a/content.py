"""Between A2A's parts and a thread's messages."""

import base64
import mimetypes
from collections.abc import Sequence
from fnmatch import fnmatchcase

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Invalid
from llamphouse_server.domain.messages import IMAGE_TYPES, Image, Message
from llamphouse_server.engine.a2a.objects import Said
from llamphouse_server.engine.a2a.spelling import present
from llamphouse_server.store.interface import dump

TEXTS = ("text/*", "application/json", "application/xml", "application/yaml")


class UnsupportedContent(Invalid):
    code = "content_type_not_supported"


def as_message(said: Said, also_takes: Sequence[str]) -> Message:
    """With all that a model can read in its text and images. `also_takes` is for code to read."""
    texts, images = [], []
    for part in said.parts:
        if "raw" in part and (media_type := _media_type(part)) in IMAGE_TYPES:
            images.append(Image(media_type, part["raw"]))
        else:
            texts.append(_as_text(part, also_takes))
    others = [part for part in said.parts if "text" not in part]
    words = {str(at): part for at, part in enumerate(said.parts) if "text" in part}
    is_plain = len(said.parts) == 1 and said.parts[0].keys() == {"text"}
    extra = present(
        message_id=said.id,
        metadata=said.metadata,
        parts=others or None,
        text_parts=None if is_plain else words,
    )
    return Message("user", "\n\n".join(texts), tuple(images), extra=extra)


def parts_of(message: Message) -> list[Json]:
    """As they were sent, if that was over A2A."""
    extra = message.extra or {}
    if "text_parts" in extra:
        parts = list(extra.get("parts", ()))
        for at, part in extra["text_parts"].items():
            parts.insert(int(at), part)
        return parts
    images = [{"raw": image.data, "media_type": image.media_type} for image in message.images]
    return [{"text": message.text}] * bool(message.text or not images) + images


def as_said(message: Message, context: str, task: str) -> Said:
    extra, role = message.extra or {}, "user" if message.role == "user" else "agent"
    id = extra.get("message_id", message.id)
    return Said(id, role, parts_of(message), context, task, extra.get("metadata") or None)


def _as_text(part: Json, also_takes: Sequence[str]) -> str:
    if "text" in part:
        return str(part["text"])
    if "data" in part:
        return dump(part["data"])
    media_type, name = _media_type(part), part.get("filename", "with no name")
    if "url" in part:  # Never fetched here: the address is a stranger's choice.
        return f"[The file {name} ({media_type}) is at {part['url']}]"
    if _is_among(media_type, (*TEXTS, "*+json", "*+xml")):
        try:
            return f"[The file {name}]\n{base64.b64decode(part['raw']).decode('utf-8-sig')}"
        except UnicodeDecodeError:
            raise UnsupportedContent(
                f"the file {name[:100]} is not UTF-8 text; save it as UTF-8"
            ) from None
    if _is_among(media_type, also_takes):
        return f"[The file {name} ({media_type}) is attached, and cannot be shown as text]"
    raise UnsupportedContent(
        f"this agent cannot read a file of the type {media_type[:100]};"
        f" send one of: {', '.join((*TEXTS, *IMAGE_TYPES, *also_takes))}"
    )


def _media_type(part: Json) -> str:
    given = part.get("media_type") or mimetypes.guess_type(part.get("filename", ""))[0]
    return (given or "application/octet-stream").partition(";")[0].strip().lower()


def _is_among(media_type: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(media_type, pattern) for pattern in patterns)
