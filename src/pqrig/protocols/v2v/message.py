"""What a post-quantum signature covers: a head, and then the payload.

The head is the certificate's id, the time, a counter, the payload's length, and the ids of
certificates that the sender asks for. In hybrid mode the payload is signed but left out, as the
ECDSA frame around each fragment already has it.
"""

import struct
from typing import NamedTuple

from pqrig.protocols.certificates import ID_BYTES
from pqrig.protocols.endpoint import ProtocolError, Reason
from pqrig.protocols.schedule import Domain

MAX_PAYLOAD_BYTES = 1024
MAX_WANTED = 3
# The byte that names each scheme in a fragment's header, as it does in a certificate.
SCHEME_CODES = {
    "ML-DSA-44": 3,
    "ML-DSA-65": 4,
    "ML-DSA-87": 5,
    "Falcon-512": 6,
    "Falcon-1024": 7,
    "Falcon-padded-512": 8,
    "Falcon-padded-1024": 9,
}
SCHEME_NAMES = {code: name for name, code in SCHEME_CODES.items()}
SIGNED_PREFIX = Domain("pqrig v2v", 1).labelled(b"safety message")

_FIXED = struct.Struct(">8sQHHB")
MAX_HEAD_BYTES = _FIXED.size + MAX_WANTED * ID_BYTES


class Unverified(NamedTuple):
    """`wanted` is ids end to end. `signed` is all that a signature must cover."""

    signer: bytes
    time_us: int
    wanted: bytes
    payload: bytes
    signed: bytes
    rest: bytes


def head(signer: bytes, time_us: int, counter: int, payload_bytes: int, wanted: bytes) -> bytes:
    count = len(wanted) // ID_BYTES
    return _FIXED.pack(signer, time_us, counter & 0xFFFF, payload_bytes, count) + wanted


def length(data: bytes, is_hybrid: bool) -> int:
    """Of the message with which this data claims to start."""
    if len(data) < _FIXED.size:
        return len(data)
    _, _, _, payload_bytes, count = _FIXED.unpack_from(data)
    total: int = _FIXED.size + count * ID_BYTES + (0 if is_hybrid else payload_bytes)
    return total


def read(data: bytes, carried: bytes | None) -> Unverified:
    """The message at the start of `data`. `carried` is the payload of a hybrid frame."""
    if len(data) <= _FIXED.size:
        raise ProtocolError(Reason.MALFORMED, "a message is cut short")
    signer, time_us, _, payload_bytes, count = _FIXED.unpack_from(data)
    end = head_bytes = _FIXED.size + count * ID_BYTES
    if carried is None:
        end += payload_bytes
        carried = data[head_bytes:end]
    if count > MAX_WANTED or not len(carried) == payload_bytes <= MAX_PAYLOAD_BYTES:
        raise ProtocolError(Reason.MALFORMED, "a message's head does not fit the message")
    signed = SIGNED_PREFIX + data[:head_bytes] + carried
    fields = signer, time_us, data[_FIXED.size : head_bytes], carried, signed, data[end:]
    return tuple.__new__(Unverified, fields)  # a third of the constructor's time
