"""Patterns, formats and the rarer keywords, held against whole implementations."""

import random
import re

import jsonschema
import pytest

from llamphouse_server.engine.schemas.formats import FORMATS
from llamphouse_server.engine.schemas.schema_check import problems

SCALARS = [None, True, False, 0, 1, 1.0, 2, 0.5, "", "a", "ab", "b"]


def some_pattern(rng, depth=2):
    def piece():
        if rng.random() < 0.15:
            return rng.choice(["^", "$", r"\b", "(?<=a)", "(?<!b)"])
        if depth and rng.random() < 0.1:
            return f"{rng.choice(['(?=', '(?!'])}{some_pattern(rng, depth - 1)})"
        atom = rng.choice(["a", "b", ".", "[^a]", "[a1-]", r"\d", r"\s", r"\W", "-", r"\."])
        if depth and rng.random() < 0.3:
            atom = f"{rng.choice(['(', '(?:'])}{some_pattern(rng, depth - 1)})"
        return atom + rng.choice(["", "", "", "*", "+", "?", "*?", "{2}", "{1,2}", "{2,}"])

    options = ("".join(piece() for _ in range(rng.randint(1, 3))) for _ in range(rng.randint(1, 2)))
    return "|".join(options)


def test_patterns_match_as_they_do_in_re():
    rng = random.Random(1)
    for _ in range(600):
        pattern = rng.choice(["{}", "^(?:{})$"]).format(some_pattern(rng))
        for size in range(7):
            text = "".join(rng.choices("aab1 -.", k=size))
            fits = not problems({"pattern": pattern}, text)
            assert fits == bool(re.search(pattern, text)), (pattern, text)


@pytest.mark.parametrize(
    ("pattern", "right", "wrong"),
    [
        ("(?i)^a$", "A", "a\n"),
        (r"^\d$", "7", "\N{ARABIC-INDIC DIGIT SEVEN}"),
        (r"^\s\S$", "\xa0a", "\xa0\xa0"),
        (r"^[\p{L} ]+\P{Lu}$", "Zoë 中a", "Zoë A"),
        (r"^(?<face>\u{1F642})\u00e9[^]$", "🙂é\n", "🙂e\n"),
        ("^{[[]]}$", "{[]}", "{}"),
        (r"^[\w-\.]+@([\w-]+\.)+[\w-]{2,4}$", "a-b@example.com", "a,b@example.com"),
        (r"^[a-c\s-_+-\d]+$", "b -_+1", ","),
        (r"^[\p{Nd}-x\\w-y]+$", "1-x\\", "z"),
    ],
)
def test_where_python_differs_they_are_read_as_javascripts(pattern, right, wrong):
    assert not problems({"pattern": pattern}, right)
    assert problems({"pattern": pattern}, wrong) == [
        f"it must match the regular expression {pattern}"
    ]


def test_no_pattern_can_hold_the_server_up():
    assert problems({"pattern": "^(a+)+$"}, "a" * 5000 + "!")
    assert not problems({"pattern": "^[^<]*$"}, "é" * 2_000_000)
    wide = "".join(f"[{chr(n)}-\\uffff]" for n in range(200, 2000))
    for pattern in ("((a?){9999}){9999}", wide):
        assert "too intricate" in problems({"pattern": pattern}, "a")[0]


@pytest.mark.parametrize("pattern", ["(", ")", "[a", "*", r"(a)\1", "(?x)a", r"\p{Greek}", "\\"])
def test_a_pattern_that_cannot_be_used_fails_nothing(pattern):
    unread = {"pattern": pattern}
    assert problems(unread | {"minLength": 2}, "a") == ["it must have at least 2 characters"]
    for schema in ({"not": unread}, {"oneOf": [unread, {}]}, {"if": unread, "then": False}):
        assert not problems(schema, "a")
    closed = {"patternProperties": {pattern: False}, "additionalProperties": False}
    assert not problems(closed, {"a": 1})


def test_a_reference_that_leads_nowhere_passes_nothing():
    for reference in ("#/$defs/absent", "other.json"):
        assert "the schema refers to" in problems({"$ref": reference}, 1)[0]


WRONG = {
    "date": ["2030-02-30", "20300131", "31/01/2030"],
    "time": ["24:00:00Z", "14:30", "14:30:00+25:00"],
    "date-time": ["2030-01-31", "2030-13-01T14:30:00Z", "2030-01-31T14:61:00Z"],
    "duration": ["P", "PT", "P1H", "2 days"],
    "email": ["name", "a@", "a b@example.com", "a..b@example.com"],
    "hostname": ["-a.com", "a_b.com", "a" * 64],
    "ipv4": ["192.0.2", "192.0.2.256"],
    "ipv6": ["192.0.2.1", "1::2::3"],
    "uri": ["example.com", "https://example.com/a b"],
    "uri-reference": ["a b", "%zz"],
    "uuid": ["3f2b8c1e5a4d4e6f9b7a0c1d2e3f4a5b"],
}


@pytest.mark.parametrize("format", FORMATS)
def test_formats(format):
    _, example = FORMATS[format]
    assert not problems({"format": format}, example)
    for wrong in (*WRONG[format], f"{example}\n"):
        [problem] = problems({"properties": {"a": {"format": format}}}, {"a": wrong})
        assert problem == f"'a' must have the format '{format}', such as {example}"


def test_what_only_looks_wrong():
    assert not problems({"multipleOf": 0.1}, 0.3)
    assert not problems({"format": "date-time"}, "2030-01-31T14:30:00.123456789")
    assert not problems({"format": "colour"}, "any")


def some_value(rng, depth=2):
    items = [some_value(rng, depth - 1) for _ in range(rng.randint(0, 3) if depth else 0)]
    return rng.choice(
        [rng.choice(SCALARS), items, dict(zip(["a", "ab", "b"], items, strict=False))]
    )


def some_schema(rng, depth=2):
    def inner():
        return some_schema(rng, depth - 1) if depth else rng.random() < 0.7

    keywords = {
        "type": lambda: rng.choice(["string", "integer", "array", "object"]),
        "const": lambda: some_value(rng, 1),
        "pattern": lambda: rng.choice(["^a$", "b"]),
        "multipleOf": lambda: rng.choice([0.5, 2]),
        "uniqueItems": lambda: True,
        "dependentRequired": lambda: {"a": ["b"]},
        "oneOf": lambda: [inner(), inner()],
        **dict.fromkeys(
            ("minProperties", "maxProperties", "minContains", "maxContains"),
            lambda: rng.randint(0, 2),
        ),
        **dict.fromkeys(
            ("properties", "patternProperties", "dependentSchemas"), lambda: {"a": inner()}
        ),
        **dict.fromkeys(("not", "if", "then", "else", "contains"), inner),
        **dict.fromkeys(("propertyNames", "additionalProperties"), inner),
    }
    return {key: keywords[key]() for key in rng.sample(sorted(keywords), rng.randint(1, 5))}


def test_the_rarer_keywords_agree_with_a_whole_validator():
    rng = random.Random(2)
    for _ in range(800):
        whole = jsonschema.Draft202012Validator(schema := some_schema(rng))
        for value in (some_value(rng) for _ in range(5)):
            assert (not problems(schema, value)) == whole.is_valid(value), (schema, value)


def test_a_pattern_of_surrogate_pairs_fails_no_emoji():
    assert problems({"pattern": r"^\ud83d[\ude00-\ude4f]$"}, "🙂") == []
