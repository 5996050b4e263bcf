"""Ids that cannot be guessed, and that start with the time so that an index grows at one end."""

import os
import time


def new_id(kind: str) -> str:
    return f"{kind}_{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"
