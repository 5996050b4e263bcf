import pytest

from tests import services


@pytest.fixture(params=["sqlite", "postgres", "postgres without pgvector"])
def folder(request, tmp_path, monkeypatch):
    """A workspace on each kind of database."""
    if request.param != "sqlite":
        url = services.postgres().database()
        if "without" in request.param:  # Only a superuser may install it.
            name = url.rpartition("/")[2]
            services.sql(url, f"CREATE ROLE {name} LOGIN PASSWORD '{services.PASSWORD}'")
            services.sql(url, f"ALTER DATABASE {name} OWNER TO {name}")
            url = services.postgres().url(name, user=name)
        monkeypatch.setenv("LLAMPHOUSE_DATABASE_URL", url)
    yield tmp_path
    if request.param != "sqlite":
        sql = "SELECT 1 FROM information_schema.columns WHERE column_name = 'pgvector'"
        assert bool(services.sql(url, sql)) == (request.param == "postgres")
