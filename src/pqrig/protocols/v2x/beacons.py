"""What a roadside unit announces: its certificates, and a signed key for each epoch."""

import hashlib
from dataclasses import dataclass, field
from typing import Self

from pqrig.errors import InvalidKey, InvalidSignature
from pqrig.protocols.certificates import Role, read_chain, write_chain
from pqrig.protocols.endpoint import SECOND_NS, ProtocolError, Reason, to_ns
from pqrig.protocols.fragments import ID_BYTES, object_id
from pqrig.protocols.identity import Identity, PublicIdentity
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.trust import Trust, utc
from pqrig.protocols.v2x.messages import DOMAIN, Kind, header, reading
from pqrig.protocols.v2x.settings import Settings
from pqrig.wire import Writer

FIXED_BYTES = 32  # a beacon without its key and signature


def check_certified(identity: Identity, role: Role) -> None:
    if not identity.chain or identity.chain[0].role is not role:
        name = role.name.lower()
        raise InvalidKey(
            f"{identity.name} needs a certificate with the role {name} beside its key:"
            f" `pqrig ca issue --role {name}` makes one"
        )


def certificate_message(settings: Settings, identity: Identity) -> bytes:
    return write_chain(Writer().raw(header(settings, Kind.CERTIFICATE)), identity.chain).finish()


def accept_certificate(
    settings: Settings, trust: Trust, message: bytes, now_ns: int
) -> PublicIdentity:
    reader = reading(settings, Kind.CERTIFICATE, message)
    chain = read_chain(reader)
    reader.finish()
    return trust.accept_chain(chain, Role.RSU, now_ns)


@dataclass(frozen=True, slots=True, kw_only=True)
class Beacon:
    """As it was sent: nothing in it counts before `verify`."""

    id: bytes
    rsu_id: bytes
    epoch: int
    not_before_s: int
    not_after_s: int
    certificate_id: bytes
    key: bytes = field(repr=False)
    signature: bytes = field(repr=False)
    message: bytes = field(repr=False)

    @classmethod
    def sign(
        cls,
        settings: Settings,
        identity: Identity,
        key: bytes,
        *,
        epoch: int,
        now_ns: int,
        randomness: Randomness,
    ) -> Self:
        now_s = now_ns // SECOND_NS
        writer = Writer().raw(header(settings, Kind.BEACON)).raw(identity.public.digest[:ID_BYTES])
        writer.uint(epoch, 4).uint(now_s, 4).uint(now_s + settings.timers.validity_s, 4)
        body = writer.raw(object_id(certificate_message(settings, identity))).raw(key).finish()
        return cls.read(settings, body + randomness.sign(identity.key, _signed(settings, body)))

    @classmethod
    def read(cls, settings: Settings, message: bytes) -> Self:
        reader = reading(settings, Kind.BEACON, message)
        return cls(
            id=object_id(message),
            rsu_id=reader.raw(ID_BYTES),
            epoch=reader.uint(4),
            not_before_s=reader.uint(4),
            not_after_s=reader.uint(4),
            certificate_id=reader.raw(ID_BYTES),
            key=reader.raw(settings.kem.sizes.public_key),
            signature=reader.rest(),
            message=message,
        )

    @property
    def until_ns(self) -> int:
        return (self.not_after_s + 1) * SECOND_NS - 1

    def check_current(self, settings: Settings, now_ns: int) -> None:
        earliest_ns = self.not_before_s * SECOND_NS - to_ns(settings.timers.freshness_s)
        if not earliest_ns <= now_ns <= self.until_ns:
            raise ProtocolError(
                Reason.STALE,
                f"a beacon is valid from {utc(self.not_before_s)} to {utc(self.not_after_s)},"
                f" and it is now {utc(now_ns // SECOND_NS)}",
            )

    def verify(self, settings: Settings, rsu: PublicIdentity) -> None:
        body = self.message[: FIXED_BYTES + len(self.key)]
        try:
            rsu.key.verify(self.signature, _signed(settings, body))
        except InvalidSignature:
            complaint = f"a beacon was not signed by {rsu.name}, whom it names"
            raise ProtocolError(Reason.BAD_SIGNATURE, complaint) from None
        if self.rsu_id != rsu.digest[:ID_BYTES]:
            raise ProtocolError(Reason.UNTRUSTED, f"{rsu.name} signed another unit's beacon")

    def digest(self, settings: Settings, rsu: PublicIdentity) -> bytes:
        """Where the transcript of each handshake under this beacon starts."""
        return hashlib.sha256(_signed(settings, rsu.digest + self.message)).digest()


def _signed(settings: Settings, body: bytes) -> bytes:
    return DOMAIN.labelled(b"beacon", Writer().text(settings.suite, 2).raw(body).finish())
