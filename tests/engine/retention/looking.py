"""Looking for text wherever a store could keep it."""

import subprocess

from tests import services


def stored(stage):
    """All the bytes of SQLite's files, or a dump of Postgres."""
    if stage.database_url:
        dump = [services.program("pg_dump"), "--data-only", stage.database_url]
        return subprocess.run(dump, capture_output=True, check=True).stdout
    files = (stage.folder / ".lampson/state").glob("llamphouse.db*")
    return b"".join(file.read_bytes() for file in files)
