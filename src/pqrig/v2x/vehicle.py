"""A vehicle's on-board unit on a UDP socket."""

import asyncio
from dataclasses import dataclass
from typing import Any

from pqrig.channel.addresses import AddressLike, parse_address, resolve
from pqrig.channel.configure import AuthoritiesLike, KemLike, KeyLike, authorities_of, identity_of
from pqrig.channel.terminal import Terminal, address_of
from pqrig.errors import InvalidInput
from pqrig.protocols.endpoint import SECOND_NS, Event, Failed, Received
from pqrig.protocols.identity import PublicIdentity
from pqrig.protocols.v2x.events import Agreed, Resent, Started
from pqrig.protocols.v2x.obu import Obu
from pqrig.protocols.v2x.settings import DEFAULT_FRAME_LIMIT, DEFAULT_KEM
from pqrig.schemes.base import BytesLike
from pqrig.v2x.configure import settings_of
from pqrig.v2x.message import Message, log


@dataclass(frozen=True, kw_only=True)
class Handshake:
    """Times are measured. `latency_s` runs from starting the first message to accepting the reply;
    `waited_s`, the wait for a verified beacon, comes before it. `session_id` is no secret.
    """

    rsu: PublicIdentity
    address: str
    session_id: bytes
    is_resumption: bool
    waited_s: float
    latency_s: float
    resends: int


class Vehicle(Terminal[Message]):
    """`obu` makes one. `handshake` describes its latest session, which lasts five minutes."""

    handshake: Handshake

    _log = log

    def __init__(self, endpoint: Obu, **where: Any) -> None:
        self._endpoint = endpoint
        self._turn = asyncio.Lock()
        self._outcome: asyncio.Future[Handshake] | None = None
        self._waited_ns = self._asked_ns = self._resends = 0
        super().__init__(endpoint, **where)

    def reconnect(self, *, resume: bool = True) -> Handshake:
        """Replace the session: by its ticket if `resume` and the unit allow, or else in full."""
        return self._background.run(self._connect(resume))

    def send(self, data: BytesLike) -> None:
        """One datagram to the unit. It may be lost."""
        self._call(lambda _: self._endpoint.send(data))

    async def _connect(self, resume: bool) -> Handshake:
        async with self._turn:
            self._outcome = asyncio.get_running_loop().create_future()
            self._asked_ns, self._resends = self._driver.now_ns(), 0
            self._endpoint.connect(self._asked_ns, resume=resume)
            self._driver.pump()
            return await self._outcome

    def _leave(self, now_ns: int) -> None:
        self._endpoint.close()

    def _handle(self, event: Event) -> None:
        waiting = self._outcome if self._outcome and not self._outcome.done() else None
        match event:
            case Started(waited_ns=waited_ns, is_fallback=False):
                self._waited_ns = waited_ns
            case Resent():
                self._resends += 1
            case Agreed(session_id, is_resumption, PublicIdentity() as unit, peer):
                latency_ns = self._driver.now_ns() - self._asked_ns - self._waited_ns
                self.handshake = Handshake(
                    rsu=unit,
                    address=address_of(peer),
                    session_id=session_id,
                    is_resumption=is_resumption,
                    waited_s=self._waited_ns / SECOND_NS,
                    latency_s=latency_ns / SECOND_NS,
                    resends=self._resends,
                )
                if waiting:
                    waiting.set_result(self.handshake)
            case Failed(error) if waiting:
                waiting.set_exception(error)
            case Received(data=data):
                self._deliver(Message(data, self.handshake.address, self.handshake.rsu))


def obu(
    address: AddressLike | None = None,
    *,
    trust: AuthoritiesLike,
    key: KeyLike | None = None,
    peer: str | None = None,
    kem: KemLike = DEFAULT_KEM,
    ephemeral: KemLike | None = None,
    frame_limit: int = DEFAULT_FRAME_LIMIT,
    listen: AddressLike | None = None,
) -> Vehicle:
    """Agree on a key with the unit at `address`, or with one whose beacons arrive at `listen`.

    `trust` is the authority's certificate, and `peer` the only unit's name to accept. With `key`,
    which needs a certificate with the role vehicle, the vehicle signs; without, it is anonymous.
    """
    where: dict[str, Any]
    if address is not None and listen is None:
        ask = [resolve(address)]
        where = {"remote": ask[0][:2]}
    elif listen is not None and address is None:
        ask, where = [], {"local": parse_address(listen)}
    else:
        raise InvalidInput("give either a unit's address, or one at which to listen for beacons")
    endpoint = Obu(
        settings_of(kem, ephemeral, frame_limit),
        authorities_of(trust),
        identity=None if key is None else identity_of(key),
        rsu_name=peer,
        ask=ask,
    )
    vehicle = Vehicle(endpoint, **where)
    try:
        vehicle.reconnect()
    except BaseException:
        vehicle.close()
        raise
    return vehicle
