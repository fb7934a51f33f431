"""The WAVE Short Message Protocol, version 3 (IEEE 1609.3). A PSID names the application."""

from pqrig.errors import InvalidInput
from pqrig.wire import Malformed, Reader

ETHER_TYPE = 0x88DC
VERSION = 3
BSM_PSID = 0x20
MAX_DATA_BYTES = 0x3FFF

_HAS_EXTENSIONS = 0x08
_PSID_STARTS = (0, 0x80, 0x4080, 0x204080, 0x10204080)  # of those that take 1, 2, 3 and 4 bytes


def length_field(length: int) -> bytes:
    """One byte below 128, or else two. UPER writes a length in the same way."""
    if length > MAX_DATA_BYTES:
        raise InvalidInput(f"a WSMP packet holds at most {MAX_DATA_BYTES} bytes, not {length}")
    return length.to_bytes(1) if length < 0x80 else (0x8000 | length).to_bytes(2)


def take_length(reader: Reader) -> int:
    first = reader.uint(1)
    if first >= 0xC0:
        raise Malformed(f"a length is past the limit of {MAX_DATA_BYTES} bytes")
    return first if first < 0x80 else (first & 0x3F) << 8 | reader.uint(1)


def _psid_field(psid: int) -> bytes:
    """It starts with as many one bits as there are further bytes."""
    for further, start in enumerate(_PSID_STARTS[:-1]):
        if start <= psid < _PSID_STARTS[further + 1]:
            ones = (0xFF00 >> further & 0xFF) << 8 * further
            return (ones | psid - start).to_bytes(further + 1)
    raise InvalidInput(f"{psid} is not a PSID")


def _take_psid(reader: Reader) -> int:
    first = reader.uint(1)
    further = 8 - (first ^ 0xFF).bit_length()
    if further > 3:
        raise Malformed("the WSMP packet has a PSID of more than four bytes")
    return _PSID_STARTS[further] + ((first & 0x7F >> further) << 8 * further | reader.uint(further))


def _skip_extensions(reader: Reader) -> None:
    """They give the channel, the data rate or the power."""
    for _ in range(take_length(reader)):
        reader.raw(1)
        reader.raw(take_length(reader))


def wrap(data: bytes, psid: int = BSM_PSID) -> bytes:
    return bytes((VERSION, 0)) + _psid_field(psid) + length_field(len(data)) + data


def take(reader: Reader) -> tuple[int, bytes]:
    """The PSID and the data of the next packet."""
    first = reader.uint(1)
    if first & ~_HAS_EXTENSIONS != VERSION:
        raise Malformed(
            f"the WSMP packet has version {first & 7} and subtype {first >> 4};"
            f" only version {VERSION}, subtype 0 is read"
        )
    if first & _HAS_EXTENSIONS:
        _skip_extensions(reader)
    transport = reader.uint(1)
    if transport > 1:
        raise Malformed(f"the WSMP packet has TPID {transport}, which gives no PSID")
    psid = _take_psid(reader)
    if transport == 1:
        _skip_extensions(reader)
    return psid, reader.raw(take_length(reader))


def unwrap(frame: bytes) -> tuple[int, bytes]:
    """The PSID and the data of exactly one packet."""
    reader = Reader(frame, "the WSMP packet")
    packet = take(reader)
    reader.finish()
    return packet
