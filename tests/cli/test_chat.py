import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest

from llamphouse.testing import call, fail, say
from tests.stage import COMMAND, eventually

REFUND = call("refund", order={"id": "A-17"})
# Makes the pty the process's own terminal, so that a typed Ctrl-C becomes a signal.
ON_TERMINAL = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


def argv(stage, *words):
    if stage.mode == "local":
        return [*COMMAND, "chat", "--workspace", str(stage.folder), *words]
    return [*COMMAND, "chat", "--url", (stage.server or stage.serve()).url, *words]


def piped(stage, typed, *words):
    return subprocess.run(
        argv(stage, *words), env=os.environ | stage.env, input=typed, capture_output=True, text=True
    )


class Terminal:
    def __init__(self, stage, *words):
        self.screen, self._seen = b"", 0
        self.pty, far_end = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-c", ON_TERMINAL, *argv(stage, *words)],
            stdin=far_end,
            env=os.environ | stage.env | {"TERM": "dumb"},
        )
        os.close(far_end)

    def shows(self, text):
        while (at := self.screen.find(text.encode(), self._seen)) < 0:
            assert select.select([self.pty], [], [], 20)[0], self.screen
            self.screen += os.read(self.pty, 2**16)
        self._seen = at + len(text.encode())

    def type(self, keys, after):
        self.shows(after)
        # Python misses a signal that comes between readline's prompt and its wait for a key.
        stat = Path(f"/proc/{self.process.pid}/stat")
        eventually(lambda: not stat.exists() or stat.read_text().rpartition(") ")[2][0] == "S")
        os.write(self.pty, keys.encode())

    def leave(self):
        self.type("\x04", after="> ")
        return self.process.wait(20)


@pytest.fixture
def terminal():
    opened = []
    yield lambda *args: opened.append(Terminal(*args)) or opened[-1]
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.pty)


def test_piped_lines_are_one_conversation_and_stdout_has_the_answers(stage):
    stage.model.script("One.", say("Broken", then="drop"), "Two.")
    done = piped(stage, "first\r\n\nsecond")
    assert (done.returncode, done.stdout, done.stderr) == (0, "One.\nTwo.\n", "")
    said = [message["content"] for message in stage.model.requests[-1].messages]
    assert said == ["first", "One.", "second"]


def test_calls_and_results_are_shown(stage, tools):
    stage.model.script(call("stock", product="pão"), "We have 3.")
    done = piped(stage, "Bread?\n", *tools)
    assert done.stderr == '  call stock {"product": "pão"}\n  result stock: 3 of pão\n'
    assert stage.model.requests[0].tools == ["stock", "refund"]


def test_agent_model_and_thread_are_chosen(local):
    local.write("agents/shop.agent.json", {"instructions": "Sell."})
    local.model.script("One.", "Two.")
    for _ in range(2):
        piped(local, "Hi\n", "--agent", "shop", "--thread", "t", "--model", "openai:other")
    last = local.model.requests[1]
    assert (last.system, last.body["model"], len(last.messages)) == ("Sell.", "other", 4)


def test_a_key_opens_a_server(served):
    key = served.key("app")["key"]
    served.model.script("Hello.")
    refused = piped(served, "Hi\n")
    assert refused.returncode == 1 and "key" in refused.stderr and "Traceback" not in refused.stderr
    assert piped(served, "Hi\n", "--key", key).stdout == "Hello.\n"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--agent", "defalt"], "did you mean 'default'?"),
        (["--key", "lk_x"], "--url"),
        (["--url", "http://127.0.0.1:1", "--model", "x"], "drop --model"),
    ],
)
def test_bad_options(local, words, expected):
    done = piped(local, "", *words)
    assert done.returncode == 1 and expected in done.stderr and done.stderr.count("\n") == 1


def test_a_failed_run_is_told_and_the_chat_goes_on(local):
    local.model.script(fail(401, "Revoked."), "Back.")
    done = piped(local, "one\ntwo\n")
    assert (done.returncode, done.stdout, done.stderr.count("Revoked.")) == (1, "Back.\n", 1)


@pytest.mark.parametrize("answer", ["n", "", "yesterday's order"])
def test_only_yes_approves(local, tools, tmp_path, answer):
    local.model.script(REFUND, "Not done.")
    assert piped(local, f"Refund\n{answer}\n", *tools).stdout == "Not done.\n"
    assert not (tmp_path / "ledger").exists()
    assert answer in local.model.requests[1].results[0]


def test_an_approval_left_waiting_is_asked_again_on_its_thread(stage, tools, tmp_path):
    stage.model.script(REFUND, "Elsewhere.", "Done.")
    thread = piped(stage, "Refund\n", *tools).stderr.rpartition("--thread ")[2].rstrip(")\n")
    assert piped(stage, "y\n", *tools).stdout == "Elsewhere.\n"
    assert not (tmp_path / "ledger").exists()
    done = piped(stage, "y\n", "--thread", thread, *tools)
    assert 'Approve refund {"order": {"id": "A-17"}}?' in done.stderr and done.stdout == "Done.\n"
    assert (tmp_path / "ledger").read_text() == "A-17\n"


def test_the_prompt_shows_every_character_of_the_arguments(local, tools, terminal, tmp_path):
    id = "x" * 300 + "\u200b\u202e\n"
    local.model.script(call("refund", order={"id": id}), "Done.")
    chat = terminal(local, *tools)
    chat.type("Refund\n", after="> ")
    chat.shows('Approve refund {"order": {"id": "' + "x" * 300 + r'\u200b\u202e\n"}}?')
    chat.type("y\n", after="refuse: ")
    chat.shows("Done.")
    assert chat.leave() == 0 and (tmp_path / "ledger").read_text() == id + "\n"


def test_ctrl_c_cancels_the_run_and_not_the_chat(stage, tools, terminal):
    stage.model.script(say("Thinking", then="hang"), REFUND, "Still here.")
    chat = terminal(stage, *tools)
    chat.type("one\n", after="> ")
    chat.type("\x03", after="Thinking")
    chat.shows("(cancelled)")
    assert stage.model.requests[0].hung_up.wait(10)
    chat.type("two\n", after="> ")
    chat.type("\x03", after="refuse: ")
    chat.shows("(cancelled)")
    assert stage.client().approvals() == []
    chat.type("half a line\x03", after="> ")
    chat.shows("Ctrl-D leaves")
    chat.type("three\n", after="> ")
    chat.shows("Still here.")
    assert chat.leave() == 0 and stage.model.requests[2].prompt.endswith("three")


def test_a_retry_is_marked_on_the_screen(local, terminal):
    local.model.script(say(["Half ", "of "], pace=0.1, then="drop"), "Whole.")
    chat = terminal(local)
    chat.type("Hi\n", after="> ")
    for text in ("Half", "starting it again", "Whole."):
        chat.shows(text)
    assert chat.leave() == 0 and chat.screen.count(b"Whole.") == 1


def test_control_characters_never_reach_the_terminal(local, tools, terminal):
    nasty = "<\x1b]0;title\x07\x9b2J\x08\r\u202e>"
    calls = [call("stock", product=nasty), call("stock", product=f"boom{nasty}")]
    local.model.script([nasty, *calls], say([*nasty, "End."]))
    chat = terminal(local, *tools)
    chat.type("Hi\n", after="> ")
    chat.shows("End.")
    assert chat.leave() == 0
    screen = chat.screen.decode()
    assert "RuntimeError: boom<" in screen and "looking for" in screen
    assert screen.replace("\r\n", "").isprintable()
