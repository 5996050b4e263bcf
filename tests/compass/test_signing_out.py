from itertools import islice

from llamphouse.testing import say
from tests.compass.household import household_in, new_run


def test_signing_out_ends_the_sessions_open_streams(tmp_path):
    with household_in(tmp_path) as home:
        home.model.script(say("First", then="hang"))
        run = home.owner.ok("POST", "chat/messages", text="Hi", run=new_run())["run"]
        with home.owner.stream("GET", f"chat/runs/{run}/events") as stream:
            home.owner.ok("POST", "sign-out")
            assert any("this session has ended" in line for line in islice(stream.iter_lines(), 20))
