"""Streams that idle, resume, are dropped, pass a proxy or meet a stopping server."""

import asyncio
import gc
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack

import httpx
import pytest

from llamphouse.core import LLAMPHouse
from llamphouse.testing import call, say
from tests.api.native.calling import STOCK, V1, Api, events_in, until
from tests.http.servers import built_in, connect
from tests.stage import eventually

NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
  scgi_temp_path t;
  gzip on; gzip_types *; gzip_min_length 0; proxy_read_timeout 3s;
  server { listen 127.0.0.1:%d; location /agents/ { proxy_pass %s/; } }
}
"""


def start(api):
    return api.open("POST", "/messages/stream", {"text": "hi"})


def test_heartbeats_and_last_event_id(either, model):
    either.write("config.json", {"limits": {"heartbeat_seconds": 0.05}})
    model.script(say(["One ", "two"], then="hang"))
    api = Api(either.serve().port)
    with start(api) as stream:
        first = until("delta", events_in(stream))
        assert next(line for line in stream if line.startswith(b":"))
    run, place = f"/runs/{first['run']}", {"Last-Event-ID": str(first["seq"])}
    api.post(f"{run}/cancel")
    for reply in (
        api.get(f"{run}/events", headers=place),
        api.post(f"{run}/resume", headers=place),
    ):
        second, done = reply.events
        assert (second["data"], done["kind"]) == ("two", "done")
        assert b"id: %d\n" % done["seq"] in reply.body
    assert api.get(f"{run}/events", headers={"Last-Event-ID": str(done["seq"])}).status == 204
    assert api.get(f"{run}/events", headers={"Last-Event-ID": "-1"}).status == 400


def test_sigterm_finishes_short_runs_and_hands_on_long_ones(either, model):
    go = threading.Event()
    model.script(say("Long", then="hang"), lambda _: go.wait(15) and "Short")
    server = either.serve("--grace", "1.5")
    api = Api(server.port)
    with ExitStack() as stack:
        long = events_in(stack.enter_context(start(api)))
        run = until("delta", long)["run"]
        idle = events_in(stack.enter_context(api.open("GET", f"/runs/{run}/events")))
        short = events_in(stack.enter_context(start(api)))
        model.wait(2)
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: Api(server.port, prefix="").get("/health").status == 503)
        assert api.post("/messages", {"text": "more"}).status == 503
        go.set()
        assert until("done", short)["data"]["text"] == "Short"
        assert until("error", long)["code"] == until("error", idle)["code"] == "unavailable"
    assert server.process.wait(10) == 0
    assert "Traceback" not in server.output
    events = Api(either.serve().port).get(f"/runs/{run}/events").events
    assert events[-1]["data"]["text"] == "Got: hi"


def test_dropped_streams_leave_nothing_behind(tmp_path, model, monkeypatch):
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    model.script(say("Wait", then="hang"))
    app = LLAMPHouse(workspace=tmp_path)
    with built_in(app) as server, start(api := Api(server.port)) as stream:
        path = f"/runs/{until('delta', events_in(stream))['run']}/events"
        bells = app.served["default"].engine.scheduler.bells.by_run
        tasks = len(asyncio.all_tasks(server.loop))
        with ExitStack() as stack:
            for _ in range(100):
                until("delta", events_in(stack.enter_context(api.open("GET", path))))
                connect(server, f"GET {V1}{path} HTTP/1.1\r\nHost: [::1]\r\n\r\n".encode()).close()
            assert api.post("/messages", {"text": "hi"}).json["text"] == "Got: hi"
        eventually(lambda: len(server.connections) == sum(map(len, list(bells.values()))) == 1)
        eventually(lambda: len(asyncio.all_tasks(server.loop)) <= tasks)

        def objects():
            gc.collect()
            return len(gc.get_objects())

        before = objects()
        for _ in range(200):
            with api.open("GET", path) as dropped:
                until("delta", events_in(dropped))
        eventually(lambda: objects() - before < 200)


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_nginx_passes_each_event_on_at_once_and_waits_for_a_slow_tool(served, model, tmp_path):
    served.write("config.json", {"limits": {"heartbeat_seconds": 0.1}})
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "nginx.conf").write_text(NGINX % (port, served.serve().url))
    api = Api(port, served.key("app"), prefix=f"/agents{V1}")
    model.script(call("stock"), say("First", then="hang"))
    request = {"json": {"text": "hi", "tools": [STOCK]}, "headers": api.headers, "timeout": 15}
    url = f"http://127.0.0.1:{port}{api.prefix}/messages/stream"
    argv = ["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(argv) as nginx:
        try:
            eventually((tmp_path / "nginx.pid").exists)
            with httpx.stream("POST", url, **request) as stream:
                assert stream.headers["content-encoding"] == "gzip"
                events = events_in(map(str.encode, stream.iter_lines()))
                id = until("tool_request", events)["data"]["call_id"]
                time.sleep(3.5)  # Longer than the proxy bears silence.
                api.post(f"/calls/{id}", {"output": 3})
                assert until("delta", events)["data"] == "First"
        finally:
            nginx.terminate()
