import pytest

from llamphouse.testing import call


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
