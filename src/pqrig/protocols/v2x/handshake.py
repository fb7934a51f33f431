"""The cryptography of M1, M2, R1 and R2, with each message's writer beside its reader.

Nothing here remembers anything: timers, caches and policy are the endpoints'.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from pqrig.errors import InvalidCiphertext, InvalidSignature, Unsupported
from pqrig.protocols.certificates import Certificate, read_chain, write_chain
from pqrig.protocols.endpoint import ProtocolError, Reason
from pqrig.protocols.fragments import HEADER_BYTES as FRAME_HEADER_BYTES
from pqrig.protocols.fragments import ID_BYTES, object_id
from pqrig.protocols.identity import Identity, PublicIdentity
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.records import TAG_BYTES, Aead
from pqrig.protocols.schedule import HASH_BYTES, Transcript, check_mac, extract, mac
from pqrig.protocols.v2x import messages, session
from pqrig.protocols.v2x.messages import DOMAIN, NONCE_BYTES, TIME_BYTES, Kind
from pqrig.protocols.v2x.session import Session, Ticket
from pqrig.protocols.v2x.settings import Settings
from pqrig.schemes.kems import KemPrivateKey, KemPublicKey
from pqrig.wire import Reader, Writer

_M1_FIXED_BYTES = messages.HEADER_BYTES + 2 * ID_BYTES + NONCE_BYTES + TIME_BYTES + TAG_BYTES
_M2_FIXED_BYTES = messages.HEADER_BYTES + 2 * ID_BYTES + NONCE_BYTES + TIME_BYTES + HASH_BYTES
_UNOPENED = "a first message does not open: it was changed on the way, or is junk"
_UNCONFIRMED = "a reply does not confirm the key: it is forged, or was changed on the way"

# From a key's id and the certificates that came with it, if any, to whose key it is.
FindVehicle = Callable[[bytes, tuple[Certificate, ...]], PublicIdentity]


class Offer(NamedTuple):
    """What a full handshake takes from a verified beacon."""

    beacon_id: bytes
    beacon_digest: bytes
    rsu_id: bytes
    key: KemPublicKey


class Halfway(NamedTuple):
    """What both ends know after the first message. `rsu_id` is empty in a resumption."""

    request_id: bytes
    secret: bytes
    transcript: bytes
    rsu_id: bytes

    @property
    def reply_kind(self) -> Kind:
        return Kind.M2 if self.rsu_id else Kind.R2

    def __repr__(self) -> str:
        return f"<handshake {self.request_id.hex()}>"


class Claim(NamedTuple):
    """A first message's word for who sent it, not yet verified."""

    vehicle: PublicIdentity
    signature: bytes
    message: bytes

    def refusal(self) -> ProtocolError:
        complaint = f"a first message was not signed by {self.vehicle.name}, whom it names"
        return ProtocolError(Reason.BAD_SIGNATURE, complaint)


@dataclass(frozen=True, slots=True)
class Request:
    """A first message, and what its sender needs in order to read the reply."""

    message: bytes = field(repr=False)
    halfway: Halfway
    ephemeral: KemPrivateKey | None = None


def check_sizes(settings: Settings, vehicle: Identity | None = None) -> None:
    """Refuse schemes whose messages are too large, or whose reply would outweigh its request."""
    m1_bytes, m2_bytes = _M1_FIXED_BYTES + settings.kem.sizes.ciphertext, _M2_FIXED_BYTES
    if settings.ephemeral:
        m1_bytes += settings.ephemeral.sizes.public_key
        m2_bytes += settings.ephemeral.sizes.ciphertext
    messages.check_fits("a reply", m2_bytes)
    reply = messages.header(settings, Kind.M2).ljust(m2_bytes)
    drawn_bytes = sum(map(len, messages.frames(settings, reply))) - FRAME_HEADER_BYTES
    if drawn_bytes > m1_bytes:
        raise Unsupported(
            f"with {settings.suite}, a request of {m1_bytes} bytes would draw {drawn_bytes} to an"
            " unproven address: choose longer frames, or an ephemeral KEM with a shorter ciphertext"
        )
    if vehicle:
        m1_bytes += len(write_chain(Writer(), vehicle.chain).finish())
        m1_bytes += vehicle.key.scheme.sizes.signature
    messages.check_fits("a vehicle's first message", m1_bytes)


def write_m1(
    settings: Settings,
    offer: Offer,
    vehicle: Identity | None,
    *,
    with_chain: bool,
    now_ns: int,
    randomness: Randomness,
) -> Request:
    shared, ciphertext = randomness.encapsulate(offer.key)
    ephemeral = randomness.generate(settings.ephemeral) if settings.ephemeral else None
    clear = b"".join(
        (
            messages.header(settings, Kind.M1),
            offer.beacon_id,
            randomness.take(NONCE_BYTES),
            messages.timestamp(now_ns),
            ciphertext,
            ephemeral.public_key.to_bytes() if ephemeral else b"",
        )
    )
    transcript = _hash(offer.beacon_digest, clear)
    secret = extract(transcript, shared)
    if vehicle is None:
        inside = randomness.take(ID_BYTES)
    else:
        digest = vehicle.public.digest
        writer = write_chain(Writer().raw(digest[:ID_BYTES]), vehicle.chain if with_chain else ())
        inside = writer.raw(randomness.sign(vehicle.key, _claim(transcript, digest))).finish()
    sealed = bytes(_m1_cipher(secret).seal(0, b"", inside))
    message = clear + sealed
    halfway = Halfway(object_id(message), secret, _hash(transcript, sealed), offer.rsu_id)
    return Request(message, halfway, ephemeral)


@dataclass(frozen=True, slots=True)
class M1:
    """Parsed, which is cheap, but not yet opened."""

    beacon_id: bytes
    stamp: bytes
    ciphertext: bytes
    ephemeral_key: bytes
    clear: bytes
    sealed: bytes

    @classmethod
    def read(cls, settings: Settings, message: bytes) -> Self:
        reader = messages.reading(settings, Kind.M1, message)
        beacon_id, _nonce = reader.raw(ID_BYTES), reader.raw(NONCE_BYTES)
        stamp, ciphertext = reader.raw(TIME_BYTES), reader.raw(settings.kem.sizes.ciphertext)
        key = reader.raw(settings.ephemeral.sizes.public_key if settings.ephemeral else 0)
        sealed = reader.raw(max(reader.remaining, ID_BYTES + TAG_BYTES))
        return cls(beacon_id, stamp, ciphertext, key, message[: -len(sealed)], sealed)

    def open(
        self, request_id: bytes, offer: Offer, key: KemPrivateKey, find: FindVehicle | None
    ) -> tuple[Halfway, PublicIdentity | None]:
        """With no way to `find` a vehicle's key, a signed message counts as anonymous."""
        try:
            shared = key.decapsulate(self.ciphertext)
        except InvalidCiphertext:
            raise ProtocolError(Reason.BAD_TAG, _UNOPENED) from None
        halfway, claim = self.unseal(request_id, offer, shared, find)
        if claim is None:
            return halfway, None
        try:
            claim.vehicle.key.verify(claim.signature, claim.message)
        except InvalidSignature:
            raise claim.refusal() from None
        return halfway, claim.vehicle

    def unseal(
        self, request_id: bytes, offer: Offer, shared: bytes, find: FindVehicle | None
    ) -> tuple[Halfway, Claim | None]:
        """All of `open` that lies between decapsulating and verifying."""
        transcript = _hash(offer.beacon_digest, self.clear)
        secret = extract(transcript, shared)
        try:
            inside = _m1_cipher(secret).open(0, b"", self.sealed)
        except ProtocolError:
            raise ProtocolError(Reason.BAD_TAG, _UNOPENED) from None
        claim = _read_claim(inside, transcript, find) if find and len(inside) > ID_BYTES else None
        return Halfway(request_id, secret, _hash(transcript, self.sealed), offer.rsu_id), claim


def _read_claim(inside: bytes, transcript: bytes, find: FindVehicle) -> Claim:
    reader = Reader(inside, "a vehicle's claim")
    key_id = reader.raw(ID_BYTES)
    vehicle = find(key_id, read_chain(reader))
    if key_id != vehicle.digest[:ID_BYTES]:
        raise ProtocolError(Reason.MALFORMED, "a vehicle's id is not that of its certificate")
    return Claim(vehicle, reader.rest(), _claim(transcript, vehicle.digest))


def write_r1(settings: Settings, ticket: Ticket, now_ns: int, randomness: Randomness) -> Request:
    clear = messages.header(settings, Kind.R1) + ticket.id
    clear += randomness.take(NONCE_BYTES) + messages.timestamp(now_ns)
    message = clear + mac(DOMAIN.expand(ticket.secret, b"binder"), clear)
    return Request(message, _resumed(ticket, message))


@dataclass(frozen=True, slots=True)
class R1:
    ticket_id: bytes
    stamp: bytes
    message: bytes

    @classmethod
    def read(cls, settings: Settings, message: bytes) -> Self:
        reader = messages.reading(settings, Kind.R1, message)
        ticket_id, _nonce = reader.raw(session.ID_BYTES), reader.raw(NONCE_BYTES)
        stamp, _binder = reader.raw(TIME_BYTES), reader.raw(HASH_BYTES)
        reader.finish()
        return cls(ticket_id, stamp, message)

    def open(self, ticket: Ticket) -> Halfway:
        clear, binder = self.message[:-HASH_BYTES], self.message[-HASH_BYTES:]
        complaint = "a resumption was not made by the ticket's owner"
        check_mac(DOMAIN.expand(ticket.secret, b"binder"), clear, binder, complaint)
        return _resumed(ticket, self.message)


def write_reply(
    settings: Settings, halfway: Halfway, ephemeral_key: bytes, now_ns: int, randomness: Randomness
) -> tuple[bytes, Session]:
    """M2 or R2, and the unit's session."""
    shared = ciphertext = b""
    if settings.ephemeral and ephemeral_key:
        key = settings.ephemeral.load_public_key(ephemeral_key)
        shared, ciphertext = randomness.encapsulate(key)
    nonce = randomness.take(NONCE_BYTES)
    clear = messages.header(settings, halfway.reply_kind) + halfway.request_id + halfway.rsu_id
    clear += nonce + messages.timestamp(now_ns) + ciphertext
    secret, transcript = _finish(halfway, clear, nonce, shared)
    confirmation = mac(DOMAIN.expand(secret, b"confirm"), transcript)
    return clear + confirmation, Session(secret, transcript, is_vehicle=False)


def read_reply(settings: Settings, request: Request, message: bytes, now_ns: int) -> Session:
    """The vehicle's session."""
    halfway, ephemeral = request.halfway, request.ephemeral
    reader = messages.reading(settings, halfway.reply_kind, message)
    if reader.raw(ID_BYTES + len(halfway.rsu_id)) != halfway.request_id + halfway.rsu_id:
        raise ProtocolError(Reason.UNEXPECTED, "a reply answers another request")
    nonce, stamp = reader.raw(NONCE_BYTES), reader.raw(TIME_BYTES)
    ciphertext = reader.raw(ephemeral.scheme.sizes.ciphertext if ephemeral else 0)
    confirmation = reader.raw(HASH_BYTES)
    reader.finish()
    messages.check_fresh(settings, stamp, now_ns)
    try:
        shared = ephemeral.decapsulate(ciphertext) if ephemeral else b""
    except InvalidCiphertext:
        raise ProtocolError(Reason.BAD_TAG, _UNCONFIRMED) from None
    secret, transcript = _finish(halfway, message[:-HASH_BYTES], nonce, shared)
    check_mac(DOMAIN.expand(secret, b"confirm"), transcript, confirmation, _UNCONFIRMED)
    return Session(secret, transcript, is_vehicle=True)


def _hash(so_far: bytes, part: bytes) -> bytes:
    """The transcript is a chain of hashes, so a forged reply leaves no trace in it."""
    return Transcript(DOMAIN).add(so_far + part)


def _m1_cipher(secret: bytes) -> Aead:
    """The clear part of M1 is in the secret, so it need not be associated data too."""
    return Aead(DOMAIN, DOMAIN.expand(secret, b"m1"))


def _claim(transcript: bytes, vehicle_digest: bytes) -> bytes:
    return DOMAIN.labelled(b"vehicle", transcript + vehicle_digest)


def _resumed(ticket: Ticket, message: bytes) -> Halfway:
    transcript = _hash(bytes(HASH_BYTES), message)
    return Halfway(object_id(message), extract(transcript, ticket.secret), transcript, b"")


def _finish(halfway: Halfway, clear: bytes, nonce: bytes, shared: bytes) -> tuple[bytes, bytes]:
    secret = extract(nonce, DOMAIN.expand(halfway.secret, b"next") + shared)
    return secret, _hash(halfway.transcript, clear)
