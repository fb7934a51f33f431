"""A root and an intermediate for each of a suite's schemes, in memory: for simulations."""

from pqrig.protocols.certificates import Certificate, RevocationList, Role, SchemeLookup
from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.identity import Identity
from pqrig.protocols.nbiot.proofs import Credentials
from pqrig.protocols.nbiot.settings import Suite
from pqrig.protocols.randomness import SYSTEM, Randomness
from pqrig.protocols.trust import Trust
from pqrig.schemes import registry

_YEAR_S = 365 * 86_400


class Pki:
    def __init__(
        self,
        suite: Suite,
        now_ns: int,
        *,
        schemes: SchemeLookup = registry.signature,
        randomness: Randomness = SYSTEM,
    ) -> None:
        self._schemes, self._randomness = schemes, randomness
        self._now_s, self._serial = now_ns // SECOND_NS, 0
        self.roots = tuple(self.certify(None, "root", Role.AUTHORITY, s) for s in suite.signatures)
        self.issuers = tuple(self.certify(root, "issuer", Role.AUTHORITY) for root in self.roots)

    def trust(self) -> Trust:
        return Trust([root.chain[0] for root in self.roots], schemes=self._schemes)

    def issue(self, name: str, role: Role, valid_s: int = 20 * _YEAR_S) -> Credentials:
        return tuple(self.certify(each, name, role, valid_s=valid_s) for each in self.issuers)

    def revocation(self, certificate: Certificate) -> RevocationList:
        [issuer] = [a for a in self.roots + self.issuers if certificate.names_issuer(a.chain[0])]
        return RevocationList.issue(
            issuer.key, [certificate.serial], issued_s=self._now_s, randomness=self._randomness
        )

    def certify(
        self,
        issuer: Identity | None,
        name: str,
        role: Role,
        scheme: str = "",
        *,
        valid_s: int = 20 * _YEAR_S,
    ) -> Identity:
        """A new key, by default of its issuer's scheme. Without an issuer it certifies itself."""
        signer = self._schemes(scheme or (issuer.key.scheme.name if issuer else ""))
        key = signer.from_seed(self._randomness.take(signer.sizes.seed or 0))
        self._serial += 1
        certificate = Certificate.issue(
            issuer.key if issuer else key,
            key.public_key,
            subject=name,
            role=role,
            serial=self._serial,
            not_before_s=self._now_s - 86_400,
            not_after_s=self._now_s + valid_s,
            randomness=self._randomness,
        )
        above = issuer.chain if issuer and not issuer.chain[0].is_root else ()
        return Identity(name, key, chain=(certificate, *above))
