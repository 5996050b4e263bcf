"""Each provider's token counts in our terms, from its JSON or from its SDK's objects."""

from typing import Any

from llamphouse_server.domain.fields import LARGEST
from llamphouse_server.domain.messages import Usage


def of_chat(counts: Any) -> Usage:
    return _of_openai(counts, "prompt_tokens", "completion_tokens")


def of_responses(counts: Any) -> Usage:
    return _of_openai(counts, "input_tokens", "output_tokens")


def of_anthropic(counts: Any) -> Usage:
    cached = tokens(counts, "cache_read_input_tokens")
    fresh = tokens(counts, "input_tokens") + tokens(counts, "cache_creation_input_tokens")
    return Usage(fresh + cached, tokens(counts, "output_tokens"), cached)


def of_gemini(counts: Any) -> Usage:
    if hasattr(counts, "model_dump"):  # Its SDK has other names for them.
        counts = counts.model_dump(by_alias=True)
    return Usage(
        tokens(counts, "promptTokenCount") + tokens(counts, "toolUsePromptTokenCount"),
        tokens(counts, "candidatesTokenCount") + tokens(counts, "thoughtsTokenCount"),
        tokens(counts, "cachedContentTokenCount"),
    )


def tokens(counts: Any, key: str) -> int:
    """A count that is missing or absurd is no reason to lose a whole answer."""
    count = _field(counts, key)
    return int(count) if isinstance(count, int | float) and 0 <= count <= LARGEST else 0


def _of_openai(counts: Any, input_key: str, output_key: str) -> Usage:
    """Some servers leave reasoning out of the output, and count it only in the total."""
    read = tokens(counts, input_key)
    written = max(tokens(counts, output_key), read and tokens(counts, "total_tokens") - read)
    return Usage(read, written, tokens(_field(counts, f"{input_key}_details"), "cached_tokens"))


def _field(counts: Any, key: str) -> Any:
    return counts.get(key) if isinstance(counts, dict) else getattr(counts, key, None)
