import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from uuid import uuid4

import pytest

from llamphouse import LampsonError
from llamphouse.testing import call
from llamphouse_server.knowledge.tables import in_sqlite, results
from llamphouse_server.tools.files.confined import Root
from tests import services
from tests.stage import ROOT

SHOP = "CREATE TABLE sales (item TEXT, n INTEGER); INSERT INTO sales VALUES ('tea', 2), ('jam', 3)"
COUNTING = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c)"
SUM = 'SELECT SUM("n") AS n FROM sales;'


def sqlite_file(path, script=SHOP):
    with closing(sqlite3.connect(path)) as file:
        file.executescript(script)


def postgres_user(url, rights="ALL ON sales"):
    name = f"user_{uuid4().hex}"
    services.sql(url, f"CREATE ROLE {name} LOGIN PASSWORD '{services.PASSWORD}'")
    services.sql(url, f"SET search_path = public; GRANT {rights} TO {name}")
    return url.replace("postgres:", f"{name}:", 1)


@pytest.fixture
def postgres():
    url = services.postgres().database()
    services.sql(url, f"SET search_path = public; {SHOP}")
    return url


@pytest.fixture(params=["csv", "sqlite", "postgres"])
def query(request, local, analyst):
    if request.param == "csv":
        (local.folder / "sales.csv").write_text("item,n\ntea,2\njam,3\n")
        return analyst(tables=["sales.csv"])
    if request.param == "sqlite":
        sqlite_file(local.folder / "shop.db")
        return analyst(database="shop.db")
    local.env["SHOP_URL"] = postgres_user(request.getfixturevalue("postgres"))
    return analyst(database="{env:SHOP_URL}")


def test_the_model_sees_the_schema_and_its_results_are_capped(query):
    assert query(SUM) == '["n"]\n[5]'
    assert "CREATE TABLE" in query.prompt and '-- ["tea", 2]' in query.prompt
    assert query("SELECT item FROM sales WHERE item LIKE '%x?' -- none") == '["item"]\n(No rows.)'
    assert query('SELECT SUM("m") FROM sales').startswith("ERROR")
    assert query(f"{COUNTING} SELECT x FROM c").endswith(
        "[200]\n[Only the first 200 rows are shown. Aggregate, or use OFFSET.]"
    )
    assert len(query(f"SELECT '{'x' * 9000}' AS long")) < 2100


def test_nothing_can_be_changed(query, local):
    for sql in (
        "DELETE FROM sales",
        "SELECT 1; DELETE FROM sales",
        "COMMIT; DROP TABLE sales",
        "WITH gone AS (DELETE FROM sales RETURNING n) SELECT * FROM gone",
        "WITH one AS (SELECT 1) UPDATE sales SET n = 0",
        "SELECT * INTO other FROM sales",
        "SELECT set_config('transaction_read_only', 'off', true)",
        "CREATE TEMP TABLE other (n INTEGER)",
        "PRAGMA query_only = OFF",
        f"ATTACH '{local.folder / 'other.db'}' AS other",
        f"VACUUM INTO '{local.folder / 'other.db'}'",
        "SELECT load_extension('absent')",
        "SELECT 1\0",
    ):
        assert query(sql).startswith("ERROR"), sql
    assert query(SUM) == '["n"]\n[5]' and not (local.folder / "other.db").exists()


def test_a_changed_file_is_read_again(local, analyst):
    file = local.folder / "sales.csv"
    query = analyst(tables=[{"path": "sales.csv", "decimal": ","}])
    for number in (1, 2):
        file.write_text(f"item;n\ntea;{number}.000\n")
        assert query(SUM) == f'["n"]\n[{number}000]'
    assert query("SELECT value FROM json_each('[7]')") == '["value"]\n[7]'
    file.unlink()
    with pytest.raises(LampsonError, match=r"there is no 'sales\.csv'"):
        query(SUM)


def test_memory_is_capped(local, analyst):
    sqlite_file(local.folder / "shop.db")
    query = analyst(database="shop.db")
    assert "too much memory" in query(f"{COUNTING} SELECT zeroblob(9000000) || x FROM c ORDER BY 1")
    assert query(SUM) == '["n"]\n[5]'


def test_time_is_capped(tmp_path, postgres, monkeypatch):
    from llamphouse_server.knowledge.tables.in_postgres import Server
    from llamphouse_server.store.postgres.url import PostgresDataStore

    monkeypatch.setattr(results, "SECONDS", 1)
    sqlite_file(tmp_path / "shop.db")
    server = Server(PostgresDataStore(postgres_user(postgres)).parameters)
    for source in (in_sqlite.File("shop.db"), server):
        with pytest.raises(in_sqlite.Unreadable, match="was stopped"):
            source.query(Root(tmp_path), f"{COUNTING} SELECT COUNT(*) FROM c")


def test_what_read_may_not_reach_is_not_loaded(local):
    own = local.folder / ".lampson/state/llamphouse.db"
    (local.folder / ".env").write_text("a,b\nx,1")
    (local.folder.parent / "outside.csv").write_text("a,b\nx,1")
    (local.folder / "link.csv").symlink_to(local.folder.parent / "outside.csv")
    (local.folder / "link.db").symlink_to(own)
    entries = [{"tables": [path]} for path in (".env", "../outside.csv", "link.csv")]
    entries += [{"database": path} for path in (str(own), "link.db", "copy.db")]
    client = local.client(agents=[{"id": f"a{n}", **entry} for n, entry in enumerate(entries)])
    client.threads()
    sqlite_file(own, f"VACUUM INTO '{local.folder / 'copy.db'}'")
    for number in range(len(entries)):
        with pytest.raises(LampsonError, match=r"protected|outside the workspace"):
            client.ask("Look.", agent=f"a{number}")


def test_a_role_that_cannot_be_confined_is_refused_and_no_password_is_kept(local, postgres):
    services.sql(postgres, "CREATE SCHEMA llamphouse")
    urls = {
        "is a superuser": postgres,
        "pg_read_server_files": postgres_user(postgres, "pg_read_server_files"),
        "may call pg_read_file": postgres_user(postgres, "EXECUTE ON FUNCTION pg_read_file(text)"),
        "store of llamphouse": postgres_user(postgres, "USAGE ON SCHEMA llamphouse"),
        "authentication failed": postgres.replace(services.PASSWORD, services.PASSWORD + "2"),
        "": postgres_user(postgres),
    }
    client = local.client(
        agents=[{"id": f"a{n}", "database": u} for n, u in enumerate(urls.values())]
    )
    for number, why in enumerate(filter(None, urls)):
        with pytest.raises(LampsonError, match=why) as refusal:
            client.ask("Look.", agent=f"a{number}")
        assert services.PASSWORD not in str(refusal.value)
    local.model.script(call("run_query", query=SUM), lambda seen: seen.results[0])
    assert client.ask("Look.", agent="a5")["text"] == '["n"]\n[5]'
    for file in (local.folder / ".lampson/state").glob("llamphouse.db*"):
        assert services.PASSWORD.encode() not in file.read_bytes()


def test_a_large_schema_is_looked_up(local, analyst):
    columns = ", ".join(f"column_{number} TEXT" for number in range(60))
    sqlite_file(
        local.folder / "big.db", "".join(f'CREATE TABLE "t {n}" ({columns});' for n in range(30))
    )
    query = analyst(database="big.db")
    assert query(["t 7"], "get_table_schema", "tables") == f'CREATE TABLE "t 7" ({columns})'
    assert "t 29" in query.prompt and "column_1" not in query.prompt


@pytest.mark.parametrize("name", ["tables", "sql"])
def test_the_examples(name, model):
    model.script(
        call("run_query", query="SELECT SUM(euros) FROM sales"), lambda seen: seen.results[0]
    )
    command = [sys.executable, "-S", "-m", f"examples.{name}"]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | model.env, capture_output=True, text=True
    )
    assert done.stdout.endswith("[1326.75]\n"), done.stderr
