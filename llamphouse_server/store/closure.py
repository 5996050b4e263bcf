"""Whether a workspace is closed to keyless callers. One query, as each of them asks it."""

from llamphouse_server.store.interface import Tx


def has_had_keys_or_accounts(tx: Tx) -> bool:
    tx.widen()
    sql = "SELECT 1 FROM api_keys UNION ALL SELECT 1 FROM users LIMIT 1"
    return tx.execute(sql).fetchone() is not None
