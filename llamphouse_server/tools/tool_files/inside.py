"""The program in the sandbox. It reads one call, and writes the reply to its real output."""

import json
import os
import pickle
import sys
from collections.abc import Coroutine
from types import ModuleType
from typing import Any


def perform(name: str, source: bytes, arguments: dict[str, Any]) -> dict[str, Any]:
    from llamphouse.errors import ToolError
    from llamphouse.tools.results import Done, to_json

    try:
        module = sys.modules["__tool__"] = ModuleType("__tool__")
        exec(compile(source, f"{name}.py", "exec"), vars(module))
        result = getattr(module, name)(**arguments)
        if isinstance(result, Coroutine):
            import asyncio

            result = asyncio.run(result)
        done = isinstance(result, Done)
        return {"output": to_json(result.value if done else result), "done": done}
    except ToolError as error:
        return {"error": str(error)}
    except BaseException as error:
        return {"error": f"{type(error).__name__}: {error}"}


if __name__ == "__main__":
    libraries, variables, *call = pickle.load(sys.stdin.buffer)
    sys.path += libraries
    os.environ.update(variables)
    with open(os.dup(1), "w") as replies:
        os.dup2(2, 1)
        print(flush=True, file=replies)  # The sandbox stands, and the tool may now have effects.
        json.dump(perform(*call), replies)
    os._exit(0)  # A thread that the tool left running does not hold the call up.
