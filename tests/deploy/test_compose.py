"""The Compose files as Compose reads them, and their commands as plain processes."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack

import pytest
import yaml

from llamphouse import Lampson, LampsonError
from llamphouse.testing import call
from tests import services
from tests.api.native.calling import Api
from tests.stage import COMMAND, ROOT, Server, eventually
from tests.tracing.collector import Collector

FOLDER = ROOT / "examples/deploy"
PASSWORDS = {f"{name}_PASSWORD": f"{name}123" for name in ("POSTGRES", "REDIS", "CLICKHOUSE")}


def compose_config(env):
    """It reads the files only, and talks to no engine."""
    alone = shutil.which("docker-compose")
    compose = [alone] if alone else [services.program("docker"), "compose"]
    files = ["-f", "compose.yaml", "-f", "compose.tracing.yaml", "--env-file", os.devnull]
    argv = [*compose, *files, "config", "--format", "json"]
    env = {name: os.environ.get(name, "") for name in ("PATH", "HOME")} | env
    return subprocess.run(argv, cwd=FOLDER, env=env, capture_output=True, text=True)


def described(env):
    done = compose_config(PASSWORDS | env)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("name", PASSWORDS)
def test_no_password_has_a_default(name):
    done = compose_config(PASSWORDS | {name: ""})
    assert done.returncode and name in done.stderr


def test_only_the_api_is_published_and_only_to_this_machine():
    found = described({})
    ports = [(name, port["host_ip"]) for name in found for port in found[name].get("ports", ())]
    assert ports == [("api", "127.0.0.1")]
    receiver = yaml.safe_load((FOLDER / "collector.yaml").read_text())["receivers"]["otlp"]
    port = receiver["protocols"]["http"]["endpoint"].partition(":")[2]
    endpoint = found["worker"]["environment"]["OTEL_EXPORTER_OTLP_ENDPOINT"]
    assert endpoint == f"http://collector:{port}"


def test_the_image_copies_files_and_names_extras_that_exist():
    text = (FOLDER / "Dockerfile").read_text()
    copied = [name for line in re.findall("^COPY (.*) ", text, re.M) for name in shlex.split(line)]
    assert copied and all((ROOT / name).exists() for name in copied)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert set(re.search(r"/source\[(.*)\]", text)[1].split(",")) <= extras.keys()


def test_its_commands_make_a_cluster(model, tmp_path):
    found = described(model.env)
    workspace = shutil.copytree(found["api"]["volumes"][0]["source"], tmp_path / "workspace")
    with ExitStack() as stack:
        redis, collector = services.Redis(), Collector()
        stack.callback(collector.close)
        stack.callback(redis.close)
        redis.argv += found["redis"]["command"][1:]
        redis.start()
        database = services.postgres().database()

        def environment(service):
            """Its own, with the containers' addresses changed for those of our servers."""
            env = {k: value for k, value in found[service]["environment"].items() if value}
            env.pop("CLICKHOUSE_URL", None)
            for name, there, here in (
                ("LLAMPHOUSE_DATABASE_URL", r".*:POSTGRES123@postgres:5432/llamphouse", database),
                ("LLAMPHOUSE_REDIS_URL", "@redis:6379", f"@127.0.0.1:{redis.port}"),
                ("OTEL_EXPORTER_OTLP_ENDPOINT", "http://collector:4318", collector.url),
            ):
                env[name], changes = re.subn(there, here, env[name])
                assert changes == 1
            own = {name: value for name, value in os.environ.items() if "OTEL_" not in name}
            return own | env | {"PYTHONPATH": str(ROOT), "LAMPSON_HOME": str(tmp_path / service)}

        def command(service):
            program, *words = found[service]["command"]
            assert program == "llamphouse"
            return [*COMMAND, *({"0.0.0.0": "127.0.0.1", "8000": "0"}.get(w, w) for w in words)]

        api = Server(command("api"), environment("api"), workspace / "api.log")
        stack.callback(api.kill)
        workers = []
        for _ in range(found["worker"]["deploy"]["replicas"]):
            workers.append(
                subprocess.Popen(
                    command("worker"),
                    env=environment("worker"),
                    cwd=workspace,
                    stderr=subprocess.PIPE,
                )
            )
            stack.enter_context(workers[-1])
            stack.callback(workers[-1].kill)
        for worker in workers:
            assert "works for" in json.loads(worker.stderr.readline())["message"]

        _, _, *check = found["api"]["healthcheck"]["test"]
        check = [word.replace(":8000/", f":{api.port}/") for word in check]
        assert f"127.0.0.1:{api.port}/" in check[-1]
        subprocess.run([sys.executable, *check], check=True)
        proxied = {"X-Forwarded-For": "192.0.2.1"}
        assert Api(api.port).send("GET", "/threads", headers=proxied).status == 401
        adding = [*COMMAND, "key", "add", "app", "--json"]
        key = json.loads(subprocess.check_output(adding, env=environment("api"), cwd=workspace))
        with Lampson(api.url) as stranger, pytest.raises(LampsonError, match="needs a key"):
            stranger.ask("hi")

        def stock(product: str) -> int:
            return 3

        model.script(call("stock", product="bread"), "Three.")
        with Lampson(api.url, key["key"], tools=[stock]) as lampson:
            result = lampson.ask("Bread?")
        assert (result["text"], model.requests[1].results) == ("Three.", ["3"])
        eventually(lambda: len(collector.spans) == 4)
        assert {span.attributes["llamphouse.run.id"] for span in collector.spans} == {result["run"]}
        for worker in workers:
            worker.terminate()
        assert [api.stop(), *(worker.wait(30) for worker in workers)] == [0, 0, 0]
