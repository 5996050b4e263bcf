"""Asking one model: the request, the idle limit and the retries, for every provider."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module

from llamphouse.wire.client import HttpError, HttpTimeout, Response
from llamphouse_server.models import faults
from llamphouse_server.models.dialect import Dialect
from llamphouse_server.models.interface import Listener, ModelFault, Prompt, Reply
from llamphouse_server.models.model import Model
from llamphouse_server.models.reading import Reader

CONNECT_SECONDS = 10
FIRST_WAIT = 0.25
LONGEST_BACK_OFF = 20
LONGEST_WAIT = 120
# A wait of this many seconds is long enough to tell the caller about.
NOTICEABLE_WAIT = 5
ERROR_BODY_BYTES = 64 * 1024
LONGEST_MESSAGE = 800


def dialect_of(model: Model) -> Dialect:
    if model.dialect is None:
        api = model.provider.api
        module = import_module(f"llamphouse_server.models.{api}")
        model.dialect = getattr(module, api.title())(model)
    return model.dialect


async def ask(model: Model, prompt: Prompt, listener: Listener) -> Reply:
    """Raises only ModelFault, and then the listener holds no text."""
    settings = prompt.settings or {}
    if settings.get("tool_choice") == "none":
        prompt = prompt._replace(may_call=False)
    if model.prompted:
        from llamphouse_server.models import prompted

        reply = await prompted.ask(partial(_send, model), prompt, listener)
    else:
        reply = await _send(model, prompt, listener)
    if settings.get("parallel_tool_calls") is False:  # Not every provider can be told, or obeys.
        return reply._replace(calls=reply.calls[:1])
    return reply


async def _send(model: Model, prompt: Prompt, listener: Listener) -> Reply:
    dialect = dialect_of(model)
    sent, retries = prompt, 0
    while True:
        attempt = Attempt(dialect, listener)
        try:
            reply = await attempt.run(sent)
        except ModelFault as caught:
            # Carried out of this block, so that no later error holds it, unredacted, as context.
            fault = caught
        else:
            if sent is not prompt:
                _stay_plainer(dialect, prompt, sent)
            return reply
        if attempt.has_shown:
            listener.reset()
        if plainer := _plainer(dialect, sent, fault):
            sent = plainer
            continue
        wait = wait_to_retry(model, fault, retries)
        if wait >= NOTICEABLE_WAIT:
            listener.warn(f"{_told(model, fault)} (trying again in {wait:.0f} s)")
        retries += 1
        await asyncio.sleep(wait)


def wait_to_retry(model: Model, fault: ModelFault, retries: int) -> float:
    """Raises the fault, as it may be shown, if there is to be no further try."""
    if fault.kind != "passing" or retries == model.provider.retries:
        tries = f" (tried {retries + 1} times)" if retries else ""
        raise ModelFault(_told(model, fault) + tries, fault.kind, fault.retry_after)
    wait = max(fault.retry_after or 0, _back_off(retries))
    if wait > LONGEST_WAIT:
        message = f"{_told(model, fault)} (it asks for a wait of {wait:.0f} s)"
        raise ModelFault(message, "passing", wait)
    return wait


def _back_off(retries: int) -> float:
    import random

    return min(FIRST_WAIT * 3.0**retries, LONGEST_BACK_OFF) * random.uniform(0.5, 1)


def _told(model: Model, fault: ModelFault) -> str:
    """Redacted before it is cut, or half a secret could be left."""
    text = model.redact(f"the model '{model.id}' {fault}")
    text = "".join(c if c.isprintable() else " " for c in text[: LONGEST_MESSAGE * 4])
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_MESSAGE else f"{text[:LONGEST_MESSAGE]}…"


def _plainer(dialect: Dialect, prompt: Prompt, fault: ModelFault) -> Prompt | None:
    """The prompt without something optional that the provider may have objected to.

    Not every server can enforce a schema, and signed reasoning goes stale when what came before
    it changes.
    """
    if fault.kind == "passing" and fault.answered != 500:  # Some servers refuse with a 500.
        return None
    reason = str(fault).lower()
    if (
        fault.kind in ("rejected", "fatal")
        and re.search("signature|thinking|thought|reasoning|encrypted", reason)
        and any(map(dialect.has_echo, prompt.messages))
    ):
        bare = [replace(m, echo=None) if dialect.has_echo(m) else m for m in prompt.messages]
        return prompt._replace(messages=bare)
    about_schema = re.search("schema|grammar|(?<![a-z])(strict|format)", reason)
    if about_schema and any(tool.strict for tool in prompt.tools):
        return prompt._replace(tools=[tool._replace(strict=False) for tool in prompt.tools])
    if dialect.output_of(prompt) and (about_schema or fault.kind == "rejected"):
        return prompt._replace(output=None)
    return None


def _stay_plainer(dialect: Dialect, prompt: Prompt, accepted: Prompt) -> None:
    """Spares later turns the request that was refused."""
    if accepted.output is not prompt.output:
        dialect.refused_output = prompt.output
    for message, encoded in zip(prompt.messages, dialect.encoded(accepted.messages), strict=True):
        message.encoded[dialect.author] = encoded


class Attempt:
    """One request. The idle limit runs from its last progress, which a ping is not."""

    def __init__(self, dialect: Dialect, listener: Listener) -> None:
        self.has_shown = False
        self._dialect, self._listener = dialect, listener
        self._provider = dialect.model.provider
        self._clock = asyncio.get_running_loop().time

    async def run(self, prompt: Prompt) -> Reply:
        dialect, patience = self._dialect, self._provider.idle_seconds
        body, reader = dialect.body(prompt), dialect.reader(dialect.author)
        self._due = self._clock() + patience
        try:
            async with await dialect.model.http.send(
                *("POST", dialect.url, dialect.headers, body),
                connect_timeout=min(CONNECT_SECONDS, patience),
                timeout=patience,
                replayable=True,
            ) as response:
                if response.status != 200:
                    raise await self._refusal(response)
                await response.pour(partial(self._take, reader))
                response.release()
        except HttpError as error:
            # Once the reply is whole, only its usage can be lost.
            if reader.finish is None:
                raise ModelFault(self._describe(error), "passing") from None
        reply = reader.reply()
        self._show(reader)
        return reply

    def _time_left(self) -> float:
        if (left := self._due - self._clock()) <= 0:
            raise HttpTimeout("it made no progress")
        return left

    def _take(self, reader: Reader, data: bytes) -> float | None:
        try:
            if not data:
                reader.close()
            elif reader.feed(data):
                self._due = self._clock() + self._provider.idle_seconds
        finally:
            self._show(reader)
        return None if reader.ended else self._time_left()

    def _show(self, reader: Reader) -> None:
        if reader.fresh:
            self.has_shown = True
            self._listener.delta(*reader.fresh)
            reader.fresh.clear()

    async def _refusal(self, response: Response) -> ModelFault:
        body = bytearray()

        def keep(data: bytes) -> float | None:
            body.extend(data)
            return self._time_left() if len(body) < ERROR_BODY_BYTES else None

        with suppress(HttpError):  # The status says enough.
            await response.pour(keep)
        key_source = self._provider.key_source
        return faults.from_response(response.status, response.headers, bytes(body), key_source)

    def _describe(self, error: HttpError) -> str:
        if isinstance(error, HttpTimeout) and self._clock() >= self._due:
            return (
                f"sent nothing for {self._provider.idle_seconds:g} s, the idle limit; if it needs "
                "longer, raise its provider's idleSeconds or LLAMPHOUSE_MODEL_IDLE_SECONDS"
            )
        return f"gave no reply: {error}"
