"""Embeddings and reranking, from an endpoint beside a provider's chat completions."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

from llamphouse.wire import strict_json
from llamphouse.wire.client import HttpError
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.models import calling, chat, faults
from llamphouse_server.models.interface import ModelFault
from llamphouse_server.models.model import Model

REPLY_BYTES = 64 * 2**20
SHORTEST_CUT = 100
_TOO_LONG = re.compile("too (large|long|many tokens)|context (length|size)|maximum.* tokens", re.I)


async def embed(model: Model, texts: Sequence[str]) -> list[Any]:
    """A text that is too long for the model is embedded by its beginning."""
    try:
        reply = await _post(model, "/embeddings", {"input": texts, "encoding_format": "float"})
    except ModelFault as fault:
        if fault.kind != "overflow" or max(map(len, texts)) < SHORTEST_CUT:
            raise
        if len(texts) == 1:
            return await embed(model, [texts[0][: len(texts[0]) // 2]])
        half = len(texts) // 2
        return await embed(model, texts[:half]) + await embed(model, texts[half:])
    return _in_order(model, reply, "data", "embedding", len(texts))


async def rerank(model: Model, query: str, texts: Sequence[str]) -> list[Any]:
    reply = await _post(model, "/rerank", {"query": query, "documents": texts})
    return _in_order(model, reply, "results", "relevance_score", len(texts))


def _in_order(model: Model, reply: bytes, key: str, field: str, count: int) -> list[Any]:
    try:
        items = enumerate(strict_json.decode(reply)[key])
        found = {item.get("index", at): item[field] for at, item in items}
        return [found[at] for at in range(count)]
    except (ValueError, LookupError, TypeError, AttributeError):
        problem = f"the model '{model.id}' did not give one '{field}' for each text"
        raise ModelFault(f"{problem}; check that it is made for this", "fatal") from None


async def _post(model: Model, path: str, fields: Json) -> bytes:
    provider = model.provider
    if provider.api in ("anthropic", "gemini"):
        raise BadConfig(f"the model '{model.id}' needs an OpenAI-compatible provider for {path}")
    dialect = chat.Chat(model)
    url = path.join(dialect.url.rsplit(chat.PATH, 1))
    headers = dialect.headers | {"accept": "application/json"}
    body = strict_json.encode(model.request | {"model": model.name} | fields)
    retries = 0
    while True:
        try:
            async with await model.http.send(
                "POST", url, headers, body, timeout=provider.idle_seconds, replayable=True
            ) as response:
                reply = await response.body(REPLY_BYTES)
            if response.status == 200:
                return reply
            fault = faults.from_response(
                response.status, response.headers, reply, provider.key_source
            )
        except HttpError as error:
            fault = ModelFault(f"gave no reply: {error}", "passing")
        must_wait = fault.retry_after is not None or fault.answered == 429
        if not must_wait and _TOO_LONG.search(str(fault), 0, calling.LONGEST_MESSAGE):
            fault.kind = "overflow"
        await asyncio.sleep(calling.wait_to_retry(model, fault, retries))
        retries += 1
