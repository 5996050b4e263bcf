"""What a chat's message may be sent to, and sending it."""

import re

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import IMAGE_TYPES, Message, read_text_and_images
from llamphouse_server.engine.chats import sending
from llamphouse_server.engine.chats.sending import Letter

KEYS = ("run", "text", "images", "chat", "project", "agent", "model")


async def choices(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    roster = visit.engine.roster
    return {
        "default": roster.choose(visit.caller, None),
        "agents": [
            {"id": agent.id, "description": agent.description, "has_model": agent.kind == "model"}
            for agent in roster.usable(visit.caller)
        ],
        "models": visit.engine.catalog.listed,
    }


async def send(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    """The browser names the run, so it can send again until it hears back."""
    asked.only(KEYS)
    if not re.fullmatch(r"run_[0-9a-f]{32}", id := asked.require("run", str)):
        asked.refuse("run", "must be run_ and 32 hex digits")
    where = asked.name("chat"), asked.name("project")
    to = asked.name("agent"), asked.get("model", str) or None
    letter = Letter(id, _message(asked), (viewer.account or {}).get("name"), *where, *to)
    run = await sending.send(visit.engine, visit.caller, letter)
    return {"chat": run.thread, "run": run.id}


def _message(asked: Fields) -> Message:
    text, images = read_text_and_images(asked)
    if any(image.media_type not in IMAGE_TYPES for image in images):
        asked.refuse("images", "must be PNG, JPEG, GIF or WebP")
    return Message("user", text, images)
