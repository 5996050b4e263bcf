"""The ways to run an application's file."""

import json
import socket

import pytest

from llamphouse import LampsonError
from tests.stage import eventually

FORMS = {
    "ignited": "LLAMPHouse(agents=[echo]).ignite(host='127.0.0.1', port=0, reload=False)",
    "guarded": """
        def main():
            print("starting")
            asyncio.run(asyncio.sleep(0))
            LLAMPHouse(agents=[echo]).ignite(port=0)
        if __name__ == "__main__":
            raise SystemExit(main())
    """,
    "never ignited": """
        house = LLAMPHouse(agents=[echo])
        if __name__ == "__main__":
            raise SystemExit("this block is for another server")
    """,
}


@pytest.mark.parametrize("form", FORMS)
def test_the_command_and_local_mode_take_over_the_app(folder, form):
    server = folder.start("-m", "llamphouse", folder.write(FORMS[form]).name, "--port", 0)
    assert folder.client(server).ask("a", thread="t")["text"] == "echo: a"
    assert server.stop() == 0
    assert folder.local(folder.path / "app.py").ask("b", thread="t")["text"] == "echo: a b"


@pytest.mark.parametrize("words", [["app.py"], ["-m", "llamphouse", "serve", "app"]])
def test_ignite_chooses_the_port(folder, words):
    folder.write(FORMS["ignited"])
    server = folder.start(*words)
    assert server.port != 8000 and folder.client(server).ask("a")["text"] == "echo: a"


def test_ignite_in_a_thread(folder):
    code = """
        import threading
        threading.Thread(target=LLAMPHouse([echo]).ignite, kwargs={"port": 0}).start()
    """
    assert folder.client(folder.start(folder.write(code))).ask("a")["text"] == "echo: a"


def test_one_of_several_apps_is_named(folder):
    folder.write("one, two = LLAMPHouse([echo]), LLAMPHouse([Echo(id='second')])")
    assert (
        "app:NAME, with one of its applications: one, two" in folder.command("serve", "app").stderr
    )
    server = folder.start("-m", "llamphouse", "serve", "app:two", "--port", 0)
    assert folder.client(server).ask("a")["text"] == "second: a"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("1 / 0", r"app.py, line \d+: ZeroDivisionError"),
        ("", "has no application"),
        ("from llamphouse import Lampson; Lampson(local={'app': __file__})", "its own client"),
    ],
)
def test_a_file_that_does_not_load_is_explained(folder, code, words):
    with pytest.raises(LampsonError, match=words):
        folder.local(folder.write(code)).ask("a")


def test_a_python_agent_and_a_file_may_not_share_an_id(folder):
    agents = folder.path / ".lampson/agents"
    agents.mkdir(parents=True)
    (agents / "echo.agent.json").write_text(json.dumps({"id": "echo"}))
    done = folder.command("check", str(folder.write("app = LLAMPHouse([echo])")))
    assert done.returncode == 1 and "also that of a Python agent" in done.stdout


def test_check_needs_no_model_for_a_python_agent(folder):
    folder.env["LLAMPHOUSE_MODEL"] = ""
    done = folder.command("check", str(folder.write("app = LLAMPHouse([echo])")))
    assert done.returncode == 0 and "agent echo" in done.stdout


def test_without_workers_the_runs_are_another_process_s(folder):
    folder.write("""
        class Where(Agent):
            async def run(self, context):
                await context.insert_message(str(os.getpid()))
        app = LLAMPHouse([Where(id="where")])
    """)
    front = folder.start("-m", "llamphouse", "--no-workers", "app.py", "--port", 0)
    back = folder.start("-m", "llamphouse", "app.py", "--port", 0)
    assert folder.client(front).ask("a")["text"] == str(back.process.pid)

    folder.write("app = LLAMPHouse([echo], data_store=InMemoryDataStore())")
    assert "leave data_store out" in folder.command("--no-workers", "app.py", "--port", "0").stderr


def test_reload_follows_edits_outlives_a_broken_one_and_ends_with_its_parent(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    code = f"LLAMPHouse([Echo(id='first')]).ignite(port={port}, reload=True)"
    server = folder.start(folder.write(code))
    assert folder.client(server).ask("a")["text"] == "first: a"
    folder.write("def broken(")
    eventually(lambda: "SyntaxError" in server.output)
    starts = server.output.count("serves")
    folder.write(code.replace("first", "later"))
    eventually(lambda: server.output.count("serves") > starts)
    assert folder.client(server).ask("a")["text"] == "later: a"
    server.kill()
    eventually(lambda: not list(folder.path.glob(".lampson/state/workers/*")))
