"""Faults as A2A's own errors."""

from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Fault, Invalid
from llamphouse_server.rpc.messages import INTERNAL_ERROR, INVALID_PARAMS, RpcError


class NotCancelable(Invalid):
    code = "task_not_cancelable"


class Unsupported(Invalid):
    code = "unsupported_operation"


class NoExtendedCard(Invalid):
    code = "extended_agent_card_not_configured"


class BadVersion(Invalid):
    code = "version_not_supported"


class NotJson(Invalid):
    status, code = 415, "content_type_not_supported"


class Kind(NamedTuple):
    number: int
    status: str


KINDS = {
    "task_not_found": Kind(-32001, "NOT_FOUND"),
    "task_not_cancelable": Kind(-32002, "FAILED_PRECONDITION"),
    "unsupported_operation": Kind(-32004, "FAILED_PRECONDITION"),
    "content_type_not_supported": Kind(-32005, "INVALID_ARGUMENT"),
    "extended_agent_card_not_configured": Kind(-32007, "FAILED_PRECONDITION"),
    "version_not_supported": Kind(-32009, "FAILED_PRECONDITION"),
}
STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


def as_rpc(fault: Fault) -> RpcError:
    if fault.code in KINDS:
        return RpcError(KINDS[fault.code].number, str(fault), _details(fault))
    number = INVALID_PARAMS if fault.status in (400, 404, 409) else INTERNAL_ERROR
    return RpcError(number, str(fault), _details(fault))


def as_rest(fault: Fault) -> Json:
    status = STATUSES.get(fault.status, "INVALID_ARGUMENT" if fault.status < 500 else "INTERNAL")
    status = KINDS[fault.code].status if fault.code in KINDS else status
    error = {"code": fault.status, "status": status, "message": str(fault)}
    return {"error": error | {"details": _details(fault)}}


def as_rest_03(fault: Fault) -> Json:
    name = f"{_reason(fault).title().replace('_', '')}Error"
    return {"type": name, "code": as_rpc(fault).code, "message": str(fault)}


def _details(fault: Fault) -> list[Json]:
    kind = "type.googleapis.com/google.rpc.ErrorInfo"
    return [{"@type": kind, "reason": _reason(fault), "domain": "a2a-protocol.org"}]


def _reason(fault: Fault) -> str:
    return "INVALID_PARAMS" if fault.code == "invalid" else fault.code.upper()
