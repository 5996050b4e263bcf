"""The real command, with faults that a test switches on by files in the folder `$FAULTS`.

pid        written here: the newest engine's process
fuse       {"commits", "when", "pid"}: SIGKILL `pid`, or this process, at that commit from now
blown      what `fuse` is renamed to as it fires
full       while it exists, no file can be written
read-only  the database is opened as a file without write permission would be
no-intent  a tool's intent is never stored
"""

import json
import os
import resource
import signal
import sqlite3
import sys
from pathlib import Path

from llamphouse_server.cli.main import main
from llamphouse_server.store import steps
from llamphouse_server.store.sqlite import SqliteDatabase


def wrap_commits(faults):
    commit, fuse, count = SqliteDatabase._commit, faults / "fuse", 0
    roomy = resource.getrlimit(resource.RLIMIT_FSIZE)

    def blow(plan, when):
        nonlocal count
        if plan and (plan["commits"], plan["when"]) == (count, when):
            count = 0
            fuse.rename(faults / "blown")
            os.kill(plan.get("pid") or os.getpid(), signal.SIGKILL)

    async def wrapped(self, batch):
        nonlocal count
        full = (faults / "full").exists()
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, roomy[1]) if full else roomy)
        plan = json.loads(fuse.read_text()) if fuse.exists() else None
        count += bool(plan)
        blow(plan, "before")
        outcomes = await commit(self, batch)
        blow(plan, "after")
        return outcomes

    SqliteDatabase._commit = wrapped


def forget_intents():
    save = steps.save
    steps.save = lambda tx, run, step: step.status == "started" or save(tx, run, step)


def open_read_only():
    """Permissions do not bind root, and SQLite falls back on this mode where they do."""
    connect = sqlite3.connect
    sqlite3.connect = lambda path, *rest, **options: connect(
        f"{Path(path).as_uri()}?mode=ro", *rest, uri=True, **options
    )


if __name__ == "__main__":
    faults = Path(os.environ["FAULTS"])
    draft = faults / f"pid-{os.getpid()}"
    draft.write_text(str(os.getpid()))
    draft.replace(faults / "pid")
    wrap_commits(faults)
    if (faults / "no-intent").exists():
        forget_intents()
    if (faults / "read-only").exists():
        open_read_only()
    sys.exit(main())
