"""JSON's own scalars, with the other spellings that lose nothing."""

from types import NoneType
from typing import Any

from llamphouse.tools.forms import RESPELLED, WIDENED, Form, Reading, construct, expected

# Above this, a float may already have lost digits of the integer that was written.
_EXACT_FLOATS = 2**53


def _string(value: Any, reading: Reading) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int:  # Not floats: 1.10 has become 1.1 by now.
        reading.cost += RESPELLED
        return str(value)
    raise expected("a string", value)


def _integer(value: Any, reading: Reading) -> int:
    number = reading.unquoted(value)
    if type(number) is int:
        return number
    if type(number) is float and number.is_integer() and abs(number) < _EXACT_FLOATS:
        reading.cost += WIDENED
        return int(number)
    raise expected("an integer", value)


def _number(value: Any, reading: Reading) -> float:
    number = reading.unquoted(value)
    if type(number) is float:
        return number
    if type(number) is int and number.bit_length() < 1024:
        reading.cost += WIDENED
        return float(number)
    raise expected("a number", value)


def _boolean(value: Any, reading: Reading) -> bool:
    truth = reading.unquoted(value.lower() if isinstance(value, str) else value)
    if isinstance(truth, bool):
        return truth
    raise expected("true or false", value)


def _null(value: Any, reading: Reading) -> None:
    if reading.unquoted(value) is not None:
        raise expected("null", value)


FORMS: dict[type, Form] = {
    str: Form({"type": "string"}, _string),
    int: Form({"type": "integer"}, _integer),
    float: Form({"type": "number"}, _number),
    bool: Form({"type": "boolean"}, _boolean),
    NoneType: Form({"type": "null"}, _null),
    object: Form({}, lambda value, reading: value),
}


def subclass(cls: type) -> Form | None:
    """A class such as `class Sku(str)`."""
    base = next((FORMS[base] for base in (str, int, float) if issubclass(cls, base)), None)
    if base is None:
        return None
    return Form(base.schema, lambda value, reading: construct(cls, base.convert(value, reading)))
