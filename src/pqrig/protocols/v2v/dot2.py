"""Frames: one `Ieee1609Dot2Data` (IEEE 1609.2, 6.3) in one WSMP packet.

COER sets the parts of a sequence end to end. The few bytes of the envelope are written here, so
unsecured data needs no pycrate; headers, certificates and signatures go through it.
"""

import functools
from hashlib import sha256
from typing import Any, NamedTuple

from pqrig.errors import InvalidInput
from pqrig.protocols.v2v import asn1, dot2_signatures, wsmp
from pqrig.protocols.v2v.dot2_certificates import ID_BYTES, Certificate
from pqrig.protocols.v2v.dot2_signatures import Proof
from pqrig.protocols.v2v.dot2_time import time64, unix_ns
from pqrig.schemes.signatures import SigningKey, VerifyingKey
from pqrig.wire import Malformed

__all__ = [
    "Signed",
    "read",
    "read_frame",
    "signed_bytes",
    "signed_frame",
    "signed_room",
    "take",
    "time64",
    "unix_ns",
    "unsecured_frame",
    "unsecured_room",
]

VERSION = 3
CONTRIBUTOR_ID = 255  # of the hybrid's extension; not assigned to us or, so far, to anyone

# The version, and then the tag of a choice.
_UNSECURED = b"\x03\x80"
_SIGNED = b"\x03\x81"
_ENCRYPTED = b"\x03\x82"
_SHA256 = b"\x00"
_HAS_DATA = b"\x40"  # a SignedDataPayload that holds its data, and not a hash of it
_BY_DIGEST = b"\x80"
_BY_CERTIFICATE = b"\x81"
_BY_SELF = b"\x82"
_ONE_CERTIFICATE = _BY_CERTIFICATE + b"\x01\x01"
_MAX_CHAIN = 8
_OPAQUE = "_unk_004"  # pycrate's name for an open type whose contents it does not know


class Signed(NamedTuple):
    """Signed data that nobody has verified yet.

    `signer` is a certificate's id, or empty if self-signed. `proof` is None unless the algorithms
    are ECDSA on P-256 and SHA-256.
    """

    payload: bytes
    psid: int
    time_us: int | None
    signer: bytes
    certificate: Certificate | None
    extension: bytes
    proof: Proof | None

    def is_signed_by(self, key: VerifyingKey, certificate_hash: bytes) -> bool:
        return self.proof is not None and self.proof.holds(key, certificate_hash)


@functools.lru_cache(1024)
def _unsecured_header(payload_bytes: int) -> bytes:
    frame = wsmp.wrap(_UNSECURED + asn1.length_field(payload_bytes) + bytes(payload_bytes))
    return frame[: len(frame) - payload_bytes]


def unsecured_frame(payload: bytes) -> bytes:
    return _unsecured_header(len(payload)) + payload


@functools.lru_cache(1024)
def unsecured_room(frame_limit: int) -> int:
    """The longest payload whose frame is within the limit."""
    room = max(0, min(frame_limit, wsmp.MAX_DATA_BYTES - len(_UNSECURED) - 3))
    while room and len(_unsecured_header(room)) + room > frame_limit:
        room -= 1
    return room


def _signed_part(payload: bytes, time_us: int, extension: bytes) -> bytes:
    header: dict[str, Any] = {"psid": wsmp.BSM_PSID, "generationTime": time_us}
    if extension:
        block = {"contributorId": CONTRIBUTOR_ID, "extns": [(_OPAQUE, extension)]}
        header["contributedExtensions"] = [block]
    data = _UNSECURED + asn1.length_field(len(payload)) + payload
    return _HAS_DATA + data + asn1.encode("HeaderInfo", header)


def signed_frame(
    payload: bytes,
    key: SigningKey,
    certificate: Certificate,
    time_us: int,
    *,
    attach: bool = False,
    extension: bytes = b"",
) -> bytes:
    """`attach` sends the certificate in place of its id. The signature covers `extension`."""
    if not 0 <= time_us < 1 << 64:
        raise InvalidInput("an IEEE 1609.2 message cannot be dated before 2004")
    part = _signed_part(payload, time_us, extension)
    signer = _ONE_CERTIFICATE + certificate.encoded if attach else _BY_DIGEST + certificate.id
    signature = dot2_signatures.sign(key, part, certificate.hash)
    frame = wsmp.wrap(_SIGNED + _SHA256 + part + signer + signature)
    if len(frame) > asn1.MAX_BYTES:
        raise InvalidInput(f"a signed frame has at most {asn1.MAX_BYTES} bytes, not {len(frame)}")
    return frame


@functools.lru_cache(1024)
def signed_bytes(payload_bytes: int, certificate_bytes: int) -> int:
    """The length of a frame that has its certificate, and no extension."""
    fixed = len(_SIGNED + _SHA256 + _ONE_CERTIFICATE) + certificate_bytes + dot2_signatures.BYTES
    return len(wsmp.wrap(bytes(fixed) + _signed_part(bytes(payload_bytes), 0, b"")))


@functools.lru_cache(1024)
def signed_room(frame_limit: int, payload_bytes: int, certificate_bytes: int = 0) -> int:
    """The longest extension whose frame is within the limit; 0 if none is."""
    signer = len(_ONE_CERTIFICATE) + certificate_bytes if certificate_bytes else 1 + ID_BYTES
    fixed = len(_SIGNED + _SHA256) + signer + dot2_signatures.BYTES
    limit = min(frame_limit, asn1.MAX_BYTES)
    room = max(0, limit - fixed - payload_bytes)
    while room:
        part = _signed_part(bytes(payload_bytes), 0, bytes(room))
        if len(wsmp.wrap(bytes(fixed) + part)) <= limit:
            break
        room -= 1
    return room


def read_frame(frame: bytes) -> bytes | Signed:
    """The payload of unsecured data, or signed data. The frame must be a safety message's."""
    usual = _unsecured_header(unsecured_room(len(frame)))
    if frame.startswith(usual) and len(frame) == len(usual) + unsecured_room(len(frame)):
        return frame[len(usual) :]
    psid, data = wsmp.unwrap(frame)
    content = read(data)
    if psid != wsmp.BSM_PSID or (isinstance(content, Signed) and content.psid != psid):
        raise Malformed("the frame's PSID is not that of safety messages")
    return content


def read(data: bytes) -> bytes | Signed:
    """Exactly one `Ieee1609Dot2Data`."""
    reader = asn1.CoerReader(data, "the IEEE 1609.2 data")
    content = take(reader)
    reader.finish()
    return content


def take(reader: asn1.CoerReader) -> bytes | Signed:
    start = reader.position
    kind = reader.raw(len(_SIGNED))
    if kind == _UNSECURED:
        return reader.octets()
    if kind == _ENCRYPTED:
        raise Malformed("the IEEE 1609.2 data is encrypted")
    if kind != _SIGNED:
        raise Malformed("the data is not signed or unsecured IEEE 1609.2 data of version 3")
    is_sha256 = reader.raw(1) == _SHA256
    part_at = reader.position
    if reader.raw(len(_HAS_DATA + _UNSECURED)) != _HAS_DATA + _UNSECURED:
        raise Malformed("the signed data does not hold its payload in the clear")
    payload, header = reader.octets(), reader.value("HeaderInfo")
    digest = sha256(reader.since(part_at)).digest()
    signer, certificate = _take_signer(reader)
    r_and_s = dot2_signatures.take(reader)
    if reader.position - start > asn1.MAX_BYTES:
        raise Malformed(f"the signed data is past the limit of {asn1.MAX_BYTES} bytes")
    proof = Proof(digest, r_and_s) if r_and_s and is_sha256 else None
    time_us = header.get("generationTime")
    return Signed(payload, header["psid"], time_us, signer, certificate, _extension(header), proof)


def _take_signer(reader: asn1.CoerReader) -> tuple[bytes, Certificate | None]:
    form = reader.raw(1)
    if form == _BY_DIGEST:
        return reader.raw(ID_BYTES), None
    if form == _BY_SELF:
        return b"", None
    if form != _BY_CERTIFICATE:
        raise Malformed("the signed data names its signer in an unknown way")
    count = int.from_bytes(reader.octets())
    if not 0 < count <= _MAX_CHAIN:
        raise Malformed(f"the signed data must have 1 to {_MAX_CHAIN} certificates")
    chain = [Certificate.take(reader) for _ in range(count)]
    return chain[0].id, chain[0]


def _extension(header: dict[str, Any]) -> bytes:
    for block in header.get("contributedExtensions", ()):
        if block["contributorId"] == CONTRIBUTOR_ID and len(block["extns"]) == 1:
            extension: bytes = block["extns"][0][1]
            return extension
    return b""
