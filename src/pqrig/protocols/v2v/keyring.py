"""The certificates that a receiver has learnt over the air."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pqrig.errors import InvalidInput
from pqrig.protocols.certificates import Certificate, Role, SchemeLookup
from pqrig.protocols.endpoint import SECOND_NS, ProtocolError, Reason
from pqrig.protocols.identity import PublicIdentity
from pqrig.protocols.trust import Trust, utc
from pqrig.protocols.v2v import dot2_certificates, message
from pqrig.protocols.v2v.dot2 import Signed
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.early import EarlyVerifier
from pqrig.schemes import piecewise
from pqrig.schemes.signatures import VerifyingKey

KEYS = 256

_EntryT = TypeVar("_EntryT")


class _Cache(Generic[_EntryT]):
    """Entries by signer. Anyone can replay certificates, so those that have verified no message
    can push others out of only half of the places. The least recently used make room.
    """

    def __init__(self) -> None:
        self._entries: dict[bytes, _EntryT] = {}
        self._unused: OrderedDict[bytes, None] = OrderedDict()
        self._used: OrderedDict[bytes, None] = OrderedDict()
        self.get = self._entries.get

    def add(self, signer: bytes, entry: _EntryT) -> None:
        if signer in self._entries:
            return
        self._entries[signer], self._unused[signer] = entry, None
        if len(self._entries) > KEYS:
            pool = self._unused if len(self._unused) > KEYS // 2 else self._used
            del self._entries[pool.popitem(last=False)[0]]

    def touch(self, signer: bytes) -> None:
        """Only a verified message counts as a use."""
        if signer in self._used:
            self._used.move_to_end(signer)
        elif signer in self._unused:
            self._used[signer] = self._unused.pop(signer)


@dataclass(slots=True)
class Known:
    """`early` is the work done so far on this signer's latest structured message."""

    identity: PublicIdentity
    scheme: str
    layout: piecewise.Layout | None
    early: EarlyVerifier | None = None


class PostQuantumKeys:
    def __init__(self, trust: Trust) -> None:
        self._trust = trust
        self._known: _Cache[Known] = _Cache()
        self.get, self.touch = self._known.get, self._known.touch

    def learn(self, data: bytes, now_ns: int) -> None:
        certificate = Certificate.from_bytes(data)
        if certificate.algorithm not in message.SCHEME_CODES:
            complaint = f"a certificate is for {certificate.algorithm}, which is of no use here"
            raise ProtocolError(Reason.SUITE, complaint)
        identity = self._trust.accept_chain((certificate,), Role.VEHICLE, now_ns)
        layout = piecewise.layout(certificate.algorithm)
        self._known.add(certificate.id, Known(identity, certificate.algorithm, layout))

    def check_current(self, known: Known, now_ns: int) -> None:
        self._trust.check_current(known.identity, now_ns)


_Entry = tuple[dot2_certificates.Certificate, VerifyingKey]


class ClassicalKeys:
    """IEEE 1609.2 certificates that one of `authorities`, which are roots, has issued directly."""

    def __init__(
        self, authorities: Iterable[dot2_certificates.Certificate], schemes: SchemeLookup
    ) -> None:
        self._scheme = schemes(ECDSA)
        self._known: _Cache[_Entry] = _Cache()
        self._authorities: dict[bytes | None, _Entry] = {}
        for each in authorities:
            if each.public_key is None or each.issuer is not None:
                raise InvalidInput(
                    f"the IEEE 1609.2 certificate {each.id.hex()} is no root with a key on P-256:"
                    " trust the authority's, not a vehicle's"
                )
            self._authorities[each.id] = each, self._scheme.load_public_key(each.public_key)

    def __contains__(self, signer: bytes) -> bool:
        return self._known.get(signer) is not None

    def learn(self, certificate: dot2_certificates.Certificate, now_ns: int) -> None:
        issuer = self._authorities.get(certificate.issuer)
        if not (
            issuer and certificate.public_key and certificate.is_issued_by(issuer[1], issuer[0])
        ):
            complaint = f"no trusted authority issued the certificate {certificate.id.hex()}"
            raise ProtocolError(Reason.UNTRUSTED, complaint)
        self._check_dates(certificate, now_ns)
        key = self._scheme.load_public_key(certificate.public_key)
        self._known.add(certificate.id, (certificate, key))

    def verify(self, signed: Signed, now_ns: int) -> None:
        """Its signer must be known."""
        entry = self._known.get(signed.signer)
        assert entry
        certificate, key = entry
        self._check_dates(certificate, now_ns)
        if not signed.is_signed_by(key, certificate.hash):
            raise ProtocolError(Reason.BAD_SIGNATURE, "a message's ECDSA signature is wrong")
        self._known.touch(signed.signer)

    def _check_dates(self, certificate: dot2_certificates.Certificate, now_ns: int) -> None:
        for each in (certificate, self._authorities[certificate.issuer][0]):
            if not each.start_s <= now_ns // SECOND_NS < each.end_s:
                raise ProtocolError(
                    Reason.EXPIRED,
                    f"the certificate {each.id.hex()} is not valid at {utc(now_ns // SECOND_NS)}",
                )
