"""`llamphouse tools list|approve`. Neither runs a tool file."""

import json
from argparse import ArgumentParser, Namespace
from importlib.util import decode_source

from llamphouse.wire.strict_json import Json
from llamphouse_server.cli.options import add_workspace, require_folder
from llamphouse_server.cli.terminal import exactly, guard_output
from llamphouse_server.domain.errors import Invalid
from llamphouse_server.tools.tool_files import approvals
from llamphouse_server.tools.tool_files.approvals import ToolFile
from llamphouse_server.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    listing = actions.add_parser("list", help="show each tool file's status and requires")
    listing.add_argument("--json", action="store_true", help="print JSON")
    approving = actions.add_parser("approve", help="show a tool file, and ask whether it may run")
    approving.add_argument("names", nargs="*", metavar="NAME", help="(default: all that wait)")
    approving.add_argument("--yes", action="store_true", help="show, but do not ask")
    for action, perform in ((listing, _list), (approving, _approve)):
        add_workspace(action)
        action.set_defaults(perform=perform)


def main(arguments: Namespace) -> int:
    guard_output()
    require_folder(arguments.workspace)
    return int(arguments.perform(arguments, Workspace(arguments.workspace)))


def _list(given: Namespace, workspace: Workspace) -> int:
    files = approvals.list_tool_files(workspace.folder, workspace.state)
    if given.json:
        print(json.dumps(list(map(_report, files))))
    else:
        print("\n".join(map(_line, files)) or "There are no tool files.")
    return 0


def _approve(given: Namespace, workspace: Workspace) -> int:
    where, left = (workspace.folder, workspace.state), 0
    named = [approvals.read_tool_file(*where, name.removesuffix(".py")) for name in given.names]
    files = [f for f in named or approvals.list_tool_files(*where) if f.status != "approved"]
    for file in files:
        if not file.problem:
            # As Python will decode it: a coding line can make code look like a comment.
            print(f"--- {file.name}.py, sha256 {file.sha256}\n{decode_source(file.source)}\n---")
        print(_line(file))
        if not file.problem and (given.yes or _agrees(file)):
            approvals.approve_tool_file(*where, file.name, file.sha256)
            print(f"Approved {file.name}.")
        else:
            left += 1
    if not files:
        print("No tool file waits for approval.")
    return 1 if left else 0


def _agrees(file: ToolFile) -> bool:
    try:
        return input(f"Let {file.name} run? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        raise Invalid("there is no input to answer from; use a terminal, or add --yes") from None


def _report(file: ToolFile) -> Json:
    requires = file.declaration.requires._asdict() if file.declaration else None
    facts = {key: getattr(file, key) for key in ("name", "status", "sha256", "problem")}
    return facts | {"requires": requires}


def _line(file: ToolFile) -> str:
    detail = file.problem or f"requires {exactly(_report(file)['requires'])}"
    return f"{file.name}  {file.status}  {detail}"
