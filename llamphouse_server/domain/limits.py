"""The limits that an operator may change, under `limits` in the workspace's config."""

from typing import NamedTuple

from llamphouse_server.domain.fields import Fields


class Limits(NamedTuple):
    body_bytes: int = 32 * 2**20
    header_bytes: int = 64 * 2**10
    json_depth: int = 200
    steps: int = 50
    call_depth: int = 8
    repeated_calls: int = 8
    output_retries: int = 2
    tool_result_characters: int = 32_000
    recoveries: int = 4
    backlog: int = 1000
    approval_seconds: float = 7 * 24 * 3600.0
    result_seconds: float = 600.0
    lease_seconds: float = 15.0
    heartbeat_seconds: float = 15.0


def read_limits(fields: Fields) -> Limits:
    fields.only(Limits._fields)
    chosen = {
        name: value
        for name in fields.values
        if (value := fields.seconds(name) if name.endswith("_seconds") else fields.count(name))
    }
    return Limits(**chosen)  # type: ignore[arg-type]
