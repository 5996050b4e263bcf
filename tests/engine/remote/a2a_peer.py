"""An agent on the official A2A SDK, in memory. As a program it serves until it is killed."""

import asyncio
import os
import socket
import threading
from contextlib import contextmanager

os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"

import uvicorn
from a2a.helpers import new_data_part, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Part
from starlette.applications import Starlette

from tests.bench.fake_model import TOKENS

DESCRIBED = {
    "name": "Far",
    "description": "Far away.",
    "version": "1",
    "default_input_modes": ["text/plain"],
    "default_output_modes": ["text/plain"],
    "skills": [{"id": "echo", "name": "Echo", "description": "Repeats.", "tags": ["echo"]}],
}


class Peer(AgentExecutor):
    def __init__(self):
        self.heard, self.cancelled, self.released = [], [], threading.Event()

    async def execute(self, context, event_queue):
        text = context.get_user_input()
        self.heard.append(context)
        if text == "direct":
            return await event_queue.enqueue_event(new_text_message("No task"))
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work()
        if text == "fail":
            header = context.call_context.state["headers"]["authorization"]
            return await task.failed(task.new_agent_message([Part(text=f"Bad {header}")]))
        if text == "secret":
            return await task.requires_auth()
        id, pieces = (
            str(len(self.heard)),
            ["word "] * TOKENS if text == "Hello" else ["Far: ", text],
        )
        for at, piece in enumerate(pieces):
            await task.add_artifact([Part(text=piece)], id, append=at > 0)
            while text == "slow" and not self.released.is_set():
                await asyncio.sleep(0.01)
        if text == "ask":
            return await task.requires_input(task.new_agent_message([Part(text="Which?")]))
        if text == "data":
            await task.add_artifact([new_data_part({"k": "v"})], "table")
        return await task.complete()

    async def cancel(self, context, event_queue):
        self.cancelled.append(context.task_id)
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def server_of(peer, listener, version="1.0", streaming=True):
    peer.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    interface = {"url": peer.url, "protocol_binding": "JSONRPC", "protocol_version": version}
    card = AgentCard(
        **DESCRIBED, supported_interfaces=[interface], capabilities={"streaming": streaming}
    )
    handler = DefaultRequestHandler(peer, InMemoryTaskStore(), card)
    routes = create_jsonrpc_routes(handler, "/", enable_v0_3_compat=version == "0.3")
    app = Starlette(routes=[*create_agent_card_routes(card), *routes])
    return uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))


@contextmanager
def serving(version="1.0", streaming=True):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = server_of(peer := Peer(), listener, version, streaming)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield peer
        finally:
            peer.released.set()
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(listener.getsockname()[1], flush=True)
        server_of(Peer(), listener).run([listener])
