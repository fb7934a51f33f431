"""How IEEE 1609.2 signs with ECDSA on P-256 (5.3.1), and how it writes points and signatures."""

from hashlib import sha256
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from pqrig.errors import InvalidKey, InvalidSignature
from pqrig.protocols.v2v import asn1
from pqrig.schemes.signatures import SigningKey, VerifyingKey
from pqrig.wire import Malformed

SCHEME = "ECDSA-P256"
BYTES = 66
NO_SIGNER = sha256(b"").digest()  # stands for the certificate's hash in a self-signed one

_CHOICE = "ecdsaNistP256Signature"
_SCALAR_BYTES = 32

Point = tuple[str, Any]  # an EccP256CurvePoint, as pycrate holds it


def compressed(point: Point) -> Point:
    form, value = point
    if form != "uncompressedP256":
        return point
    return f"compressed-y-{value['y'][-1] & 1}", value["x"]


def point_of(key: VerifyingKey) -> Point:
    data = key.to_bytes()
    return f"compressed-y-{data[-1] & 1}", data[1 : 1 + _SCALAR_BYTES]


def uncompressed(sec1: bytes) -> bytes:
    """What `load_public_key` takes, from a point in either form of SEC 1."""
    try:
        key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), sec1)
    except ValueError:
        raise InvalidKey(f"the {SCHEME} public key is not a point of P-256") from None
    return key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def public_key_of(point: Point) -> bytes:
    form, x = compressed(point)
    if not form.startswith("compressed"):
        raise InvalidKey(f"the {SCHEME} public key has no y coordinate")
    return uncompressed(bytes([2 + int(form[-1])]) + x)


def encode(r_and_s: bytes) -> bytes:
    value = {"rSig": ("x-only", r_and_s[:_SCALAR_BYTES]), "sSig": r_and_s[_SCALAR_BYTES:]}
    return asn1.encode("Signature", (_CHOICE, value))


def sign(key: SigningKey, signed_part: bytes, certificate_hash: bytes) -> bytes:
    """An encoded Signature."""
    return encode(key.sign(sha256(signed_part).digest() + certificate_hash))


def take(reader: asn1.CoerReader) -> bytes | None:
    """r and s, or None on another curve. A sender may give r as a whole point; only x counts."""
    choice, value = reader.value("Signature")
    if choice != _CHOICE:
        return None
    form, r = compressed(value["rSig"])
    if form == "fill":
        raise Malformed("the signature has no r")
    r_and_s: bytes = r + value["sSig"]
    return r_and_s


class Proof(NamedTuple):
    """A signature, with the hash of what it covers."""

    digest: bytes
    r_and_s: bytes

    def holds(self, key: VerifyingKey, certificate_hash: bytes) -> bool:
        try:
            key.verify(self.r_and_s, self.digest + certificate_hash)
        except InvalidSignature:
            return False
        return True
