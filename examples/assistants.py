"""A program written for OpenAI's Assistants API. Only the line that makes its client is new.

    pip install openai
    llamphouse serve    # in another terminal
    python -m examples.assistants http://127.0.0.1:8000/v1

The server needs a configured model, which answers in place of gpt-4o.
"""

import json
import sys

from openai import AssistantEventHandler, OpenAI

client = OpenAI(base_url=sys.argv[1], api_key="unused")  # Or a key from `llamphouse key add`.

GET_STOCK = {
    "name": "get_stock",
    "description": "Get the number of items in stock.",
    "parameters": {
        "type": "object",
        "properties": {"item": {"type": "string"}},
        "required": ["item"],
    },
}


def get_stock(item):
    return "There are 42 apples." if "apple" in item else "There are none."


def outputs_for(run):
    return [
        {"tool_call_id": call.id, "output": get_stock(**json.loads(call.function.arguments))}
        for call in run.required_action.submit_tool_outputs.tool_calls
    ]


class Printer(AssistantEventHandler):
    def on_tool_call_created(self, tool_call):
        print(f"({tool_call.type})")

    def on_text_delta(self, delta, snapshot):
        print(delta.value or "", end="", flush=True)

    def on_text_done(self, text):
        print()
        for note in text.annotations:
            print("Source:", client.files.retrieve(note.file_citation.file_id).filename)

    def on_event(self, event):
        if event.event == "thread.run.requires_action":
            run = event.data
            with client.beta.threads.runs.submit_tool_outputs_stream(
                thread_id=run.thread_id,
                run_id=run.id,
                tool_outputs=outputs_for(run),
                event_handler=Printer(),
            ) as stream:
                stream.until_done()


store = client.vector_stores.create(name="Handbook")
client.vector_stores.file_batches.upload_and_poll(
    store.id, files=[("returns.md", b"You may return a kettle within 30 days.")]
)
assistant = client.beta.assistants.create(
    model="gpt-4o",
    instructions="You are a helpful assistant.",
    tools=[{"type": "function", "function": GET_STOCK}, {"type": "file_search"}],
    tool_resources={"file_search": {"vector_store_ids": [store.id]}},
)
thread = client.beta.threads.create()
messages, runs = client.beta.threads.messages, client.beta.threads.runs

messages.create(thread.id, role="user", content="How many apples are in stock?")
run = runs.create_and_poll(thread_id=thread.id, assistant_id=assistant.id)
while run.status == "requires_action":
    run = runs.submit_tool_outputs_and_poll(
        thread_id=thread.id, run_id=run.id, tool_outputs=outputs_for(run)
    )
if run.status != "completed":
    raise SystemExit(f"The run is {run.status}: {run.last_error}")
print(messages.list(thread.id).data[0].content[0].text.value)

messages.create(thread.id, role="user", content="Search the files: when can I return a kettle?")
with runs.stream(thread_id=thread.id, assistant_id=assistant.id, event_handler=Printer()) as stream:
    stream.until_done()
