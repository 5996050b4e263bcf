import json

import pytest
from openpyxl import Workbook

from llamphouse.testing import call
from llamphouse_server.knowledge.tables.in_sqlite import Loaded
from llamphouse_server.knowledge.tables.options import Options
from llamphouse_server.tools.files.confined import Root


def book(*rows):
    made = Workbook()
    for row in rows:
        made.active.append(row)
    return made


@pytest.fixture
def read(tmp_path):
    """A file's header and rows. `read.schema` is then what the model is shown."""

    def rows(content, table="t", select="*", **options):
        if isinstance(content, Workbook):
            content.save(tmp_path / "t")
        else:
            (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
        loaded, root = Loaded([Options("t", **options)]), Root(tmp_path)
        rows.schema = "\n".join(loaded.describe(root))
        result = loaded.query(root, f"SELECT {select} FROM {table}")
        return list(map(json.loads, result.split("\n")))

    return rows


@pytest.fixture
def analyst(local):
    """`analyst(**keys)` gives a function from SQL to what the model is told."""

    def make(**keys):
        client = local.client(agents=[{"id": "analyst", **keys}])

        def query(sql, tool="run_query", key="query"):
            local.model.respond = lambda seen: "Done." if seen.results else call(tool, {key: sql})
            client.ask("Look.", agent="analyst")
            query.prompt = local.model.requests[-1].system
            return local.model.requests[-1].results[0]

        return query

    return make
