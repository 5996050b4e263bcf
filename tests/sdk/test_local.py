"""Local mode: its options, and the life of the child."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from llamphouse import Lampson
from llamphouse.testing import call
from tests.sdk.rig import hanging, launcher, local_client, printed, refused, said, start_app, texts
from tests.stage import ROOT, eventually


@pytest.fixture(autouse=True)
def echo(model):
    model.default = lambda request: hanging() if request.text == "stall" else f"re {request.text}"


def test_options_reach_the_child(local, model, tmp_path):
    command = launcher(local, "import json, os\njson.dump(dict(os.environ), open('env', 'w'))")
    options = {"home": tmp_path / "home", "model": "openai:chosen", "lampson_tools": False}
    lampson = local_client(local, command=command, env=local.env | {"MINE": "é"}, **options)
    assert not (local.folder / "env").exists()
    lampson.ask("Hello")
    env = json.loads((local.folder / "env").read_text())
    assert (env["MINE"], env["LAMPSON_BUILTIN_TOOLS"]) == ("é", "off")
    assert model.requests[0].body["model"] == "chosen"
    assert (tmp_path / "home/state/llamphouse.db").exists()
    assert not (local.folder / ".lampson").exists()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"worksapce": "."}, "no key 'worksapce'"),
        ({"command": "llamphouse"}, "must be a list"),
        ({"env": {"PORT": 80}}, "PORT"),
        ("./shop", "workspace"),
    ],
)
def test_wrong_options_are_refused_by_name(options, named):
    with pytest.raises(TypeError, match=named):
        Lampson(local=options)


def test_a_wrong_command_says_so_each_time(local, tmp_path):
    for command, why in [([tmp_path / "absent"], "'command'"), (launcher(local, "exit(3)"), "3")]:
        lampson = local_client(local, command=command)
        for error in (refused(lampson.ask, "Hello"), refused(lampson.agents)):
            assert (error.code, error.status) == ("start", None)
            assert why in str(error)


def test_a_callback_needs_a_server(local):
    error = refused(local.client().ask, "Hello", callback="http://127.0.0.1/done")
    assert error.status == 400 and "needs a server" in str(error)


def test_a_thread_goes_on_after_a_restart(local, model):
    for text in ("one", "two"):
        with local.client() as lampson:
            lampson.ask(text, thread="t")
    assert said(model.requests[1]) == ["one", "re one", "two"]


def test_many_threads_share_one_client_and_one_child(local):
    command = launcher(local, "with open('starts', 'a') as file: file.write('x')")
    lampson, words = local_client(local, command=command), [f"{n}," * 5000 for n in range(64)]
    with ThreadPoolExecutor(32) as pool:
        assert texts(pool.map(lampson.ask, words)) == [f"re {word}" for word in words]
    assert (local.folder / "starts").read_text() == "x"


def test_callers_in_two_apps_take_turns_on_one_new_thread(local, model):
    source = """
        from concurrent.futures import ThreadPoolExecutor
        lampson.agents()
        print(flush=True)
        input()
        ask = lambda n: lampson.ask(f"{sys.argv[1]}{n}", thread="t")["text"]
        print(json.dumps(list(ThreadPoolExecutor(5).map(ask, range(5)))))
    """
    apps = {name: start_app(local, source, name) for name in "ab"}
    for app in apps.values():
        app.stdout.readline()
    for app in apps.values():
        print(file=app.stdin, flush=True)
    for name, app in apps.items():
        assert printed(app) == [f"re {name}{number}" for number in range(5)]
    assert [len(said(request)) for request in model.requests] == list(range(1, 20, 2))
    assert len(local.client().threads()) == 1


def test_order_is_that_of_writing_when_the_clock_goes_back(local, model):
    source = """
        import itertools, time
        time.time = itertools.count(time.time(), -1).__next__
        time.time_ns = lambda: int(time.time() * 1e9)
    """
    lampson = local_client(local, command=launcher(local, source))
    lampson.tool(lambda: "noon", name="now", description="The time.")
    model.script(call("now"))
    for text, thread in [("one", "a"), ("two", "b"), ("three", "c"), ("four", "a")]:
        lampson.ask(text, thread=thread)
    assert texts(lampson.history("a")) == ["one", "", "noon", "re noon", "four", "re four"]
    assert [thread["thread"] for thread in lampson.threads()] == ["a", "c", "b"]


@pytest.mark.parametrize("before", ["pass", "lampson.agents()"])
def test_forked_workers_use_the_parents_client(stage, before):
    url = stage.serve().url if stage.mode != "local" else ""
    source = f"""
        import multiprocessing
        lampson = Lampson(url={url!r}) if {url!r} else lampson
        {before}
        def ask(text):
            return lampson.ask(text, thread="t")["text"]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(json.dumps([*pool.map(ask, "abc"), ask("d"), len(lampson.history("t"))]))
    """
    assert printed(start_app(stage, source)) == ["re a", "re b", "re c", "re d", 8]


def test_a_request_in_flight_stays_the_parents(stage):
    url = stage.serve().url if stage.mode != "local" else ""
    source = f"""
        import gc, signal
        lampson = Lampson(url={url!r}) if {url!r} else lampson
        events = lampson.stream("stall")
        run = next(event["run"] for event in events if event["kind"] == "delta")
        if not os.fork():
            signal.alarm(5)
            try:
                list(events)
            except LampsonError as error:
                assert error.code == "forked"
                gc.collect()
                with lampson:
                    sys.exit(lampson.ask("mine")["text"] != "re mine")
            sys.exit(2)
        status = os.wait()[1]
        before = lampson.job(run)["status"]
        lampson.cancel(run)
        print(json.dumps([status, before, list(events)[-1]["data"]["stopped"]]))
    """
    assert printed(start_app(stage, source)) == [0, "running", "cancelled"]


@pytest.mark.parametrize("mid_run", [False, True])
@pytest.mark.parametrize("forked", [False, True])
def test_no_child_outlives_a_killed_app(local, model, mid_run, forked):
    """The app's stderr ends only when each process that has it has ended."""
    source = f"""
        lampson.ask("one")
        if {mid_run}:
            next(event for event in lampson.stream("stall") if event["kind"] == "delta")
        if {forked} and not os.fork():
            os.close(2)
            print(input(), flush=True)
            os._exit(0)
        print("ready", flush=True)
        __import__("time").sleep(60)
    """
    with start_app(local, source, stderr=subprocess.PIPE) as app:
        assert app.stdout.readline() == "ready\n"
        app.kill()
        assert app.stderr.read() == ""
        if forked:
            print("alive", file=app.stdin, flush=True)
            assert app.stdout.readline() == "alive\n"


def test_a_dropped_client_ends_its_child(local):
    lampson = Lampson(local={"workspace": local.folder, "env": local.env})
    lampson.ask("Hello")
    workers = local.folder / ".lampson/state/workers"
    assert list(workers.iterdir())
    del lampson
    eventually(lambda: not list(workers.iterdir()))


NOISY = """
    import os, threading, time
    os.write(1, b'Welcome\\n\\xff\\n[1]\\n{"level": "info", "code": 0, "id": []}\\nLoading... ')
    def chatter():
        while os.fstat(1).st_ino != os.fstat(2).st_ino:
            time.sleep(0.001)
        while os.write(1, b'{"id": "r1", "kind": "done"}'):
            time.sleep(0.001)
    threading.Thread(target=chatter, daemon=True).start()
"""


def test_a_banner_and_prints_in_the_child_corrupt_nothing(local, capfd):
    lampson = local_client(local, command=launcher(local, NOISY))
    assert lampson.ask("Hello", timeout=5)["text"] == "re Hello"
    eventually(lambda: '"id": "r1"' in capfd.readouterr().err)
    assert lampson.ask("Again")["text"] == "re Again"


def test_a_banner_hides_no_config_error(local):
    local.write("config.json", {"modles": []})
    lampson = local_client(local, command=launcher(local, NOISY))
    assert "modles" in str(refused(lampson.ask, "Hello", timeout=5))


def traps(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / f"{name}.py").write_text("raise SystemExit('imported by mistake')")


def test_the_child_imports_nothing_from_the_current_folder_or_the_workspace(local):
    for folder in (local.folder, local.folder.parent):
        traps(folder, "sqlite3", "asyncio", "llamphouse_server", "sitecustomize")
    assert printed(start_app(local, "print(json.dumps(lampson.ask('a')['text']))")) == "re a"


def test_a_relative_pythonpath_does_not_come_to_mean_the_workspace(local):
    traps(local.folder, "sqlite3")
    local.env["PYTHONPATH"] += f"{os.pathsep}.{os.pathsep}"
    assert printed(start_app(local, "print(json.dumps(lampson.ask('a')['text']))")) == "re a"


def test_the_child_is_the_apps_copy_of_the_package(local, tmp_path):
    traps(tmp_path / "other", "llamphouse", "llamphouse_server")
    lampson = local_client(local, env=local.env | {"PYTHONPATH": str(tmp_path / "other")})
    assert lampson.ask("a")["text"] == "re a"


def test_a_sync_app_loads_neither_asyncio_nor_the_engine(local, model):
    source = """
        lampson.tool(lambda: 1, name="one", description="One.")
        assert lampson.ask("Hello")["text"] == "re 1"
        print(json.dumps([name.split(".")[0] for name in sys.modules]))
    """
    model.script(call("one"))
    assert not {"asyncio", "llamphouse_server", "ssl"} & set(printed(start_app(local, source)))


TYPED = '''
from llamphouse import AsyncLampson, Lampson, tool

@tool
def stock(product: str) -> int:
    """Units."""
    return 3

def main(lampson: Lampson) -> int:
    for event in lampson.stream("Hi", thread="t"):
        if event["kind"] == "delta":
            print(event["data"].upper())
        elif event["kind"] == "tool_call":
            print(event["data"]["name"])
            print(event["data"]["text"])  # wrong
    lampson.ask("Hi")["txet"]  # wrong
    lampson.ask("Hi", on_busy="wait")  # wrong
    stock(7)  # wrong
    return lampson.ask("Hi")["usage"]["input"] + stock("bread")

async def other() -> str:
    async with AsyncLampson(local={"workspace": "."}, tools=[stock]) as lampson:
        async for event in lampson.stream("Hi"):
            if event["kind"] == "done":
                return event["data"]["text"]
        return (await lampson.ask("Hi"))["stopped"]
'''


def test_an_editor_knows_results_and_events(tmp_path):
    shutil.copytree(ROOT / "llamphouse", tmp_path / "llamphouse")
    (tmp_path / "app.py").write_text(TYPED)
    argv = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "app.py"]
    report = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True).stdout
    faulted = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    assert faulted == {n for n, line in enumerate(TYPED.split("\n"), 1) if "# wrong" in line}, (
        report
    )
