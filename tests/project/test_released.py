"""A call that a release accepted is still accepted, and means the same.

released.txt has each released name, with its parameters if users call it. Add to it at a release.
"""

import ast
from operator import attrgetter
from pathlib import Path

import pytest

import llamphouse
from llamphouse import AsyncLampson, Lampson, testing
from tests.project.surface import members, signature

RELEASED = Path(__file__).with_name("released.txt").read_text(encoding="utf-8").splitlines()


def parameters(text):
    """Those that have a position, in order; and each one's default, or None if it is required."""
    given = ast.parse(f"def f{text.replace('<factory>', '...')}: ...").body[0].args
    ordered = [each.arg for each in given.posonlyargs + given.args]
    defaults = dict.fromkeys(ordered) | dict(zip(ordered[::-1], given.defaults[::-1], strict=False))
    defaults |= dict(zip((each.arg for each in given.kwonlyargs), given.kw_defaults, strict=True))
    written = {name: value and ast.unparse(value) for name, value in defaults.items()}
    rests = {"*": given.vararg, "**": given.kwarg}
    return ordered, written | {stars: "any" for stars, rest in rests.items() if rest}


def accepts(now, then):
    (order, defaults), (old_order, old_defaults) = parameters(now), parameters(then)
    kept = all(
        name in defaults and default in (None, defaults[name])
        for name, default in old_defaults.items()
    )
    added = (default for name, default in defaults.items() if name not in old_defaults)
    return kept and all(added) and order[: len(old_order)] == old_order


def test_every_released_name_takes_what_it_took():
    broken = []
    for line in RELEASED:
        name, bracket, rest = line.partition("(")
        home = testing if name.partition(".")[0] in testing.__all__ else llamphouse
        found = attrgetter(name)(home)
        if bracket and not accepts(signature(found), bracket + rest):
            broken.append(f"{line} is now {signature(found)}")
    assert broken == []


@pytest.mark.parametrize(
    "now",
    ["(b, a=1)", "(a)", "(a, b=2)", "(a, b)", "(a, *, b=1)", "(a, b=1, *, c)", "(a, c=0, b=1)"],
)
def test_a_break_is_seen(now):
    assert accepts("(a, b=1, c=0, *, d=0)", "(a, b=1)") and not accepts(now, "(a, b=1)")


def test_the_async_client_has_the_same_members():
    sync, awaited = (
        {name: signature(member) for name, member in members(client).items()}
        for client in (Lampson, AsyncLampson)
    )
    assert sync == awaited and signature(Lampson) == signature(AsyncLampson)
