"""The engine's `sitecustomize` in tests of `fetch`. Nothing can leave this machine under it.

Names come from a table. Every connection but the model's is logged, and then refused, unless it
is to PUBLIC: that one goes to the same port on loopback.
"""

import os
import socket

PUBLIC, DOWN = "93.184.216.34", "93.184.216.35"
ANSWERS = {
    "site.test": [[DOWN, PUBLIC]],
    "inner.test": [["10.0.0.5"]],
    "localhost": [["127.0.0.1"]],
    "mixed.test": [[PUBLIC, "::1"]],
    "rebind.test": [[PUBLIC], ["127.0.0.1"]],
}
numeric, connect = socket.getaddrinfo, socket.socket.connect


def resolve(host, port, family=0, type=0, proto=0, flags=0):
    turns = ANSWERS.get(host, [[host]])
    hosts = turns.pop(0) if len(turns) > 1 else turns[0]
    return [numeric(each, port, 0, type, proto, socket.AI_NUMERICHOST)[0] for each in hosts]


def guarded_connect(self, address):
    host, port = address[:2]
    if f"//{host}:{port}/" not in os.environ["OPENAI_BASE_URL"]:
        with open(os.environ["CONNECTIONS"], "a") as log:
            print(host, file=log)
        if host != PUBLIC:
            raise ConnectionRefusedError
    connect(self, ("127.0.0.1", port))


if __name__ == "sitecustomize":
    socket.getaddrinfo, socket.socket.connect = resolve, guarded_connect
