"""Running users' application files."""

import os
import subprocess
import sys
from contextlib import ExitStack
from textwrap import dedent

from llamphouse import Lampson
from tests.api.native.calling import Api
from tests.stage import COMMAND, ROOT, Server

ECHO = """
import asyncio, os
from llamphouse.core import *

class Echo(Agent):
    async def run(self, context):
        said = [message.text for message in context.messages if message.role == "user"]
        await context.insert_message(f"{self.id}: {' '.join(said)}")

echo = Echo(id="echo")
"""


class Folder:
    def __init__(self, path, model):
        self.path, self._ends, self._servers = path, ExitStack(), 0
        self.env = {**model.env, "PYTHONPATH": str(ROOT)}

    def write(self, code, name="app.py"):
        """`code` comes after the agent `echo`."""
        (self.path / name).write_text(ECHO + dedent(code), encoding="utf-8")
        return self.path / name

    def start(self, *words):
        self._servers += 1
        log = self.path / f"server-{self._servers}.log"
        server = Server([sys.executable, *map(str, words)], os.environ | self.env, log)
        self._ends.callback(server.kill)
        server.api, server.root = Api(server.port), Api(server.port, prefix="")
        return server

    def serve(self, code, *options):
        return self.start("-m", "llamphouse", "serve", self.write(code), "--port", 0, *options)

    def command(self, *words):
        env = os.environ | self.env
        options = {"capture_output": True, "text": True, "timeout": 60}
        return subprocess.run([*COMMAND, *words], cwd=self.path, env=env, **options)

    def client(self, server, **options):
        return self._ends.enter_context(Lampson(url=server.url, **options))

    def local(self, app, **local):
        given = {"app": app, "workspace": self.path, "env": self.env} | local
        return self._ends.enter_context(Lampson(local=given))

    def close(self):
        self._ends.close()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}
