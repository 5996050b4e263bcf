"""`llamphouse purge`: apply a retention policy now. It may run beside the workspace's servers."""

import asyncio
import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from dataclasses import replace

from llamphouse_server.cli.options import add_workspace
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.retention.policy import RetentionPolicy
from llamphouse_server.engine.retention.purging import purge
from llamphouse_server.engine.retention.tally import Tally
from llamphouse_server.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--ttl-days", type=float, metavar="DAYS", help="default: that of the config's 'retention'")
    add("--dry-run", action="store_true", help="only count")
    add("--json", action="store_true", help="print JSON")
    add_workspace(parser)


def main(arguments: Namespace) -> int:
    workspace = Workspace(arguments.workspace)
    given = arguments.ttl_days
    chosen = workspace.retention_policy() if given is None else RetentionPolicy(given)
    if not (chosen and chosen.enabled):
        raise BadConfig("no retention policy is enabled; give --ttl-days, or set 'retention'")
    policy = replace(chosen, dry_run=chosen.dry_run or arguments.dry_run)
    tally = remove(workspace, lambda engine: purge(engine, policy))
    report = tally._asdict() | {"dry_run": policy.dry_run}
    print(json.dumps(report) if arguments.json else f"{tally.told(policy.dry_run).capitalize()}.")
    return 0


def remove(workspace: Workspace, work: Callable[[Engine], Awaitable[Tally]]) -> Tally:
    if not (workspace.postgres() or os.path.exists(workspace.file)):
        raise BadConfig(f"{workspace.folder} has no database; name the folder with --workspace")

    async def with_engine() -> Tally:
        engine = await workspace.open_engine("observer")
        try:
            return await work(engine)
        finally:
            await engine.close()

    return asyncio.run(with_engine())
