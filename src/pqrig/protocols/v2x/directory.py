"""The roadside units that a vehicle has heard and verified, and which of them to use."""

from dataclasses import dataclass

from pqrig.protocols.endpoint import SECOND_NS, Peer, ProtocolError, Reason, to_ns
from pqrig.protocols.expiring import Expiring
from pqrig.protocols.fragments import ID_FIELD, object_id
from pqrig.protocols.identity import PublicIdentity
from pqrig.protocols.trust import Trust
from pqrig.protocols.v2x.beacons import Beacon, accept_certificate
from pqrig.protocols.v2x.handshake import Offer
from pqrig.protocols.v2x.messages import Kind
from pqrig.protocols.v2x.settings import Settings

_CAPACITY = 16
_CERTIFICATE_NS = 3600 * SECOND_NS  # then it is verified again
_SILENT_BEACONS = 4  # so many missed in a row, and a unit is probably out of range
_BEACON, _CERTIFICATE = Kind.BEACON.value, Kind.CERTIFICATE.value


@dataclass(slots=True, kw_only=True)
class Station:
    """A unit at an address. Anyone can repeat a beacon, so only an answer proves the address."""

    peer: Peer
    rsu: PublicIdentity
    beacon: Beacon
    offer: Offer
    first_heard_ns: int
    heard_ns: int
    standing: int = 0  # 1 after an answer, and below zero by the failures in a row


class Directory:
    def __init__(self, settings: Settings, trust: Trust, name: str | None) -> None:
        self._settings, self._trust, self._name = settings, trust, name
        self._certified: Expiring[bytes, PublicIdentity] = Expiring(_CAPACITY)
        self._stations: dict[Peer, Station] = {}
        self._unverified: Expiring[bytes, tuple[Beacon, Peer]] = Expiring(_CAPACITY)

    def knows(self, frame: bytes, peer: Peer, now_ns: int) -> bool:
        """Whether the frame repeats what is verified already. Nearly all frames end here."""
        if frame and frame[0] == _BEACON:
            station = self._stations.get(peer)
            if station is None or station.beacon.id != frame[ID_FIELD]:
                return False
            station.heard_ns = now_ns
            return True
        if frame and frame[0] == _CERTIFICATE:
            return self._certified.get(frame[ID_FIELD], now_ns) is not None
        return False

    def add_certificate(self, message: bytes, now_ns: int) -> Station | None:
        """Give the station whose beacon was waiting for it, if any."""
        rsu = accept_certificate(self._settings, self._trust, message, now_ns)
        if self._name not in (None, rsu.name):
            raise ProtocolError(Reason.UNTRUSTED, f"the unit is {rsu.name}, not {self._name}")
        certificate_id = object_id(message)
        self._certified.put(certificate_id, rsu, now_ns + _CERTIFICATE_NS)
        waiting = self._unverified.get(certificate_id, now_ns)
        self._unverified.discard(certificate_id)
        return self._admit(*waiting, rsu, now_ns) if waiting else None

    def add_beacon(self, message: bytes, peer: Peer, now_ns: int) -> Station | None:
        """Give the new station, unless the beacon must wait for its certificate."""
        beacon = Beacon.read(self._settings, message)
        beacon.check_current(self._settings, now_ns)
        if rsu := self._certified.get(beacon.certificate_id, now_ns):
            return self._admit(beacon, peer, rsu, now_ns)
        self._unverified.put(beacon.certificate_id, (beacon, peer), beacon.until_ns)
        return None

    def choose(self, now_ns: int) -> Station | None:
        """The best station with a current beacon. One whose trust has ended is an error, once."""
        current = [each for each in self._stations.values() if now_ns <= each.beacon.until_ns]
        if not current:
            return None
        best = max(current, key=lambda each: self._merit(each, now_ns))
        try:
            self._trust.check_current(best.rsu, now_ns)
        except ProtocolError:
            self.forget(best)
            raise
        return best

    def newest(self, station: Station) -> Station:
        """What has since been verified at this station's address, or else the station itself."""
        return self._stations.get(station.peer, station)

    def forget(self, station: Station) -> None:
        self._stations.pop(station.peer, None)

    def _admit(self, beacon: Beacon, peer: Peer, rsu: PublicIdentity, now_ns: int) -> Station:
        self._trust.check_current(rsu, now_ns)
        known, standing, first_heard_ns = self._stations.get(peer), 0, now_ns
        if known and known.beacon.rsu_id == beacon.rsu_id:
            if beacon.not_before_s < known.beacon.not_before_s:
                raise ProtocolError(Reason.STALE, f"{rsu.name} has sent a newer beacon than this")
            standing, first_heard_ns = known.standing, known.first_heard_ns
        beacon.verify(self._settings, rsu)
        key = self._settings.kem.load_public_key(beacon.key)
        offer = Offer(beacon.id, beacon.digest(self._settings, rsu), beacon.rsu_id, key)
        if not known and len(self._stations) == _CAPACITY:
            self.forget(min(self._stations.values(), key=lambda each: self._merit(each, now_ns)))
        self._stations[peer] = Station(
            peer=peer,
            rsu=rsu,
            beacon=beacon,
            offer=offer,
            first_heard_ns=first_heard_ns,
            heard_ns=now_ns,
            standing=standing,
        )
        return self._stations[peer]

    def _merit(self, station: Station, now_ns: int) -> tuple[bool, int, int]:
        """Of equals the one known longest, or whoever repeated a beacon last would always win."""
        silence_ns = _SILENT_BEACONS * to_ns(self._settings.timers.beacon_every_s)
        if now_ns - station.heard_ns <= silence_ns:
            return True, station.standing, -station.first_heard_ns
        return False, station.standing, station.heard_ns
