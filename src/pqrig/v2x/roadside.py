"""A roadside unit on a UDP socket."""

from collections.abc import Iterable

from pqrig.channel.addresses import AddressLike, local_address, resolve_all
from pqrig.channel.configure import (
    AuthoritiesLike,
    KemLike,
    KeyLike,
    authorities_of,
    identity_of,
)
from pqrig.channel.terminal import Terminal, address_of
from pqrig.net.pump import LOOPBACK
from pqrig.protocols.endpoint import Closed, Event, Peer, ProtocolError, Reason, Received
from pqrig.protocols.identity import PublicIdentity
from pqrig.protocols.v2x.events import Agreed, Confirmed
from pqrig.protocols.v2x.rsu import LONGEST_QUEUE, Rsu
from pqrig.protocols.v2x.settings import DEFAULT_FRAME_LIMIT, DEFAULT_KEM
from pqrig.schemes.base import BytesLike
from pqrig.v2x.configure import settings_of
from pqrig.v2x.message import Message, log


class RoadsideUnit(Terminal[Message]):
    """`rsu` makes one. It answers vehicles in the background until it is closed."""

    _log = log

    def __init__(self, endpoint: Rsu, local: tuple[str, int], *, broadcast: bool) -> None:
        self._endpoint = endpoint
        self._vehicles: dict[str, tuple[Peer, PublicIdentity | None]] = {}
        super().__init__(endpoint, local=local, broadcast=broadcast, burst=LONGEST_QUEUE)

    def send(self, data: BytesLike, address: str) -> None:
        """One datagram to the vehicle that a `Message` came from. It may be lost."""

        def send(now_ns: int) -> None:
            if address not in self._vehicles:
                raise ProtocolError(Reason.CLOSED, f"no vehicle at {address} has an open session")
            self._endpoint.send(data, self._vehicles[address][0], now_ns)

        self._call(send)

    def _leave(self, now_ns: int) -> None:
        for peer, _ in self._vehicles.values():
            self._endpoint.close(peer, now_ns)

    def _handle(self, event: Event) -> None:
        match event:
            case Agreed(session_id, is_resumption, vehicle, peer):
                how = "Resumed with" if is_resumption else "Answered"
                who = vehicle.name if vehicle else "an anonymous vehicle"
                log.info("%s %s at %s: session %s", how, who, address_of(peer), session_id.hex())
            case Confirmed(identity=vehicle, peer=peer):
                self._vehicles[address_of(peer)] = peer, vehicle
            case Received(data=data, peer=peer):
                address = address_of(peer)
                self._deliver(Message(data, address, self._vehicles[address][1]))
            case Closed(peer):
                self._vehicles.pop(address_of(peer), None)


def rsu(
    *,
    key: KeyLike,
    trust: AuthoritiesLike | None = None,
    require_authentication: bool = False,
    kem: KemLike = DEFAULT_KEM,
    ephemeral: KemLike | None = None,
    frame_limit: int = DEFAULT_FRAME_LIMIT,
    host: str = LOOPBACK,
    port: int = 0,
    announce: AddressLike | Iterable[AddressLike] = (),
) -> RoadsideUnit:
    """Start a roadside unit. `key` needs a certificate with the role rsu beside it.

    With `trust`, vehicles that sign are checked; `require_authentication` refuses the others.
    Vehicles ask for the beacon; it is sent unasked only to the addresses in `announce`, which may
    be broadcast addresses. Port 0 is any free one: see the unit's `address`.
    """
    identity = identity_of(key)
    trusted = None if trust is None else authorities_of(trust)
    targets = resolve_all(announce)
    settings = settings_of(kem, ephemeral, frame_limit)
    endpoint = Rsu(
        settings,
        identity,
        trust=trusted,
        require_authentication=require_authentication,
        announce_to=targets,
        queues=True,
    )
    settings.kem.generate_many(0)  # imports NumPy now, rather than in the first rush
    return RoadsideUnit(endpoint, local_address(host, port), broadcast=bool(targets))
