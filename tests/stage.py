"""A workspace with its engine, in either mode, driven only as a user would drive it."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from llamphouse import Lampson
from tests import services

MODES = ("local", "builtin", "uvicorn")
CLUSTER_MODES = ("postgres", "postgres+redis")  # On the built-in server.
ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-m", "llamphouse"]


def eventually(condition, seconds=20):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


class Server:
    def __init__(self, argv, env, log):
        self.log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                argv,
                env=env,
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        found = eventually(
            lambda: (
                re.search(r"serves (https?://\S+:(\d+))", self.output)
                or self.process.poll() is not None
            )
        )
        assert found is not True, self.output
        self.url, self.port = found[1], int(found[2])

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Stage:
    """Write its files and set its `env` first: the engine starts with the first client."""

    def __init__(self, mode, folder, model):
        self.mode, self.folder, self.model = mode, folder, model
        self.env = {**model.env, "PYTHONPATH": str(ROOT)}
        self.server = None
        self._servers, self._clients = [], []
        folder.mkdir(exist_ok=True)
        self.database_url = self.redis = None
        # With SERVED_ON set to a cluster mode, any suite of the built-in server runs on that.
        store = os.environ.get("SERVED_ON", mode) if mode == "builtin" else mode
        if store in CLUSTER_MODES:
            self.database_url = services.postgres().database()
            self.env["LLAMPHOUSE_DATABASE_URL"] = self.database_url
        if store == "postgres+redis":
            self.redis = services.Redis().start()
            self.env["LLAMPHOUSE_REDIS_URL"] = self.redis.url

    def write(self, name, content):
        """A file under `.lampson/`: bytes or text as they are, and anything else as JSON."""
        path = self.folder / ".lampson" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def command(self, *words, **options):
        argv = [*COMMAND, *words, "--workspace", str(self.folder)]
        return subprocess.run(
            argv, env=os.environ | self.env, capture_output=True, text=True, timeout=60, **options
        )

    def key(self, name, *options):
        done = self.command("key", "add", name, "--json", *options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def serve(self, *options, port=0):
        """Start a server, which becomes the one that new clients use."""
        kind = "uvicorn" if self.mode == "uvicorn" else "builtin"
        words = ["serve", "--workspace", str(self.folder), "--port", str(port), "--server", kind]
        log = self.folder.parent / f"{self.folder.name}-server-{len(self._servers)}.log"
        self.server = Server([*COMMAND, *words, *options], os.environ | self.env, log)
        self._servers.append(self.server)
        return self.server

    def restart(self, *options):
        """Kill the server, and start another on its port."""
        self.server.kill()
        return self.serve(*options, port=self.server.port)

    def client(self, kind=Lampson, **options):
        if self.mode == "local":
            where = {"local": {"workspace": self.folder, "env": self.env}}
        else:
            where = {"url": (self.server or self.serve()).url}
        client = kind(**where | options)
        if kind is Lampson:
            self._clients.append(client)
        return client

    def close(self):
        for client in self._clients:
            client.close()
        for server in self._servers:
            server.kill()
        if self.redis:
            self.redis.close()
