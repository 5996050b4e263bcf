"""Tool calls for a model that has none of its own: asked for in words, and read from its text."""

import json
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.models.dialect import result_text
from llamphouse_server.models.interface import Listener, Prompt, Reply

RULES = """You can call these tools:
{tools}

To call one, reply with a JSON object on a line of its own, and then stop. For example:
{example}
Its result comes in the next message. {choice}"""
CHOICES = {
    "auto": "When you need no tool, answer in words.",
    "required": "You must call a tool now.",
}

_GAP = r"\s{0,80}"
# An object, and what models like to put round it: a label, a tag, a fence, a list.
_OPENING = re.compile(
    rf"{_GAP}(?:TOOL:{_GAP})?(?:<tool_call>{_GAP})?(?:```\w{{0,20}}{_GAP})?(?:\[{_GAP})?"
    rf"(\{{){_GAP}[\"']"
)
_UNDECIDED = re.compile(
    rf"{_GAP}(?:\b(?:TO{{0,2}}|TOOL:?){_GAP})?(?:<\w{{0,9}}>?{_GAP})?"
    rf"(?:`{{1,3}}\w{{0,20}}{_GAP})?(?:\[{_GAP})?(?:\{{{_GAP})?\Z"
)
_NAMED = re.compile(r"""\{\s*["'](?:name|request)["']\s*:\s*["']([^"']*)["'](,\s*["']arguments)?""")
_BARE = {"name", "parameters", "id", "type"}  # With other keys it is data that has a name.


async def ask(
    send: Callable[[Prompt, Listener], Awaitable[Reply]], prompt: Prompt, listener: Listener
) -> Reply:
    plain = prompt._replace(messages=list(_in_words(prompt.messages)), tools=())
    if not prompt.tools:
        return await send(plain, listener)
    if prompt.may_call:
        system = "\n\n".join(filter(None, (prompt.system, _rules(prompt))))
        plain = plain._replace(system=system, output=None)
    sieve = _Sieve(prompt, listener)
    reply = await send(plain, sieve)
    text, calls = sieve.finish()
    return reply._replace(text=text, calls=(*reply.calls, *calls) * prompt.may_call, echo=None)


def _rules(prompt: Prompt) -> str:
    choice = (prompt.settings or {}).get("tool_choice") or "auto"
    first = prompt.tools[0]  # Small models copy a placeholder for the name as it stands.
    required = first.parameters.get("required")
    names = required if isinstance(required, list) else ()
    arguments = {name: "..." for name in names if isinstance(name, str)}
    return RULES.format(
        example=json.dumps({"name": first.name, "arguments": arguments}, ensure_ascii=False),
        tools="\n".join(map(_described, prompt.tools)),
        choice=CHOICES[choice] if isinstance(choice, str) else f"Call {choice['name']} now.",
    )


def _described(tool: ToolSpec) -> str:
    """Not as an object with a `name`, which small models copy in place of a call."""
    schema = json.dumps(tool.parameters, ensure_ascii=False)
    return f"- {tool.name}: {tool.description}\n  Schema of its arguments: {schema}"


def _in_words(messages: Sequence[Message]) -> Iterator[Message]:
    """Neighbours of one side are joined, since such models' templates want sides to alternate."""
    for is_own, side in groupby(messages, lambda message: message.role == "assistant"):
        group = list(side)
        text = "\n\n".join(map(_written, group))
        if text == group[0].text:
            yield group[0]
        else:
            images = tuple(image for message in group for image in message.images)
            yield Message("assistant" if is_own else "user", text, images)


def _written(message: Message) -> str:
    if message.role == "tool":
        return f"Result of {message.tool}:\n{result_text(message)}"
    calls = (f'{{"name": "{c.name}", "arguments": {c.arguments}}}' for c in message.calls)
    return "\n".join(filter(None, (message.text, *calls)))


class _Sieve:
    """Passes words on at once, and holds back all from where a call may begin."""

    def __init__(self, prompt: Prompt, listener: Listener) -> None:
        self._prompt, self._listener, self.warn = prompt, listener, listener.warn
        self._names = {tool.name for tool in prompt.tools}
        self._shown: list[str] = []
        self._held: list[str] = []
        self._opened = False

    def delta(self, *texts: str) -> None:
        self._held += texts
        if not self._opened:
            held = "".join(self._held)
            opening = _OPENING.search(held)
            doubt = opening or _UNDECIDED.search(held)
            start = doubt.start() if doubt else len(held)
            self._show(held[:start])
            self._held, self._opened = [held[start:]], bool(opening)

    def reset(self) -> None:
        if self._shown:
            self._listener.reset()
        self._shown, self._held, self._opened = [], [], False

    def finish(self) -> tuple[str, list[Call]]:
        """Words after a call are dropped: they can only guess at its result."""
        held = "".join(self._held)
        found = [(start, call) for start, call in self._calls_in(held) if call not in self._quoted]
        self._show(held[: found[0][0]] if found else held)
        # A model that does not stop after its call tends to write it again.
        return "".join(self._shown), list(dict.fromkeys(call for _, call in found))

    def _show(self, text: str) -> None:
        if text:
            self._shown.append(text)
            self._listener.delta(text)

    @cached_property
    def _quoted(self) -> set[Call]:
        """The calls that others wrote in this turn. A model that repeats one is quoting it."""
        quoted: set[Call] = set()
        for message in reversed(self._prompt.messages):
            if message.role == "assistant" and not message.calls:
                break
            if message.role != "assistant" and not message.failed and not message.internal:
                quoted.update(call for _, call in self._calls_in(message.text, nested=True))
        return quoted

    def _calls_in(self, text: str, *, nested: bool = False) -> Iterator[tuple[int, Call]]:
        at, passed, decoder = 0, 0, json.JSONDecoder(strict=False)
        while opening := _OPENING.search(text, at):
            brace, at = opening.start(1), opening.end()
            try:
                value, end = decoder.raw_decode(text, brace)
                call = self._as_call(value)
                at = at if nested else end
            except (ValueError, RecursionError):
                # The engine tells the model what is wrong with it.
                named = _NAMED.match(text, brace)
                meant = named and (named[2] or named[1] in self._names) and not nested
                call = Call("", named[1], text[brace:]) if named and meant else None
            if call:
                yield passed + opening.start(), call
            if at > 4096:  # Each JSON error counts the lines of all that comes before it.
                text, passed, at = text[at:], passed + at, 0

    def _as_call(self, value: dict[str, object]) -> Call | None:
        name, arguments = value.get("name"), value.get("arguments", value.get("parameters", {}))
        if isinstance(request := value.get("request"), str) and request in self._names:
            name, arguments = request, {key: value[key] for key in value if key != "request"}
        elif not (
            isinstance(name, str)
            and ("arguments" in value or (name in self._names and value.keys() <= _BARE))
        ):
            return None
        return Call("", name, arguments if isinstance(arguments, str) else json.dumps(arguments))
