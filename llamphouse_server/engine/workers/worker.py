"""This process as a worker: its name, and which runs are its to take."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from llamphouse import system
from llamphouse.wire.ids import new_id
from llamphouse_server.domain.runs import Hold, Run, RunKey

# local: an app's child, which runs what that app asks. server: runs whatever no app is tied to.
# observer: runs nothing.
Role = Literal["local", "server", "observer"]

# News that names no run: there is one to claim, for a worker with a free slot or for any.
WORK: RunKey = ("", "work")
SLOTLESS_WORK: RunKey = ("", "slotless work")


class Presence:
    """Each worker locks a file of its own, so that the others see its death at once."""

    def __init__(self, folder: str, *, elsewhere: bool = False) -> None:
        """With `elsewhere`, a worker that has no file may be on another machine."""
        self._folder, self._elsewhere = folder, elsewhere

    def arrive(self, worker: str) -> list[str]:
        """Gives the dead. Call this under the write lock: a file not locked yet looks dead."""
        os.makedirs(self._folder, exist_ok=True)
        dead = [other for other in os.listdir(self._folder) if not self.lives(other)]
        for other in dead:
            self._remove(other)
        self._own = os.open(os.path.join(self._folder, worker), os.O_RDWR | os.O_CREAT, 0o600)
        system.try_lock(self._own)
        return dead

    def leave(self, worker: str) -> None:
        os.close(self._own)
        self._remove(worker)

    def lives(self, worker: str) -> bool:
        try:
            descriptor = os.open(os.path.join(self._folder, worker), os.O_RDWR)
        except FileNotFoundError:
            return self._elsewhere
        try:
            return not system.try_lock(descriptor)
        finally:
            os.close(descriptor)

    def _remove(self, worker: str) -> None:
        with suppress(OSError):
            os.remove(os.path.join(self._folder, worker))


class Unseen(Presence):
    """Leaves nothing on disk."""

    def arrive(self, worker: str) -> list[str]:
        return []

    def leave(self, worker: str) -> None: ...


class Worker:
    def __init__(self, role: Role, presence: Presence, lease_seconds: float) -> None:
        self.id = new_id("worker")
        self.role, self.presence, self.lease_seconds = role, presence, lease_seconds
        self.stopping = False
        self.slots: int | None = None  # How many runs it takes at a time. Children do not count.
        self.time_out: float | None = None  # How long it works on a run at a stretch.
        self.agents: frozenset[str] = frozenset()
        self.is_picky = False  # Other workers may have other agents, so it leaves them their runs.
        # Leases are judged by this time. It stands still while they cannot have been renewed.
        self._clock = self._last_contact = time.time()
        self._patient_until = 0.0
        # Attempts, by their fence, that ended here while the store took no writes.
        self.abandoned: dict[RunKey, int] = {}

    def lease(self) -> float:
        return time.time() + self.lease_seconds

    def note_contact(self, asked_at: float, period: float) -> None:
        """The store has answered, as it does once a `period` unless it or this process stalls."""
        now = time.time()
        was_away = now - self._last_contact > 2 * period
        if was_away and not self._patient_until:
            self._patient_until = now + 2 * period
        elif now >= self._patient_until:
            self._clock, self._patient_until = asked_at, 0
        self._last_contact = now

    def suits(self, run: Run | Hold) -> bool:
        return not self.stopping and self.role == ("local" if run.local else "server")

    def can_admit(self, run: Run) -> bool:
        """A child may start while the worker drains: its parent could not finish without it."""
        return run.led or (self.suits(run) and (not self.slots or run.parent is not None))

    def can_start(self, run: Run) -> bool:
        """Whether to take a stored run that a caller has come for. Else the dispatcher decides."""
        if run.led or run.local:
            return self.can_admit(run)
        if run.status == "running" and run.recoveries:
            return False
        known = run.agent in self.agents or not self.is_picky
        return self.suits(run) if run.worker == self.id else known and self.can_admit(run)

    def is_held(self, run: Run | Hold) -> bool:
        """Whether a living worker, this one or another, has the run."""
        if run.worker == self.id:
            return self.abandoned.get(run.key) != run.fence
        return run.worker is not None and (
            run.lease_until > self._clock and self.presence.lives(run.worker)
        )

    def is_interrupted(self, run: Run | Hold) -> bool:
        """A local run whose app has gone. Only that app's return can continue it."""
        return bool(run.local) and run.status != "waiting" and not self.is_held(run)

    def verdict(self, line: Sequence[Hold]) -> Literal["leave", "claim", "cancel"]:
        """What this worker should do about the first of a thread's unfinished runs."""
        head = line[0]
        if head.status == "waiting":
            return "cancel" if len(line) > 1 else "leave"
        if self.is_held(head):
            mine = head.worker == self.id and head.status == "queued"
            return "claim" if mine and (head.led or self.suits(head)) else "leave"
        # A served run waits for a dispatcher. Only an app gives up on one, whose server has died.
        if not (head.local or head.led or (self.role == "local" and head.status == "running")):
            return "leave"
        # Nobody works on it, so it must not keep a later message waiting.
        wanted = any(self.suits(run) and not self.is_interrupted(run) for run in line[1:])
        return "cancel" if wanted else "leave"
