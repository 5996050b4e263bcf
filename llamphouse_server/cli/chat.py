"""`llamphouse chat`. Answers go to stdout, and everything else to stderr."""

import secrets
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

from llamphouse import Lampson, LampsonError
from llamphouse.types import Approval, Event, Verdict
from llamphouse_server.cli.options import add_workspace
from llamphouse_server.cli.terminal import exactly, guard_output
from llamphouse_server.cli.tools_file import add_tools, load_tools
from llamphouse_server.domain.agents import DEFAULT
from llamphouse_server.domain.errors import BadConfig, Fault
from llamphouse_server.domain.fields import nearest

RESULT_WIDTH = 200


def configure(parser: ArgumentParser) -> None:
    add_workspace(parser)
    add_tools(parser)
    add = parser.add_argument
    add("--agent", help="the agent to talk to")
    add("--thread", help="the conversation to continue (default: a new one)")
    add("--model", help="provider:model, or an id from the config; an agent's own model wins")
    add("--url", help="use this server, and not a workspace here")
    add("--key", help="the server's API key")


def main(arguments: Namespace) -> int:
    guard_output()
    try:
        with _client(arguments) as lampson:
            agent = _agent(lampson, arguments.agent)
            return Chat(lampson, agent, arguments.thread or f"chat-{secrets.token_hex(4)}").hold()
    except (LampsonError, ValueError) as error:
        raise Fault(str(error)) from error


def _client(given: Namespace) -> Lampson:
    if given.url and (given.model or given.workspace != "."):
        raise BadConfig("a server has its own models and workspace; drop --model and --workspace")
    if given.key and not given.url:
        raise BadConfig("--key is for a server; give its address with --url")
    tools = load_tools(given.tools)
    if given.url:
        return Lampson(given.url, given.key, tools=tools)
    return Lampson(local={"workspace": given.workspace, "model": given.model}, tools=tools)


def _agent(lampson: Lampson, wanted: str | None) -> str:
    known = [agent["id"] for agent in lampson.agents()]
    agent = wanted or (known[0] if len(known) == 1 else DEFAULT)
    if agent not in known:
        raise BadConfig(f"there is no agent '{agent}'; {nearest(agent, known)}")
    return agent


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= RESULT_WIDTH else f"{text[:RESULT_WIDTH]}..."


class Chat:
    def __init__(self, lampson: Lampson, agent: str, thread: str) -> None:
        self._lampson, self._agent, self._thread = lampson, agent, thread
        # A pipe cannot take back the text of a failed attempt, so it gets whole messages only.
        self._streams = sys.stdout.isatty()
        self._attended = self._streams and sys.stdin.isatty()
        self._mid_message = self._failed = False

    def hold(self) -> int:
        """Talk until the input ends. The status is 1 if any run failed."""
        if self._attended:
            with suppress(ImportError):  # Line editing, where Python has it.
                import_module("readline")
            self._note(
                f"Agent {self._agent}, thread {self._thread}. Ctrl-C cancels a run; Ctrl-D leaves."
            )
        with suppress(EOFError):
            for run in self._waiting_runs():
                self._follow(self._lampson.resume(run, on_approval=self._decide), run)
            while True:
                if (text := self._message()).strip():
                    self._follow(
                        self._lampson.stream(
                            text, agent=self._agent, thread=self._thread, on_approval=self._decide
                        )
                    )
        if self._attended:
            print()
        return int(self._failed)

    def _waiting_runs(self) -> set[str]:
        here = self._agent, self._thread
        return {a["run"] for a in self._lampson.approvals() if (a["agent"], a["thread"]) == here}

    def _message(self) -> str:
        try:
            return self._read("> ")
        except KeyboardInterrupt:
            if not self._attended:
                raise
            self._note("\n(Ctrl-D leaves.)")
            return ""

    def _read(self, prompt: str) -> str:
        return input(prompt if self._attended else "").removesuffix("\r")

    def _follow(self, events: Iterator[Event], run: str | None = None) -> None:
        try:
            for event in events:
                run = event["run"]
                self._show(event)
        except LampsonError as error:
            self._failed = True
            self._note(f"error: {error}")
        except KeyboardInterrupt:
            # The SDK cancels only a run that it started, and only while it is the one waiting.
            if run:
                self._lampson.cancel(run)
            self._mid_message = self._streams
            self._note("(cancelled)")
            if not self._attended:
                raise

    def _show(self, event: Event) -> None:
        """Only the answer is on stdout: what a delegate says is a note, like its calls."""
        who = f"[{event['child']}] " if "child" in event else ""
        aside = who and not event.get("handover")
        if aside and event["kind"] in ("delta", "reset"):
            return
        if aside and event["kind"] == "assistant":
            self._note(f"  {who}{_short(event['data'])}")
        elif event["kind"] == "delta" and self._streams:
            self._mid_message = True
            print(event["data"], end="", flush=True)
        elif event["kind"] == "assistant":
            print("" if self._mid_message else event["data"])
            self._mid_message = False
        elif event["kind"] == "reset" and self._mid_message:
            self._note("(that reply broke off; starting it again)")
        elif event["kind"] == "tool_call":
            self._note(f"  {who}call {event['data']['name']} {exactly(event['data']['args'])}")
        elif event["kind"] == "tool_result":
            result = event["data"]
            verb = "failed" if result["failed"] else "result"
            self._note(f"  {who}{verb} {result['call']['name']}: {_short(result['output'])}")
        elif event["kind"] == "done":
            stopped = event["data"]["stopped"]
            if stopped not in ("done", "question") and "error" not in event["data"]:
                self._note(f"(stopped: {stopped})")

    def _decide(self, approval: Approval) -> Verdict:
        whose = f" for {approval['child']}" if "child" in approval else ""
        self._note(f"Approve {approval['tool']} {exactly(approval['args'])}{whose}?")
        try:
            answer = self._read("y, n, or a reason to refuse: ").strip()
        except EOFError:
            self._note(f"(left waiting; answer it with --thread {self._thread})")
            raise
        if answer.lower() in ("y", "yes"):
            return True
        return False if answer.lower() in ("n", "no", "") else answer

    def _note(self, text: str) -> None:
        if self._mid_message:
            print()
            self._mid_message = False
        print(text, file=sys.stderr)
