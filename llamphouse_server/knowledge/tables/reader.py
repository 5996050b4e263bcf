"""The program that loads and queries one source: only a process can be capped, and ended.

Its first line of input is the source. Each further line is a query, or null for the schema.
"""

import json
import sys

from llamphouse.errors import ToolError
from llamphouse_server.knowledge.tables import in_sqlite
from llamphouse_server.knowledge.tables.options import Options
from llamphouse_server.tools.files.confined import Root


def main() -> None:
    job = json.loads(sys.stdin.readline())
    if "postgres" in job:
        from llamphouse_server.knowledge.tables.in_postgres import Server

        source: in_sqlite.File | in_sqlite.Loaded | Server = Server(job["postgres"])
    elif "file" in job:
        source = in_sqlite.File(job["file"])
    else:
        source = in_sqlite.Loaded([Options(*entry) for entry in job["tables"]])
    for sql in map(json.loads, sys.stdin):
        root = Root(*job["root"])
        try:
            reply = {"value": source.describe(root) if sql is None else source.query(root, sql)}
        except ToolError as refusal:
            reply = {"error": str(refusal)}
        print(json.dumps(reply), flush=True)
