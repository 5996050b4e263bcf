"""Options that several commands share."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import ArgumentParser


def add_workspace(parser: "ArgumentParser") -> None:
    parser.add_argument(
        "--workspace", default=".", metavar="DIR", help="the folder of .lampson/ (default: here)"
    )
