"""`llamphouse worker`."""

from argparse import ArgumentParser, Namespace

from llamphouse_server.app.workers import AsyncWorker, RedisQueue
from llamphouse_server.cli.serve import add_application, application
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.serving import work

CONCURRENCY = 100


def configure(parser: ArgumentParser) -> None:
    add_application(parser)
    add = parser.add_argument
    add(
        "--concurrency",
        type=int,
        metavar="N",
        help=f"runs at a time (default: that of the app's worker, or {CONCURRENCY})",
    )
    add("--timeout", type=float, metavar="SECONDS", help="a run that works longer ends as expired")
    add("--redis-url", metavar="URL", help="in place of the app's or the workspace's")


def main(arguments: Namespace) -> int:
    if arguments.concurrency is not None and arguments.concurrency < 1:
        raise BadConfig("--concurrency must be 1 or more")
    app, listening = application(arguments)
    app.role, app.worker = "server", app.worker or AsyncWorker(None)
    app.worker.concurrency = arguments.concurrency or app.worker.concurrency or CONCURRENCY
    if arguments.timeout is not None:
        app.worker.time_out = AsyncWorker(arguments.timeout).time_out
    if arguments.redis_url:
        app.redis = RedisQueue(arguments.redis_url).place
    work(app, listening.grace if arguments.grace is None else arguments.grace)
    return 0
