"""Numbered migrations: the files in `migrations/`, each applied once, in order.

`002_name.sql` is for every database, and `002_name.postgres.sql` or `.sqlite.sql` for one.
"""

import os
import re

from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.store.interface import Tx

FOLDER = os.path.join(os.path.dirname(__file__), "migrations")

# The body of a trigger or a function is indented, and so stays in one piece.
_STATEMENT_END = r";\n(?![ \t]|END\b|\$\$)"
# With "C", text is compared byte by byte, as SQLite does.
_IN_POSTGRES = {" WITHOUT ROWID": "", " BLOB": " BYTEA", " TEXT": ' TEXT COLLATE "C"'}


def migrate(tx: Tx) -> None:
    tx.execute("CREATE TABLE IF NOT EXISTS migrations (number INTEGER PRIMARY KEY)")
    applied = {number for (number,) in tx.execute("SELECT number FROM migrations")}
    files = sorted((int(name[:3]), name) for name in os.listdir(FOLDER) if name.endswith(".sql"))
    known = {number for number, _ in files}
    if applied - known:
        raise StoreFailure(
            f"the database has schema version {max(applied - known)}, and this llamphouse knows"
            f" only up to {max(known)}; upgrade llamphouse. Nothing was changed"
        )
    for number, name in files:
        if number not in applied:
            for statement in re.split(_STATEMENT_END, _script(name, tx.dialect)):
                tx.execute(statement)
    for number in known - applied:
        tx.execute("INSERT INTO migrations VALUES (?)", (number,))


def _script(name: str, dialect: str) -> str:
    only = name.split(".")[1:-1]
    if only and only != [dialect]:
        return ""
    with open(os.path.join(FOLDER, name), encoding="utf-8") as file:
        script = file.read()
    if dialect == "postgres" and not only:
        for word, own in _IN_POSTGRES.items():
            script = re.sub(rf"{word}\b", own, script)
    return script
