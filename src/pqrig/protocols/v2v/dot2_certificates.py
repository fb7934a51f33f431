"""IEEE 1609.2 certificates (6.4). Both kinds are read; explicit ones on P-256 are issued."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Self

from pqrig.errors import InvalidInput, InvalidKey
from pqrig.protocols.v2v import asn1, dot2_signatures, wsmp
from pqrig.protocols.v2v.dot2_signatures import NO_SIGNER, Proof, compressed
from pqrig.protocols.v2v.dot2_time import time64, unix_ns
from pqrig.schemes.signatures import SigningKey, VerifyingKey
from pqrig.wire import Malformed

ID_BYTES = 8
# Whether a signature follows, the version, and the type.
EXPLICIT = b"\x80\x03\x00"
IMPLICIT = b"\x00\x03\x01"

# The issuer's two forms that name SHA-256. No signature covers them, so no other spelling may pass.
_BY_DIGEST = b"\x80"
_BY_SELF = b"\x81\x00"
_MAX_HOURS = 0xFFFF
_UNITS_S = {
    "microseconds": 1e-6,
    "milliseconds": 1e-3,
    "seconds": 1,
    "minutes": 60,
    "hours": 3600,
    "sixtyHours": 60 * 3600,
    "years": 31_556_952,
}


@dataclass(frozen=True)
class Certificate:
    """`issuer` is None in a self-signed one. Times are Unix seconds.

    `public_key` is None unless the certificate is explicit and its key is on P-256, and
    `proof` unless it is signed with ECDSA on P-256 and SHA-256.
    """

    encoded: bytes
    hash: bytes
    issuer: bytes | None
    public_key: bytes | None
    start_s: int
    end_s: int
    proof: Proof | None

    @property
    def id(self) -> bytes:
        """The HashedId8."""
        return self.hash[-ID_BYTES:]

    def is_issued_by(self, key: VerifyingKey, issuer: "Certificate") -> bool:
        """A self-signed certificate is its own issuer."""
        if self.proof is None or issuer.id != (self.issuer or self.id):
            return False
        return self.proof.holds(key, issuer.hash if self.issuer else NO_SIGNER)

    @classmethod
    def read(cls, data: bytes) -> Self:
        reader = asn1.CoerReader(data, "the certificate")
        certificate = cls.take(reader)
        reader.finish()
        return certificate

    @classmethod
    def take(cls, reader: asn1.CoerReader) -> Self:
        """The hash and the signature cover the canonical form: compressed keys, and r alone."""
        start, kind = reader.position, reader.raw(len(EXPLICIT))
        if kind not in (EXPLICIT, IMPLICIT):
            raise Malformed("the certificate is not an explicit or implicit one of version 3")
        issuer_form, issuer = reader.value("IssuerIdentifier")
        head, body_at = reader.since(start), reader.position
        fields = reader.value("ToBeSignedCertificate")
        body, signature_at = reader.since(body_at), reader.position
        r_and_s = dot2_signatures.take(reader) if kind == EXPLICIT else None
        signature = dot2_signatures.encode(r_and_s) if r_and_s else reader.since(signature_at)
        if (canonical := _with_compressed_points(fields)) != fields:
            body = asn1.encode("ToBeSignedCertificate", canonical)
        is_sha256 = head.startswith((EXPLICIT + _BY_DIGEST, EXPLICIT + _BY_SELF))
        start_s = unix_ns(fields["validityPeriod"]["start"] * 10**6) // 10**9
        unit, count = fields["validityPeriod"]["duration"]
        return cls(
            encoded=reader.since(start),
            hash=sha256(head + body + signature).digest(),
            issuer=None if issuer_form == "self" else issuer,
            public_key=_public_key(*fields["verifyKeyIndicator"]),
            start_s=start_s,
            end_s=start_s + int(count * _UNITS_S[unit]),
            proof=Proof(sha256(body).digest(), r_and_s) if r_and_s and is_sha256 else None,
        )


def _with_compressed_points(value: Any) -> Any:
    """Keys lie in sequences and choices, never in lists."""
    if isinstance(value, dict):
        return {name: _with_compressed_points(part) for name, part in value.items()}
    if isinstance(value, tuple):
        choice, part = compressed(value)
        return choice, _with_compressed_points(part)
    return value


def _public_key(indicator: str, key: Any) -> bytes | None:
    if indicator != "verificationKey" or key[0] != "ecdsaNistP256":
        return None
    try:
        return dot2_signatures.public_key_of(key[1])
    except InvalidKey as error:
        raise Malformed(f"in the certificate, {error}") from None


def issue(
    public_key: VerifyingKey,
    issuer_key: SigningKey,
    issuer: Certificate | None,
    *,
    start_s: int,
    hours: int,
) -> Certificate:
    """A pseudonym that may sign safety messages or, with no issuer, a root that may issue them."""
    start = time64(start_s * 10**9) // 10**6
    if not (0 <= start < 1 << 32 and 0 < hours <= _MAX_HOURS):
        raise InvalidInput(f"a certificate starts in 2004 to 2139, and lasts 1 to {_MAX_HOURS} h")
    point = dot2_signatures.point_of(public_key)
    fields: dict[str, Any] = {
        "id": ("none", 0),
        "cracaId": bytes(3),
        "crlSeries": 0,
        "validityPeriod": {"start": start, "duration": ("hours", hours)},
        "verifyKeyIndicator": ("verificationKey", ("ecdsaNistP256", point)),
    }
    if issuer:
        fields["appPermissions"] = [{"psid": wsmp.BSM_PSID}]
    else:
        fields["certIssuePermissions"] = [{"subjectPermissions": ("all", 0), "eeType": (0x80, 8)}]
    body = asn1.encode("ToBeSignedCertificate", fields)
    name = ("sha256AndDigest", issuer.id) if issuer else ("self", "sha256")
    signature = dot2_signatures.sign(issuer_key, body, issuer.hash if issuer else NO_SIGNER)
    return Certificate.read(EXPLICIT + asn1.encode("IssuerIdentifier", name) + body + signature)
