"""One engine for many tests, and one way to drive both clients."""

import asyncio
import inspect
import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor

import pytest

from llamphouse import AsyncLampson, LampsonError
from llamphouse.testing import raw, say
from tests.stage import eventually

PNG = b"\x89PNG\r\n\x1a\n" + bytes(8)


class Script:
    """The replies and requests of one test, on a model that outlives it."""

    def __init__(self, model):
        self.requests, self._replies = [], deque()
        self.default = "ok"
        model.respond = self._respond

    def __call__(self, *replies):
        self._replies.extend(replies)

    def wait(self, count):
        eventually(lambda: len(self.requests) >= count)
        return self.requests[count - 1]

    def _respond(self, request):
        reply = self._replies.popleft() if self._replies else self.default
        self.requests.append(request)
        return reply(request) if callable(reply) else reply


class Awaited:
    """An `AsyncLampson` on a loop of its own, behind the methods of `Lampson`."""

    def __init__(self, stage, **options):
        self._client = stage.client(AsyncLampson, **options)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __getattr__(self, name):
        member = getattr(self._client, name)
        if not callable(member):
            return member

        def method(*args, **options):
            result = member(*args, **options)
            if isinstance(result, AsyncIterator):
                return self._each(result)
            return self._wait(result) if inspect.iscoroutine(result) else result

        return method

    def end(self):
        self.close()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _wait(self, pending):
        return asyncio.run_coroutine_threadsafe(
            asyncio.wait_for(pending, None), self._loop
        ).result()

    def _each(self, events):
        try:
            while event := self._wait(anext(events, None)):
                yield event
        finally:
            if self._loop.is_running():
                self._wait(events.aclose())


def refused(function, *args, **options):
    with pytest.raises(LampsonError) as caught:
        function(*args, **options)
    return caught.value


def meanwhile(function, *args, **options):
    pool = ThreadPoolExecutor(1)
    future = pool.submit(function, *args, **options)
    pool.shutdown(wait=False)
    return future


def hanging(text="So"):
    return say(text, then="hang")


def of_kind(events, kind):
    return [event["data"] for event in events if event["kind"] == kind]


def texts(messages):
    return [message["text"] for message in messages]


def said(request):
    return [message["content"] for message in request.messages if message["role"] != "system"]


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def piece(id, name, arguments, **more):
    function = {"name": name} | ({} if arguments is None else {"arguments": arguments})
    return chunk(tool_calls=[{"id": id, "type": "function", "function": function, **more}])


def streamed(*chunks, finish="tool_calls"):
    return raw(*chunks, chunk(finish), b"data: [DONE]\n\n")


def start_app(stage, source, *args, **options):
    """A user's program, in which `lampson` is a local client of the stage's workspace."""
    prelude = (
        "import json, os, sys\nfrom llamphouse import Lampson, LampsonError\n"
        f"lampson = Lampson(local={{'workspace': {str(stage.folder)!r}}})\n"
    )
    return subprocess.Popen(
        [sys.executable, "-P", "-c", prelude + inspect.cleandoc(source), *args],
        **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        | {"env": os.environ | stage.env, "cwd": stage.folder.parent}
        | options,
    )


def printed(app):
    """The JSON that a program prints before it ends well."""
    try:
        output, _ = app.communicate(timeout=30)
    finally:
        app.kill()
    assert app.returncode == 0
    return json.loads(output)


def launcher(stage, source):
    """A `local["command"]` that runs `source`, and then the engine."""
    path = stage.folder.parent / "launcher.py"
    main = "\nfrom llamphouse.__main__ import main\nraise SystemExit(main())\n"
    path.write_text(inspect.cleandoc(source) + main)
    return [sys.executable, path]


def local_client(stage, **local):
    return stage.client(local={"workspace": stage.folder, "env": stage.env} | local)
