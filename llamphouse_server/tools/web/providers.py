"""The search providers: how each is asked, and where its answer has the results."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from llamphouse.wire.strict_json import Json
from llamphouse_server.tools.html_text import tokens

SUMMARY_CHARACTERS = 500


class Query(NamedTuple):
    text: str
    results: int
    key: str
    engine_id: str


class Request(NamedTuple):
    target: str
    headers: dict[str, str]
    body: Json | None = None


class Hit(NamedTuple):
    title: str
    link: str
    summary: str


class Provider(NamedTuple):
    url: str | None
    variables: dict[str, str]  # The settings that it needs, and where each is found by default.
    request: Callable[[Query], Request]
    hits: Callable[[bytes], Iterable[Hit]]


def _tavily(query: Query) -> Request:
    body = {"query": query.text, "max_results": query.results}
    return Request("/search", {"authorization": f"Bearer {query.key}"}, body)


def _exa(query: Query) -> Request:
    contents = {"text": {"maxCharacters": SUMMARY_CHARACTERS}}
    body = {"query": query.text, "numResults": query.results, "contents": contents}
    return Request("/search", {"x-api-key": query.key}, body)


def _google(query: Query) -> Request:
    fields = {"key": query.key, "cx": query.engine_id, "q": query.text, "num": query.results}
    return Request(f"/customsearch/v1?{urlencode(fields)}", {})


def _searxng(query: Query) -> Request:
    return Request(f"/search?{urlencode({'q': query.text, 'format': 'json'})}", {})


def _duckduckgo(query: Query) -> Request:
    return Request(f"/html/?{urlencode({'q': query.text})}", {})


def _listed_under(key: str, *names: str) -> Callable[[bytes], Iterable[Hit]]:
    return lambda body: [
        Hit(*(str(item.get(name) or "") for name in names))
        for item in json.loads(body).get(key) or ()
    ]


def _duckduckgo_hits(body: bytes) -> Iterator[Hit]:
    found: list[dict[str, str]] = []
    field = None
    for tag, attributes, text in tokens(body.decode(errors="replace")):
        classes = attributes.get("class", "").split()
        if "result__a" in classes:
            href = attributes.get("href", "")
            link = parse_qs(urlsplit(href).query).get("uddg", [href])[0]
            found.append({"title": "", "link": link, "summary": ""})
            field = "title"
        elif "result__snippet" in classes and found:
            field = "summary"
        elif tag in ("/a", "/div"):
            field = None
        elif field:
            found[-1][field] += text
    return (Hit(**each) for each in found if "duckduckgo.com/y.js" not in each["link"])  # Adverts.


PROVIDERS = {
    "tavily": Provider(
        "https://api.tavily.com",
        {"key": "TAVILY_API_KEY"},
        _tavily,
        _listed_under("results", "title", "url", "content"),
    ),
    "exa": Provider(
        "https://api.exa.ai",
        {"key": "EXA_API_KEY"},
        _exa,
        _listed_under("results", "title", "url", "text"),
    ),
    "google": Provider(
        "https://www.googleapis.com",
        {"key": "GOOGLE_API_KEY", "engineId": "GOOGLE_CSE_ID"},
        _google,
        _listed_under("items", "title", "link", "snippet"),
    ),
    "duckduckgo": Provider("https://html.duckduckgo.com", {}, _duckduckgo, _duckduckgo_hits),
    "searxng": Provider(None, {}, _searxng, _listed_under("results", "title", "url", "content")),
}
