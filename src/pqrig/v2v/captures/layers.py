"""What a file may hold: a WSMP packet, IEEE 1609.2 data, a bare J2735 message, or a certificate.

Their first bytes differ, and each gives its own length.
"""

import re

from pqrig.protocols.v2v import bsm, dot2, wsmp
from pqrig.protocols.v2v.asn1 import CoerReader
from pqrig.protocols.v2v.dot2_certificates import Certificate
from pqrig.wire import Malformed

# Bytes are a payload that no IEEE 1609.2 signature covers.
Content = bytes | dot2.Signed | Certificate

_START = re.compile(
    rb"(?P<wsmp>\x03[\x00\x01]|\x0b[\x00-\x08])|(?P<dot2>\x03[\x80-\x82])"
    rb"|(?P<j2735>\x00[\x12-\x3f\xf0-\xff])|(?P<certificate>\x80\x03\x00|\x00\x03\x01)"
)
# Long enough that a datagram which starts so is a damaged message, and no other protocol's.
SAFETY_STARTS = (b"\x03\x00\x20", b"\x03\x81\x00\x40\x03\x80")


def starts_a_message(data: bytes) -> bool:
    return _START.match(data) is not None


def take(reader: CoerReader) -> Content:
    start = _START.match(reader.peek(3))
    match start and start.lastgroup:
        case "wsmp":
            return take_wsmp(reader)
        case "dot2":
            return dot2.take(reader)
        case "j2735":
            position = reader.position
            bsm.take_message_frame(reader)
            return reader.since(position)
        case "certificate":
            return Certificate.take(reader)
    raise Malformed("this is not WSMP, IEEE 1609.2 or J2735")


def take_wsmp(reader: CoerReader) -> Content:
    """Some test equipment leaves out IEEE 1609.2."""
    _, data = wsmp.take(reader)
    return data if data.startswith(b"\0") else dot2.read(data)


def read(data: bytes) -> Content:
    """Exactly one."""
    reader = CoerReader(data)
    content = take(reader)
    reader.finish()
    return content
