import queue

from llamphouse.tools.toolbox import Toolbox


def started(function, args=None, *, ctx=None, purpose=None, **options):
    """Start a call of this one tool. Gives the queue of its replies, and what cancels it."""
    toolbox = Toolbox([function])
    request = {"call_id": "c1", "name": toolbox.declarations[0]["name"], "args": args, "ctx": ctx}
    if purpose:
        request["purpose"] = purpose
    replies = queue.SimpleQueue()
    return replies, toolbox.start(request, replies.put, **options)


def outcome(function, args=None, **options):
    return started(function, args, **options)[0].get(timeout=20)


def output(function, args=None, **options):
    result = outcome(function, args, **options)
    assert "error" not in result, result["error"]
    return result["output"]
