"""One server under a mixed load: `python -m tests.soak.run --minutes 20`. It needs Linux's /proc.

Exits 1 if a visit went wrong, the server logged a traceback, or a reading grew after warm-up.
"""

import argparse
import os
import random
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.api.native.calling import Api
from tests.bench.target import new_stage, serve
from tests.soak.visits import VISITS

CALLERS, SAMPLES = 8, 60
# How far the median of the last quarter may lie above that of the third. Caches fill before those.
SLACK = {"RSS MiB": 2, "files": 8, "threads": 2, "WAL MiB": 2}


def readings(target, folder):
    return {
        "RSS MiB": target.rss_mib(),
        "files": len(os.listdir(f"/proc/{target.pid}/fd")),
        "threads": len(os.listdir(f"/proc/{target.pid}/task")),
        "WAL MiB": sum(path.stat().st_size for path in folder.rglob("*-wal")) / 2**20,
    }


def keep_visiting(api, end, pause):
    outcomes = Counter()
    while (began := time.monotonic()) < end:
        name = random.choice(list(VISITS))
        try:
            VISITS[name](api)
            outcomes["well"] += 1
        except Exception as error:
            outcomes[name] += 1
            if outcomes[name] == 1:
                print(f"{name}: {error!r:.600}", flush=True)
        time.sleep(max(0, began + pause - time.monotonic()))
    return outcomes


def soak(stage, seconds, rate):
    target, server = serve(stage), stage.server
    api = Api(target.port, {"key": target.key}, prefix="")
    end, series = time.monotonic() + seconds, []
    with ThreadPoolExecutor(CALLERS) as pool:
        callers = [pool.submit(keep_visiting, api, end, CALLERS / rate) for _ in range(CALLERS)]
        for left in reversed(range(SAMPLES)):
            time.sleep(max(0, end - left * seconds / SAMPLES - time.monotonic()))
            series.append(readings(target, stage.folder))
            print(*(f"{name} {value:.1f}" for name, value in series[-1].items()), flush=True)
    outcomes = sum((caller.result() for caller in callers), Counter())
    print(f"{outcomes.pop('well', 0)} good visits, {target.cpu_seconds() / seconds:.2f} of a core")
    faults = [f"{name} went wrong {count} times" for name, count in outcomes.items()]
    if "Traceback" in server.output:
        faults.append(server.output[server.output.index("Traceback") :][:3000])
    return [*faults, *growth(series)]


def growth(series):
    quarter = len(series) // 4
    for name, slack in SLACK.items():
        before, after = (
            statistics.median(sample[name] for sample in part)
            for part in (series[-2 * quarter : -quarter], series[-quarter:])
        )
        if after > before + slack:
            yield f"{name} grew from {before:.1f} to {after:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=float, default=25, help="visits a second")
    options = parser.parse_args()
    with new_stage() as stage:
        faults = soak(stage, options.minutes * 60, options.rate)
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
