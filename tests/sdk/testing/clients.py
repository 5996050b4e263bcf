"""Two ways to reach a scripted model: the official client and a bare connection."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

import openai

HI = {"role": "user", "content": "hi"}


def official(model):
    return openai.OpenAI(
        base_url=model.env["OPENAI_BASE_URL"],
        api_key=model.env["OPENAI_API_KEY"],
        max_retries=0,
        _strict_response_validation=True,
    )


def connect(model):
    return closing(http.client.HTTPConnection(urlsplit(model.url).netloc, timeout=10))


def send(connection, body=None, path="/v1/chat/completions", **fields):
    connection.request("POST", path, body or json.dumps({"messages": [HI], **fields}))
    return connection.getresponse()


def post(model, body=None, **fields):
    with connect(model) as connection:
        response = send(connection, body, **fields)
        return response.status, json.load(response)


def ask(model, text="hi"):
    status, body = post(model, messages=[{"role": "user", "content": text}])
    assert status == 200, body
    return body["choices"][0]["message"]["content"]


def calling(*ids, name="stock", arguments="{}"):
    function = {"name": name, "arguments": arguments}
    calls = [{"id": id_, "type": "function", "function": function} for id_ in ids]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def result(id_, content="3"):
    return {"role": "tool", "tool_call_id": id_, "content": content}


def offer(*names):
    return [{"type": "function", "function": {"name": name}} for name in names]
