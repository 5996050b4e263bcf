"""The spans that an OpenTelemetry collector has put in ClickHouse for a run."""

import json
import os
import time
from urllib.parse import parse_qsl, urlencode

from llamphouse.wire.client import HttpClient
from llamphouse.wire.connection import HttpError
from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.operator.runs import addressed
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.runs import Run

SECONDS, LARGEST_ANSWER = 5, 2**22
MARGIN_SECONDS = 3600  # The table is partitioned by time, so a search says when to look.
_SPANS = """{database:Identifier}.otel_traces
    WHERE Timestamp BETWEEN toDateTime({since:UInt32}) AND toDateTime({until:UInt32})"""
QUERY = f"""
SELECT SpanId AS id, ParentSpanId AS parent, SpanName AS name, ServiceName AS service,
    toUnixTimestamp64Micro(Timestamp) / 1e6 AS started_at, started_at + Duration / 1e9 AS ended_at,
    StatusCode IN ('Error', 'STATUS_CODE_ERROR') AS failed
FROM {_SPANS} AND TraceId IN (
    SELECT TraceId FROM {_SPANS} AND SpanAttributes['llamphouse.run.id'] = {{run:String}}
)
ORDER BY Timestamp LIMIT 500 FORMAT JSONEachRow
"""


async def spans(visit: Visit, viewer: Viewer) -> Json:
    """The page is whole without them, so a failure is only told."""
    run = await addressed(visit)
    if not (url := os.environ.get("CLICKHOUSE_URL")):
        return {"spans": []}
    try:
        return {"spans": await _fetch(visit.engine.http, url, run)}
    except (HttpError, ValueError) as error:
        return {"spans": [], "problem": f"ClickHouse gave no spans; check CLICKHOUSE_URL. {error}"}


async def _fetch(http: HttpClient, url: str, run: Run) -> list[Json]:
    bound = {
        "param_database": dict(parse_qsl(url.partition("?")[2])).get("database", "otel"),
        "param_run": run.id,
        "param_since": int(run.created_at) - MARGIN_SECONDS,
        "param_until": int(run.ended_at or time.time()) + MARGIN_SECONDS,
    }
    address = f"{url.strip()}{'&' if '?' in url else '?'}{urlencode(bound)}"
    async with await http.send(
        "POST",
        address,
        {},
        QUERY.encode(),
        connect_timeout=SECONDS,
        timeout=SECONDS,
        replayable=True,
    ) as response:
        body = await response.body(LARGEST_ANSWER)
    if response.status != 200:
        raise ValueError(f"It answered {response.status}: {body[:200].decode(errors='replace')}")
    return [json.loads(line) for line in body.splitlines()]
