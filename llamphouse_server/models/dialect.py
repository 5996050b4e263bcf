"""Writing a request, with no I/O: all that does not depend on the provider."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from llamphouse.wire.strict_json import Json, encode
from llamphouse_server.domain.messages import Image, Message
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.models.interface import Prompt
from llamphouse_server.models.model import Model
from llamphouse_server.models.reading import Kind, Reader

MOST_TOOL_SETS = 64
# What stands in where a provider refuses an empty text, or a history that no user opens or ends.
NOTHING = "(empty)"
GO_ON = Message("user", "Continue.")


class Dialect(ABC):
    """How one model's requests are written. It keeps what need not be written twice."""

    reader: type[Reader]
    url: str
    # The roles that `turns` puts in the same turn as the tool results before them.
    joins_results: tuple[str, ...] = ()
    # Else a result's images follow it, as a user's.
    takes_result_images = False

    def __init__(self, model: Model, credentials: dict[str, str], constants: Json) -> None:
        provider = model.provider
        self.model = model
        # Reasoning is signed for one model of one provider, and a gateway serves many.
        self.author = f"{provider.api} {provider.id} {provider.address.hostname} {model.name}"
        own = {"content-type": "application/json", "accept": "text/event-stream"}
        self.headers = own | (credentials if provider.key else {}) | provider.headers
        self.refused_output: Json | None = None
        self._constants = merged(constants, model.request)
        self._tool_sets: dict[int, tuple[Sequence[ToolSpec], bytes]] = {}

    @abstractmethod
    def encode_message(self, message: Message) -> bytes:
        """One JSON value, or several with commas between."""

    @abstractmethod
    def describe_tools(self, tools: Sequence[ToolSpec]) -> list[Json]: ...

    @abstractmethod
    def conversation(self, prompt: Prompt) -> list[bytes]:
        """Pieces that add up to `,"name":value` for the history and the tools."""

    @abstractmethod
    def options(self, prompt: Prompt, settings: Json, output: Json | None) -> Json:
        """The request's other fields. None stands for absent."""

    def body(self, prompt: Prompt) -> bytes:
        settings = self.model.settings | present(prompt.settings or {})
        if not (prompt.tools and prompt.may_call):  # Providers refuse these with nothing to call.
            settings |= {"tool_choice": "none" if prompt.tools else None}
            settings |= {"parallel_tool_calls": None}
        if not self.takes_result_images and any(m.images for m in prompt.messages):
            prompt = prompt._replace(messages=list(_with_images_after(prompt.messages)))
        options = self.options(prompt, settings, self.output_of(prompt))
        head = encode(merged(self._constants, present(options)))
        pieces = self.conversation(prompt)
        if head == b"{}":
            pieces[0] = pieces[0][1:]
        return b"".join([head[:-1], *pieces, b"}"])

    def output_of(self, prompt: Prompt) -> Json | None:
        """The schema, if the provider may be asked to hold the model to it."""
        schema = prompt.output
        if not schema or schema.get("type") != "object" or (prompt.tools and prompt.may_call):
            return None
        return None if schema == self.refused_output else schema

    def address(self, path: str, *, pasted: Sequence[str] = (), query: str = "") -> str:
        """`pasted` are endings that people leave on a base address, and that `path` repeats."""
        base = self.model.provider.address
        root = base.path.rstrip("/")
        for ending in pasted:
            root = root.removesuffix(ending)
        query = "&".join(filter(None, (base.query, query)))
        host = base.netloc.rpartition("@")[2]
        return f"{base.scheme}://{host}{root}{path}{'?' if query else ''}{query}"

    def encoded(self, messages: Sequence[Message]) -> list[bytes]:
        author = self.author
        return [message.encoded.get(author) or self._remember(message) for message in messages]

    def turns(self, messages: Sequence[Message], openings: Mapping[str, bytes]) -> bytes:
        """For providers whose turns are lists of blocks. Neighbours of one role make one turn."""
        if not messages or messages[0].role == "assistant":
            messages = [GO_ON, *messages]
        if messages[-1].role == "assistant":
            messages = [*messages, GO_ON]
        pieces: list[bytes] = []
        role = None
        for message, blocks in zip(messages, self.encoded(messages), strict=True):
            if message.role == role or (role == "tool" and message.role in self.joins_results):
                pieces += b",", blocks
            else:
                pieces += b"]}," if role else b"[", openings[message.role], blocks
            role = message.role
        return b"".join([*pieces, b"]}]"])

    def tools(self, tools: Sequence[ToolSpec]) -> list[bytes]:
        if not tools:
            return []
        if id(tools) not in self._tool_sets:
            if len(self._tool_sets) >= MOST_TOOL_SETS:
                self._tool_sets.clear()
            # Holding the sequence keeps its id from being reused.
            self._tool_sets[id(tools)] = tools, encode(self.describe_tools(tools))
        return [b',"tools":', self._tool_sets[id(tools)][1]]

    def has_echo(self, message: Message) -> bool:
        return message.echo is not None and message.echo.get("by") == self.author

    def parts(self, message: Message) -> Iterator[tuple[Kind, Any, Json]]:
        """A message in the order written: a kind, its text or Call, and its extra."""
        layout = message.echo["parts"] if message.echo and self.has_echo(message) else []
        text, calls = message.text, list(message.calls)
        intact = sum(length for _, length, _ in layout) == len(text)
        if text and not any(length for _, length, _ in layout):
            # Text that the model did not write goes after its first thoughts.
            thoughts = next((n for n, part in enumerate(layout) if part[0] != "thought"), 0)
            layout = [*layout[:thoughts], ["text", len(text), {}], *layout[thoughts:]]
        # Providers refuse reasoning that leads to nothing, so it waits for what follows it.
        waiting: list[tuple[Kind, Any, Json]] = []
        for kind, length, extra in layout:
            if kind == "thought":
                waiting += [(kind, None, extra)] if extra else []
                continue
            if kind == "call" and calls:
                waiting.append((kind, calls.pop(0), extra))
            elif kind == "text" and (text if length else extra and intact):
                cut = length if intact else len(text)
                waiting.append((kind, text[:cut], extra))
                text = text[cut:]
            else:
                continue
            yield from waiting
            waiting = []
        for call in calls:
            yield "call", call, {}

    def _remember(self, message: Message) -> bytes:
        message.encoded[self.author] = encoded = self.encode_message(message)
        return encoded


def _with_images_after(messages: Sequence[Message]) -> Iterator[Message]:
    """Nothing may come between the results of one reply."""
    for are_results, neighbours in groupby(messages, lambda message: message.role == "tool"):
        yield from (group := list(neighbours))
        for result in group if are_results else ():
            if result.images:
                yield Message("user", f"From the result of {result.tool}:", result.images)


def present(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def merged(base: Json, changes: Json) -> Json:
    """Objects are merged at every depth, and a null removes its key."""
    result = dict(base)
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = merged(result[key], value)
        else:
            result[key] = value
    return result


def listed(values: list[Json]) -> bytes:
    return encode(values)[1:-1]


def declared(tool: ToolSpec, schema_field: str = "parameters") -> Json:
    schema = {"type": "object"} | tool.parameters  # Providers demand that it be said.
    return {"name": tool.name, "description": tool.description, schema_field: schema}


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.data}"


def result_text(message: Message) -> str:
    """For providers that have no flag for a failed call."""
    text = message.text if message.text.strip() else NOTHING
    return f"Error: {text}" if message.failed and text[:5].lower() != "error" else text


def portable_id(id: str) -> str:
    """A call's id from any provider, in a form that the strictest accept."""
    if len(id) <= 40 and id.isascii() and id.replace("_", "").replace("-", "").isalnum():
        return id
    import hashlib

    return "call_" + hashlib.sha256(id.encode(errors="replace")).hexdigest()[:32]
