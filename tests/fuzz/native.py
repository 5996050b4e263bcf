"""The native API under schemathesis, from its own document: `python -m tests.fuzz.native`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.api.native.calling import V1
from tests.fuzz.faces import target

# With these the server could be told to call out.
LEFT_OUT = ("callback", "tools_url")
# Not `negative_data_rejection`: a null counts as absent, which the document does not spell out.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)


def with_whole_events(value):
    """The document describes an event's data, and schemathesis checks the whole event."""
    if stream := value.get("text/event-stream"):
        data = {"contentMediaType": "application/json", "contentSchema": stream["schema"]}
        stream["schema"] = {"type": "object", "properties": {"data": data}}
    return value


if __name__ == "__main__":
    with target() as api, tempfile.TemporaryDirectory() as folder:
        document = json.loads(api.get(f"{V1}/openapi.json").body, object_hook=with_whole_events)
        for name in LEFT_OUT:
            del document["components"]["schemas"]["Ask"]["properties"][name]
        Path(folder, "api.json").write_text(json.dumps(document))
        argv = [Path(sys.executable).with_name("schemathesis"), "run", "api.json"]
        argv += ["--url", f"http://127.0.0.1:{api.port}{V1}", "--checks", CHECKS]
        argv += ["--header", f"Authorization: {api.headers['Authorization']}"]
        argv += ["--max-time", "100", "--request-timeout", "15", *sys.argv[1:]]
        status = subprocess.run(argv, cwd=folder, timeout=600).returncode
    sys.exit(status)
