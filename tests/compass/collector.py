"""ClickHouse's HTTP interface, in front of its real engine."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

TABLE = """CREATE TABLE otel.otel_traces (
    Timestamp DateTime64(9), TraceId String, SpanId String, ParentSpanId String,
    SpanName LowCardinality(String), ServiceName LowCardinality(String),
    SpanAttributes Map(LowCardinality(String), String), Duration UInt64,
    StatusCode LowCardinality(String)
) ENGINE = MergeTree PARTITION BY toDate(Timestamp) ORDER BY (ServiceName, SpanName)"""


@contextmanager
def clickhouse():
    """Gives its address and its session."""
    session = Session()
    session.query("CREATE DATABASE otel")
    session.query(TABLE)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sql = self.rfile.read(int(self.headers["content-length"])).decode()
            bound = {k.removeprefix("param_"): v for k, v in parse_qsl(urlsplit(self.path).query)}
            try:
                status, body = 200, session.query(sql, "JSONEachRow", params=bound).bytes()
            except RuntimeError as error:
                status, body = 500, str(error).encode()
            self.send_response(status)
            self.send_header("content-length", len(body))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", session
        finally:
            server.shutdown()
            session.close()
