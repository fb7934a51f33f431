"""The packets of a pcap or pcapng file (the IETF's opsawg drafts of those names)."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from pqrig.wire import Malformed

# The byte order, and the ticks in a second.
_PCAP_MAGICS = {
    b"\xd4\xc3\xb2\xa1": ("<", 10**6),
    b"\xa1\xb2\xc3\xd4": (">", 10**6),
    b"\x4d\x3c\xb2\xa1": ("<", 10**9),
    b"\xa1\xb2\x3c\x4d": (">", 10**9),
}
_PCAP_HEADER_BYTES = 24

_SECTION = b"\x0a\x0d\x0d\x0a"
_BYTE_ORDERS = {b"\x4d\x3c\x2b\x1a": "<", b"\x1a\x2b\x3c\x4d": ">"}
_INTERFACE, _OBSOLETE_PACKET, _SIMPLE_PACKET, _ENHANCED_PACKET = 1, 2, 3, 6
_RESOLUTION, _OFFSET = 9, 14
# The interface, the two halves of the time, and the captured length.
_PACKET_FIELDS = {_ENHANCED_PACKET: "IIII4x", _OBSOLETE_PACKET: "H2xIII4x"}


class Packet(NamedTuple):
    link_type: int
    unix_ns: int | None
    data: bytes


class _Interface(NamedTuple):
    link_type: int
    ticks_per_s: int
    offset_s: int


def is_capture(data: bytes) -> bool:
    return data[:4] in _PCAP_MAGICS or (data[:4] == _SECTION and data[8:12] in _BYTE_ORDERS)


def read(data: bytes) -> Iterator[Packet]:
    """Raises `Malformed` where the file breaks off, after yielding the packets before."""
    try:
        yield from _pcap(data) if data[:4] in _PCAP_MAGICS else _pcapng(data)
    except (struct.error, LookupError):
        raise Malformed("the capture is cut short or damaged") from None


def _exactly(data: bytes, start: int, length: int) -> bytes:
    if not 0 <= length <= len(data) - start:
        raise IndexError
    return data[start : start + length]


def _pcap(data: bytes) -> Iterator[Packet]:
    order, ticks_per_s = _PCAP_MAGICS[data[:4]]
    link_type = struct.unpack_from(order + "I", data, 20)[0] & 0xFFFF  # the rest describes the FCS
    record, at = struct.Struct(order + "III4x"), _PCAP_HEADER_BYTES
    while at < len(data):
        seconds, ticks, length = record.unpack_from(data, at)
        unix_ns = seconds * 10**9 + ticks * 10**9 // ticks_per_s
        yield Packet(link_type, unix_ns, _exactly(data, at + record.size, length))
        at += record.size + length


def _pcapng(data: bytes) -> Iterator[Packet]:
    at, order = 0, ""
    interfaces: list[_Interface] = []
    while at < len(data):
        if data.startswith(_SECTION, at):
            order, interfaces = _BYTE_ORDERS[data[at + 8 : at + 12]], []
        kind, length = struct.unpack_from(order + "II", data, at)
        body = _exactly(data, at + 8, length - 12)
        at += length
        if kind == _INTERFACE:
            interfaces.append(_interface(body, order))
        elif kind == _SIMPLE_PACKET:
            (sent,) = struct.unpack_from(order + "I", body)
            yield Packet(interfaces[0].link_type, None, body[4 : 4 + sent])
        elif kind in _PACKET_FIELDS:
            index, high, low, captured = struct.unpack_from(order + _PACKET_FIELDS[kind], body)
            link_type, ticks_per_s, offset_s = interfaces[index]
            unix_ns = (high << 32 | low) * 10**9 // ticks_per_s + offset_s * 10**9
            yield Packet(link_type, unix_ns, _exactly(body, 20, captured))


def _interface(body: bytes, order: str) -> _Interface:
    (link_type,) = struct.unpack_from(order + "H", body)
    ticks_per_s, offset_s, at = 10**6, 0, 8
    while at < len(body):
        code, length = struct.unpack_from(order + "HH", body, at)
        value = _exactly(body, at + 4, length)
        if code == _RESOLUTION:
            ticks_per_s = (2 if value[0] & 0x80 else 10) ** (value[0] & 0x7F)
        elif code == _OFFSET:
            (offset_s,) = struct.unpack(order + "q", value)
        at += 4 + length + -length % 4
    return _Interface(link_type, ticks_per_s, offset_s)
