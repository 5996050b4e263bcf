"""What a collector is sent, and how a trace is carried in and out."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from wsgiref.simple_server import make_server

import pytest
from opentelemetry import propagate
from opentelemetry.sdk.trace import TracerProvider

from llamphouse import LampsonError, ToolError, tool
from llamphouse.testing import call, fail, say
from tests.api.native.calling import Api
from tests.stage import eventually

TRACE, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"

tracer = TracerProvider().get_tracer("test")


@tool
def stock(product: str, ctx: dict) -> str:
    """The tool's own span, and what it was told."""
    with tracer.start_as_current_span("lookup") as span:
        return f"{span.parent.span_id:016x} {ctx.get('traceparent')}"


@pytest.mark.parametrize("mode", ["local", "builtin", "postgres"])
def test_a_run_nests_under_the_apps_span_and_a_tools_span_under_the_run(
    make_stage, mode, model, collector
):
    stage = make_stage(mode)
    stage.env |= collector.env | {"OTEL_SERVICE_NAME": "shop"}
    model.script(call("stock", product="private-bread"), "private-answer")
    with tracer.start_as_current_span("request") as own:
        result = stage.client(tools=[stock]).ask("private-question")
    [run], [used] = collector.named("invoke_agent default"), collector.named("execute_tool stock")
    chats = collector.named("chat ")

    assert (run.trace, run.parent) == (
        f"{own.context.trace_id:032x}",
        f"{own.context.span_id:016x}",
    )
    for span in (used, *chats):
        assert (span.trace, span.parent, span.failed) == (run.trace, run.id, False)
        assert span.attributes["llamphouse.run.id"] == result["run"]
        assert run.raw.start_time_unix_nano <= span.raw.start_time_unix_nano
        assert span.raw.end_time_unix_nano <= run.raw.end_time_unix_nano
    assert [span.raw.kind for span in (run, used, *chats)] == [1, 1, 3, 3]
    assert chats[0].attributes["gen_ai.provider.name"] == "openai"
    assert chats[0].name == f"chat {model.requests[0].body['model']}"
    tokens = [span.attributes["gen_ai.usage.input_tokens"] for span in (run, *chats)]
    assert tokens[0] == tokens[1] + tokens[2] == result["usage"]["input"]
    assert model.requests[1].results[0].startswith(f"{used.id} 00-{run.trace}-{used.id}-")
    for request, chat in zip(model.requests, chats, strict=True):
        assert request.headers["traceparent"].split("-")[1:3] == [run.trace, chat.id]
    assert collector.resource == {"service.name": "shop"}
    assert "private" not in collector.text


def test_off_it_sends_nothing_and_loads_nothing(served, model, collector):
    served.env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "PYTHONVERBOSE": "1"}
    model.script(call("stock", product="bread"), "Yes.")
    with tracer.start_as_current_span("request") as own:
        served.client(tools=[stock]).ask("Bread?")
    served.server.stop()
    assert model.requests[1].results == [f"{own.context.span_id:016x} None"]
    assert "traceparent" not in model.requests[0].headers
    assert "llamphouse_server.engine.loop.calls" in served.server.output
    assert "llamphouse_server.tracing" not in served.server.output
    assert not collector.requests


def test_a_header_is_followed_on_any_protocol_and_a_bad_one_ignored(served, model, collector):
    served.env |= collector.env
    model.default = "Hi."
    api = Api(served.serve().port, prefix="")

    def trace_with(header, path="/w/default/v1/messages", body=None):
        reply = api.send("POST", path, body or {"text": "hi"}, headers={"traceparent": header})
        assert reply.status == 200
        return model.requests[-1].headers["traceparent"].split("-")[1::2]

    assert trace_with(f"00-{'1' * 32}-{CALLER}-02") == ["1" * 32, "02"]
    good = f"00-{TRACE}-{CALLER}-01"
    for bad in (good.upper(), f"ff{good[2:]}", f"{good}-x", good.replace(CALLER, "0" * 16), "x"):
        assert trace_with(bad)[0] != TRACE
    assert trace_with(f"cc-{TRACE}-{CALLER}-09-later") == [TRACE, "01"]
    unkept = {"model": "default", "input": "hi", "store": False}
    assert trace_with(good, "/v1/responses", unkept) == [TRACE, "01"]
    eventually(lambda: len(collector.spans) == 14)
    parents = [span.parent for span in collector.named("invoke_agent")]
    assert parents == [""] * 5 + [CALLER] * 2
    assert "1" * 32 not in collector.text


def test_tracestate_goes_on_with_its_trace(served, model, collector):
    def vendors() -> str:
        with tracer.start_as_current_span("lookup") as span:
            return span.get_span_context().trace_state.to_header()

    served.env |= collector.env
    headers = {"traceparent": f"00-{TRACE}-{CALLER}-01", "tracestate": "a=1,b=2"}
    model.script(call("vendors"), "Yes.")
    with tracer.start_as_current_span("request", propagate.extract(headers)):
        served.client(tools=[vendors]).ask("Who?")
    assert model.requests[1].results == [model.requests[1].headers["tracestate"]] == ["a=1,b=2"]
    assert collector.named("invoke_agent")[0].raw.trace_state == "a=1,b=2"

    model.default = "Hi."
    api = Api(served.server.port, prefix="")
    for given, passed in (
        (headers | {"tracestate": f"a=1,b={'2' * 600}"}, "a=1"),
        (headers | {"traceparent": "x"}, None),
    ):
        api.send("POST", "/w/default/v1/messages", {"text": "hi"}, headers=given)
        assert model.requests[-1].headers.get("tracestate") == passed


def test_content_goes_out_on_request_and_secrets_never(local, model, collector):
    key = "sk-never-in-a-trace-123"
    local.env |= collector.env | {CAPTURE: "SPAN_ONLY", "OPENAI_API_KEY": key}

    def refund(order: str):
        raise ToolError(f"no order {order}")

    model.script(call("refund", order=key), fail(401, f"Bad key {key}"))
    with local.client(tools=[refund]) as lampson, pytest.raises(LampsonError):
        lampson.ask(f"Refund é {key}")

    run, _, used, refused = collector.spans  # Sent as the engine ends.
    [asked] = json.loads(run.attributes["gen_ai.input.messages"])
    assert asked == {"role": "user", "parts": [{"type": "text", "content": "Refund é [redacted]"}]}
    assert used.attributes["gen_ai.tool.call.arguments"] == '{"order":"[redacted]"}'
    assert used.attributes["gen_ai.tool.call.result"] == "ERROR: no order [redacted]"
    assert run.failed and used.failed and refused.failed and refused.name.startswith("chat")
    assert run.attributes["error.type"] == "model" and "Bad key" in run.raw.status.message
    assert key not in collector.text


def test_children_nest_and_an_excluded_span_leaves_no_gap(local, model, collector):
    local.env |= collector.env
    local.write("config.json", {"exclude_spans": ["execute_tool st", "ch?t *"]})
    local.write("agents/lead.agent.json", {"delegates": ["clerk"]})
    local.write("agents/clerk.agent.json", {"tools": ["stock"]})
    delegate = lambda request: call(request.tools[0], message="Go.")  # noqa: E731
    model.script(delegate, call("stock", product="bread"), "Three.", "Done.")
    with local.client(tools=[stock]) as lampson:
        lampson.ask("Bread?", agent="lead")
    clerk, lead, asked = collector.spans
    assert (clerk.parent, asked.parent, lead.parent) == (asked.id, lead.id, "")
    assert clerk.trace == lead.trace
    assert model.requests[2].results[0].startswith(clerk.id)


def test_a_python_agents_own_spans_nest(served, collector):
    served.env |= collector.env
    served.serve(str(Path(__file__).with_name("app.py")))
    text = served.client().ask("hi", agent="lead")["text"]
    [lead], [helper] = collector.named("invoke_agent lead"), collector.named("invoke_agent helper")
    [plan], [step] = collector.named("plan"), collector.named("step charge")
    assert text == f"{lead.trace} {lead.id} {lead.trace} {helper.id}"
    assert (helper.parent, plan.parent, step.parent) == (plan.id, lead.id, lead.id)
    assert (plan.raw.status.message, plan.raw.events[0].name) == ("no plan", "planned")
    assert (plan.attributes["size"], plan.attributes["ratio"]) == (str(2**70), 0.5)
    assert [span.failed for span in collector.named("step pack")] == [True]
    assert len(collector.spans) == 5


def test_a_trace_is_whole_after_a_crash_and_reaches_signed_tools(served, model, collector):
    served.env |= collector.env
    heard = []

    def endpoint(environ, start):
        heard.append(environ["HTTP_TRACEPARENT"])
        return lampson.tools_wsgi()(environ, start)

    with make_server("127.0.0.1", 0, endpoint) as tools:
        threading.Thread(target=tools.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{tools.server_port}/tools"
        key = served.key("app", "--callback", url)
        model.script(call("stock", product="bread"), say("Wait", then="hang"), "Three.")
        lampson = served.client(
            key=key["key"], tools=[stock], tools_url=url, tools_secret=key["secret"]
        )
        asking = threading.Thread(target=lampson.ask, args=("Bread?",))
        asking.start()
        model.wait(2)
        served.restart()
        asking.join()
        tools.shutdown()
    [run], [used] = collector.named("invoke_agent"), collector.named("execute_tool")
    assert heard == [f"00-{run.trace}-{used.id}-01"]
    assert model.requests[1].results == [f"{used.id} {heard[0]}"]
    assert (len(model.requests), len(collector.spans)) == (3, 4)


def test_a_trace_goes_on_through_a2a(make_stage, model, collector):
    near, far = make_stage("local", "near"), make_stage("builtin", "far")
    near.env |= collector.env
    far.env |= collector.env
    near.write("agents/away.agent.json", {"a2a": {"url": far.serve().url}})
    model.script("From afar.")
    assert near.client().ask("hi", agent="away")["text"] == "From afar."
    [here], [there] = collector.named("invoke_agent away"), collector.named("invoke_agent default")
    assert (there.trace, there.parent, here.raw.kind) == (here.trace, here.id, 3)


def test_a_run_that_is_not_kept_still_has_its_spans(served, model, collector):
    served.env |= collector.env
    model.default = "Hi."
    port = served.serve().port

    def ask(number):
        body = {"model": "default", "input": "hi", "instructions": f"{number}", "store": False}
        return Api(port, prefix="").send("POST", "/v1/responses", body).status

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(ask, range(200))) == {200}
    served.server.stop()
    assert "are lost" not in served.server.output
    assert len(collector.named("invoke_agent")) == len(collector.named("chat ")) == 200
