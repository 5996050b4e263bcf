"""HMAC signatures: one profile of RFC 9421 for tool calls, and a plain one for callbacks."""

import hashlib
import hmac
import re
import time
from binascii import b2a_base64
from typing import Any

from llamphouse.wire.strict_json import Json

MAX_SKEW = 300

_COMPONENTS = '("@method" "@target-uri" "content-digest")'
_SIGNATURE_INPUT = re.compile(
    rf"sig1=({re.escape(_COMPONENTS)}"
    r';created=([0-9]{1,15});keyid="([ !#-\[\]-~]*)";alg="hmac-sha256")'
)


def _raw(value: object) -> bytes:
    """Anything that is neither text nor bytes is empty, and so matches nothing."""
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    return bytes(value) if isinstance(value, bytes | bytearray | memoryview) else b""


def _base64(digest: bytes) -> str:
    return b2a_base64(digest, newline=False).decode()


def _content_digest(body: object) -> str:
    return f"sha-256=:{_base64(hashlib.sha256(_raw(body)).digest())}:"


def _signature(method: str, url: str, digest: str, parameters: str, secret: str) -> str:
    base = (
        f'"@method": {method}\n"@target-uri": {url}\n"content-digest": {digest}\n'
        f'"@signature-params": {parameters}'
    )
    return f"sig1=:{_base64(hmac.digest(_raw(secret), _raw(base), 'sha256'))}:"


def _same(given: object, right: str) -> bool:
    return hmac.compare_digest(_raw(given), right.encode())


def sign_request(
    url: str, body: bytes, secret: str, key_id: str, now: float | None = None
) -> dict[str, str]:
    """The three headers that sign a POST of this body to this URL."""
    created = int(time.time() if now is None else now)
    # The key's id is only a label, so what a header cannot hold can be dropped.
    label = re.sub(r"[^ !#-\[\]-~]", "", key_id)
    parameters = f'{_COMPONENTS};created={created};keyid="{label}";alg="hmac-sha256"'
    digest = _content_digest(body)
    return {
        "Content-Digest": digest,
        "Signature-Input": f"sig1={parameters}",
        "Signature": _signature("POST", url, digest, parameters, secret),
    }


def header_values(headers: Any) -> dict[str, str]:
    """Any framework's headers, a mapping or pairs, text or bytes, by lower-case name."""
    try:
        pairs = headers.items() if hasattr(headers, "items") else headers
        return {
            _raw(name).decode("latin-1").lower(): _raw(value).decode("latin-1").strip(" \t")
            for name, value in pairs
        }
    except (TypeError, ValueError):
        return {}


def verify_headers(
    method: str, url: str, headers: dict[str, str], secret: str, now: float | None = None
) -> Json | None:
    """All that can be checked before the body is read. Takes the result of `header_values`."""
    match = _SIGNATURE_INPUT.fullmatch(headers.get("signature-input", ""))
    if not match or not _raw(secret):
        return None
    parameters, created, key_id = match.groups()
    if not abs(int(time.time() if now is None else now) - int(created)) <= MAX_SKEW:
        return None
    digest = headers.get("content-digest", "")
    right = _signature(str(method).upper(), url, digest, parameters, secret)
    if not _same(headers.get("signature"), right):
        return None
    return {"keyid": key_id, "created": int(created)}


def verify_tool_request(
    method: str, url: str, headers: Any, body: bytes | str, secret: str, now: float | None = None
) -> Json | None:
    """`{"keyid", "created"}` if the request is genuine, fresh and unaltered, or else None.

    `url` is the configured `tools_url`, and `body` is exactly what was received.
    """
    values = header_values(headers)
    signed = verify_headers(method, url, values, secret, now)
    return signed if signed and _same(values.get("content-digest"), _content_digest(body)) else None


def sign_body(body: bytes | str, secret: str) -> str:
    """The `X-Lampson-Signature` of a callback."""
    return f"sha256={hmac.digest(_raw(secret), _raw(body), 'sha256').hex()}"


def verify_signature(raw_body: bytes | str, signature: str | None, secret: str) -> bool:
    """Whether a callback's body, exactly as received, was signed with this secret."""
    return bool(_raw(secret)) and _same(signature, sign_body(raw_body, secret))
