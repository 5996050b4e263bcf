"""A collector that reads what it is sent with OpenTelemetry's own protobuf classes."""

import base64
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.stage import eventually


def values(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


def ids_as_protobuf_has_them(entry):
    ids = entry.keys() & {"traceId", "spanId", "parentSpanId"}
    return entry | {key: base64.b64encode(bytes.fromhex(entry[key])).decode() for key in ids}


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"LLAMPHOUSE_TRACING_ENABLED": "true", "OTEL_EXPORTER_OTLP_ENDPOINT": self.url}
        self.spans, self.requests, self.statuses, self.text = [], [], [], ""
        self.awake = threading.Event()
        self.awake.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def take(self, body):
        self.text += body.decode()
        document = json.loads(body, object_hook=ids_as_protobuf_has_them)
        [batch] = ParseDict(document, ExportTraceServiceRequest()).resource_spans
        self.resource = values(batch.resource.attributes)
        self.spans += [
            SimpleNamespace(
                name=span.name,
                trace=span.trace_id.hex(),
                id=span.span_id.hex(),
                parent=span.parent_span_id.hex(),
                attributes=values(span.attributes),
                failed=span.status.code == 2,
                raw=span,
            )
            for span in batch.scope_spans[0].spans
        ]

    def named(self, name):
        return eventually(lambda: [span for span in self.spans if span.name.startswith(name)])

    def handle_error(self, *_):
        """An exporter may hang up."""

    def close(self):
        self.awake.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        collector, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        collector.requests.append(self)
        collector.awake.wait()
        status = collector.statuses.pop(0) if collector.statuses else 200
        if status == 200:
            collector.take(gzip.decompress(body) if self.headers["content-encoding"] else body)
        self.send_response(status)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
