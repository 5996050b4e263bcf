"""The operator's models, and what a model's name means."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from llamphouse.wire.client import HttpClient
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields, nearest
from llamphouse_server.models.model import EFFORTS, Model, Provider
from llamphouse_server.models.providers import Providers
from llamphouse_server.models.redaction import Secrets
from llamphouse_server.models.sources import Sources

KEYS = ("providers", "models", "defaults")
MODEL_KEYS = (
    "id",
    "provider",
    "providerModelId",
    "contextWindowTokens",
    "compactionThresholdTokens",
    "maxOutputTokens",
    "reasoning",
    "systemPromptFile",
    "fallbacks",
    "name",
    "description",
    "pricingUsdPer1M",
    "request",
    "toolCalls",
)
TOOL_CALLS = ("native", "prompt")
PRICES = ("input", "cachedInput", "output")
# The fields of a request that carry the conversation itself.
RESERVED = (
    "model",
    "stream",
    "messages",
    "input",
    "contents",
    "system",
    "instructions",
    "systemInstruction",
    "tools",
)


class Catalog:
    """Checks the whole config at once, but asks for a provider's key only when it is needed."""

    def __init__(
        self, config: Fields, folder: str, environ: Mapping[str, str], http: HttpClient
    ) -> None:
        config = Fields(config.values, config.source, config.path, BadConfig)
        self.folder = folder  # Where the config's `{path:}` values start from.
        self._source, self._http = config.source, http
        self._secrets = Secrets()
        self._sources = Sources(folder, environ, self._secrets)
        self._providers = Providers(environ, self._secrets)
        self._listed: dict[str, tuple[str, Callable[[Provider], Model]]] = {}
        self._chains: dict[str, tuple[Model, ...]] = {}

        for entry in config.children("providers"):
            self._providers.add(self._sources.expand(entry))
        entries = [self._sources.expand(entry) for entry in config.children("models")]
        for entry in entries:
            self._list(entry)
        for entry in entries:
            for name in entry.strings("fallbacks") or ():
                self._check_name(entry, "fallbacks", name)

        defaults = self._sources.expand(config.child("defaults"))
        defaults.only(("modelId",))
        if default := defaults.get("modelId", str):
            self._check_name(defaults, "modelId", default)
        variable = "LLAMPHOUSE_MODEL_TOOL_CALLS"
        given = Fields({variable: environ.get(variable) or None}, "the environment", "", BadConfig)
        self._prompted = given.choice(variable, TOOL_CALLS) == "prompt"
        self._chosen = environ.get("LLAMPHOUSE_MODEL", "").strip()
        self._default = self._chosen or default or next(iter(self._listed), None)

    def chain(self, name: str | None) -> tuple[Model, ...]:
        """The model and then its fallbacks, each once, nearest first."""
        name = name or self._default
        if name is None:
            raise BadConfig(
                "no model is set; set LLAMPHOUSE_MODEL to provider:model, such as openai:gpt-5 "
                f"or ollama:qwen3, or list 'models' in {self._source}"
            )
        if name not in self._chains:
            names, models = [name], []
            for each in names:
                models.append(self._model(each))
                names += [f for f in dict.fromkeys(models[-1].fallbacks) if f not in names]
            self._chains[name] = tuple(models)
        return self._chains[name]

    @contextmanager
    def borrowed(self, client: object, name: str | None, run: str) -> Iterator[str]:
        """The id, for one run alone, of a model behind the app's own `openai` client."""
        from llamphouse_server.models.own_client import model_of

        name = name or self._chosen.partition(":")[2]
        if not name:
            raise BadConfig("the client needs a model's name; write model=(client, 'gpt-5')")
        id = f"{name}@{run}"
        self._chains[id] = (model_of(client, id, name, self.redact),)
        self._secrets.add(getattr(client, "api_key", None) or "")
        try:
            yield id
        finally:
            self._chains.pop(id, None)

    @property
    def listed(self) -> list[str]:
        """The ids under `models` in the config."""
        return list(self._listed)

    def offers(self, name: str | None) -> bool:
        """Whether the operator chose this model, so that remote callers may use it."""
        return name is None or name == self._default or name in self._listed

    def redact(self, text: str) -> str:
        return self._secrets.redact(text)

    def _model(self, name: str) -> Model:
        if name in self._listed:
            provider_id, make = self._listed[name]
            return make(self._providers.ready(provider_id))
        if problem := self._problem_with(name):
            origin = "LLAMPHOUSE_MODEL" if name == self._chosen else "the agent"
            raise BadConfig(self.redact(f"{origin} {problem}"))
        provider_id, _, own_name = name.partition(":")
        provider = self._providers.ready(provider_id)
        return Model(
            name, own_name, provider, self._http, self.redact, {}, {}, prompted=self._prompted
        )

    def _problem_with(self, name: str) -> str | None:
        provider_id, _, own_name = name.partition(":")
        if name in self._listed or (own_name and provider_id in self._providers.ids):
            return None
        problem = f"names the unknown model '{name[:100]}'; write provider:model"
        if own_name:
            problem += f" with a known provider ({nearest(provider_id, self._providers.ids)})"
        else:
            problem += ", such as openai:gpt-5"
        if self._listed:
            problem += f", or an id from 'models' ({nearest(name, self._listed)})"
        return problem

    def _check_name(self, entry: Fields, key: str, name: str) -> None:
        if problem := self._problem_with(name):
            entry.refuse(key, self.redact(problem))

    def _list(self, entry: Fields) -> None:
        entry.only(MODEL_KEYS)
        id, provider_id = entry.require("id", str), entry.require("provider", str)
        if id in self._listed:
            entry.refuse("id", "is used by an earlier model; give each its own")
        if provider_id not in self._providers.ids:
            entry.refuse(
                "provider", f"names no provider; {nearest(provider_id, self._providers.ids)}"
            )
        window = entry.count("contextWindowTokens")
        threshold = entry.count("compactionThresholdTokens")
        if window and threshold and threshold > window:
            entry.refuse("compactionThresholdTokens", "must not exceed contextWindowTokens")
        request = entry.child("request")
        for key in RESERVED:
            if key in request.values:
                request.refuse(key, "is written for each request; remove it")
        _check_description(entry)
        # True or false only describes the model; an effort is sent to it.
        describes = isinstance(entry.values.get("reasoning"), bool)
        effort = None if describes else entry.choice("reasoning", EFFORTS)
        prompt_file = entry.get("systemPromptFile", str)
        make = partial(
            Model,
            id,
            entry.get("providerModelId", str) or id,
            http=self._http,
            redact=self.redact,
            settings={"max_tokens": entry.count("maxOutputTokens"), "reasoning": effort},
            request=request.values,
            window=window,
            compact_at=threshold or (window and window * 4 // 5),
            system_prompt=(
                self._sources.read(entry, "systemPromptFile", prompt_file) if prompt_file else ""
            ),
            fallbacks=tuple(entry.strings("fallbacks") or ()),
            prompted=entry.choice("toolCalls", TOOL_CALLS) == "prompt",
        )
        self._listed[id] = provider_id, make


def _check_description(entry: Fields) -> None:
    entry.get("name", str)
    entry.get("description", str)
    prices = entry.child("pricingUsdPer1M")
    prices.only(PRICES)
    for key in PRICES:
        if (prices.get(key, float) or 0) < 0:
            prices.refuse(key, "must not be negative")
