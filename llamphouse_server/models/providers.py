"""Providers: those of the config, and the built-in ones that the environment sets up."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, get_args
from urllib.parse import SplitResult, urlsplit

from llamphouse.wire import strict_json
from llamphouse.wire.urls import parse_url
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields
from llamphouse_server.models.model import Provider, ProviderType
from llamphouse_server.models.redaction import Secrets

KEYS = ("id", "type", "key", "baseUrl", "headers", "apiVersion", "idleSeconds", "retries")
IDLE_SECONDS = 120
RETRIES = 3
MOST_RETRIES = 20


class BuiltIn(NamedTuple):
    type: ProviderType
    address: str
    address_variable: str
    key_variables: tuple[str, ...]


BUILT_IN = {
    "openai": BuiltIn(
        "openai", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)
    ),
    "anthropic": BuiltIn(
        "anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)
    ),
    "gemini": BuiltIn(
        "gemini",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "azure": BuiltIn("azure", "", "AZURE_OPENAI_ENDPOINT", ("AZURE_OPENAI_API_KEY",)),
    "ollama": BuiltIn(
        "openai-chat", "http://127.0.0.1:11434/v1", "OLLAMA_HOST", ("OLLAMA_API_KEY",)
    ),
    "openrouter": BuiltIn(
        "openai-chat",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_BASE_URL",
        ("OPENROUTER_API_KEY",),
    ),
}
# These answer nobody without a key.
HOSTED = (
    "api.openai.com",
    "api.anthropic.com",
    "generativelanguage.googleapis.com",
    "azure.com",
    "openrouter.ai",
)
# They choose who is billed for the key's use.
OPENAI_ACCOUNT = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
CREDENTIAL_WORDS = ("auth", "key", "token", "secret", "cookie")


class Providers:
    def __init__(self, environ: Mapping[str, str], secrets: Secrets) -> None:
        self._secrets = secrets
        self._configured: dict[str, Provider] = {}
        variables = {name: value.strip() for name, value in environ.items() if value.strip()}
        self._environ = Fields(variables, "the environment", error=BadConfig)
        for built_in in BUILT_IN.values():
            secrets.add_url(variables.get(built_in.address_variable, ""))
            for name in built_in.key_variables:
                secrets.add(variables.get(name, ""))
        for name, value in variables.items():
            if name.lower() in ("https_proxy", "http_proxy", "all_proxy"):
                secrets.add_url(value)

    @property
    def ids(self) -> set[str]:
        return {*self._configured, *BUILT_IN}

    def add(self, entry: Fields) -> None:
        entry.only(KEYS)
        id = entry.require("id", str)
        if ":" in id or id in self._configured:
            entry.refuse("id", "must differ from every other provider's, and hold no colon")
        types: tuple[ProviderType, ...] = get_args(ProviderType)
        type = entry.choice("type", types)
        if type is None:
            entry.refuse("type", f"is missing; give one of: {', '.join(types)}")
        family = type.partition("-")[0]
        key, key_source = _header_value(entry, "key"), f"'{entry.path}.key' in {entry.source}"
        url = entry.get("baseUrl", str)
        headers = self._headers(entry.child("headers"))
        if not url:
            # The environment's address and key go together or not at all.
            url = BUILT_IN[family].address if key or headers else self._usual_url(family)
        address = _address(entry, "baseUrl", url)
        if not key and url.rstrip("/") == self._usual_url(family).rstrip("/"):
            key, variable = self._usual_key(family)
            key_source = f"{variable} or {key_source}"
            headers = self._usual_headers(family) | headers
        self._secrets.add(key)
        self._secrets.add_url(url)
        self._configured[id] = Provider(
            id,
            type,
            address,
            key,
            self._basic_auth(address) | headers,
            _header_value(entry, "apiVersion"),
            *_patience(entry, "idleSeconds", "retries"),
            key_source,
        )

    def ready(self, id: str) -> Provider:
        """The provider, if it has what it needs to be called."""
        provider = self._configured.get(id) or self._built_in(id)
        has_credentials = provider.key or any(map(_is_credential, provider.headers))
        if not (has_credentials or provider.address.query) and any(map(provider.is_at, HOSTED)):
            raise BadConfig(f"the provider '{id}' needs a key; set {provider.key_source}")
        return provider

    def _built_in(self, id: str) -> Provider:
        address = _address(self._environ, BUILT_IN[id].address_variable, self._usual_url(id))
        key, key_source = self._usual_key(id)
        names = ("LLAMPHOUSE_MODEL_IDLE_SECONDS", "LLAMPHOUSE_MODEL_RETRIES")
        numbers = {name: self._environ.values.get(name) for name in names}
        for name, written in numbers.items():
            with suppress(ValueError):  # Left a string, it is refused by name when read.
                numbers[name] = written and strict_json.decode(written)
        return Provider(
            id,
            BUILT_IN[id].type,
            address,
            key,
            self._basic_auth(address) | self._usual_headers(id),
            _header_value(self._environ, "OPENAI_API_VERSION") if id == "azure" else "",
            *_patience(self._environ.nested(numbers, ""), *names),
            key_source,
        )

    def _usual_url(self, id: str) -> str:
        url = self._environ.get(BUILT_IN[id].address_variable, str)
        if url and id == "ollama":
            url = url.rstrip("/").removesuffix("/v1")
            if "://" not in url:
                url = f"http://{url}" if re.search(r":\d+$", url) else f"http://{url}:11434"
            return f"{url}/v1"
        return url or BUILT_IN[id].address

    def _usual_key(self, id: str) -> tuple[str, str]:
        """The key, and the variable that holds it or should."""
        names = BUILT_IN[id].key_variables
        name = next((name for name in names if name in self._environ.values), names[0])
        return _header_value(self._environ, name), name

    def _usual_headers(self, id: str) -> dict[str, str]:
        variables = OPENAI_ACCOUNT.items() if id == "openai" else ()
        return {name: v for name, key in variables if (v := _header_value(self._environ, key))}

    def _headers(self, fields: Fields) -> dict[str, str]:
        headers = {}
        for name in fields.values:
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
                fields.refuse("", "has a name that is not made of letters, digits and hyphens")
            if name.lower() in ("host", "content-length", "transfer-encoding", "connection"):
                fields.refuse(name, "is set for each request; remove it")
            if value := _header_value(fields, name):
                headers[name.lower()] = value
                if _is_credential(name):
                    self._secrets.add(value.rpartition(" ")[2])
        return headers

    def _basic_auth(self, address: SplitResult) -> dict[str, str]:
        credentials = (parse_url(address.geturl()).credentials or b"").decode()
        self._secrets.add(credentials.removeprefix("Basic "))
        return {"authorization": credentials} if credentials else {}


def _is_credential(header: str) -> bool:
    return any(word in header.lower() for word in CREDENTIAL_WORDS)


def _header_value(fields: Fields, key: str) -> str:
    value = (fields.get(key, str) or "").strip()
    if not (value.isascii() and value.isprintable()):
        fields.refuse(key, "must be one line of plain ASCII; look for a stray character in it")
    return value


def _address(fields: Fields, key: str, url: str) -> SplitResult:
    try:
        parse_url(url)
    except ValueError:
        fields.refuse(key, "must be set to an address of the form http(s)://host[:port]/path")
    return urlsplit(url.strip())


def _patience(fields: Fields, idle_key: str, retries_key: str) -> tuple[float, int]:
    retries = fields.get(retries_key, int)
    if retries is not None and not 0 <= retries <= MOST_RETRIES:
        fields.refuse(retries_key, f"must be from 0 to {MOST_RETRIES}")
    return fields.seconds(idle_key) or IDLE_SECONDS, RETRIES if retries is None else retries
