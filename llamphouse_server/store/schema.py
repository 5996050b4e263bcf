"""Numbered migrations: the files in `migrations/`, each applied once, in order."""

import os

from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.store.interface import Tx

FOLDER = os.path.join(os.path.dirname(__file__), "migrations")


def migrate(tx: Tx) -> None:
    tx.execute("CREATE TABLE IF NOT EXISTS migrations (number INTEGER PRIMARY KEY)")
    applied = len(tx.execute("SELECT number FROM migrations").fetchall())
    names = sorted(name for name in os.listdir(FOLDER) if name.endswith(".sql"))
    if applied > len(names):
        raise StoreFailure(
            f"the database has schema version {applied}, and this llamphouse knows only up to"
            f" {len(names)}; upgrade llamphouse. Nothing was changed"
        )
    for number, name in enumerate(names[applied:], applied + 1):
        with open(os.path.join(FOLDER, name), encoding="utf-8") as script:
            for statement in script.read().split(";\n"):
                tx.execute(statement)
        tx.execute("INSERT INTO migrations VALUES (?)", (number,))
