import json
import random
import typing
from collections import Counter, OrderedDict, abc, defaultdict, deque
from dataclasses import InitVar, dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, IntEnum
from pathlib import Path
from typing import (
    Annotated,
    Any,
    ClassVar,
    Generic,
    Literal,
    NamedTuple,
    NewType,
    NotRequired,
    TypedDict,
    TypeVar,
)
from uuid import UUID

import annotated_types as at
import pydantic
import pytest
import typing_extensions
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

from llamphouse.tools.results import to_json
from llamphouse.tools.shapes import Mismatch, Shape

T = TypeVar("T")
UserId = NewType("UserId", int)
Pairs = typing_extensions.TypeAliasType("Pairs", list[tuple[T, T]], type_params=(T,))
Nested = typing_extensions.TypeAliasType("Nested", "int | list[Nested]")
Loose = typing.Union[int, list["Loose"]]  # noqa: UP007
ID = "12345678-1234-5678-1234-567812345678"


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Level(IntEnum):
    LOW = 1
    HIGH = 2


class Sku(str):
    pass


@dataclass
class Line:
    """A line of an order.

    Attributes:
        name: What is ordered.
    """

    name: str
    count: int = 1
    parts: list["Line"] = field(default_factory=list)


@dataclass
class Tree(Generic[T]):
    value: T
    children: "list[Tree[T]]"


@dataclass
class DateTree(Tree[date]):
    label: str = ""


@dataclass
class Endless(Generic[T]):
    inner: "Endless[list[T]] | None"


class Point(NamedTuple):
    x: float
    y: float = 0.0


class Filter(TypedDict):
    since: date
    speed: NotRequired[Speed]


class Page(typing_extensions.TypedDict, Generic[T], total=False):
    items: typing_extensions.Required[typing_extensions.ReadOnly[list[T]]]
    cursor: str


class DatePage(Page[date]):
    size: int


@dataclass
class Add:
    op: Literal["add"]
    left: "Add | Mul | int"


@dataclass
class Mul:
    op: Literal["mul"]
    left: "Add | Mul | int"


class Address(BaseModel):
    title: str
    zip_code: int = Field(0, alias="zip", ge=0)


class Person(BaseModel):
    home: Address
    born: date
    friends: list["Person"] = []


def checked(hint):
    shape = Shape(hint)
    Draft202012Validator.check_schema(shape.schema)
    assert json.loads(json.dumps(shape.schema, allow_nan=False)) == shape.schema
    return shape


def refusal(hint, value):
    with pytest.raises(Mismatch) as caught:
        checked(hint).convert(value)
    return str(caught.value)


def same(left, right):
    return type(left) is type(right) and repr(left) == repr(right)


VALID = [
    (str, "é", "é"),
    (int, 3, 3),
    (int, 3.0, 3),
    (float, 3, 3.0),
    (bool, False, False),
    (None, None, None),
    (Any, {"a": [1]}, {"a": [1]}),
    (object, "3", "3"),
    (Sku, "a1", Sku("a1")),
    (UserId, 7, 7),
    (bytes, "test", b"test"),
    (bytes, "base64:/w==", b"\xff"),
    (list, [1, "a"], [1, "a"]),
    (abc.Sequence[date], ["2026-01-02"], [date(2026, 1, 2)]),
    (typing.Iterable[int], [1], [1]),
    (set[int], [1], {1}),
    (frozenset[str], ["a"], frozenset("a")),
    (deque[int], [1], deque([1])),
    (tuple, [1, "a"], (1, "a")),
    (typing.Tuple, [1], (1,)),  # noqa: UP006
    (tuple[()], [], ()),
    (tuple[int, ...], [1, 2], (1, 2)),
    (tuple[int, Speed], [1, "slow"], (1, Speed.SLOW)),
    (dict, {"a": 1}, {"a": 1}),
    (abc.Mapping[int, float], {"-3": 1}, {-3: 1.0}),
    (dict[Level, bool], {"2": True}, {Level.HIGH: True}),
    (dict[date, int], {"2026-01-02": 1}, {date(2026, 1, 2): 1}),
    (dict[bool, int], {"true": 1}, {True: 1}),
    (OrderedDict[str, int], {"a": 1}, OrderedDict(a=1)),
    (defaultdict[str, int], {"a": 1}, defaultdict(None, a=1)),
    (Counter[str], {"a": 2}, Counter("aa")),
    (int | None, None, None),
    (typing.Optional[int], 1, 1),  # noqa: UP045
    (int | str, "3", "3"),
    (str | int, 3, 3),
    (float | int, 3, 3),
    (int | float, 3.0, 3.0),
    (int | bool, True, True),
    (str | None, "null", "null"),
    (list[int] | str, "[1]", "[1]"),
    (list[int] | list[str], ["1"], ["1"]),
    (date | str, "2026-01-02", date(2026, 1, 2)),
    (date | str, "soon", "soon"),
    (Literal[1, True, "a", None], True, True),
    (Literal[1, 2], 2.0, 2),
    (Literal[Speed.FAST], "fast", Speed.FAST),
    (Level, 2, Level.HIGH),
    (datetime, "2026-01-02T03:04:05Z", datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)),
    (time, "03:04:05", time(3, 4, 5)),
    (timedelta, "-P1DT2H0.5S", -timedelta(days=1, hours=2, seconds=0.5)),
    (UUID, ID, UUID(ID)),
    (Decimal, "0.10", Decimal("0.10")),
    (Path, "a/b", Path("a/b")),
    (Point, {"x": 1}, Point(1.0)),
    (Filter, {"since": "2026-01-02"}, {"since": date(2026, 1, 2)}),
    (Page[Speed], {"items": ["slow"]}, {"items": [Speed.SLOW]}),
    (DatePage, {"items": ["2026-01-02"], "size": 1}, {"items": [date(2026, 1, 2)], "size": 1}),
    (Line, {"name": "a", "parts": [{"name": "b"}]}, Line("a", parts=[Line("b")])),
    (
        Tree[Level],
        {"value": 1, "children": [{"value": 2, "children": []}]},
        Tree(Level.LOW, [Tree(Level.HIGH, [])]),
    ),
    (DateTree, {"value": "2026-01-02", "children": []}, DateTree(date(2026, 1, 2), [])),
    (Pairs[float], [[1, 2]], [(1.0, 2.0)]),
    (Nested, [1, [2, []]], [1, [2, []]]),
    (Add | Mul, {"op": "mul", "left": {"op": "add", "left": 1}}, Mul("mul", Add("add", 1))),
    (list[Address], [{"title": "t", "zip": 1}], [Address(title="t", zip=1)]),
    (pydantic.RootModel[str], "[1]", pydantic.RootModel[str]("[1]")),
    (pydantic.HttpUrl, "https://a.example/", pydantic.HttpUrl("https://a.example/")),
    (Annotated[float, at.MultipleOf(0.5)], 1.5, 1.5),
    (Annotated[int | None, Field(gt=0)], None, None),
    (Annotated[str, pydantic.AfterValidator(str.upper)], "a", "A"),
]


@pytest.mark.parametrize(("hint", "given", "wanted"), VALID, ids=str)
def test_a_value_valid_under_the_schema_arrives_as_the_annotated_type(hint, given, wanted):
    shape = checked(hint)
    Draft202012Validator(shape.schema).validate(given)
    assert same(shape.convert(given), wanted)
    assert same(shape.convert(to_json(wanted)), wanted)


@pytest.mark.parametrize(
    ("hint", "given", "wanted"),
    [
        (int, "3", 3),
        (int, " 3.0", 3),
        (float, "2.5", 2.5),
        (bool, "False", False),
        (str, 12345, "12345"),
        (int | None, "null", None),
        (Decimal, 0.1, Decimal("0.1")),
        (list[int], '["1"]', [1]),
        (set[int], [1, 1], {1}),
        (Line, '{"name": "a"}', Line("a")),
        (Line, {"name": "a", "count": None}, Line("a")),
        (Address, '{"title": "t"}', Address(title="t")),
        (Point, [1, 2], Point(1.0, 2.0)),
        (Speed, "FAST", Speed.FAST),
        (Level, "2", Level.HIGH),
        (Literal["1", "2"], 2, "2"),
        (Annotated[float, at.MultipleOf(0.1)], 0.3, 0.3),
    ],
    ids=str,
)
def test_a_spelling_that_loses_nothing_is_accepted(hint, given, wanted):
    assert same(checked(hint).convert(given), wanted)


@pytest.mark.parametrize(
    ("hint", "given"),
    [
        *((int, bad) for bad in (True, 3.5, "3.5", "007", "1_0", "٣", "", None, 1e22, "9" * 5000)),
        *((float, bad) for bad in (True, "nan", "1e999", 10**400)),
        *((bool, bad) for bad in (1, 0, "yes", "1")),
        *((str, bad) for bad in (True, 1.10, None, ["a"])),
        *((Decimal, bad) for bad in ("NaN", "1e999999999", True, "1\n")),
        *((timedelta, bad) for bad in ("P1M", "P", "PT", "P9999999999D", 5)),
        *((Level, bad) for bad in (True, 1.5, [1], 3)),
        (date, "2026-01-02T10:00:00"),
        (date, 20260102),
        (Path, ""),
        (UUID, "x"),
        (bytes, "base64:!"),
        (bytes, "\ud800"),
        (Literal[True], 1),
        (list[str], "abc"),
        (set[Any], [[1]]),
        (tuple[int, int], [1]),
        (dict[int, int], {"a": 1}),
        (dict[float, int], {"1": 1, "1.0": 2}),
        (Line, {"name": None}),
        (Point, [1, 2, 3]),
        (Page[int], {"cursor": "a"}),
    ],
    ids=lambda each: ascii(each)[:30],
)
def test_a_spelling_that_loses_something_is_refused(hint, given):
    assert refusal(hint, given)


def test_a_mismatch_lists_each_field_with_its_path_and_what_is_allowed():
    given = {"a": [{"name": "x", "parts": [{"count": 1.5, "colour": "red"}]}], "b": None}
    assert refusal(dict[str, list[Line]], given).splitlines() == [
        "a[0].parts[0].name: required, but missing",
        "a[0].parts[0].count: expected an integer, got 1.5",
        "a[0].parts[0].colour: unknown name; use only name, count, parts",
        "b: expected an array, got null",
    ]
    assert refusal(Speed | None, "warp") == 'expected one of "slow", "fast" or null, got "warp"'
    assert refusal(Line | None, {}) == "name: required, but missing"
    assert refusal(Add | Mul, {"op": "x", "left": 1}) == 'op: expected "add" or "mul", got "x"'
    text = refusal(list[Person], [{"home": {"title": "t", "zip": -1}}])
    assert "[0].home.zip: Input should be greater than or equal to 0, got -1" in text
    assert "[0].born: Field required" in text


def test_a_mismatch_is_short_however_much_is_wrong():
    assert len(refusal(list[int], ["x" * 10_000] * 10_000)) < 1500
    assert len(refusal(Line, {"k" * 9999 + str(n): 1 for n in range(999)})) < 1500
    assert len(refusal(Literal[tuple(range(9999))], "x")) < 500


def test_recursive_unions_convert_each_value_once():
    value = "1"
    for _ in range(100):
        value = {"op": "mul", "left": value}
    assert isinstance(Shape(Add | Mul).convert(value), Mul)
    for _ in range(2000):
        value = {"op": "mul", "left": value}
    assert "nested too deeply" in refusal(Add | Mul, value)


def test_only_recursive_types_are_in_defs_and_the_root_keeps_its_type():
    assert "$defs" not in checked(tuple[Point, Point, Address, Filter]).schema
    schema = checked(Line).schema
    assert schema["type"] == "object"
    assert schema["description"] == "A line of an order."
    assert schema["properties"] == {
        "name": {"type": "string", "description": "What is ordered."},
        "count": {"type": "integer", "default": 1},
        "parts": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
    }
    assert list(checked(list[Person]).schema["$defs"]) == ["Person"]
    assert "description" not in checked(Point).schema


def test_a_recursive_alias_written_with_strings():
    @dataclass
    class Holder:
        value: Loose

    shape = checked(Holder)
    assert shape.convert({"value": [["1"]]}) == Holder([[1]])
    assert not Draft202012Validator(shape.schema).is_valid({"value": [[[None]]]})


def test_types_of_one_name_do_not_clash_in_defs():
    def model(kind):
        class Line(BaseModel):
            title: kind
            parts: list["Line"] = []

        return Line

    shape = checked(tuple[Line, model(int), model(bool)])
    assert len(shape.schema["$defs"]) == 3
    validator = Draft202012Validator(shape.schema)
    good = [{"name": "a"}, {"title": 1, "parts": [{"title": 2}]}, {"title": True}]
    assert validator.is_valid(good)
    assert shape.convert(good)[1].parts[0].title == 2
    assert not validator.is_valid([good[0], good[2], good[1]])


def test_pydantic_models_keep_their_own_rules():
    class Cat(BaseModel, strict=True):
        kind: Literal["cat"] = "cat"
        born: date | None = None
        extra: dict = {"title": "kept"}

    class Dog(BaseModel):
        kind: Literal["dog"] = "dog"
        tricks: int = 0

    class Home(BaseModel):
        pet: Cat | Dog = Field(discriminator="kind")

    assert checked(Cat).convert({"born": "2026-01-02"}).born == date(2026, 1, 2)
    assert checked(Cat).schema["properties"]["extra"]["default"] == Cat().extra
    assert checked(Cat | Dog).convert({"tricks": 2}) == Dog(tricks=2)
    count, text = (pydantic.create_model("Box", n=kind) for kind in (int, str))
    assert checked(count | text).convert({"n": "3"}) == text(n="3")
    assert checked(count).convert({"n": "3"}) == count(n=3)
    assert "#/$defs" not in json.dumps(checked(Home).schema)

    @pydantic.dataclasses.dataclass
    class Size:
        width: int = Field(gt=0)

    assert "width: Input should be greater than 0" in refusal(Size, {"width": 0})


def test_a_dataclass_is_built_as_its_constructor_asks():
    @dataclass(kw_only=True)
    class Span:
        made: ClassVar["Unresolvable"]  # noqa: F821
        start: int
        length: InitVar[int]
        end: int = field(init=False)

        def __post_init__(self, length):
            if length < 0:
                raise ValueError("length cannot be negative")
            self.end = self.start + length

    assert checked(Span).schema["required"] == ["start", "length"]
    assert checked(Span).convert({"start": 1, "length": "2"}).end == 3
    assert refusal(list[Span], [{"start": 1, "length": -1}]) == "[0]: length cannot be negative"


@pytest.mark.parametrize(
    ("hint", "shown", "good", "bad"),
    [
        (Annotated[int, at.Gt(0)], {"exclusiveMinimum": 0}, 1, 0),
        (Annotated[int, at.Interval(ge=1, lt=3)], {"minimum": 1, "exclusiveMaximum": 3}, 1, 3),
        (Annotated[int, Field(le=5, description="d")], {"maximum": 5, "description": "d"}, 5, "6"),
        (Annotated[int, Field(ge=0)], {"minimum": 0}, 1, True),
        (Annotated[int, at.MultipleOf(5)], {"multipleOf": 5}, 10, 7),
        (Annotated[str, at.Len(1, 2)], {"minLength": 1, "maxLength": 2}, "ab", ""),
        (Annotated[list[int] | None, at.MaxLen(1)], {"maxItems": 1}, [1], [1, 2]),
        (Annotated[dict, at.MinLen(1)], {"minProperties": 1}, {"a": 1}, {}),
        (Annotated[str, "d", Field(pattern="^a+$")], {"pattern": "^a+$"}, "aa", "aa\n"),
        (pydantic.constr(strip_whitespace=True, min_length=1), {"minLength": 1}, "a", " "),
        (pydantic.PositiveInt, {"exclusiveMinimum": 0}, 1, 0),
        (pydantic.StrictInt, {"type": "integer"}, 1, "1"),
        (Annotated[Decimal, at.Ge(0)], {"description": "at least 0"}, "0", "-0.01"),
        (
            Annotated[datetime, at.Gt(datetime(2026, 1, 1, tzinfo=UTC))],
            {"description": "more than 2026-01-01T00:00:00+00:00"},
            "2026-02-01T00:00:00Z",
            "2026-02-01T00:00:00",
        ),
        (at.LowerCase[str], {"description": "a value that passes islower"}, "a", "A"),
        (Annotated[time, at.Timezone(...)], {"format": "time"}, "10:00Z", "10:00"),
        (Annotated[int, "Seats.", b"a foreign note"], {"description": "Seats."}, 1, "x"),
        (Annotated[int, typing_extensions.Doc("Seats.")], {"description": "Seats."}, 1, "x"),
    ],
    ids=str,
)
def test_constraints_are_shown_and_enforced(hint, shown, good, bad):
    shape = checked(hint)
    assert shown.items() <= shape.schema.items()
    assert shape.convert(good) is not None
    assert refusal(hint, bad)


@pytest.mark.parametrize(
    "hint",
    [
        complex,
        typing.Callable[[], int],
        typing.Iterator[int],
        type[int],
        list[random.Random],
        dict[tuple[int, int], int],
        tuple[int, *tuple[str, ...]],
        Endless[int],
        Annotated[int, at.MinLen(1)],
        Annotated[datetime, at.Timezone("Europe/Paris")],
        Enum("Empty", []),
        "Missing",
        5,
        [int],
    ],
    ids=str,
)
def test_a_hint_with_no_schema_is_a_type_error(hint):
    with pytest.raises(TypeError):
        Shape(hint)


LEAVES = [str, int, float, bool, None, bytes, date, datetime, timedelta, UUID, Decimal, Path]
LEAVES += [Speed, Level, Literal["a", 1, None], Line, Point, Filter, Nested, Tree[int], Add, Person]
KEYS = [str, int, Speed, Level, date]
FORMATS = {
    "date": ["2026-01-02", "0001-01-01"],
    "date-time": ["2026-01-02T03:04:05Z", "2026-01-02t03:04:05.25-03:30"],
    "duration": ["PT0S", "P3W", "P400DT1H1M1S"],
    "uuid": [ID],
}


def random_hint(rng, depth):
    if not depth:
        return rng.choice(LEAVES)
    one, other = (random_hint(rng, rng.randrange(depth)) for _ in "ab")
    record = TypedDict("record", {"a": one, "b": NotRequired[other]})  # noqa: UP013
    union = typing.Union[one, other]  # noqa: UP007
    mapping = dict[rng.choice(KEYS), one]
    return rng.choice([list[one], tuple[one, other], tuple[one, ...], mapping, union, record])


def random_value(rng, schema, root, depth=0):
    def inner(part):
        return random_value(rng, part, root, depth + 1)

    size = rng.randrange(3) if depth < 6 else 0
    if "$ref" in schema:
        return inner(root["$defs"][schema["$ref"].rpartition("/")[2]])
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if "anyOf" in schema:
        return inner(rng.choice(schema["anyOf"]))
    if "properties" in schema:
        names = [n for n in schema["properties"] if n in schema["required"] or rng.randint(0, size)]
        return {name: inner(schema["properties"][name]) for name in names}
    if "format" in schema:
        return rng.choice(FORMATS[schema["format"]])
    if "pattern" in schema:
        return rng.choice(["0", "-12", *["0.10", "1e-7"] * ("type" in schema)])
    if schema["type"] == "array":
        count = schema.get("minItems", size)
        return [inner(part) for part in schema.get("prefixItems", [schema["items"]] * count)]
    if schema["type"] == "object":
        key = schema.get("propertyNames", {"type": "string"})
        return {inner(key): inner(schema["additionalProperties"]) for _ in range(size)}
    scalars = {
        "string": ["a", "3", "null", "[1]", "é\n"],
        "integer": [0, 7, 2**70],
        "number": [0.5, -3, 1e300],
        "boolean": [True, False],
        "null": [None],
    }
    return rng.choice(scalars[schema["type"]])


def damaged(rng, value):
    if isinstance(value, list | dict) and value and rng.random() < 0.8:
        key = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
        value[key] = damaged(rng, value[key])
        return value
    return rng.choice([None, True, 1.5, -1, "", "\ud800", "{", [], [[]], {}, {"": None}])


@pytest.mark.parametrize("seed", range(4))
def test_valid_values_convert_and_round_trip_and_others_only_ever_mismatch(seed):
    rng = random.Random(seed)
    for _ in range(60):
        shape = checked(random_hint(rng, 3))
        validator = Draft202012Validator(shape.schema)
        for _ in range(5):
            value = random_value(rng, shape.schema, shape.schema)
            validator.validate(value)
            converted = shape.convert(value)
            validator.validate(to_json(converted))
            assert shape.convert(to_json(converted)) == converted
            try:
                accepted = shape.convert(damaged(rng, value))
            except Mismatch as mismatch:
                assert str(mismatch)
            else:
                validator.validate(to_json(accepted))
