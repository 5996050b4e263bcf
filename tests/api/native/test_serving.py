"""The ways to run the server, and how the SDK gets along with it."""

import subprocess
import sys

import pytest
import trustme
from fastapi import FastAPI

from llamphouse import Lampson, LampsonError
from llamphouse.core import LLAMPHouse
from llamphouse_server.cli.main import main
from tests.api.native.calling import Api
from tests.http.servers import on_uvicorn
from tests.stage import ROOT, eventually


def test_tls(either, tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    pem = tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    assert either.serve("--tls-cert", str(pem), "--tls-key", str(pem)).url.startswith("https:")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert either.client().ask("hi")["text"] == "Got: hi"


def test_cors_health_and_the_access_log(either):
    page = {"Origin": "https://page.invalid"}
    server = either.serve("--cors", page["Origin"], "--access-log")
    api, asking = Api(server.port), {"Access-Control-Request-Method": "POST"}
    for reply in (
        api.send("OPTIONS", "/messages", headers=page | asking),
        api.post("/messages/stream", {"text": "hi"}, headers=page),
    ):
        assert reply.status < 300
        assert reply.headers["Access-Control-Allow-Origin"] == page["Origin"]
    other = api.get("/agents", headers={"Origin": "https://other.invalid"})
    assert (other.status, other.headers["Access-Control-Allow-Origin"]) == (403, None)

    api.get("/history?thread=private")
    assert Api(server.port, prefix="").get("/health").json == {"status": "ok"}
    eventually(lambda: "GET /health" in server.output)
    assert "private" not in server.output


def test_each_workspace_has_its_own_threads_and_keys(served, make_stage):
    second = make_stage("builtin", "second")
    url = served.serve("--workspace", f"shop={second.folder}").url
    served.client().ask("hi", thread="t")
    assert len(served.client(url=f"{url}/w/workspace").threads()) == 1
    assert served.client(url=f"{url}/w/shop", key=second.key("app")["key"]).threads() == []
    for name, status in (("shop", 401), ("absent", 404)):
        assert Api(served.server.port, prefix=f"/w/{name}/v1").get("/threads").status == status


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--tls-cert", "absent.pem"], "TLS certificate"), (["--cors", "*"], "not an origin")],
)
def test_a_bad_option_is_one_line(served, options, cause):
    [line] = served.command("serve", "--port", "0", *options).stderr.splitlines()
    assert cause in line


def test_a_missing_uvicorn_is_one_line(tmp_path):
    words = ["serve", "--server", "uvicorn", "--port", "0", "--workspace", tmp_path]
    argv = [sys.executable, "-S", "-m", "llamphouse", *words]  # -S hides installed packages.
    done = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True, timeout=30)
    [line] = done.stderr.splitlines()
    assert (done.returncode, "pip install uvicorn" in line) == (1, True)


@pytest.fixture
def mounted(tmp_path, model, monkeypatch):
    """In FastAPI at /agents. It notes each request, and loses as many replies as `lose` says."""
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    app = FastAPI()
    app.mount("/agents", LLAMPHouse(workspace=tmp_path))

    async def gateway(scope, receive, send):
        async def discard(_):
            pass

        host.requests.append((scope["method"], scope["client"][1]))
        if not host.lose:
            return await app(scope, receive, send)
        host.lose -= 1
        await app(scope, receive, discard)
        await send({"type": "http.response.start", "status": 502})
        return await send({"type": "http.response.body"})

    with on_uvicorn(gateway) as host, Lampson(f"http://127.0.0.1:{host.port}/agents") as client:
        host.requests, host.lose, host.client = [], 0, client
        yield host


def test_mounted_in_fastapi_under_a_prefix(mounted, tmp_path):
    @mounted.client.tool
    def stock() -> int:
        return 3

    assert mounted.client.ask("stock")["text"] == "Got: 3"
    assert main(["key", "add", "app", "--workspace", str(tmp_path)]) == 0
    with pytest.raises(LampsonError, match="needs a key"):
        mounted.client.agents()


def test_the_sdk_reuses_its_connections(mounted):
    for _ in range(20):
        mounted.client.ask("hi")
        mounted.client.threads()
    # A request can start just before the last bytes of the stream before it have come.
    assert len({port for _, port in mounted.requests}) <= 4


def test_the_sdk_repeats_only_what_is_safe(mounted, model):
    mounted.lose = 2
    assert mounted.client.ask("hi", thread="t")["text"] == "Got: hi"
    assert (len(mounted.requests), len(model.requests)) == (3, 1)

    mounted.requests.clear()
    with pytest.raises(LampsonError, match="no agent"):
        mounted.client.ask("hi", agent="absent")
    mounted.lose = 1
    with pytest.raises(LampsonError, match="502"):
        mounted.client.delete("t")
    assert [method for method, _ in mounted.requests] == ["POST", "DELETE"]
