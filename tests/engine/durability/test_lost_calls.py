"""A second try that never begins must not hide that the first may have acted."""

import threading

from llamphouse import tool
from llamphouse.testing import call
from tests.stage import eventually


def test_an_idempotent_call_whose_app_has_gone_stays_unknown(served, model):
    began, released = threading.Event(), threading.Event()

    @tool(idempotent=True, timeout=3)
    def mark() -> None:
        began.set()
        released.wait(30)

    model.script(call("mark"), "I cannot tell.")
    app = served.client(tools=[mark])
    run = next(app.stream("Mark it.", thread="t"))["run"]
    assert began.wait(20)
    app.close()
    other = served.client()
    eventually(lambda: other.job(run)["status"] == "done")
    released.set()
    [result] = model.requests[-1].results
    assert "outcome_unknown" in result
