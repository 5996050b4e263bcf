import pytest

from llamphouse.testing import call, say
from tests.engine.durability.till import goes_on, refusal, result, texts, told, until
from tests.stage import eventually


def used(rig, model):
    """Leave one turn in the database file, and no engine."""
    with rig.client() as lampson:
        goes_on(lampson, model)
    if rig.server:
        rig.server.stop()
        rig.server = None


def complaint(rig):
    """Why no engine starts."""
    if rig.mode == "local":
        with rig.client() as lampson:
            return str(refusal(lampson.ask, "hi", thread="t"))
    with pytest.raises(AssertionError) as caught:
        rig.serve()
    assert "Traceback" not in str(caught.value)
    return str(caught.value)


def test_eight_processes_start_at_once_on_an_empty_database(make_rig, model, later):
    rig = make_rig("local")
    model.default = "Up."
    asked = [later(rig.client().ask, "hi") for _ in range(8)]
    assert [each.result(60)["text"] for each in asked] == ["Up."] * 8
    assert len(rig.client().threads()) == 8 and rig.is_intact()


def test_a_later_schema_is_refused_untouched(rig, model):
    used(rig, model)
    rig.sql("INSERT INTO migrations SELECT MAX(number) + 1 FROM migrations")
    before = rig.database.read_bytes()
    assert "upgrade llamphouse" in complaint(rig)
    assert rig.database.read_bytes() == before


def test_a_full_disk_acknowledges_nothing_until_there_is_room(rig, model):
    lampson = rig.client()
    goes_on(lampson, model)
    (rig.faults / "full").touch()
    error = refusal(next, lampson.stream("lost", thread="t"))
    assert error.status == 507 and "space" in str(error)
    assert texts(lampson) == ["next"]
    (rig.faults / "full").unlink()
    goes_on(lampson, model)
    assert texts(lampson) == ["next", "next"] and rig.is_intact()


def test_a_result_that_a_full_disk_loses_is_not_made_again(rig, model, till):
    model.script(call("charge", amount=5), "Check it.")
    lampson = rig.client(tools=till.tools)
    events = lampson.stream("pay", thread="t")
    run = until(events, "tool_call")["run"]
    eventually(lambda: till.effects)
    (rig.faults / "full").touch()
    till.release.set()
    assert refusal(list, events).status == 507
    (rig.faults / "full").unlink()
    assert result(lampson.resume(run))["text"] == "Check it."
    assert "outcome_unknown" in told(goes_on(lampson, model))[0] and len(till.effects) == 1


def test_no_tool_runs_and_no_cancel_is_confirmed_on_a_full_disk(rig, model, till):
    model.script(call("refund", amount=5), say("Done."))
    lampson = rig.client(tools=till.tools)
    asked = lampson.ask("go")
    (rig.faults / "full").touch()
    assert refusal(lampson.approve, asked["approvals"][0]["id"]).status == 507
    assert refusal(lampson.cancel, asked["run"]).status == 507
    assert not till.effects
    (rig.faults / "full").unlink()
    assert lampson.approve(asked["approvals"][0]["id"])["text"] == "Done."


def test_a_read_only_database_is_refused_with_the_remedy(rig, model):
    used(rig, model)
    (rig.faults / "read-only").touch()
    lampson = rig.client()
    assert "writable" in str(refusal(lampson.ask, "lost", thread="t"))
    (rig.faults / "read-only").unlink()
    rig.crash()
    assert len(goes_on(lampson, model).messages) == 3


@pytest.mark.parametrize("start", [0, 4096])
def test_a_damaged_database_is_refused_and_left_as_it_is(rig, model, start):
    used(rig, model)
    damaged = rig.database.read_bytes()
    damaged = damaged[:start].ljust(len(damaged), b"\xa5")
    rig.database.write_bytes(damaged)
    assert "restore a backup" in complaint(rig)
    assert rig.database.read_bytes() == damaged
