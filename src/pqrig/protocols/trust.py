"""Whom to believe: pinned keys, authorities, and what the authorities have revoked."""

from collections.abc import Container, Iterable
from datetime import UTC, datetime

from pqrig.errors import InvalidInput, InvalidSignature, Unavailable, WrongType
from pqrig.protocols.certificates import (
    ID_BYTES,
    MAX_CHAIN,
    Certificate,
    RevocationList,
    Role,
    SchemeLookup,
)
from pqrig.protocols.endpoint import SECOND_NS, ProtocolError, Reason
from pqrig.protocols.identity import PublicIdentity, digest_of, fingerprint, key_digest
from pqrig.schemes import registry
from pqrig.schemes.signatures import VerifyingKey

Trusted = PublicIdentity | Certificate | RevocationList


def utc(time_s: int) -> str:
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d %H:%M:%S} UTC"


class Trust:
    """Pinned keys, authorities' certificates and revocation lists. Empty, it trusts nobody.

    `schemes` gives the backend for the keys found in certificates.
    """

    def __init__(
        self, items: Iterable[Trusted] = (), *, schemes: SchemeLookup = registry.signature
    ) -> None:
        self._schemes = schemes
        self._pinned: dict[bytes, PublicIdentity] = {}
        self._pinned_by_key: dict[tuple[str, bytes], bytes] = {}  # it spares a hash of the key
        self._anchors: dict[bytes, tuple[Certificate, VerifyingKey]] = {}  # by issuer id
        self._revoked: dict[bytes, set[int]] = {}  # by issuer id
        for item in items:
            self.add(item)

    def add(self, item: Trusted) -> None:
        """It counts from the next handshake or rekey. An older list never undoes a newer one."""
        if isinstance(item, PublicIdentity):
            self._pinned[item.digest] = PublicIdentity(item.name, item.key)
            self._pinned_by_key[item.key.scheme.name, item.key.to_bytes()] = item.digest
        elif isinstance(item, RevocationList):
            issuer = digest_of(item.issuer)[:ID_BYTES]
            self._revoked.setdefault(issuer, set()).update(item.serials)
        elif isinstance(item, Certificate):
            self._add_anchor(item)
        else:
            raise WrongType(
                "trust takes public identities, authorities' certificates and revocation lists,"
                f" not {type(item).__name__}"
            )

    def _add_anchor(self, anchor: Certificate) -> None:
        if anchor.role is not Role.AUTHORITY:
            raise InvalidInput(
                f"the certificate of {anchor.subject} is not an authority's:"
                " trust its issuer's certificate, or its owner's public key"
            )
        anchor_id = anchor.digest[:ID_BYTES]
        known = self._anchors.get(anchor_id)
        if known is None or known[0].not_after_s < anchor.not_after_s:
            self._anchors[anchor_id] = anchor, self._key_of(anchor)

    def accept_key(self, algorithm: str, key: bytes) -> PublicIdentity:
        """The pinned identity that has this key, or `ProtocolError`."""
        digest = self._pinned_by_key.get((algorithm, key)) or key_digest(algorithm, key)
        if digest not in self._pinned:
            complaint = f"the peer's {algorithm} key is not trusted: {fingerprint(digest)}"
            raise ProtocolError(Reason.UNTRUSTED, complaint)
        return self._pinned[digest]

    def accept_chain(
        self,
        chain: tuple[Certificate, ...],
        role: Role,
        now_ns: int,
        *,
        verified: Container[Certificate] = (),
    ) -> PublicIdentity:
        """Whose chain this is, leaf first, or `ProtocolError`. A pinned key needs no more.

        Certificates in `verified` were accepted before, and get every check but the signature's.
        """
        if not 0 < len(chain) <= MAX_CHAIN:
            raise ProtocolError(Reason.UNTRUSTED, f"a chain has 1 to {MAX_CHAIN} certificates")
        if pinned := self._pinned.get(chain[0].digest):
            return pinned
        chain, anchor, key = self._anchored(chain)
        for depth in reversed(range(len(chain))):
            issuer = None if chain[depth] in verified else key
            key = self._certified_key(chain[depth], issuer, Role.AUTHORITY if depth else role)
        peer = PublicIdentity(chain[0].subject, key, (*chain, anchor))
        self.check_current(peer, now_ns)
        return peer

    def check_current(self, peer: PublicIdentity, now_ns: int) -> None:
        """Check dates and revocations, as whoever caches an accepted identity must on each use."""
        for certificate in peer.chain:
            if not certificate.not_before_s <= now_ns // SECOND_NS <= certificate.not_after_s:
                raise ProtocolError(
                    Reason.EXPIRED,
                    f"the certificate of {certificate.subject} is valid from"
                    f" {utc(certificate.not_before_s)} to {utc(certificate.not_after_s)},"
                    f" and it is now {utc(now_ns // SECOND_NS)}",
                )
            if certificate.serial in self._revoked.get(certificate.issuer_id, ()):
                complaint = f"the certificate of {certificate.subject} is revoked"
                raise ProtocolError(Reason.REVOKED, complaint)

    def _anchored(
        self, chain: tuple[Certificate, ...]
    ) -> tuple[tuple[Certificate, ...], Certificate, VerifyingKey]:
        """The part of a chain that lies below an anchor, that anchor, and its key."""
        for length, certificate in enumerate(chain, 1):
            anchor = self._anchors.get(certificate.issuer_id)
            if anchor and (length == 1 or anchor[0].is_root):  # only a root may delegate
                return chain[:length], *anchor
        raise ProtocolError(
            Reason.UNTRUSTED,
            f"the peer's key is not trusted, nor is the authority {chain[-1].issuer_id.hex(':', 4)}"
            f" behind its certificate: {chain[0].fingerprint}",
        )

    def _certified_key(
        self, certificate: Certificate, issuer: VerifyingKey | None, role: Role
    ) -> VerifyingKey:
        whose = f"the certificate of {certificate.subject}"
        try:
            if issuer is not None:
                certificate.verify(issuer)
        except InvalidSignature:
            complaint = f"{whose} was not signed by the authority that it names"
            raise ProtocolError(Reason.UNTRUSTED, complaint) from None
        if certificate.role is not role:
            roles = f"{certificate.role.name}, not {role.name}".lower()
            raise ProtocolError(Reason.UNTRUSTED, f"{whose} is for the role {roles}")
        try:
            return self._key_of(certificate)
        except (InvalidInput, Unavailable) as error:
            raise ProtocolError(Reason.UNTRUSTED, f"{whose} is of no use here: {error}") from None

    def _key_of(self, certificate: Certificate) -> VerifyingKey:
        return self._schemes(certificate.algorithm).load_public_key(certificate.key)

    def __repr__(self) -> str:
        pinned = [identity.name for identity in self._pinned.values()]
        authorities = [anchor.subject for anchor, _ in self._anchors.values()]
        return f"<Trust in the keys {pinned} and the authorities {authorities}>"
