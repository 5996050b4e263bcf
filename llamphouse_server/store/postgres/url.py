"""Which Postgres to use. A URL holds a password, so no message quotes it."""

import os
import re
from typing import Any
from urllib.parse import quote

from llamphouse_server.domain.errors import BadConfig

FORM = "postgresql://user:password@host:port/name"
# The URL may say otherwise. With these, a server that has vanished is noticed within 20 s.
USUAL = {
    "application_name": "llamphouse",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}
READERS = 5
# SQLAlchemy's URLs name a driver, and their passwords are often not escaped. So the login ends at
# the last @ before the options, which may hold one too.
_URL = r"postgres(?:ql)?(?:\+\w+)?://(?:([^:/]*?)(?::(.*?))?@)??([^@?]*(?:\?(?:\w+=.*)?)?)"


class PostgresDataStore:
    """Threads and runs in Postgres, read through up to `pool_size + max_overflow` connections."""

    def __init__(
        self, database_url: str | None = None, pool_size: int = READERS, max_overflow: int = 0
    ) -> None:
        if not (url := database_url or os.environ.get("DATABASE_URL")):
            raise BadConfig(f"PostgresDataStore needs database_url or DATABASE_URL, as {FORM}")
        counts = pool_size, max_overflow
        if not all(isinstance(each, int) for each in counts) or pool_size < 1 or max_overflow < 0:
            raise BadConfig("pool_size must be a whole number from 1, and max_overflow from 0")
        self.parameters, self.readers = _parameters(url), pool_size + max_overflow

    @property
    def place(self) -> str:
        host, port, name = (self.parameters.get(key) for key in ("host", "port", "dbname"))
        return f"{host or 'localhost'}:{port or 5432}/{name or self.parameters.get('user', '')}"


def _parameters(url: str) -> dict[str, Any]:
    try:
        from psycopg import Error
        from psycopg.conninfo import conninfo_to_dict
    except ImportError:
        raise BadConfig("Postgres needs psycopg; run: pip install 'psycopg[binary]'") from None
    if not (found := re.fullmatch(_URL, str(url).strip())):
        raise BadConfig(f"the database's URL must have the form {FORM}")
    user, password, rest = found.groups("")
    login = f"{quote(user, safe='%')}:{quote(password, safe='%')}@"
    rest = re.sub(r"(?<=[?&])ssl=(?!true)", "sslmode=", rest)
    try:
        given = conninfo_to_dict(f"postgresql://{login}{rest}")
    except (Error, UnicodeError):
        given = None
    if given is None or not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
        raise BadConfig(
            f"the database's URL cannot be read; give it the form {FORM}, with % written as %25,"
            " and only libpq's options after ?"
        )
    return USUAL | given | {"client_encoding": "utf8"}
