"""When an agent's turn is over, if that is not simply when the model answers in words."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message

KEYS = ("done_sequences", "done_if_tool", "handle_llm_no_tool")
WORDS = {"TOOL": "T", "AGENT": "A", "LLM": "L", "USER": "U"}
# Compiling a pattern is slow, and comes before a remote caller's is refused.
MOST_CHARACTERS = 10_000
_TOKEN = re.compile(r"([TALUN])|T\[\s*([\w-]+)\s*\]|C\[([^\]]+)\]")


class Move(NamedTuple):
    """U: the user. T: the model calls. A: tools answer. L: the model speaks. N: it does not.

    Results that hold a failure are an F, which no token matches: an error is never the answer.
    """

    letter: str
    text: str = ""
    tools: tuple[str, ...] = ()


def read_endings(fields: Fields) -> Json:
    sequences = fields.strings("done_sequences") or []
    if sum(map(len, sequences)) > MOST_CHARACTERS:
        fields.refuse("done_sequences", f"must have at most {MOST_CHARACTERS:,} characters in all")
    for sequence in sequences:
        try:
            tokens(sequence)
        except ValueError as error:
            fields.refuse("done_sequences", str(error))
    no_tool = fields.values.get("handle_llm_no_tool")
    if isinstance(no_tool, dict):
        handler = fields.child("handle_llm_no_tool")
        handler.only(("call",))
        handler.require("call", str)
    elif fields.get("handle_llm_no_tool", str) in ("done", "user"):
        no_tool = None  # Either way the words go to the user, which ends the run.
    endings = {"sequences": sequences + ["T"] * bool(fields.get("done_if_tool", bool))}
    return {key: value for key, value in (endings | {"no_tool": no_tool}).items() if value}


def tokens(sequence: str) -> list[re.Match[str]]:
    found = []
    for word in filter(None, map(str.strip, sequence.split(","))):
        token = _TOKEN.fullmatch(WORDS.get(word.upper(), word))
        if not token:
            raise ValueError(
                f"has the unknown token '{word[:50]}'; use T, T[name], A, L, U, N or C[regex]"
            )
        try:
            re.compile(token[3] or "")
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"has a bad regular expression in '{word[:50]}': {error}") from None
        found.append(token)
    if not found:
        raise ValueError("has an empty sequence; write one such as 'T,A'")
    return found


def moves(turn: Iterable[Message], agent: str) -> list[Move]:
    """Those of the user and of this agent. What another did before a handover does not count."""
    found: list[Move] = []
    role, own = "", True
    for message in turn:
        if message.role == "assistant":
            own = message.agent == agent
        if message.role == "user" and not message.internal:
            found.append(Move("U", message.text))
        elif not own:
            continue
        elif message.role == "assistant":
            names = tuple(call.name for call in message.calls)
            found.append(Move("T" if names else "L", message.text, names))
        elif message.role == "user":  # No text, or "Say DONE at the end" would match C[done].
            found.append(Move("A"))
        else:  # The results of one reply are one move.
            before = found.pop() if role == "tool" else Move("A")
            text = f"{before.text}\n{message.text}" if before.text else message.text
            found.append(Move("F") if message.failed or before.letter == "F" else Move("A", text))
        role = message.role
    return found


def is_done(sequences: Sequence[str], moves: Sequence[Move]) -> bool:
    """Whether a sequence matches the latest moves, one after another."""
    return any(
        len(wanted) <= len(moves) and all(map(_fits, reversed(wanted), reversed(moves)))
        for wanted in map(tokens, sequences)
    )


def _fits(token: re.Match[str], move: Move) -> bool:
    letter, tool, pattern = token.groups()
    if pattern:
        return re.search(pattern, move.text, re.IGNORECASE) is not None
    return move.letter == letter if letter else move.letter == "T" and move.tools == (tool,)
