"""What the environment says about tracing, in OpenTelemetry's variables."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

from llamphouse.wire.headers import encode_headers
from llamphouse.wire.urls import parse_url
from llamphouse_server.domain.errors import BadConfig

CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
CAPTURES = {"span_only": True, "span_and_event": True, "true": True}
CAPTURES |= {"no_content": False, "event_only": False, "false": False, "": False}


class Collector(NamedTuple):
    url: str
    headers: dict[str, str]
    timeout: float
    gzip: bool


class Settings(NamedTuple):
    collector: Collector | None  # Only ever one that the user named.
    resource: dict[str, str]
    content: bool


def read(environ: Mapping[str, str]) -> Settings:
    capture = environ.get(CAPTURE, "").strip().lower()
    if capture not in CAPTURES:
        raise BadConfig(f"{CAPTURE} must be SPAN_ONLY or NO_CONTENT")
    if environ.get("TRACING_STORE", "").strip() not in ("", "memory", "postgres", "clickhouse"):
        raise BadConfig("TRACING_STORE must be memory, postgres or clickhouse; it may be left out")
    resource = {"service.name": "llamphouse"} | _pairs(environ, "OTEL_RESOURCE_ATTRIBUTES")
    if service := environ.get("OTEL_SERVICE_NAME", "").strip():
        resource["service.name"] = service
    return Settings(_collector(environ), resource, CAPTURES[capture])


def _collector(environ: Mapping[str, str]) -> Collector | None:
    def setting(suffix: str) -> tuple[str, str]:
        name = f"OTEL_EXPORTER_OTLP_TRACES_{suffix}"
        name = name if environ.get(name, "").strip() else f"OTEL_EXPORTER_OTLP_{suffix}"
        return name, environ.get(name, "").strip()

    name, url = setting("ENDPOINT")
    if not url:
        return None
    if "TRACES" not in name:
        path, mark, query = url.partition("?")
        url = f"{path.rstrip('/')}/v1/traces{mark}{query}"
    try:
        parse_url(url)
    except ValueError:  # Its words might quote a password.
        raise BadConfig(f"{name} must be a URL, such as http://collector:4318") from None
    name, protocol = setting("PROTOCOL")
    if protocol not in ("", "http/json", "http/protobuf"):  # One port takes both.
        raise BadConfig(f"{name} must be http/json; point the endpoint at the HTTP port, 4318")
    name, milliseconds = setting("TIMEOUT")
    if milliseconds and not (milliseconds.isdecimal() and 0 < float(milliseconds) < 1e9):
        raise BadConfig(f"{name} must be a number of milliseconds above 0")
    name, compression = setting("COMPRESSION")
    if compression not in ("", "none", "gzip"):
        raise BadConfig(f"{name} must be gzip or none")
    name, _ = setting("HEADERS")
    headers = _pairs(environ, name)
    try:
        encode_headers((k.encode("ascii"), value.encode("ascii")) for k, value in headers.items())
    except ValueError:
        raise BadConfig(f"{name} holds a character that no HTTP header can") from None
    return Collector(url, headers, int(milliseconds or 10_000) / 1000, compression == "gzip")


def _pairs(environ: Mapping[str, str], name: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in environ.get(name, "").split(",") if pair.strip()]
    if not all(key.strip() and mark for key, mark, _ in pairs):
        raise BadConfig(f"{name} must have the form name=value,name=value")
    return {key.strip(): unquote(value.strip()) for key, _, value in pairs}
