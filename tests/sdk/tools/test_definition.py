import asyncio
import functools
import inspect
import socket
import subprocess
import sys
from datetime import date
from pathlib import Path
from typing import Any

import pytest
from pydantic import Field

from llamphouse.tools.definition import as_tool, tool
from tests.sdk.tools.calling import outcome, output


def properties(function):
    return as_tool(function).declaration["parameters"]["properties"]


def doubled(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return 2 * function(*args, **kwargs)

    return wrapper


def test_a_declaration():
    def stock(product: str, ctx: dict, day: date = date(2026, 1, 2), note=None, *a, **k) -> int:
        """Units in stock.

        Args:
            product: Its name.
        """
        return 3

    assert tool(stock) is stock
    assert stock("bread", {}) == 3
    assert as_tool(stock).declaration == {
        "name": "stock",
        "description": "Units in stock.",
        "parameters": {
            "type": "object",
            "properties": {
                "product": {"type": "string", "description": "Its name."},
                "day": {"type": "string", "format": "date", "default": "2026-01-02"},
                "note": {"default": None},
            },
            "required": ["product"],
            "additionalProperties": False,
        },
    }
    assert "other: unknown name" in outcome(stock, {"product": "a", "other": 1})["error"]


def test_options_are_declared():
    options = {"name": "a-b", "description": "", "timeout": 1.5, "idempotent": True}
    declared = as_tool(tool(**options, approval=True)(lambda: 1)).declaration
    assert (options | {"approval": "always"}).items() <= declared.items()
    assert as_tool(tool(name="a", approval=lambda: 1)(lambda: 1)).declaration["approval"] == "ask"
    assert as_tool(tool(name="a")(lambda: 1)).timeout == 60


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(
            ({"name": name}, "cannot be a tool's name")
            for name in ("", "a b", "é", "a\n", "a" * 65)
        ),
        *(({"timeout": bad}, "timeout must be") for bad in (0, "5", True, float("nan"), 1e99)),
        ({"approval": "ask"}, "approval must be"),
        ({"idempotent": "no"}, "idempotent must be"),
        ({"aproval": True}, "no option 'aproval'"),
        ({"approval": lambda x, y: True}, "predicate takes x, y"),
    ],
)
def test_bad_options_fail_at_once(options, cause):
    def fine(a: int): ...

    with pytest.raises(TypeError, match=cause):
        tool(**options)(fine)


def test_what_cannot_be_a_tool_says_why():
    def send(data: str, over: socket.socket): ...

    class Shop:
        def stock(self): ...

    for function, cause in [
        (send, "tool 'send', parameter 'over': socket has no JSON Schema"),
        (lambda: 1, "name="),
        ("stock", "name="),
        (Shop, "is a class"),
        (len, "wrap it in a function"),
    ]:
        with pytest.raises(TypeError, match=cause):
            tool(function)
    with pytest.raises(TypeError, match="take it from an instance"):
        as_tool(Shop.stock)


def test_only_defaults_that_json_can_say_are_shown():
    numbers = iter([1])

    def odd(a: int = None, b: Any = object(), c: float = float("inf"), d: Any = numbers): ...  # noqa: B008, RUF013

    assert not any("default" in schema for schema in properties(odd).values())
    assert list(numbers) == [1]


def test_a_pydantic_field_as_a_default():
    def search(
        query: str = Field(description="Words."),
        limit: int = Field(10, le=100),
        tags: list[str] = Field(default_factory=list),  # noqa: B008
    ):
        return [query, limit, tags]

    assert properties(search)["limit"] == {"type": "integer", "maximum": 100, "default": 10}
    assert output(search, {"query": "a"}) == ["a", 10, []]
    error = outcome(search, {"limit": 101})["error"]
    assert "query: required" in error
    assert "limit: expected at most 100" in error


def test_methods_of_every_kind():
    class Shop:
        def __init__(self, units):
            self.units = units

        @tool(name="units")
        def stock(self: "Shop", n: int):
            return self.units + n

        async def plain(self, n: int):
            return self.units + n

        @tool
        @classmethod
        def over_class(cls, n: int):
            return n + 1

        @classmethod
        @tool
        def under_class(cls, n: int):
            return n + 1

        @tool
        @staticmethod
        def over_static(n: int):
            return n + 1

        @staticmethod
        @tool
        def under_static(n: int):
            return n + 1

    shop, other = Shop(1), Shop(5)
    renamed = tool(name="renamed")(shop.plain)
    methods = [shop.over_class, Shop.under_class, shop.over_static, Shop.under_static]
    for method in [shop.stock, shop.plain, tool(shop.stock), renamed, *methods]:
        assert list(properties(method)) == ["n"]
        assert output(method, {"n": "2"}) == 3
    assert output(other.stock, {"n": 2}) == 7
    assert [as_tool(each).name for each in (other.stock, renamed, other.plain)] == [
        "units",
        "renamed",
        "plain",
    ]
    assert inspect.iscoroutinefunction(renamed)
    assert asyncio.run(renamed(1)) == 2


def test_what_a_partial_binds_is_hidden_and_cannot_be_overridden():
    def query(database: socket.socket, sql: str, tenant: str = "all", limit: int = 1, **more):
        """Run SQL."""
        return [database, sql, tenant, limit]

    bound = functools.partial(query, "db", tenant="acme")
    assert tool(bound) is bound
    declared = as_tool(bound).declaration
    assert (declared["name"], declared["description"]) == ("query", "Run SQL.")
    assert list(properties(bound)) == ["sql", "limit"]
    assert output(bound, {"sql": "s", "limit": 2}) == ["db", "s", "acme", 2]
    for name in ("tenant", "database"):
        assert f"{name}: unknown name" in outcome(bound, {"sql": "s", name: "x"})["error"]


def test_callable_objects():
    class Scale:
        """Scale a number."""

        def __call__(self, n: int):
            return 2 * n

    class Slotted:
        __slots__ = ()

        async def __call__(self, n: int):
            """Scale a number."""
            return 2 * n

    for cls in (Scale, Slotted):
        for function in (cls(), tool(cls()), tool(tool(cls()))):
            declared = as_tool(function).declaration
            assert (declared["name"], declared["description"]) == (cls.__name__, "Scale a number.")
            assert output(function, {"n": "2"}) == 4


def test_the_outermost_wrapper_is_called_and_inner_options_hold():
    @doubled
    @tool(name="inner", approval=True)
    @doubled
    @functools.lru_cache
    def count(n: int):
        return n

    for function in (count, functools.partial(count), tool(timeout=5)(count)):
        assert output(function, {"n": "1"}) == 4
        assert as_tool(function).name == "inner"
        assert as_tool(function).declaration["approval"] == "always"


def test_wrappers_that_change_how_a_function_is_called():
    async def fetch(session: socket.socket, n: int):
        return [session, n]

    @functools.wraps(fetch)
    def injecting(n):
        return asyncio.run(fetch("s", n))

    @functools.wraps(injecting)
    def positional(*args):
        return injecting(*args)

    def stated(**kwargs):
        return injecting(**kwargs)

    stated.__signature__ = inspect.signature(functools.partial(fetch, None))
    for function in (injecting, positional, stated):
        assert output(function, {"n": "1"}) == ["s", 1]


def test_positional_only_and_keyword_only_parameters():
    def mixed(ctx, a: int = 1, b: int = 2, /, c: int = 3, *rest, d: int, e: int = 5):
        return [ctx, a, b, c, d, e]

    assert output(mixed, {"b": 9, "d": 4}, ctx={"k": 1}) == [{"k": 1}, 1, 9, 3, 4, 5]


def test_decorating_twice_gives_two_tools():
    def add(a: int):
        return a + 1

    first, second = tool(name="first")(add), tool(name="second")(add)
    assert [as_tool(first).name, as_tool(second).name] == ["first", "second"]
    assert output(first, {"a": 1}) == output(second, {"a": 1}) == second(1) == 2


LIGHT = '''
import sys
import collections, contextvars, enum, functools, json, re, threading, types, typing
before = set(sys.modules)
from llamphouse.tools.definition import tool
from llamphouse.tools.toolbox import Toolbox

@tool
def add(a: int, b: "int", more: list[int] | None = None) -> int:
    """Add."""
    return a + b

done = threading.Event()
request = {"name": "add", "args": {"a": 1, "b": 2}}
Toolbox([add]).start(request, lambda outcome: (print(outcome), done.set()))
done.wait(20)
print(*(name for name in set(sys.modules) - before if not name.startswith("llamphouse")))
'''


def test_a_simple_tool_imports_nothing_heavy():
    root = Path(__file__).parents[3]
    command = [sys.executable, "-S", "-c", LIGHT]
    ran = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True)
    result, imported = ran.stdout.splitlines()
    assert result == "{'output': 3}"
    heavy = "asyncio dataclasses datetime decimal uuid pathlib logging hashlib traceback inspect"
    assert not set(imported.split()) & set(heavy.split())
