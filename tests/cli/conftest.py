import pytest

TOOLS = '''\
from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from llamphouse import tool


@dataclass
class Order:
    id: str


@tool
def stock(product: str) -> str:
    """Units in stock."""
    print("looking for", product)
    if "boom" in product:
        raise RuntimeError(product)
    return f"3 of {product}"


@tool(approval=True)
def refund(order: Order) -> str:
    with Path(__file__).with_name("ledger").open("a") as ledger:
        print(order.id, file=ledger)
    return "refunded"


def not_a_tool(): ...


alias = stock
if __name__ == "__main__":
    raise SystemExit("run as a script")
'''


@pytest.fixture
def tools(tmp_path):
    """The options that give a command two tools. `refund` writes to `tmp_path / "ledger"`."""
    (tmp_path / "shop.py").write_text(TOOLS)
    return "--tools", str(tmp_path / "shop.py")
