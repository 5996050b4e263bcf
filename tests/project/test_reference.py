"""The manual's tables name all that the code has, and nothing else."""

import re
from typing import get_args

import pytest

import llamphouse
from llamphouse import Lampson, LampsonError, core, types
from llamphouse.tools.definition import ToolOptions
from llamphouse_server.domain.limits import Limits
from tests.project import surface
from tests.stage import ROOT


def rows(place):
    """The cells of the first table after a heading, which is given as `page#Heading`."""
    page, heading = place.split("#")
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    table = re.search(rf"^#+ {heading}\n.*?^\| ---[^\n]*\n((?:\|[^\n]*\n)+)", text, re.S | re.M)
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in table[1].splitlines()]


def names(cell):
    return re.findall("`([^`]+)`", cell)


def column(place, number=0):
    return {name for row in rows(place) for name in names(row[number])}


def keys(shape):
    """With a `?` after each that may be absent."""
    return {key + "?" * (key in shape.__optional_keys__) for key in shape.__annotations__}


def test_the_names_of_the_sdk():
    found = dict(surface.callables())
    assert column("reference#Names") == {
        name + surface.signature(found[name]) if name in found and name != "AsyncLampson" else name
        for name in llamphouse.__all__
    }


def test_the_clients_methods():
    members = surface.members(Lampson).items()
    assert column("reference#Methods") == {name + surface.signature(each) for name, each in members}


def test_the_names_of_the_server():
    assert column("reference#Server names") == set(core.__all__)


@pytest.mark.parametrize(
    ("place", "known"),
    [
        ("sdk#Clients", Lampson.__init__.__annotations__.keys() - {"return"}),
        ("sdk#Options of `ask` and `stream`", {*types.AskOptions.__annotations__, "callback"}),
        ("sdk#Local mode", types.Local.__annotations__),
        ("tools#Tools", ToolOptions.__annotations__),
        ("reference#The result", keys(types.Result)),
    ],
)
def test_options_and_keys(place, known):
    assert column(place) == set(known)


def test_events():
    kinds = (get_args(event.__annotations__["kind"]) for event in get_args(types.Event))
    assert column("reference#Events") == {kind for some in kinds for kind in some}


def test_shapes():
    listed = {names(name)[0]: set(names(cell)) for name, cell in rows("reference#Shapes")}
    assert listed.pop("Event") == keys(types.TextEvent)
    assert listed == {name: keys(getattr(types, name)) for name in listed}
    methods = [vars(Lampson)[name] for name in surface.members(Lampson) if name in vars(Lampson)]
    returned = " ".join(str(method.__annotations__["return"]) for method in methods)
    shapes = {name for name in re.findall(r"types\.(\w+)", returned) if not name.endswith("Event")}
    assert "Hit" in shapes and shapes <= {*listed, "Result"}


def test_error_codes():
    places = "domain/*", "models/*", "engine/*", "engine/python/*", "engine/remote/*"
    raised = set(
        surface.error_codes(
            "llamphouse/*.py",
            "llamphouse/transports/*.py",
            *(f"llamphouse_server/{place}.py" for place in places),
        )
    )
    decided = {f"already_{how}" for how in ("approved", "denied", "expired", "withdrawn")}
    of_other_interfaces = {"archived", "conflict", "not_waiting"}
    assert column("reference#Error codes") == (raised | decided) - of_other_interfaces


def test_commands():
    listed = {
        names(command)[0]: {"--workspace", *names(taken)}
        for command, taken, _ in rows("reference#Commands")
    }
    assert listed == dict(surface.commands())


@pytest.mark.parametrize(
    ("file", "place"),
    [("config.json", "reference#Config keys"), ("agents/a.agent.json", "agents#Agent files")],
)
def test_the_keys_of_a_file(local, file, place):
    local.write(file, {"~": 0})
    with pytest.raises(LampsonError, match="choose from: ") as refusal:
        local.client().agents()
    known = str(refusal.value).partition("choose from: ")[2].split(", ")
    assert column(place) == set(known)


def test_limits_and_their_defaults():
    listed = {names(key)[0]: default.split()[0] for key, default, _ in rows("agents#Limits")}
    assert listed == {key: f"{value:,.0f}" for key, value in Limits()._asdict().items()}


def test_environment_variables():
    between_our_processes = {"LLAMPHOUSE_LOADING", "LLAMPHOUSE_PROCESS", "LLAMPHOUSE_RELOADED"}
    read = set(surface.variables()) - between_our_processes - {"PYTHONPATH", "REQUEST_METHOD"}
    listed = column("reference#Environment variables")
    providers = column("models#Choosing a model", 1) | column("models#Choosing a model", 2)
    put_together = {"LLAMPHOUSE_DATABASE_URL", "LLAMPHOUSE_REDIS_URL"}
    assert listed == (read | put_together) - providers
