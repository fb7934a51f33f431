"""What a vehicle signs with, until it changes to the next."""

from dataclasses import dataclass
from typing import NamedTuple

from pqrig.errors import InvalidInput, InvalidKey
from pqrig.protocols.certificates import Role
from pqrig.protocols.identity import Identity
from pqrig.protocols.v2v import dot2_certificates
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.framing import check_scheme
from pqrig.schemes.signatures import SigningKey


class Classical(NamedTuple):
    """An ECDSA key, and its IEEE 1609.2 certificate."""

    key: SigningKey
    certificate: dot2_certificates.Certificate


@dataclass(frozen=True)
class Pseudonym:
    """A post-quantum identity, an ECDSA one for the baseline, or both for hybrid mode."""

    identity: Identity | None = None
    classical: Classical | None = None

    def __post_init__(self) -> None:
        if identity := self.identity:
            check_scheme(identity.key.scheme.name)
            if identity.key.scheme.name == ECDSA:
                raise InvalidKey(f"the key of {identity.name} is not a post-quantum one")
            if not identity.chain or identity.chain[0].role is not Role.VEHICLE:
                raise InvalidKey(
                    f"{identity.name} needs a certificate with the role vehicle beside its key:"
                    " see `pqrig ca issue --role vehicle`"
                )
        elif not self.classical:
            raise InvalidInput("a pseudonym needs a key")
        if (pair := self.classical) and (
            pair.key.public_key.to_bytes() != pair.certificate.public_key
        ):
            raise InvalidKey("the IEEE 1609.2 certificate is for another key")

    @property
    def id(self) -> bytes:
        """Of the certificate by which receivers name this signer."""
        if self.identity:
            return self.identity.chain[0].id
        assert self.classical
        return self.classical.certificate.id
