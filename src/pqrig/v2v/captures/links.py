"""Takes the link's headers off a captured packet, down to a WSMP packet or a UDP payload.

The numbers of link types are those of tcpdump's registry.
"""

import contextlib
import ipaddress
from collections.abc import Callable
from typing import NamedTuple

from pqrig.protocols.v2v import wsmp
from pqrig.wire import Malformed, Reader

_IPV4, _IPV6 = 0x0800, 0x86DD
_VLAN_TAGS = (0x8100, 0x88A8)
_LONGEST_802_3 = 1500  # up to here, the field is a length and an LLC header follows
_SNAP = b"\xaa\xaa\x03\x00\x00\x00"
_UDP = 17


class Payload(NamedTuple):
    """A checksum or padding may follow a WSMP packet. A datagram may hold anything."""

    source: str
    data: bytes
    is_datagram: bool


def _ethernet(reader: Reader) -> Payload | None:
    source = reader.raw(12)[6:]
    return _network(reader, reader.uint(2), source)


def _linux_cooked(reader: Reader) -> Payload | None:
    header = reader.raw(14)
    return _network(reader, reader.uint(2), header[6:12])


def _linux_cooked_2(reader: Reader) -> Payload | None:
    ether_type = reader.uint(2)
    return _network(reader, ether_type, reader.raw(18)[10:16])


def _wifi(reader: Reader) -> Payload | None:
    header = reader.raw(24)
    control, flags = header[:2]
    is_data, is_protected = control & 0x4F == 0x08, flags & 0x40
    if not is_data or is_protected:
        return None
    if flags & 3 == 3:  # a fourth address
        reader.raw(6)
    if control & 0x80:  # quality of service, and perhaps high-throughput control
        reader.raw(6 if flags & 0x80 else 2)
    # Since IEEE 1609.3-2016 the type comes with no SNAP header. Some drivers pad before either.
    rest = reader.rest()
    for start in (0, 2):
        if rest.startswith((_SNAP, wsmp.ETHER_TYPE.to_bytes(2), _IPV6.to_bytes(2)), start):
            body = Reader(rest[start:].removeprefix(_SNAP))
            return _network(body, body.uint(2), header[10:16])
    return None


def _radio_header(reader: Reader) -> Payload | None:
    """Radiotap and PPI both give their own length in the same place."""
    reader.raw(int.from_bytes(reader.raw(4)[2:], "little") - 4)
    return _wifi(reader)


def _loopback(reader: Reader) -> Payload | None:
    reader.raw(4)
    return _ip(reader)


def _network(reader: Reader, ether_type: int, source: bytes) -> Payload | None:
    while ether_type in _VLAN_TAGS:
        ether_type = reader.uint(4) & 0xFFFF
    if ether_type <= _LONGEST_802_3 and reader.raw(len(_SNAP)) == _SNAP:
        ether_type = reader.uint(2)
    if ether_type == wsmp.ETHER_TYPE:
        return Payload(source.hex(":"), reader.rest(), is_datagram=False)
    return _ip(reader) if ether_type in (_IPV4, _IPV6) else None


def _ip(reader: Reader) -> Payload | None:
    """Of a datagram that IP has fragmented, only the first part is returned."""
    first = reader.uint(1)
    if first >> 4 == 4:
        header = reader.raw(max(4 * (first & 15), 20) - 1)
        is_udp = header[8] == _UDP and int.from_bytes(header[5:7]) & 0x1FFF == 0
        host = str(ipaddress.IPv4Address(header[11:15]))
    else:
        header = reader.raw(39)
        is_udp = first >> 4 == 6 and header[5] == _UDP
        host = f"[{ipaddress.IPv6Address(header[7:23])}]"
    if not is_udp:
        return None
    port, _, length, _ = (reader.uint(2) for _ in range(4))
    return Payload(f"{host}:{port}", reader.rest()[: max(length - 8, 0)], is_datagram=True)


LINKS: dict[int, Callable[[Reader], Payload | None]] = {
    0: _loopback,
    1: _ethernet,
    101: _ip,
    105: _wifi,
    108: _loopback,
    113: _linux_cooked,
    127: _radio_header,
    192: _radio_header,
    228: _ip,
    229: _ip,
    276: _linux_cooked_2,
}


def payload(link_type: int, packet: bytes) -> Payload | None:
    """None for other traffic. The link type is one of `LINKS`."""
    with contextlib.suppress(Malformed):
        return LINKS[link_type](Reader(packet))
    return None
