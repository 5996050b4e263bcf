"""What a provider's error means, in the words of any provider."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from llamphouse.wire import strict_json
from llamphouse_server.models.interface import ModelFault

OVERFLOW = (
    r"context_length_exceeded|exceed_context_size|prompt is too long|exceed context limit"
    r"|maximum (context|prompt) length|maximum number of tokens allowed"
    r"|reduce the length of the messages"
    r"|(longer than|exceeds) the (available |model's )?context (length|size|window)"
)
# No wait clears these, though some come as 429 or 400.
NO_CREDIT = (
    r"insufficient_quota|credit.balance|spend_limit_exceeded|billing_(error|hard_limit)"
    r'|"quotaId": ?"\w*PerDay'
)
# These come as 400, though the conversation is not at fault.
BAD_SETUP = (
    r"api.key.(not.valid|invalid|expired)|(invalid|incorrect).api.key|failed_precondition"
    r"|model_not_found|not a valid model|invalid model|does not support tools|tool.choice"
    r"|unsupported.(parameter|value)|unknown.parameter|unrecognized request argument"
    r"|temperature|top_p|reasoning.effort|adaptive thinking|thinking.(level|budget|mode)"
    r"|max_(completion_|output_)?tokens"
)
# The status that an error inside a stream would have had.
STATUS_OF = {
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "data_residency_mismatch": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "server_error": 500,
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "content_filter": 400,
    "request_too_large": 413,
}


def from_response(
    status: int, headers: Mapping[str, str], body: bytes, key_source: str
) -> ModelFault:
    error: Any = body.decode(errors="replace")
    with suppress(ValueError):
        error = strict_json.decode(error)
    if status == 401:
        remedy = f" (check {key_source})"
    elif status in (404, 405) or 300 <= status < 400:
        remedy = " (check the model's name and the provider's address)"
    else:
        remedy = ""
    return _classify(f"answered {status}{remedy}", status, error, headers)


def from_stream(error: object) -> ModelFault:
    """An error that follows a 200. Unless it says otherwise, it is the server's own."""
    status = 500
    details = error if isinstance(error, dict) else {}
    for label in map(str, (details.get("type"), details.get("code"))):
        if re.fullmatch("[45][0-9][0-9]", label):
            status = int(label)
        elif "image" in label or "policy" in label:
            status = 400
        else:
            status = STATUS_OF.get(label, status)
    return _classify("failed while answering", status, error, {})


def _classify(what: str, status: int, error: object, headers: Mapping[str, str]) -> ModelFault:
    whole = error if isinstance(error, str) else strict_json.encode(error).decode()
    reason = _reason(error) or whole.strip()
    message = f"{what}: {reason}" if reason else what
    if status in (401, 402) or re.search(NO_CREDIT, whole, re.I):
        return ModelFault(message, "fatal")
    if status != 429 and re.search(OVERFLOW, whole, re.I):
        return ModelFault(message, "overflow")
    passing = status in (408, 409, 429) or (status >= 500 and status != 501)
    if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing):
        fault = ModelFault(message, "passing", _wait(headers, whole))
        fault.answered = status
        return fault
    # Further on, an error may quote the conversation, which can hold any word.
    if status in (400, 413, 415, 422) and not re.search(BAD_SETUP, whole[:400], re.I):
        return ModelFault(message, "rejected")
    return ModelFault(message, "fatal")


def _reason(error: object) -> str:
    if isinstance(error, list) and error:
        return _reason(error[0])
    if not isinstance(error, dict):
        return error.strip() if isinstance(error, str) else ""
    reason = next(filter(None, (_reason(error.get(k)) for k in ("error", "message", "detail"))), "")
    # A gateway's own message says little; it passes on the real one beside it.
    metadata = error.get("metadata")
    upstream = _reason(metadata.get("raw")) if isinstance(metadata, dict) else ""
    return f"{reason}: {upstream}" if upstream else reason


def _wait(headers: Mapping[str, str], body: str) -> float | None:
    in_body = re.search(r'"retryDelay":"([0-9.]+)s"', body)
    for written, unit in (
        (headers.get("retry-after-ms", ""), 0.001),
        (headers.get("retry-after", ""), 1),
        (in_body[1] if in_body else "", 1),
    ):
        if re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", written):
            return float(written) * unit
    if "retry-after" not in headers:
        return None
    # Measured from the provider's own clock where it shows it, since ours may be off.
    then, now = _moment(headers["retry-after"]), _moment(headers.get("date", ""))
    return None if then is None else max(0, then - (now or time.time()))


def _moment(date: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(date):
            return mktime_tz(parts)
    return None
