"""Choosing Postgres, and what a start does to it."""

import os
import socket
import subprocess
import sys

import pytest

from tests.sdk.rig import texts
from tests.services import PASSWORD, postgres, sql
from tests.stage import ROOT


def complaint(stage):
    done = stage.command("key", "list")
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    assert PASSWORD not in done.stderr
    return done.stderr


def test_eight_processes_start_at_once_on_an_empty_database(stage, pool):
    stage.mode = "local"
    asked = [pool.submit(stage.client().ask, "hi") for _ in range(8)]
    assert [each.result(60)["text"] for each in asked] == ["ok"] * 8
    files = (ROOT / "llamphouse_server/store/migrations").glob("*.sql")
    numbers = sorted({(int(file.name[:3]),) for file in files})
    assert sql(stage.database_url, "SELECT number FROM migrations ORDER BY 1") == numbers
    assert sql(stage.database_url, "SELECT COUNT(*) FROM threads") == [(8,)]
    assert not list(stage.folder.rglob("*.db"))


def test_a_later_schema_is_refused_untouched(stage):
    sql(
        stage.database_url, "CREATE SCHEMA llamphouse; CREATE TABLE migrations AS SELECT 999 number"
    )
    assert "version 999" in complaint(stage)
    assert sql(stage.database_url, "SELECT to_regclass('threads')") == [(None,)]


def test_the_apps_own_tables_are_left_alone(stage):
    sql(stage.database_url, "CREATE TABLE public.threads AS SELECT 'theirs' AS owner")
    assert stage.client().ask("hi")["text"] == "ok"
    assert sql(stage.database_url, "SELECT * FROM public.threads") == [("theirs",)]


def test_the_config_names_the_database_in_sqlalchemys_spelling(stage):
    url = stage.env.pop("LLAMPHOUSE_DATABASE_URL")
    stage.env["SHOP_DB"] = url.replace("postgresql:", "postgresql+asyncpg:") + "?ssl=disable"
    stage.write("config.json", {"database": "{env:SHOP_DB}"})
    lampson = stage.client(key=stage.key("shop")["key"])
    lampson.ask("hi", thread="t")
    assert texts(lampson.history("t")) == ["hi", "ok"]
    assert sql(url, "SELECT owner, name FROM threads") == [("shop", "t")]


def test_two_workspaces_are_not_merged_into_one_database(stage):
    done = stage.command("serve", "--port", "0", "--workspace", str(stage.folder.parent))
    assert done.returncode == 1 and "a 'database' of its own" in done.stderr


@pytest.mark.parametrize(
    ("url", "remedy"),
    [
        ("mysql://me:{secret}@127.0.0.1:{closed}/db", "must have the form"),
        ("postgresql://me:{secret}%zz@127.0.0.1:{closed}/db", "%25"),
        ("postgresql://me:{secret}", "cannot be read"),
        ("postgresql://me:a@/{secret}@127.0.0.1:{closed}/db", "check that it is running"),
        ("postgresql://postgres:{secret}x@127.0.0.1:{port}/postgres", "authentication failed"),
        ("postgresql://postgres:{secret}@127.0.0.1:{port}/absent", '"absent" does not exist'),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(served, url, remedy):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        parts = {"secret": PASSWORD, "closed": deaf.getsockname()[1], "port": postgres().port}
        served.env["LLAMPHOUSE_DATABASE_URL"] = url.format(**parts)
        assert remedy in complaint(served)


def test_a_missing_driver_is_named(stage):
    code = (
        "import sys; sys.modules['psycopg'] = None\n"
        "from llamphouse.__main__ import main; sys.exit(main())"
    )
    argv, env = [sys.executable, "-c", code, "key", "list"], os.environ | stage.env
    done = subprocess.run(argv, env=env, cwd=stage.folder, capture_output=True, text=True)
    assert done.stderr == "llamphouse: Postgres needs psycopg; run: pip install 'psycopg[binary]'\n"
