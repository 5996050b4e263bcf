"""A model and its provider, as the operator set them up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import SplitResult

from llamphouse.wire.client import HttpClient
from llamphouse.wire.strict_json import Json

if TYPE_CHECKING:
    from llamphouse_server.models.dialect import Dialect

ProviderType = Literal["openai", "openai-chat", "openai-responses", "azure", "anthropic", "gemini"]
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


class Provider(NamedTuple):
    id: str
    type: ProviderType
    address: SplitResult
    key: str
    headers: dict[str, str]
    api_version: str
    idle_seconds: float
    retries: int
    # Where its key is set, for errors to name.
    key_source: str

    def __repr__(self) -> str:
        return f"<Provider {self.id}>"

    def is_at(self, domain: str) -> bool:
        return f".{self.address.hostname}".endswith(f".{domain}")

    @property
    def api(self) -> Literal["chat", "responses", "anthropic", "gemini"]:
        if self.type == "anthropic" or self.type == "gemini":
            return self.type
        if self.type == "openai":
            return "responses" if self.is_at("api.openai.com") else "chat"
        return "responses" if self.type == "openai-responses" else "chat"


@dataclass(slots=True, eq=False, repr=False)
class Model:
    id: str
    # What the provider calls it.
    name: str
    provider: Provider
    http: HttpClient
    redact: Callable[[str], str]
    # The values of `Prompt.settings` that an agent leaves unset.
    settings: Json
    # Further fields for each request.
    request: Json
    window: int | None = None
    compact_at: int | None = None
    system_prompt: str = ""
    fallbacks: tuple[str, ...] = ()
    # It has no tool calls of its own, so they are asked for in the prompt.
    prompted: bool = False
    # Made on first use.
    dialect: "Dialect | None" = None
