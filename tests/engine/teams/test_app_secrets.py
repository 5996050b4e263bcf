from llamphouse import tool
from llamphouse.testing import call
from tests import services
from tests.engine.teams.crew import ask
from tests.knowledge.tables.test_queries import postgres_user


@tool(approval=True)
def unlock() -> str:
    """Unlock the books."""
    return "Open."


def test_a_delegates_password_is_not_stored_yet_serves_after_a_restart(local, model):
    url = postgres_user(services.postgres().database(), "USAGE ON SCHEMA public")
    agents = [
        {"id": "boss", "delegates": ["analyst"], "tools": ["unlock"]},
        {"id": "analyst", "database": url},
    ]
    model.script(call("unlock"), ask("analyst"), call("run_query", query="SELECT 6 * 7 AS n"))
    model.respond = lambda seen: seen.results[-1]
    with local.client(agents=agents, tools=[unlock]) as first:
        [approval] = first.ask("Count.", agent="boss")["approvals"]
    text = local.client(agents=agents, tools=[unlock]).approve(approval["id"])["text"]
    assert "[42]" in text
    files = list((local.folder / ".lampson/state").glob("llamphouse.db*"))
    assert files and not any(services.PASSWORD.encode() in file.read_bytes() for file in files)
