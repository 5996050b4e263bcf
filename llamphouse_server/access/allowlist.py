"""The addresses that the server may call for a key."""

import re

from llamphouse.wire.urls import Url, parse_url
from llamphouse_server.domain.errors import Forbidden, Invalid
from llamphouse_server.domain.owners import Caller

# Servers and proxies resolve these in different ways, so each could lead out of a listed path.
_AMBIGUOUS = re.compile(rb"(^|/)(\.|%2e){1,2}(/|;|$)|%2f|%5c|%25", re.IGNORECASE)
# With a part over 255 it would be a name, which a resolver may send anywhere.
_LOOPBACK = re.compile(r"localhost|::1|(::ffff:)?127(\.(25[0-5]|2[0-4]\d|1?\d?\d)){3}", re.ASCII)


def read_address(name: str, address: str) -> Url:
    """`name` says where the address came from."""
    try:
        url = parse_url(address)
    except ValueError:
        raise Invalid(f"{name} must have the form https://host/path") from None
    if url.credentials or re.search(r"[^!-~]|[#\\]", address) or _AMBIGUOUS.search(_path(url)):
        raise Invalid(
            f"{name} must be a plain ASCII URL: no user, fragment, space, '..' or escaped slash"
        )
    if url.origin.scheme == "http" and not is_loopback(url.origin.host):
        raise Invalid(f"{name} must use https, unless it is on this machine")
    return url


def check_allowed(caller: Caller, name: str, address: str) -> None:
    url = read_address(f"'{name}'", address)
    for listed in map(parse_url, caller.callbacks):
        inside = (_path(url) + b"/").startswith(_path(listed).rstrip(b"/") + b"/")
        if inside and url.origin == listed.origin:
            return
    raise Forbidden(
        f"'{name}' is not an address that this caller may have the server call;"
        f" use a key made with `llamphouse key add NAME --callback {address[:200]}`"
    )


def is_loopback(host: str) -> bool:
    return _LOOPBACK.fullmatch(host.lower()) is not None


def _path(url: Url) -> bytes:
    return url.target.partition(b"?")[0]
