"""SIGKILL servers, children and apps in mid-conversation, then audit what they left.

python -m tests.engine.durability.crashes --kills 1000 --seed 1
"""

import argparse
import json
import os
import random
import select
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from llamphouse.testing import ScriptedModel, call, say
from tests.engine.durability.audit import audit
from tests.engine.durability.rig import Rig

MODES = ("local", "builtin")
STAGES = (("charge", "mark"), ("ship",))
MOST_COMMITS = 16  # About those of one batch.
BATCH_SECONDS = 90


def stubborn(request):
    """Work through the stages, and try again each call whose outcome is unknown."""
    if request.prompt == "next":
        return "ready"
    start = max(i for i, message in enumerate(request.messages) if message["role"] == "user")
    names, results = {}, {}
    for message in request.messages[start:]:
        names |= {each["id"]: each["function"]["name"] for each in message.get("tool_calls", ())}
        if message["role"] == "tool":
            results[names[message["tool_call_id"]]] = message["content"]
    for stage in STAGES:
        due = [
            name for name in stage if "outcome_unknown:" in results.get(name, "outcome_unknown:")
        ]
        if due:
            return ["One moment.", *(call(name, order=f"{name} {request.prompt}") for name in due)]
    return say(f"All done for {request.prompt}", pace=0.002)


class App:
    def __init__(self, rig):
        argv = [sys.executable, "-m", "tests.engine.durability.shop", json.dumps(rig.where())]
        self.process = subprocess.Popen(
            argv,
            bufsize=0,
            cwd=rig.folder,
            env=os.environ | rig.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.hear(BATCH_SECONDS) == b"ready\n"

    def send(self, batch):
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(batch).encode() + b"\n")

    def hear(self, seconds):
        """Its next line, which is empty if it has died; or None."""
        if select.select([self.process.stdout], [], [], seconds)[0]:
            return self.process.stdout.readline()
        return None

    def end(self):
        self.process.kill()
        self.process.communicate()


class Campaign:
    """Batches of two messages, each on its own thread, under one kill after another."""

    def __init__(self, rig, chance):
        self.rig, self.chance = rig, chance
        self.kills, self.threads = Counter(), {}
        self.app = App(rig)

    def strike(self):
        """Make one kill that lands while a batch is under way, and see the batch to its end."""
        engine = "child" if self.rig.mode == "local" else "server"
        victim = self.chance.choice([engine, engine, "app"])
        when = self.chance.choice(["before", "after", "random"])
        if when == "random":
            self._send()
            while self.app.hear(self.chance.uniform(0, 0.15)):
                self._send()
            (self.app.process.kill if victim == "app" else self.rig.kill)()
            self._finish()
        else:
            pid = self.app.process.pid if victim == "app" else None
            self.rig.arm(self.chance.randint(1, MOST_COMMITS), when, pid)
            while not self.rig.blown:
                self._send()
                self._finish()
        if victim == "app" and self.app.process.pid == self._asked:  # It died after its last word.
            self._replace_app()
        self.kills[victim, when] += 1

    def close(self):
        self.app.end()

    def _send(self):
        number = len(self.threads) // 2
        self._batch = [(f"{side}{number // 5}", f"{side}-{number}") for side in "ab"]
        self.threads |= {text: thread for thread, text in self._batch}
        self._asked = self.app.process.pid
        self.app.send(self._batch)

    def _finish(self):
        deadline = time.monotonic() + BATCH_SECONDS
        while not (line := self.app.hear(0.005)):
            assert time.monotonic() < deadline, f"{self._batch} was never answered"
            self.rig.revive()
            if line is not None:
                self._replace_app()
                # The new app may have forgotten a message, which the next one must then end.
                self.app.send([each for each in self._batch if self.chance.random() < 0.8])
        self.rig.revive()

    def _replace_app(self):
        self.app.end()
        self.app = App(self.rig)


def run(folder, mode, kills, seed, *, intents=True):
    """The figures, and each broken promise."""
    with ScriptedModel(respond=stubborn) as model, closing(Rig(mode, folder, model)) as rig:
        if not intents:
            (rig.faults / "no-intent").touch()
        with closing(Campaign(rig, random.Random(f"{mode} {seed}"))) as campaign:
            for _ in range(kills):
                campaign.strike()
                model.requests.clear()
            figures, broken = audit(rig, campaign.threads)
    return figures + Counter(
        {f"kills: {' '.join(k)}": n for k, n in campaign.kills.items()}
    ), broken


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="shared among the modes")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    options = parser.parse_args()
    figures, broken = Counter(), []
    with tempfile.TemporaryDirectory() as folder:
        for mode in options.modes:
            kills = options.kills // len(options.modes)
            counted, found = run(Path(folder, mode), mode, kills, options.seed)
            figures, broken = figures + counted, broken + found
    for name, count in sorted(figures.items()):
        print(f"{count:7,} {name}")
    print(*broken, f"{len(broken):7,} broken promises", sep="\n")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
