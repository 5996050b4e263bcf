"""The scripted model's HTTP side. It shares no code with the HTTP client that it tests."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from .replies import Raw
from .request import Request, strict_json


class Server(ThreadingTCPServer):  # Not HTTPServer, which looks its own name up when it binds.
    """Plays `answer(request)` for each POST, on a thread for each connection."""

    daemon_threads = True
    request_queue_size = 4096

    def __init__(self, answer: Callable[[Request], Raw]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.address: tuple[str, int] = self.socket.getsockname()
        self.closed = False
        self._connections: set[socket.socket] = set()
        self._acceptor = threading.Thread(target=self._accept, name="scripted-model", daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        with socket.socket() as knock:  # Wakes the acceptor, where serve_forever() would poll.
            knock.connect(self.address)
            self._acceptor.join()
        self.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def _accept(self) -> None:
        while not self.closed:
            self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        with suppress(OSError):  # A client may leave at any moment.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""

    def do_POST(self) -> None:
        request = self._read()
        response = self.server.answer(request)
        try:
            self._play(response)
        except OSError:
            if not self.server.closed:
                request.hung_up.set()
            raise

    def _read(self) -> Request:
        length = int(self.headers.get("content-length", -1))
        if length < 0:
            self.send_error(411, "The scripted model needs a Content-Length")
            raise ConnectionAbortedError("The end of the request cannot be found.")
        data = self.rfile.read(length)
        if len(data) < length:
            raise ConnectionAbortedError("The client left in the middle of its request.")
        try:
            body = strict_json(data.decode())
        except ValueError:
            body = None
        headers = {name.lower(): value for name, value in self.headers.items()}
        return Request(self.path, headers, body)

    def _play(self, response: Raw) -> None:
        self.send_response_only(response.status)
        for name, value in {**response.headers, "transfer-encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for part in filter(None, response.parts):  # An empty chunk would end the body.
            if isinstance(part, bytes):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(part), part))
            else:
                self._pause(part)
        if response.then == "hang":
            self._pause(None)
        elif response.then == "drop":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _pause(self, seconds: float | None) -> None:
        """Wait by reading, so that the end of the connection ends the wait at once."""
        self.connection.settimeout(seconds)
        with suppress(TimeoutError):
            self.connection.recv(1)
            raise ConnectionAbortedError("The client hung up, or spoke out of turn.")
        self.connection.settimeout(None)
