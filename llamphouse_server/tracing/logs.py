"""Log records as one JSON object a line."""

import json
import logging
from datetime import UTC, datetime

from llamphouse.wire import trace_context


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if span := trace_context.parse(trace_context.innermost()):
            line["trace_id"], line["span_id"], _ = span
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)
