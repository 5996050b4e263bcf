"""The native API under schemathesis, from its own document: `python -m tests.fuzz.native`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fuzz.faces import target
from tests.server.calling import V1

# With these the server could be told to call out.
LEFT_OUT = ("callback", "tools_url")
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,negative_data_rejection"
)

if __name__ == "__main__":
    with target() as api, tempfile.TemporaryDirectory() as folder:
        document = api.get(f"{V1}/openapi.json").json
        for name in LEFT_OUT:
            del document["components"]["schemas"]["Ask"]["properties"][name]
        Path(folder, "api.json").write_text(json.dumps(document))
        argv = [Path(sys.executable).with_name("schemathesis"), "run", "api.json"]
        argv += ["--url", f"http://127.0.0.1:{api.port}{V1}", "--checks", CHECKS]
        argv += ["--header", f"Authorization: {api.headers['Authorization']}"]
        argv += ["--max-time", "100", "--request-timeout", "15", *sys.argv[1:]]
        status = subprocess.run(argv, cwd=folder, timeout=600).returncode
    sys.exit(status)
