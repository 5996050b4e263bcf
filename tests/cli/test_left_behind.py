"""What tells the commands of a workspace that its SQLite file has been left behind."""


def test_looking_at_postgres_before_a_move_does_not_lock_sqlite(make_stage):
    stage = make_stage("postgres")
    stage.command("erase", "ann").check_returncode()
    del stage.env["LLAMPHOUSE_DATABASE_URL"]
    assert stage.key("shop")["name"] == "shop"


def test_a_local_program_without_the_url_does_not_unlock_sqlite(make_stage):
    stage = make_stage("postgres")
    stage.serve()
    del stage.env["LLAMPHOUSE_DATABASE_URL"]
    assert make_stage("local").client().threads() == []
    assert "set LLAMPHOUSE_DATABASE_URL" in stage.command("erase", "ann").stderr
