"""The authority of a simulation, which certifies everyone beforehand."""

from pqrig.protocols.certificates import Certificate, Role, SchemeLookup
from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.identity import Identity
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.trust import Trust
from pqrig.schemes.signatures import SigningKey
from pqrig.sim.clock import START_NS

_VALID_S = 7 * 86_400  # either side of the start


class Credentials:
    """If `schemes` is a ledger's, whoever uses its keys or its `trust` is charged."""

    def __init__(self, signature: str, schemes: SchemeLookup, randomness: Randomness) -> None:
        self._scheme, self._randomness = schemes(signature), randomness
        self._serial = 0
        self._key = self._new_key()
        root = self._certify(self._key, "ca", Role.AUTHORITY)
        self.trust = Trust([root], schemes=schemes)

    def issue(self, name: str, role: Role) -> Identity:
        key = self._new_key()
        return Identity(name, key, chain=(self._certify(key, name, role),))

    def _new_key(self) -> SigningKey:
        if size := self._scheme.sizes.seed:
            return self._scheme.from_seed(self._randomness.take(size))
        return self._scheme.generate()

    def _certify(self, key: SigningKey, name: str, role: Role) -> Certificate:
        self._serial += 1
        return Certificate.issue(
            self._key,
            key.public_key,
            subject=name,
            role=role,
            serial=self._serial,
            not_before_s=START_NS // SECOND_NS - _VALID_S,
            not_after_s=START_NS // SECOND_NS + _VALID_S,
            randomness=self._randomness,
        )
