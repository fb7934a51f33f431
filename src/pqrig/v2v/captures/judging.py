"""Checks the signatures in a file, under a given key or the file's own certificates."""

import contextlib
import functools
import re
from collections.abc import Iterable

from pqrig.errors import InvalidInput, InvalidKey, InvalidSignature, WrongType
from pqrig.protocols import certificates
from pqrig.protocols.fragments import Label
from pqrig.protocols.v2v import dot2, dot2_signatures, message, splits
from pqrig.protocols.v2v.dot2_certificates import Certificate
from pqrig.protocols.v2v.dot2_signatures import NO_SIGNER, Proof
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.keyring import KEYS
from pqrig.schemes import piecewise
from pqrig.schemes.registry import signature
from pqrig.schemes.signatures import VerifyingKey
from pqrig.v2v.captures import joining
from pqrig.v2v.captures.entries import Entry

OK, INVALID = "ok", "invalid signature"
_NO_CERTIFICATE = "the signer's certificate is not in the file"
_OTHER_SCHEME = "not signed with the key's algorithm"


def given_keys(key: str | bytes | VerifyingKey) -> dict[str, VerifyingKey]:
    """The key under each scheme that has keys of its length. Falcon's two forms share theirs."""
    if isinstance(key, VerifyingKey):
        key = key.to_bytes()
    elif isinstance(key, str):
        try:
            key = bytes.fromhex(re.sub(r"^\s*0[xX]|[\s:]", "", key))
        except ValueError:
            raise InvalidKey("the public key must be hex, with two digits a byte") from None
    elif not isinstance(key, bytes | bytearray | memoryview):
        raise WrongType(f"the public key must be a key, bytes or hex, not {type(key).__name__}")
    if len(key) in (33, 65):
        return {ECDSA: _load(ECDSA, dot2_signatures.uncompressed(bytes(key)))}
    names = [name for name in message.SCHEME_CODES if signature(name).sizes.public_key == len(key)]
    if not names:
        raise InvalidKey(
            f"an {ECDSA} public key has 33 or 65 bytes, not {len(key)},"
            " and no ML-DSA or Falcon key has that length either"
        )
    return {name: _load(name, bytes(key)) for name in names}


def _load(scheme: str, key: bytes) -> VerifyingKey:
    return signature(scheme).load_public_key(key)


class Judge:
    """Gives statuses. It knows every certificate of the file, also those that come late.

    With given keys nothing passes unless one of them signed it. The other signature of a hybrid
    message is still checked under the file's certificate.
    """

    def __init__(
        self, items: Iterable[Entry | joining.Group], given: dict[str, VerifyingKey]
    ) -> None:
        self._given, self._load = given, functools.lru_cache(KEYS)(_load)
        self._classical: dict[bytes, Certificate] = {}
        self._post_quantum: dict[bytes, certificates.Certificate] = {}
        shards: dict[Label, list[joining.Frame]] = {}
        for item in items:
            if isinstance(item, Entry):
                self._learn(item.content)
            elif item.label.type == splits.CERTIFICATE:
                shards.setdefault(item.label, []).extend(item.frames)
            else:
                for frame in item.frames:
                    self._learn(frame.carrier)
        for joined in filter(None, map(joining.join, shards.values())):
            with contextlib.suppress(InvalidInput):
                certificate = certificates.Certificate.from_bytes(joined[0])
                self._post_quantum[certificate.id] = certificate

    def _learn(self, content: object) -> None:
        certificate = content.certificate if isinstance(content, dot2.Signed) else content
        if isinstance(certificate, Certificate):
            self._classical.setdefault(certificate.id, certificate)

    def signed(self, signed: dot2.Signed) -> str:
        return self.carrier(signed) if self._may_use(ECDSA) else _OTHER_SCHEME

    def carrier(self, signed: dot2.Signed) -> str:
        signer = signed.certificate or self._classical.get(signed.signer)
        return self._ecdsa(signed.proof, signer, is_self_signed=not signed.signer)

    def certificate(self, certificate: Certificate) -> str:
        if not self._may_use(ECDSA):
            return _OTHER_SCHEME
        issuer = self._classical.get(certificate.issuer) if certificate.issuer else certificate
        return self._ecdsa(certificate.proof, issuer, is_self_signed=not certificate.issuer)

    def post_quantum(self, content: message.Unverified, label: Label) -> str:
        scheme, proof = message.SCHEME_NAMES[label.scheme], content.rest
        if not (self._may_use(scheme) or (label.type & splits.HYBRID and self._may_use(ECDSA))):
            return _OTHER_SCHEME
        certificate = self._post_quantum.get(content.signer)
        layout = piecewise.layout(scheme)
        if layout and joining.split_of(label) is splits.Split.STRUCTURED:
            proof = splits.standard_order(proof, layout)
        try:
            if (key := self._given.get(scheme)) is None:
                if certificate is None or certificate.algorithm != scheme:
                    return _NO_CERTIFICATE
                key = self._load(scheme, certificate.key)
            key.verify(proof, content.signed)
        except (InvalidKey, InvalidSignature):
            return INVALID
        return OK

    def _may_use(self, scheme: str) -> bool:
        return not self._given or scheme in self._given

    def _ecdsa(
        self, proof: Proof | None, signer: Certificate | None, *, is_self_signed: bool
    ) -> str:
        if proof is None:
            return f"no {ECDSA} signature"
        if signer is None and not is_self_signed:  # the signature covers its hash
            return _NO_CERTIFICATE
        if (key := self._given.get(ECDSA)) is None:
            if signer is None or signer.public_key is None:
                return "needs the public key"
            key = self._load(ECDSA, signer.public_key)
        signer_hash = signer.hash if signer and not is_self_signed else NO_SIGNER
        return OK if proof.holds(key, signer_hash) else INVALID
