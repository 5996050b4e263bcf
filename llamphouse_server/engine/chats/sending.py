"""A chat's message, sent to an agent and a model that the operator offers."""

from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask, Overrides, read_ctx
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine.chats import filing, pages, titles
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.joining import MAY_ANSWER
from llamphouse_server.store.interface import Tx


class Letter(NamedTuple):
    run: str
    message: Message
    sender: str | None  # Their name.
    chat: str | None  # None begins one, in the project.
    project: str | None
    agent: str | None
    model: str | None


async def send(engine: Engine, caller: Caller, letter: Letter) -> Run:
    id, message, sender, chat, *_ = letter
    agent, owner = (
        engine.roster.agent(caller, engine.roster.choose(caller, letter.agent)),
        caller.owner,
    )
    model = letter.model if agent.kind == "model" else None
    if agent.kind == "model" and not engine.catalog.offers(model):
        raise Forbidden("the operator does not offer this model; choose another")

    def look(tx: Tx) -> tuple[Json | None, str | None, bool]:
        earlier = None
        if chat:
            thread = filing.find(tx, owner, chat)
            filing.check_open(thread.extra)
            earlier = pages.last_choice(tx, thread)
        project = filing.destination(tx, owner, letter.project)
        return earlier, project, filing.shares_digest(tx, owner)

    earlier, project, digest = await engine.database.read(look)
    switched = bool(earlier and (earlier["agent"], earlier["model"]) != (agent.id, model))
    message.extra = {"choice": {"agent": agent.id, "model": model, "switched": switched}}
    person = {"id": owner, "name": sender}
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
    return await engine.accept(caller, engine.roster, ask)
