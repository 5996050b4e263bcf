"""Which addresses a model may make us connect to."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from llamphouse.errors import ToolError
from llamphouse.wire.urls import Origin

# `is_global` passes these in some or all versions of Python. The first is Azure's host agent.
_SPECIAL = [
    ip_network(network)
    for network in (
        *("168.63.129.16/32", "192.0.0.0/24", "192.88.99.0/24", "224.0.0.0/3"),
        *("2001::/23", "2002::/16", "3fff::/20"),
    )
]
_UNICAST, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
_ISATAP = (0x00005EFE, 0x02005EFE)


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """Of the ways to put IPv4 in IPv6, only NAT64 is needed to reach the web."""
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[12:]))
    tunnelled = int.from_bytes(address.packed[8:12]) in _ISATAP
    if address.version == 6 and (tunnelled or address not in _UNICAST):
        return False
    return address.is_global and not any(address in network for network in _SPECIAL)


async def public_addresses(origin: Origin) -> list[str]:
    """The resolver also reads the odd spellings, such as `0x7f.1`, so its answer is judged."""
    found = [origin.host]
    if not origin.ip:
        loop = asyncio.get_running_loop()
        answers = await loop.getaddrinfo(origin.host, origin.port, type=socket.SOCK_STREAM)
        found = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
    if not all(is_public(ip_address(address)) for address in found):
        raise ToolError(f"{origin.host} is a private address, and fetch reaches only public ones")
    return found
