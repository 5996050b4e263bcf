"""An entry of an agent's `tables`: a file, and what settles how it is read."""

import codecs
from typing import NamedTuple

from llamphouse.errors import ToolError
from llamphouse_server.domain.fields import Fields


class Unreadable(ToolError):
    """Its text names the place, the value and the remedy."""


class Options(NamedTuple):
    path: str
    name: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    dates: str | None = None
    totals: str | None = None
    text: list[str] | None = None


def read_options(fields: Fields) -> Options:
    fields.only(Options._fields)
    options = Options(
        fields.require("path", str),
        fields.get("name", str),
        fields.get("sheet", str),
        fields.get("encoding", str),
        fields.get("delimiter", str),
        fields.get("header_row", int),
        fields.choice("decimal", (".", ",")),
        fields.choice("dates", ("dmy", "mdy", "ymd")),
        fields.choice("totals", ("keep", "drop")),
        fields.strings("text"),
    )
    if options.delimiter is not None and (
        len(options.delimiter) != 1 or options.delimiter in '"\r\n'
    ):
        fields.refuse("delimiter", "must be one character, such as ';'")
    if (options.header_row or 0) < 0:
        fields.refuse("header_row", "must be a row's number, or 0 if there is no header")
    try:
        codecs.lookup(options.encoding or "utf-8")
    except (LookupError, ValueError):
        fields.refuse("encoding", "must be an encoding's name, such as 'cp1252'")
    return options
