"""Python agents with spans of their own, made with OpenTelemetry and without it."""

from llamphouse.core.tracing import get_tracer, span_context
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace import Status, StatusCode

from llamphouse.core import Agent, LLAMPHouse

theirs, ours = TracerProvider().get_tracer("app"), get_tracer("app")


def parent_of_a_new_span():
    with theirs.start_as_current_span("theirs") as span:
        return f"{span.parent.trace_id:032x} {span.parent.span_id:016x}"


class Lead(Agent):
    async def run(self, context):
        with span_context(ours, "plan", attributes={"size": 2**70, "ratio": 0.5}) as span:
            span.add_event("planned", {"steps": 2})
            span.set_status(Status(StatusCode.ERROR, "no plan"))
            with span_context(ours, "noisy.detail"):
                helped = await context.call_agent("helper", "go").text()
        await context.step("charge", lambda: 1)
        await context.complete_step((await context.start_step("pack")).id, error="no box")
        await context.reply(f"{parent_of_a_new_span()} {helped}")


class Helper(Agent):
    def run(self, context):
        context.reply(parent_of_a_new_span())


app = LLAMPHouse(agents=[Lead(id="lead"), Helper(id="helper")], exclude_spans=["noisy.*"])
