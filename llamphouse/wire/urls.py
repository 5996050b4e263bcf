"""Where a URL leads, and through which proxy."""

import binascii
import ipaddress
import os
import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes, urlsplit

_PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def ip(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
        try:
            return ipaddress.ip_address(self.host)
        except ValueError:
            return None


class Url(NamedTuple):
    origin: Origin
    authority: bytes
    target: bytes
    credentials: bytes | None  # The userinfo, as the value of an Authorization header.


@lru_cache(maxsize=512)
def parse_url(url: str) -> Url:
    """Raises ValueError, which quotes nothing: any part of a malformed URL may be a secret."""
    try:
        parts = urlsplit(url.strip())
        usual_port = _PORTS[parts.scheme]
        host = parts.hostname or ""
        host = host if host.isascii() else host.encode("idna").decode()
        if not re.fullmatch(r"[-\w.:%]+", host):
            raise ValueError
        origin = Origin(parts.scheme, host, usual_port if parts.port is None else parts.port)
        target = (parts.path or "/") + ("?" + parts.query if parts.query else "")
        target = quote(target, safe="%/?:@!$&'()*+,;=[]")
    except (KeyError, ValueError):
        raise ValueError("The URL must have the form http(s)://host[:port]/path.") from None
    credentials = None
    if parts.username or parts.password:
        pair = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
        credentials = b"Basic " + binascii.b2a_base64(pair, newline=False)
    authority = str(origin).removesuffix(f":{usual_port}")
    return Url(origin, authority.encode(), target.encode(), credentials)


def proxy_for(origin: Origin) -> Url | None:
    """The proxy that the environment names for this origin. Loopback never has one."""
    names = (f"{origin.scheme}_proxy", "all_proxy")
    if not any(name in os.environ or name.upper() in os.environ for name in names):
        return None
    ip = origin.ip
    if ip.is_loopback or ip.is_unspecified if ip else f".{origin.host}".endswith(".localhost"):
        return None
    from urllib.request import getproxies_environment

    proxies = getproxies_environment()
    kind = origin.scheme if origin.scheme in proxies else "all"
    exempt = proxies.get("no", "").lower().replace(",", " ").split()
    if kind not in proxies or any(_covers(entry, origin) for entry in exempt):
        return None
    try:
        return parse_url(proxies[kind] if "://" in proxies[kind] else "http://" + proxies[kind])
    except ValueError:
        raise ValueError(
            f"{kind.upper()}_PROXY must be an http:// or https:// URL. "
            f"Change it, or add {origin.host} to NO_PROXY."
        ) from None


def _covers(entry: str, origin: Origin) -> bool:
    """An entry of NO_PROXY is `*`, a domain, a host and port, an address or a network."""
    if ip := origin.ip:
        try:
            return ip in ipaddress.ip_network(entry.strip("[]"), strict=False)
        except ValueError:
            pass
    suffix = "." + entry.lstrip("*.")
    return entry == "*" or f".{origin.host}".endswith(suffix) or f".{origin}".endswith(suffix)
