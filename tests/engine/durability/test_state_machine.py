"""Whatever people do to a few threads, in whatever order, the promises hold."""

import random
import threading
import time
from collections import Counter
from itertools import count

import pytest

from llamphouse import LampsonError, tool
from llamphouse.testing import call, say
from tests.engine.durability.audit import in_order
from tests.engine.durability.till import goes_on, texts

THREADS = ("t", "u")


def respond(request):
    if request.role == "tool" and "outcome_unknown:" not in request.text:
        return say("That is all for now", pace=0.005)
    return call("guarded" if int(request.prompt) % 2 else "free", order=request.prompt)


class Machine:
    def __init__(self, rig, chance):
        self.rig, self.chance, self.numbers = rig, chance, count()
        self.effects, self.approved, self.final = [], set(), {}
        self.acknowledged = {thread: [] for thread in THREADS}
        self.runs, self.readers, self.streams, self.errors = [], [], [], []

        @tool(timeout=1)
        def free(order: str, ctx: dict) -> str:
            """Act at once."""
            self.effects.append((ctx["run"], order))
            time.sleep(0.02)
            return "acted"

        @tool(timeout=1, approval=True)
        def guarded(order: str, ctx: dict) -> str:
            """Act if allowed."""
            return free(order, ctx)

        self.tools = [free, guarded]
        self.lampson = rig.client(tools=self.tools)

    def ask(self, on_busy="queue"):
        thread, text = self.chance.choice(THREADS), str(next(self.numbers))
        events = self.lampson.stream(text, thread=thread, on_busy=on_busy)
        try:
            first = next(events)
        except LampsonError as error:
            assert (on_busy, error.code) == ("reject", "busy")
            return
        self.acknowledged[thread].append(text)
        self.runs.append((thread, first["run"]))
        self.streams.append([first])
        self._in_background(self.streams[-1].extend, events)

    def steer(self):
        self.ask("steer")

    def barge_in(self):
        self.ask(self.chance.choice(["interrupt", "reject"]))

    def cancel(self):
        if self.runs:
            _, run = self.chance.choice(self.runs[-3:])
            ended = self.lampson.cancel(run)
            assert self.final.setdefault(run, ended) == ended

    def decide(self):
        for approval in self.lampson.approvals():
            if self.chance.random() < 0.7:
                self.approved.add((approval["run"], approval["args"]["order"]))
                self._in_background(self.lampson.approve, approval["id"])
            else:
                self._in_background(self.lampson.deny, approval["id"])

    def delete(self):
        thread = self.chance.choice(THREADS)
        self.lampson.delete(thread)
        self.acknowledged[thread].clear()
        self.runs = [each for each in self.runs if each[0] != thread]

    def disconnect(self):
        self.lampson.close()
        self.lampson = self.rig.client(tools=self.tools)
        for _, run in self.runs[-3:]:
            self._in_background(list, self.lampson.resume(run))
        self.lampson.agents()

    def restart(self):
        self.lampson.agents()
        self.rig.crash()
        self.lampson.agents()

    def _in_background(self, function, argument):
        def work():
            try:
                function(argument)
            except LampsonError as error:
                self.errors.append(error.code)

        self.readers.append(threading.Thread(target=work, daemon=True))
        self.readers[-1].start()


WEIGHTS = {
    Machine.ask: 8,
    Machine.steer: 4,
    Machine.barge_in: 2,
    Machine.decide: 8,
    Machine.cancel: 3,
    Machine.delete: 1,
    Machine.disconnect: 1,
    Machine.restart: 1,
}
EXPECTED = {"closed", "not_found", "already_approved", "already_denied", "already_withdrawn"}


@pytest.mark.parametrize("seed", [1])
def test_any_mix_of_actions_holds_the_promises(rig, model, seed):
    model.respond, chance = respond, random.Random(seed)
    rig.limit(recoveries=100)
    machine = Machine(rig, chance)
    for action in chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=100):
        action(machine)
        time.sleep(chance.choice([0, 0, 0.01, 0.04]))

    lampson = machine.lampson
    goes_on(lampson, model)
    assert lampson.ask("next", thread="u", timeout=20)["text"] == "ready"
    for reader in machine.readers:
        reader.join(20)
        assert not reader.is_alive()
    assert set(machine.errors) <= EXPECTED
    assert all(map(in_order, machine.streams))
    for thread, said in machine.acknowledged.items():
        assert sorted(texts(lampson, thread=thread)) == sorted([*said, "next"])
    for _, run in machine.runs:
        job = lampson.job(run)
        assert job["status"] in ("done", "cancelled")
        assert machine.final.get(run, job["result"]) == job["result"]
    assert set(Counter(machine.effects).values()) == {1}
    assert {effect for effect in machine.effects if int(effect[1]) % 2} <= machine.approved
    assert lampson.approvals() == [] and rig.is_intact()
