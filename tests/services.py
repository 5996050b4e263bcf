"""Real Postgres and Redis servers, from the programs on PATH, each on a port of its own."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from uuid import uuid4

import pytest

PASSWORD = "not-for-any-log"


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


class Service:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="llamphouse-"))
        self.process = None
        # Postgres and its pooler refuse to run as root.
        self.account = {"user": "nobody"} if os.name == "posix" and os.getuid() == 0 else {}
        if self.account:
            shutil.chown(self.folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        atexit.register(self.close)

    def start(self):
        log = self.folder / "log"
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                self.argv, cwd=self.folder, stdout=output, stderr=output, **self.account
            )
        # Its own word, since whatever answers on the port might be another program.
        deadline = time.monotonic() + 60
        while self.ready not in (said := log.read_text(errors="replace")):
            assert self.process.poll() is None and time.monotonic() < deadline, said
            time.sleep(0.02)
        return self

    def stop(self, how=None):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how or self.stop_signal)
            self.process.wait(60)

    def restart(self, how=None):
        self.stop(how)
        self.start()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Service):
    """`restart()` ends all sessions and shuts down cleanly; `restart(SIGQUIT)` is a crash."""

    ready, stop_signal = "ready to accept connections", signal.SIGINT

    def __init__(self, *, fsync=False):
        pytest.importorskip("psycopg")
        initdb, postgres = program("initdb"), program("postgres")
        super().__init__()
        (self.folder / "password").write_text(PASSWORD)
        options = "-D data -U postgres -A password --pwfile password -E UTF8 --no-locale --no-sync"
        subprocess.run(
            [initdb, *options.split()],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **self.account,
        )
        self.argv = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.argv += ["-N", "200", *["-F"] * (not fsync)]

    def url(self, name="postgres", user="postgres"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def database(self):
        """The URL of a new, empty one."""
        name = f"test_{uuid4().hex}"
        sql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def end_sessions(self, url):
        """Those on one database. Gives their number."""
        ending = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
        return len(sql(self.url(), ending, (url.rpartition("/")[2],)))


class Redis(Service):
    ready = "Ready to accept connections"

    def __init__(self):
        pytest.importorskip("redis")
        server = program("redis-server")
        super().__init__()
        self.argv = [server, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.url = f"redis://127.0.0.1:{self.port}/0"


class Pooler(Service):
    """PgBouncer in transaction mode, with fewer sessions than a server opens."""

    ready = "process up"

    def __init__(self, server):
        pooler = program("pgbouncer")
        super().__init__()
        (self.folder / "users").write_text(f'"postgres" "{PASSWORD}"')
        (self.folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = plain\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 3\n"
        )
        self.argv, self._behind = [pooler, "ini"], server.port

    def before(self, url):
        return url.replace(f":{self._behind}/", f":{self.port}/")


@cache
def postgres():
    """The one that this process's tests share. A test that stops Postgres starts its own."""
    return Postgres().start()


def sql(url, statement, parameters=None):
    """The rows, if it gives any."""
    import psycopg

    with psycopg.connect(url, autocommit=True, options="-c search_path=llamphouse") as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None
