"""`llamphouse ui`."""

from argparse import ArgumentParser, Namespace

from llamphouse_server.app import LLAMPHouse
from llamphouse_server.cli.options import add_workspace, require_folder
from llamphouse_server.serving import Listening, serve

PORT = 8081


def configure(parser: ArgumentParser) -> None:
    add_workspace(parser)
    parser.add_argument("--port", type=int, default=PORT, help="%(default)s; 0 picks a free one")


def main(arguments: Namespace) -> int:
    require_folder(arguments.workspace)
    app = LLAMPHouse(adapters=[], workspace=arguments.workspace)
    app.role = "observer"
    serve(app, Listening(port=arguments.port, grace=0))
    return 0
