"""The types of IEEE 1609.2 in COER. The only module that touches pycrate.

pycrate keeps the value being coded in the type's own object, which the whole process shares. So
one call runs at a time. It also links each part to its parent while it works, and in a type that
contains itself an error then follows those links for ever. So `Ieee1609Dot2Data` and the types
on the way back to it are never handed to it.
"""

import functools
import threading
from typing import Any

from pqrig.installed import import_extra
from pqrig.wire import Malformed, Reader

# pycrate's time is quadratic in the length of an extension bitmap, so it sees no more than the
# largest frame of an 802.11p radio.
MAX_BYTES = 4095

_lock = threading.Lock()


@functools.cache
def _pycrate() -> tuple[dict[str, Any], Any]:
    """The types by name, and the class of a stream of bits."""
    module = "pycrate_asn1dir.ITS_IEEE1609_2"
    schema = import_extra(module, extra="v2x", purpose="IEEE 1609.2 signed data")
    return {**vars(schema.Ieee1609Dot2BaseTypes), **vars(schema.Ieee1609Dot2)}, schema.Charpy


def encode(type_name: str, value: Any) -> bytes:
    with _lock:
        encoded: bytes = _pycrate()[0][type_name].to_coer(value)
    return encoded


def length_field(length: int) -> bytes:
    """ITU-T X.696, 8.6: one byte below 128, or else the number of bytes that follow."""
    if length < 0x80:
        return length.to_bytes(1)
    width = (length.bit_length() + 7) // 8
    return (0x80 + width << 8 * width | length).to_bytes(width + 1)


class CoerReader(Reader):
    @property
    def position(self) -> int:
        return self._position

    def peek(self, length: int) -> bytes:
        """At most so many bytes, which stay unread."""
        return self._data[self._position : self._position + length]

    def since(self, position: int) -> bytes:
        """What was read, as it came: that, and no new encoding of it, is what was signed."""
        return self._data[position : self._position]

    def octets(self) -> bytes:
        """An OCTET STRING of any length."""
        start, length = self._position, self.uint(1)
        if length >= 0x80:
            length = self.uint(length - 0x80)
            if self.since(start) != length_field(length):
                raise Malformed(f"{self._what} has a length that is not in its shortest form")
        return self.raw(length)

    def value(self, type_name: str) -> Any:
        data = self.peek(MAX_BYTES)
        with _lock:
            types, stream_of = _pycrate()
            stream = stream_of(data)
            try:
                types[type_name].from_coer(stream)
            except Exception as error:  # bad input raises KeyError and the like, as well as its own
                raise Malformed(f"{self._what} has a malformed {type_name}") from error
            value = types[type_name].get_val()
        self._position += len(data) - stream.len_byte()
        return value
