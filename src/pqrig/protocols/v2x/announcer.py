"""A roadside unit's key epochs, and how their beacons reach vehicles."""

import hmac
from collections.abc import Iterable
from dataclasses import dataclass

from pqrig.protocols.endpoint import SECOND_NS, Event, Peer, ProtocolError, Reason, Transmit, to_ns
from pqrig.protocols.expiring import Expiring
from pqrig.protocols.identity import Identity, PublicIdentity
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.schedule import HASH_BYTES, mac
from pqrig.protocols.v2x import beacons, messages
from pqrig.protocols.v2x.events import EpochBegan
from pqrig.protocols.v2x.handshake import Offer
from pqrig.protocols.v2x.messages import COOKIE_BYTES, Kind
from pqrig.protocols.v2x.settings import Settings
from pqrig.schemes.kems import KemPrivateKey

_VEHICLES = 1024
_COOKIE_NS = 10 * SECOND_NS


@dataclass(frozen=True, slots=True)
class Epoch:
    offer: Offer
    key: KemPrivateKey
    until_ns: int
    vehicles: Expiring[bytes, PublicIdentity]  # who need not send their certificates again


class Announcer:
    def __init__(
        self, settings: Settings, identity: Identity, to: Iterable[Peer], randomness: Randomness
    ) -> None:
        self._settings, self._identity, self._randomness = settings, identity, randomness
        self._to = tuple(to)
        certificate = beacons.certificate_message(settings, identity)
        messages.check_fits("the unit's certificates", len(certificate))
        signed_bytes = settings.kem.sizes.public_key + identity.key.scheme.sizes.signature
        messages.check_fits("a beacon", beacons.FIXED_BYTES + signed_bytes)
        self._certificate_frames = messages.frames(settings, certificate)
        self._beacon_frames: list[bytes] = []
        self._epochs: dict[bytes, Epoch] = {}
        self._count = 0
        self._cookie_key = randomness.take(HASH_BYTES)
        self._next_epoch_ns = self._next_beacon_ns = self._next_certificate_ns = 0
        self.deadline_ns = 0

    def epoch(self, beacon_id: bytes, now_ns: int) -> Epoch:
        epoch = self._epochs.get(beacon_id)
        if epoch is None or now_ns >= epoch.until_ns:
            raise ProtocolError(Reason.STALE, "a first message is for a key that is not current")
        return epoch

    def poll(self, now_ns: int) -> list[Transmit | Event]:
        timers = self._settings.timers
        output: list[Transmit | Event] = []
        self._epochs = {key: each for key, each in self._epochs.items() if now_ns < each.until_ns}
        if now_ns >= self._next_epoch_ns:
            output.append(self._begin_epoch(now_ns))
            self._next_epoch_ns, self._next_beacon_ns = now_ns + to_ns(timers.epoch_s), now_ns
        frames = []
        if now_ns >= self._next_certificate_ns:
            frames += self._certificate_frames
            self._next_certificate_ns = now_ns + to_ns(timers.certificate_every_s)
        if now_ns >= self._next_beacon_ns:
            frames += self._beacon_frames
            self._next_beacon_ns = now_ns + to_ns(timers.beacon_every_s)
        output += (Transmit(frame, peer) for peer in self._to for frame in frames)
        due_ns = [self._next_epoch_ns, *(each.until_ns for each in self._epochs.values())]
        if self._to:
            due_ns += self._next_beacon_ns, self._next_certificate_ns
        self.deadline_ns = min(due_ns)
        return output

    def challenge(self, hello: bytes, peer: Peer, now_ns: int) -> list[bytes] | None:
        """A cookie as short as the hello, unless that holds one and so proves its address."""
        cookie = mac(self._cookie_key, repr((peer, now_ns // _COOKIE_NS)).encode())[:COOKIE_BYTES]
        if len(hello) != messages.HEADER_BYTES + COOKIE_BYTES:
            raise ProtocolError(Reason.MALFORMED, "a hello has the wrong length")
        if hmac.compare_digest(hello[messages.HEADER_BYTES :], cookie):
            return None
        # The header is not checked, so that a vehicle with another suite learns of the mismatch.
        return messages.frames(
            self._settings, messages.header(self._settings, Kind.COOKIE) + cookie
        )

    @property
    def frames(self) -> list[bytes]:
        return self._certificate_frames + self._beacon_frames

    def _begin_epoch(self, now_ns: int) -> EpochBegan:
        settings, timers = self._settings, self._settings.timers
        key = self._randomness.generate(settings.kem)
        self._count += 1
        beacon = beacons.Beacon.sign(
            settings,
            self._identity,
            key.public_key.to_bytes(),
            epoch=self._count,
            now_ns=now_ns,
            randomness=self._randomness,
        )
        digest = beacon.digest(settings, self._identity.public)
        offer = Offer(beacon.id, digest, beacon.rsu_id, key.public_key)
        # A vehicle may start at the beacon's last moment, by a slow clock, and then resend.
        until_ns = beacon.until_ns + to_ns(timers.freshness_s + timers.give_up_s)
        self._epochs[beacon.id] = Epoch(offer, key, until_ns, Expiring(_VEHICLES))
        self._beacon_frames = messages.frames(settings, beacon.message)
        return EpochBegan(self._count)
