"""A client whose connection to the server breaks."""

import socket
import threading
from contextlib import suppress

import pytest

from llamphouse import Lampson, tool
from llamphouse.testing import call, say
from tests.sdk.rig import of_kind, refused


class Proxy:
    """Passes bytes on, but cuts the connection in place of those that hold `cut_at`."""

    def __init__(self, port):
        self.cut_at, self.cuts, self._port = None, 0, port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while near := self.listener.accept()[0]:
                far = socket.create_connection(("127.0.0.1", self._port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pass, args=ends, daemon=True).start()

    def _pass(self, source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                if self.cuts and self.cut_at in data:
                    self.cuts -= 1
                    break
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
        source.close()


@pytest.fixture(scope="module")
def engine():
    return "builtin"


@pytest.fixture
def proxy(shared):
    proxy = Proxy((shared.server or shared.serve()).port)
    yield proxy
    proxy.listener.close()


@pytest.mark.parametrize("cut_at", [b'"text":"Count"', b'"session"', b'"five "', b'"kind":"done"'])
def test_a_cut_stream_goes_on_with_no_event_lost_or_repeated(shared, proxy, script, cut_at):
    words = ["one ", "two ", "three ", "four ", "five ", "six"]
    script(say(words, pace=0.01))
    proxy.cut_at, proxy.cuts = cut_at, 1
    lampson = shared.client(url=proxy.url)
    events = list(lampson.stream("Count"))
    assert (proxy.cuts, len(script.requests)) == (0, 1)
    assert "".join(of_kind(events, "delta")) == "".join(words)
    assert events == list(lampson.resume(events[0]["run"]))


@pytest.mark.parametrize("cut_at", [b'"approved"', b'"output":"paid"'])
def test_a_lost_decision_or_result_is_sent_again(shared, proxy, script, cut_at):
    questions, payments = [], []

    @tool(approval=True)
    def pay() -> str:
        """Pay."""
        payments.append(1)
        return "paid"

    script(call("pay"))
    proxy.cut_at, proxy.cuts = cut_at, 3
    lampson = shared.client(url=proxy.url, tools=[pay])
    lampson.ask("Pay", on_approval=lambda approval: questions.append(approval) or True)
    assert (proxy.cuts, len(questions), payments) == (0, 1, [1])
    assert script.requests[1].results == ["paid"]


def test_a_delete_whose_answer_is_lost_is_not_repeated(shared, proxy, script, thread):
    lampson = shared.client(url=proxy.url)
    lampson.ask("Hello", thread=thread)
    proxy.cut_at, proxy.cuts = b'"deleted"', 1
    error = refused(lampson.delete, thread)
    assert (error.status, error.code) == (None, "connection")


def test_a_client_needs_one_place_to_go():
    for options in ({}, {"url": "http://127.0.0.1", "local": {}}):
        with pytest.raises(TypeError, match="either"):
            Lampson(**options)
