"""Searching the web through the provider that the operator chose."""

import json
import os

from llamphouse.errors import ToolError
from llamphouse.wire.client import HttpError
from llamphouse.wire.urls import parse_url
from llamphouse_server.models.redaction import Secrets
from llamphouse_server.models.sources import Sources
from llamphouse_server.tools.html_text import html_to_text
from llamphouse_server.tools.registry import Premises
from llamphouse_server.tools.web.pages import PAGE_BYTES
from llamphouse_server.tools.web.providers import PROVIDERS, SUMMARY_CHARACTERS, Query


class Search:
    def __init__(self, premises: Premises) -> None:
        self._http, self._secrets = premises.engine.http, Secrets()
        sources = Sources(premises.dot, os.environ, self._secrets)
        config = sources.expand(premises.config.child("webSearch"))
        config.only(("provider", "key", "engineId", "url"))
        self._name = config.choice("provider", PROVIDERS) or config.require("provider", str)
        self._provider = provider = PROVIDERS[self._name]
        self._url = (config.get("url", str) or provider.url or config.require("url", str)).strip()
        try:
            parse_url(self._url)
        except ValueError:
            config.refuse("url", "must have the form http(s)://host[:port]")
        settings = {}
        for key, variable in provider.variables.items():
            settings[key] = (config.get(key, str) or os.environ.get(variable, "")).strip()
            if not settings[key]:
                config.refuse(key, f"is missing; give it, or set {variable}")
        self._query = Query("", 0, settings.get("key", ""), settings.get("engineId", ""))
        self._secrets.add(self._query.key)
        self._secrets.add_url(self._url)

    async def results(self, text: str, count: int) -> str:
        redact = self._secrets.redact
        text = text.encode(errors="replace").decode()
        target, headers, fields = self._provider.request(
            self._query._replace(text=text, results=count)
        )
        method, body = ("POST", json.dumps(fields).encode()) if fields else ("GET", b"")
        headers |= {"content-type": "application/json"} if fields else {}
        try:
            url = self._url.rstrip("/") + target
            async with await self._http.send(method, url, headers, body, timeout=30) as response:
                answer = await response.body(PAGE_BYTES)
        except HttpError as error:
            raise ToolError(redact(str(error))) from None
        if response.status != 200:  # DuckDuckGo sends its challenge to robots as a 202.
            said = html_to_text(redact(answer.decode(errors="replace"))[:20_000])[:500]
            raise ToolError(f"{self._name} answered {response.status}: {redact(said)}")
        try:
            hits = list(self._provider.hits(answer))[:count]
        except (ValueError, AttributeError, TypeError, RecursionError):
            raise ToolError(f"{self._name} sent no list of results; check webSearch.url") from None
        tidy = ([" ".join(redact(field).split()) for field in hit] for hit in hits)
        blocks = [
            f"Title: {title}\nLink: {link}\nSummary: {summary[:SUMMARY_CHARACTERS]}"
            for title, link, summary in tidy
        ]
        return "\n\n".join(blocks) or "(No results.)"
