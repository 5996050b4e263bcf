"""Options that several commands share."""

import os
from typing import TYPE_CHECKING

from llamphouse_server.domain.errors import BadConfig

if TYPE_CHECKING:
    from argparse import ArgumentParser


def add_workspace(parser: "ArgumentParser") -> None:
    parser.add_argument(
        "--workspace", default=".", metavar="DIR", help="the folder of .lampson/ (default: here)"
    )


def require_folder(path: str) -> None:
    """For a command that only looks, to which a mistyped workspace would seem an empty one."""
    if not os.path.isdir(path):
        raise BadConfig(f"there is no folder {path}; check --workspace, or run `llamphouse init`")
