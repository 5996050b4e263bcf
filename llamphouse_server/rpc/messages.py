"""JSON-RPC 2.0 messages, with no I/O. No protocol of ours has batches or positional params."""

from typing import Any, NamedTuple

from llamphouse.wire import strict_json
from llamphouse.wire.strict_json import Json

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

Id = str | int


class RpcError(Exception):
    """An error object: one that the other side sent, or one to send to it."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.code, self.data = code, data


class Request(NamedTuple):
    id: Id | None  # None in a notification.
    method: str
    params: Json


class Response(NamedTuple):
    id: Id | None
    result: Any
    error: RpcError | None


def decode(source: bytes, max_depth: int = strict_json.MAX_DEPTH) -> Request | Response:
    """Raises the RpcError that answers what is no message."""
    try:
        value = strict_json.decode(source, max_depth)
    except ValueError as error:
        raise RpcError(PARSE_ERROR, f"the message is not valid JSON: {error}") from None
    return read(value)


def read(value: object) -> Request | Response:
    if not isinstance(value, dict):
        raise RpcError(INVALID_REQUEST, "a message must be one JSON object; there are no batches")
    if value.get("jsonrpc") != "2.0":
        raise RpcError(INVALID_REQUEST, "'jsonrpc' must be the string '2.0'")
    id = value.get("id")
    is_response = "method" not in value and ("result" in value or "error" in value)
    if type(id) not in (str, int) and "id" in value and not (is_response and id is None):
        raise RpcError(INVALID_REQUEST, "'id' must be a string or a whole number")
    if is_response:
        return Response(id, value.get("result"), _read_error(value.get("error")))
    method, params = value.get("method"), value.get("params")
    if not isinstance(method, str):
        raise RpcError(INVALID_REQUEST, "'method' must be a string")
    if not isinstance(params, dict | None):
        raise RpcError(INVALID_PARAMS, "'params' must be an object")
    return Request(id, method, params or {})


def _read_error(given: object) -> RpcError | None:
    if not isinstance(given, dict):
        return None if given is None else RpcError(INTERNAL_ERROR, str(given))
    code = given["code"] if type(given.get("code")) is int else INTERNAL_ERROR
    return RpcError(code, str(given.get("message") or f"error {code}"), given.get("data"))


def request(id: Id, method: str, params: Json) -> Json:
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def notification(method: str, params: Json) -> Json:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def success(id: Id | None, result: object) -> Json:
    return {"jsonrpc": "2.0", "id": id, "result": result}


def failure(id: Id | None, error: RpcError) -> Json:
    body: Json = {"code": error.code, "message": str(error)}
    if error.data is not None:
        body["data"] = error.data
    return {"jsonrpc": "2.0", "id": id, "error": body}


def no_method(method: str) -> RpcError:
    return RpcError(METHOD_NOT_FOUND, f"there is no method '{method[:100]}'")
