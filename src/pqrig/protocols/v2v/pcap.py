"""Writes frames as a pcap file: `HEADER`, then a `record` for each.

Each is an Ethernet broadcast, as Linux presents what an 802.11p radio receives.
"""

import struct

from pqrig.protocols.v2v import wsmp

_NANOSECOND_MAGIC = 0xA1B23C4D
_SNAPSHOT_BYTES = 65535
_ETHERNET = 1
_BROADCAST = b"\xff" * 6
_RECORD = struct.Struct("<IIII")
_LINK = struct.Struct(">6s6sH")

HEADER = struct.pack("<IHHIIII", _NANOSECOND_MAGIC, 2, 4, 0, 0, _SNAPSHOT_BYTES, _ETHERNET)


def record(frame: bytes, source: bytes, unix_ns: int) -> bytes:
    """`source` is a link address of six bytes."""
    packet = _LINK.pack(_BROADCAST, source, wsmp.ETHER_TYPE) + frame
    return _RECORD.pack(*divmod(unix_ns, 10**9), len(packet), len(packet)) + packet
