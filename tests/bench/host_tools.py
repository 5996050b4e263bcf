"""The engine's peak memory under huge input: `python -m tests.bench.host_tools`. Linux only."""

import re
import tempfile
import time
from pathlib import Path

from tests.tools.rig import Rig, shared_stage

BAR_MIB = 50
LINES = 2**30 // 64


def measure(rig, title, expected, tool, **args):
    start = time.monotonic()
    said = rig(tool, **args)
    seconds = time.monotonic() - start
    assert expected in said, said[:300]
    peak = int(re.search(r"\d+", rig("bash", command="grep VmHWM /proc/$PPID/status"))[0]) / 1024
    print(f"{title}: {seconds:.2f} s, peak {peak:.1f} MiB (bar {BAR_MIB})")
    assert peak < BAR_MIB


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, shared_stage(Path(folder)) as stage:
        rig = Rig(stage, {"a": {"tools": ["read", "bash"], "permission": "yolo"}})
        measure(rig, "start", "agents", "bash", command="ls .lampson")
        for title, line, first in (
            ("the last lines of 1 GiB", b"x" * 63 + b"\n", LINES - 9),
            ("1 GiB in one line", b"x" * 64, 1),
        ):
            with (stage.folder / "huge").open("wb") as file:
                file.writelines([line * 2**14] * (LINES // 2**14))
            measure(rig, title, f"{first}\txxx", "read", path=f"huge:{first}+10")
        measure(rig, "3 s of endless output", "left out", "bash", command="yes", timeout=3)
