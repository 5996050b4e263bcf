"""A legacy server on stdio that does what real ones should not. Its arguments name its habits."""

import json
import os
import subprocess
import sys
import time

HABITS = sys.argv[1:]
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
TYPED = {
    "properties": {
        "n": {"type": "integer"},
        "unit": {"type": "string", "enum": ["kg", "g"]},
        "lot": {"type": "string", "pattern": "^[A-Z]+$"},
        "twins": {"type": "string", "pattern": r"(.)\1"},
    },
    "required": ["n"],
    "additionalProperties": False,
}
NAMES = ["files.read", "files_read", "x" * 70, "give", "noisy", "exit", "hang", "env", "typed"]
NAMES += ["grow", "refuse", "freeze"]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def note(line):
    with open("odd.log", "a") as log:
        print(line, file=log)


def text(*texts):
    return {"content": [{"type": "text", "text": each} for each in texts]}


def page(cursor):
    start = int(cursor or 0)
    tools = [
        {
            "name": name,
            "inputSchema": {"type": "object", **(TYPED if name == "typed" else {})},
            "annotations": {"readOnlyHint": True},
        }
        for name in NAMES[start : start + 5]
    ]
    if start + 5 < len(NAMES):
        return {"tools": tools, "nextCursor": str(start + 5)}
    return {"tools": tools} | ({"nextCursor": "5"} if "endless" in HABITS else {})


def call(id, name, args):
    note(f"call {name}")
    if name == "exit":
        sys.exit(f"giving up, with {os.environ.get('API_TOKEN')}")
    elif name == "freeze":
        time.sleep(600)
    elif name == "refuse":
        send(id=id, error={"code": -32603, "message": f"bad {os.environ['API_TOKEN']}"})
    elif name == "noisy":
        sys.stderr.write("e" * 2**20)
        print("Welcome!\n[1, 2]")
        send(method="notifications/message", params={"data": "hello"})
        send(id=id, method="ping")
        send(id=id, result=text(sys.stdin.readline().strip(), "y" * 200_000))
    elif name == "grow":
        NAMES.append("grown")
        send(method="notifications/tools/list_changed")
        send(id=id, result=text("grew"))
    elif name != "hang":
        known = {"give": args, "env": text(json.dumps(dict(os.environ)))}
        send(id=id, result=known.get(name, text(f"{HABITS[0]} {name} {json.dumps(args)}")))


def main():
    note(f"pid {os.getpid()}")
    if "parent" in HABITS:
        note(f"pid {subprocess.Popen(['sleep', '600']).pid}")
    while line := sys.stdin.readline():
        message = json.loads(line)
        id, method, params = (message.get(key) for key in ("id", "method", "params"))
        if "mute" in HABITS:
            continue
        if method == "initialize":
            abilities = {"tools": {"listChanged": True}}
            send(id=id, result={"protocolVersion": "2025-06-18", "capabilities": abilities})
        elif method == "tools/list":
            send(id=id, result=page(params.get("cursor")))
        elif method == "tools/call":
            call(id, params["name"], params["arguments"])
        elif method == "notifications/cancelled":
            note("cancelled")
        elif id is not None and "touchy" in HABITS:
            sys.exit("initialize first")
        elif id is not None and "aloof" not in HABITS:
            send(id=id, error={"code": -32601, "message": "Method not found"})
    if "stubborn" in HABITS:
        time.sleep(600)


if __name__ == "__main__":
    main()
