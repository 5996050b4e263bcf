"""Ask about a SQLite database, which the agent can only read. Needs a configured model."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from llamphouse import Lampson

SHOP = """
CREATE TABLE sales (region TEXT, euros REAL);
INSERT INTO sales VALUES ('North', 1234.5), ('South', 80.25), ('North', 12);
"""

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        with closing(sqlite3.connect(Path(folder, "shop.db"))) as shop:
            shop.executescript(SHOP)
        agents = [{"id": "analyst", "database": "shop.db"}]
        with Lampson(local={"workspace": folder}, agents=agents) as lampson:
            print(lampson.ask("How much did we sell in all?", agent="analyst")["text"])
