"""Sending a chat's message, to an agent and a model that the operator offers."""

import re

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message, read_image
from llamphouse_server.domain.requests import Address, Ask, Overrides, read_ctx
from llamphouse_server.engine.chats import filing, pages, titles
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.joining import MAY_ANSWER
from llamphouse_server.store.interface import Tx

KEYS = ("run", "text", "images", "chat", "project", "agent", "model")
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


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
    engine, caller, owner = visit.engine, visit.caller, visit.caller.owner
    asked.only(KEYS)
    if not re.fullmatch(r"run_[0-9a-f]{32}", id := asked.require("run", str)):
        asked.refuse("run", "must be run_ and 32 hex digits")
    chat, message = asked.name("chat"), _message(asked)
    agent = engine.roster.agent(caller, engine.roster.choose(caller, asked.name("agent")))
    model = _model(engine, asked) if agent.kind == "model" else None

    def look(tx: Tx) -> tuple[Json | None, str | None, bool]:
        earlier = None
        if chat:
            thread = filing.find(tx, owner, chat)
            filing.check_open(thread.extra)
            earlier = pages.last_choice(tx, thread)
        project = filing.destination(tx, owner, asked.name("project"))
        return earlier, project, filing.shares_digest(tx, owner)

    earlier, project, digest = await engine.database.read(look)
    switched = bool(earlier and (earlier["agent"], earlier["model"]) != (agent.id, model))
    message.extra = {"choice": {"agent": agent.id, "model": model, "switched": switched}}
    person = {"id": owner, "name": (viewer.account or {}).get("name")}
    title = titles.excerpt(message.text) or "Image"
    ask = Ask(
        Address(agent.id, session=chat),
        [message],
        read_ctx(Fields(person, "the user"), None, "compass"),
        run=id,
        overrides=Overrides(model) if model else None,
        extra=MAY_ANSWER | {"digest": digest},
        thread_extra={"title": title, "excerpted": True, "project": project},
    )
    run = await engine.accept(caller, engine.roster, ask)
    return {"chat": run.thread, "run": run.id}


def _message(asked: Fields) -> Message:
    text, images = asked.require("text", str), tuple(map(read_image, asked.children("images")))
    if not (text.strip() or images):
        asked.refuse("text", "is blank; send some text or an image")
    if any(image.media_type not in IMAGE_TYPES for image in images):
        asked.refuse("images", "must be PNG, JPEG, GIF or WebP")
    return Message("user", text, images)


def _model(engine: Engine, asked: Fields) -> str | None:
    model = asked.get("model", str) or None
    if not engine.catalog.offers(model):
        raise Forbidden("the operator does not offer this model; choose another")
    return model
