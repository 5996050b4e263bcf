"""The messages of a run that is still waiting for its turn."""

from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Run
from llamphouse_server.store import messages
from llamphouse_server.store.interface import Tx


def of(tx: Tx, run: Run) -> list[Message]:
    sql = f"{messages.SELECT} AND position < 0 AND run = ? ORDER BY position DESC"
    return list(map(messages.from_row, tx.execute(sql, (run.owner, run.thread, run.id))))
