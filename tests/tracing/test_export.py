"""The way to the collector, its settings, and what else an operator watches."""

import asyncio
import json
import tracemalloc

import pytest
from prometheus_client.parser import text_string_to_metric_families

from llamphouse import LampsonError
from llamphouse.testing import call, fail
from llamphouse_server.tracing.exporter import KEPT_BYTES, Exporter
from llamphouse_server.tracing.settings import Collector
from tests.api.native.calling import REFUND, Api
from tests.stage import eventually


def test_settings_reach_the_request_and_only_a_passing_refusal_is_retried(local, model, collector):
    local.env |= collector.env | {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{collector.url}/own",
        "OTEL_EXPORTER_OTLP_HEADERS": "authorization=Bearer%20a=b, x-team = shop",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_RESOURCE_ATTRIBUTES": "region=eu",
    }
    model.default, collector.statuses = "Hi.", [400, 503]
    lampson = local.client()
    lampson.ask("Dropped.")
    [request] = eventually(lambda: collector.requests)
    kept = lampson.ask("Kept.")["run"]
    assert [span.attributes["llamphouse.run.id"] for span in collector.named("invoke")] == [kept]
    assert (request.path, request.headers["authorization"]) == ("/own", "Bearer a=b")
    assert (request.headers["x-team"], request.headers["content-encoding"]) == ("shop", "gzip")
    assert collector.resource == {"service.name": "llamphouse", "region": "eu"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LLAMPHOUSE_TRACING_ENABLED", "perhaps"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "user:hush@collector"),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
        ("OTEL_EXPORTER_OTLP_HEADERS", "a=hush%0d%0ab"),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "5s"),
        ("TRACING_STORE", "tape"),
    ],
)
def test_a_bad_setting_is_refused_by_name(local, collector, name, value):
    local.env |= collector.env | {name: value}
    with pytest.raises(LampsonError, match=name) as refusal:
        local.client().agents()
    assert "hush" not in str(refusal.value)


def test_a_hung_collector_holds_up_neither_runs_nor_the_end(served, model, collector):
    served.env |= collector.env | {"OTEL_EXPORTER_OTLP_TIMEOUT": "600000"}
    collector.awake.clear()
    model.default = "Hi."
    lampson = served.client()
    lampson.ask("hi")
    eventually(lambda: collector.requests)
    assert [lampson.ask("hi")["text"] for _ in range(20)] == ["Hi."] * 20
    assert served.server.stop() == 0
    assert len(collector.requests) == 1


def test_what_a_collector_does_not_take_is_bounded(collector):
    collector.awake.clear()

    async def flood():
        exporter = Exporter(Collector(collector.url, {}, 600, False), {})
        tracemalloc.start()
        for _ in range(1000):
            exporter.add({"name": "x" * 100_000})
            await asyncio.sleep(0)
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        await exporter.close()
        return held

    assert KEPT_BYTES / 2 < asyncio.run(flood()) < KEPT_BYTES * 2


@pytest.mark.parametrize("mode", ["builtin", "postgres"])
def test_metrics_count_every_owner_and_node_once_and_are_the_operators(make_stage, mode, model):
    stage = make_stage(mode)
    app, operator = stage.key("app"), stage.key("watch", "--operator")
    watched = Api(stage.serve().port, operator, prefix="")
    other = Api(stage.serve().port, app)

    def scrape():
        families = text_string_to_metric_families(watched.get("/metrics").body.decode())
        return {
            (sample.name.removeprefix("llamphouse_"), *sample.labels.values()): sample.value
            for family in families
            for sample in family.samples
        }

    assert Api(stage.server.port, app, prefix="").get("/metrics").status == 403
    assert scrape()["unfinished_runs", "waiting"] == 0
    model.script("Hi.", fail(401, "No."), "Hi.", call("refund", order=1))
    usage = other.post("/messages", {"text": "hi"}).json["usage"]
    other.post("/messages", {"text": "hi"})
    other.post("/messages", {"text": "hi", "to": "mine", "agents": [{"id": "mine"}]})
    other.post("/messages/stream", {"text": "hi", "tools": [REFUND]})
    for found in (scrape(), scrape()):
        assert {key[1:]: n for key, n in found.items() if key[0] == "runs_total"} == {
            ("default", "completed"): 1,
            ("default", "failed"): 1,
            ("(other)", "completed"): 1,
        }
        assert found["tokens_total", "default", "input"] == usage["input"]
        assert found["run_seconds_bucket", "default", "+Inf"] == 2
        assert found["unfinished_runs", "waiting"] == 1


def test_logs_are_json_on_request_and_name_their_span(served, collector, tmp_path):
    served.env |= collector.env | {"LLAMPHOUSE_LOG_FORMAT": "json"}
    (tmp_path / "broken.py").write_text(
        "from llamphouse.core import Agent, LLAMPHouse\n"
        "class Broken(Agent):\n"
        "    async def run(self, context): raise ValueError('two\\nlines')\n"
        "app = LLAMPHouse(agents=[Broken(id='broken')])\n"
    )
    served.serve(str(tmp_path / "broken.py"))
    with pytest.raises(LampsonError):
        served.client().ask("hi")
    [run] = collector.named("invoke_agent")
    *_, line = map(json.loads, served.server.output.splitlines())
    assert (line["level"], line["trace_id"], line["span_id"]) == ("error", run.trace, run.id)
    assert line["exception"].endswith("ValueError: two\nlines")
    assert run.failed and "lines" not in collector.text
