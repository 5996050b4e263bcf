"""Ask about a table as a German spreadsheet saves it. Needs a configured model."""

from pathlib import Path
from tempfile import TemporaryDirectory

from llamphouse import Lampson

SALES = """Sales, first quarter

day;region;euros
05.01.2024;North;1.234,50
13.02.2024;South;80,25
28.03.2024;North;12,00
Total;;1.326,75
"""

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        Path(folder, "sales.csv").write_text(SALES)
        agents = [{"id": "analyst", "tables": ["sales.csv"]}]
        with Lampson(local={"workspace": folder}, agents=agents) as lampson:
            print(lampson.ask("How much did we sell in all?", agent="analyst")["text"])
