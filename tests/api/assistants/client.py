import openai
import pytest

# The official client warns that the hosted service is gone.
hosted_no_more = pytest.mark.filterwarnings("ignore::DeprecationWarning")

WEATHER = {
    "type": "function",
    "function": {"name": "weather", "parameters": {"type": "object"}, "strict": True},
}


def connect(url, key="unused"):
    return openai.OpenAI(
        base_url=url, api_key=key, max_retries=0, timeout=30, _strict_response_validation=True
    )


def saying(*texts):
    return {"messages": [{"role": "user", "content": text} for text in texts]}


def ask(beta, text="Hi", assistant="default", **options):
    return beta.threads.create_and_run_poll(assistant_id=assistant, thread=saying(text), **options)


def texts(beta, thread, **options):
    listed = beta.threads.messages.list(thread, order="asc", **options)
    return [message.content[0].text.value for message in listed]


def required(run):
    return run.required_action.submit_tool_outputs.tool_calls


def answer(beta, run, *outputs):
    return beta.threads.runs.submit_tool_outputs_and_poll(**submission(run, *outputs))


def submission(run, *outputs):
    pairs = zip(required(run), outputs, strict=True)
    answers = [{"tool_call_id": call.id, "output": output} for call, output in pairs]
    return {"run_id": run.id, "thread_id": run.thread_id, "tool_outputs": answers}


class Recorder(openai.AssistantEventHandler):
    def __init__(self):
        super().__init__()
        self.names, self.text, self.last = [], "", {}
        self.steps, self.messages = {}, []

    def on_event(self, event):
        name = event.event.removeprefix("thread.")
        if self.names[-1:] != [name]:
            self.names.append(name)
        self.last[name] = event.data

    def on_run_step_done(self, step):
        self.steps[step.id] = step

    def on_message_done(self, message):
        self.messages.append(message)

    def on_text_delta(self, delta, snapshot):
        self.text += delta.value

    def stream(self, start, **options):
        with start(event_handler=self, **options) as stream:
            stream.until_done()
        return self

    def ask(self, beta, text="Hi", assistant="default", **options):
        start = beta.threads.create_and_run_stream
        return self.stream(start, assistant_id=assistant, thread=saying(text), **options)
