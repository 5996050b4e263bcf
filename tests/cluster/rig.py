"""API nodes apart from their workers. Each has its own disk, as on a machine of its own."""

import os
import subprocess

from tests import services
from tests.stage import COMMAND, Server, Stage, eventually


class Worker(Server):
    def __init__(self, argv, env, log):
        self.log = log
        with log.open("wb") as output:
            options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self.process = subprocess.Popen(argv, env=env, cwd=log.parent, **options)

    def ready(self):
        eventually(lambda: "works for" in self.output or self.process.poll() is not None, 60)
        assert self.process.poll() is None, self.output
        return self


class Cluster(Stage):
    """The first client starts an API node, and a worker unless `with_worker` is false."""

    def __init__(self, mode, folder, model, *, with_worker=True):
        super().__init__(mode, folder, model)
        self.with_worker, self.workers = with_worker, []

    def limit(self, **limits):
        self.write("config.json", {"limits": limits})

    def serve(self, *options, port=0):
        starting = self.start_worker() if self.with_worker and not self.workers else None
        self.server = self._node(Server, "serve", "--no-workers", "--port", str(port), *options)
        if starting:
            starting.ready()
        return self.server

    def start_worker(self, *options):
        self.workers.append(self._node(Worker, "worker", *options))
        return self.workers[-1]

    def worker(self, *options):
        return self.start_worker(*options).ready()

    def sql(self, statement):
        return services.sql(self.database_url, statement)

    def _node(self, kind, *words):
        name = self.folder.parent / f"{self.folder.name}-{words[0]}-{len(self._servers)}"
        env = os.environ | self.env | ({"LAMPSON_HOME": str(name)} if self.database_url else {})
        argv = [*COMMAND, *words, "--workspace", str(self.folder)]
        self._servers.append(kind(argv, env, name.with_suffix(".log")))
        return self._servers[-1]
