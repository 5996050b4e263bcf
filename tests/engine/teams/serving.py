import os
import sys

from tests.stage import Server


def serve_app(stage, port=0):
    argv = [sys.executable, "-m", "tests.engine.teams.app", str(stage.folder), str(port)]
    log = stage.folder / f"app-{len(stage._servers)}.log"
    stage.server = Server(argv, os.environ | stage.env, log)
    stage._servers.append(stage.server)
    return stage.server
