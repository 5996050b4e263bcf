"""A server's result as a model should get it."""

import json
from contextlib import suppress
from typing import Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Invalid
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import IMAGE_TYPES, Image, read_image
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.models.redaction import Secrets
from llamphouse_server.rpc import mcp
from llamphouse_server.store.interface import dump

# What providers take. Any other image would make them refuse the whole request.
LONGEST_IMAGE = 5 * 2**20


def outcome(result: Json, secrets: Secrets) -> Outcome:
    texts, images = [], []
    content = result.get("content")
    for block in map(mcp.inside, content if isinstance(content, list) else ()):
        if image := _image(block):
            images.append(image)
        else:
            texts.append(_text(block))
    data = result.get("structuredContent")
    if data not in (None, {"content": content}) and not _is_said(data, texts):
        texts.append(dump(_without_files(data)))
    text = "\n".join(texts or [f"(an image, {image.media_type})" for image in images])
    if result.get("isError"):
        return Outcome("failed", secrets.redact(text) or "it gave no reason", images=tuple(images))
    return Outcome("done", secrets.redact(text), images=tuple(images))


def _image(block: Json) -> Image | None:
    holder = mcp.inside(block, "resource") or block
    if holder.get("mimeType") in IMAGE_TYPES:
        given = {"media_type": holder["mimeType"], "data": holder.get("data", holder.get("blob"))}
        with suppress(Invalid):
            image = read_image(Fields(given, "an image"))
            return image if len(image.data) <= LONGEST_IMAGE else None
    return None


def _text(block: Json) -> str:
    holder = mcp.inside(block, "resource") or block
    if isinstance(text := holder.get("text"), str):
        return f"{holder['uri']}:\n{text}" if "uri" in holder else text
    facts = (holder.get(key) for key in ("name", "uri", "mimeType", "description"))
    named = ", ".join(str(fact)[:500] for fact in facts if fact)
    return f"({block.get('type', 'content')}, not shown: {named})"


def _without_files(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(_without_files, data))
    if not isinstance(data, dict):
        return data
    is_file = "mimeType" in data and data.get("type", "image") in ("image", "audio", "blob")
    encoded = [key for key in ("data", "blob") if is_file and isinstance(data.get(key), str)]
    kept = {key: _without_files(value) for key, value in data.items()}
    return kept | dict.fromkeys(encoded, "(base64, not shown)")


def _is_said(data: Any, texts: list[str]) -> bool:
    """Servers repeat their data as text, often less an object of one key around it."""
    forms = [data, *data.values()] if isinstance(data, dict) and len(data) == 1 else [data]
    if any(form == texts or form in texts for form in forms):
        return bool(texts)
    values = []
    for text in texts:
        with suppress(ValueError, RecursionError):
            values.append(json.loads(text))
    return bool(values) and any(form == values or form in values for form in forms)
