"""The one place that starts, breaks and inspects the engines of these tests."""

import json
import os
import signal
import sqlite3
import sys
from contextlib import closing

from llamphouse import Lampson, system
from tests.stage import Server, Stage, eventually

LAUNCHER = [sys.executable, "-m", "tests.engine.durability.launcher"]


class Rig(Stage):
    """A stage whose engines run under the launcher."""

    def __init__(self, mode, folder, model):
        super().__init__(mode, folder, model)
        self.faults = folder / "faults"
        self.faults.mkdir()
        self.env["FAULTS"] = str(self.faults)
        self.database = folder / ".lampson" / "state" / "llamphouse.db"

    def limit(self, **limits):
        self.write("config.json", {"limits": limits})

    def serve(self, port=0):
        argv = [*LAUNCHER, "serve", "--workspace", str(self.folder), "--port", str(port)]
        log = self.folder / f"server-{len(self._servers)}.log"
        self.server = Server(argv, os.environ | self.env, log)
        self._servers.append(self.server)
        return self.server

    def where(self):
        """A client's options, as JSON."""
        if self.mode == "local":
            return {"local": {"workspace": str(self.folder), "env": self.env, "command": LAUNCHER}}
        return {"url": (self.server or self.serve()).url}

    def client(self, kind=Lampson, **options):
        return super().client(kind, **self.where() | options)

    def elsewhere(self, **options):
        """A client of one more engine on the same workspace."""
        if self.mode != "local":
            self.serve()
        return self.client(**options)

    @property
    def pid(self):
        """Of the newest engine."""
        path = self.faults / "pid"
        return int(eventually(lambda: path.exists() and path.read_text()))

    def kill(self):
        pid = self.pid
        (self.faults / "pid").unlink()
        os.kill(pid, signal.SIGKILL)
        if self.server:
            self.server.process.wait()

    def suspend(self, pid):
        """Stop an engine between two writes. Within one, it would hold the others up."""
        with open(f"{self.database}.lock") as lock:
            eventually(lambda: system.try_lock(lock.fileno()))
            os.kill(pid, signal.SIGSTOP)

    def revive(self):
        """Start the server again if it has died. A child is restarted by its client."""
        if self.server and self.server.process.poll() is not None:
            self.serve(port=self.server.port)

    def crash(self):
        self.kill()
        self.revive()

    def arm(self, commits, when, pid=None):
        (self.faults / "blown").unlink(missing_ok=True)
        draft = self.faults / "draft"
        draft.write_text(json.dumps({"commits": commits, "when": when, "pid": pid}))
        draft.replace(self.faults / "fuse")

    @property
    def blown(self):
        return (self.faults / "blown").exists()

    def sql(self, statement):
        with closing(sqlite3.connect(self.database)) as connection, connection:
            return connection.execute(statement).fetchall()

    def is_intact(self):
        return self.sql("PRAGMA integrity_check") == [("ok",)]
