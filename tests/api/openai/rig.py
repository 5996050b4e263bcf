"""The official client, with strict validation, on a server with declared and Python agents."""

import sqlite3
import subprocess
from contextlib import closing

import openai

from tests import services
from tests.stage import Stage

APP = "tests.api.openai.app"
PIXEL = "data:image/png;base64,iVBORw0KGgo="
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "weather", "description": "Today's weather.", "parameters": CITY}


class Rig(Stage):
    def __init__(self, folder, model):
        super().__init__("builtin", folder / "workspace", model)
        self.write(
            "agents/plain.agent.json", {"instructions": "Be brief.", "description": "Talks."}
        )
        self.serve(APP)
        self.openai = self.connect("/v1")

    def connect(self, path, **options):
        options = {"api_key": "none", "max_retries": 0, "timeout": 30} | options
        url = self.server.url + path
        self._clients.append(
            openai.OpenAI(base_url=url, _strict_response_validation=True, **options)
        )
        return self._clients[-1]

    def crash(self):
        self.restart(APP)

    def effects(self, word):
        """The calls of the agents' own tools that had this argument."""
        log = self.folder.parent / "effects.txt"
        lines = log.read_text().splitlines() if log.exists() else []
        return [line for line in lines if line.endswith(f" {word}")]

    def stores(self, text):
        if self.database_url:
            dump = [services.program("pg_dump"), self.database_url]
            return text.encode() in subprocess.run(dump, capture_output=True, check=True).stdout
        [path] = self.folder.glob(".lampson/state/*.db")
        with closing(sqlite3.connect(path)) as database:
            return any(text in line for line in database.iterdump())


def said(request):
    """What the model was sent, less its instructions."""
    return [message.get("content") for message in request.messages if message["role"] != "system"]
