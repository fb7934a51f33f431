"""The authorities of a simulation, which certify each pseudonym when it is needed."""

from pqrig.protocols.certificates import Role, SchemeLookup
from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.v2v import dot2_certificates
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.pseudonyms import Classical, Pseudonym
from pqrig.protocols.v2v.receiver import Receiver
from pqrig.sim.clock import START_NS
from pqrig.sim.credentials import Credentials

_VALID = {"start_s": START_NS // SECOND_NS - 3600, "hours": 7 * 24}


class Fleet:
    """A post-quantum authority signs with the same scheme as its vehicles."""

    def __init__(
        self, signature: str, hybrid: bool, schemes: SchemeLookup, randomness: Randomness
    ) -> None:
        self._schemes, self._issued = schemes, 0
        self._own = None if signature == ECDSA else Credentials(signature, schemes, randomness)
        self._root = None
        if hybrid or signature == ECDSA:
            key = schemes(ECDSA).generate()
            self._root = Classical(
                key, dot2_certificates.issue(key.public_key, key, None, **_VALID)
            )

    def issue(self) -> Pseudonym:
        self._issued += 1
        identity = self._own.issue(f"{self._issued:08x}", Role.VEHICLE) if self._own else None
        if self._root is None:
            return Pseudonym(identity)
        key = self._schemes(ECDSA).generate()
        certificate = dot2_certificates.issue(
            key.public_key, self._root.key, self._root.certificate, **_VALID
        )
        return Pseudonym(identity, Classical(key, certificate))

    def receiver(self) -> Receiver:
        """One that demands every signature that this fleet makes."""
        roots = [self._root.certificate] if self._root else []
        return Receiver(self._own.trust if self._own else None, roots, self._schemes)
