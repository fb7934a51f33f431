"""Where a peer is, as people type it."""

import re
import socket
from collections.abc import Iterable
from typing import Any

from pqrig.errors import InvalidInput, WrongType
from pqrig.net.connection import Address
from pqrig.net.connection import format_address as format_address
from pqrig.protocols.endpoint import ProtocolError, Reason

AddressLike = str | tuple[str, int]

_HOST_AND_PORT = re.compile(r"(?:\[([^\[\]\s/]+)\]|([^\[\]\s/:]+)):([0-9]{1,5})")


def parse_address(address: AddressLike) -> Address:
    """From `bob.example:9000`, `192.0.2.7:9000`, `[::1]:9000`, or a host and a port."""
    match address:
        case (str(host), int(port)):
            pass
        case str() if found := _HOST_AND_PORT.fullmatch(address.strip()):
            host, port = found[1] or found[2], int(found[3])
        case str():
            example = "[::1]:9000, with IPv6 in brackets" if "::" in address else "localhost:9000"
            raise InvalidInput(f"{address!r} is not HOST:PORT, such as {example}")
        case _:
            raise WrongType(f"an address is 'HOST:PORT' or (host, port), not {address!r}")
    if not 0 < port < 2**16:
        raise InvalidInput(f"a peer's port is a number from 1 to 65535, not {port}")
    return host, port


def resolve(address: AddressLike) -> tuple[Any, ...]:
    """The form in which a socket reports this peer.

    UDP cannot tell which of a name's addresses is served, so IPv4 wins, as it does in listening.
    """
    host, port = parse_address(address)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError) as error:
        raise ProtocolError(Reason.UNREACHABLE, f"cannot find {host}: {error}") from None
    return min(found, key=lambda each: each[0] != socket.AF_INET)[4]


def resolve_all(addresses: AddressLike | Iterable[AddressLike]) -> list[tuple[Any, ...]]:
    """One address, or several."""
    match addresses:
        case str(address):
            return [resolve(address)]
        case (str(host), int(port)):
            return [resolve((host, port))]
        case _ if isinstance(addresses, Iterable):
            several: Iterable[Any] = addresses
            return [resolve(each) for each in several]
    return [resolve(addresses)]


def local_address(host: str, port: int) -> Address:
    """Where to listen. Port 0 is any free one."""
    if not 0 <= port < 2**16:
        raise InvalidInput(f"a port is a number from 0 to 65535, not {port}")
    return host.strip("[]"), port
