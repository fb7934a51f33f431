"""Receives safety messages on a UDP socket."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from pqrig.channel.addresses import local_address
from pqrig.channel.configure import AuthoritiesLike
from pqrig.channel.terminal import Terminal, address_of
from pqrig.net.pump import LOOPBACK
from pqrig.protocols.endpoint import SECOND_NS, Event, Peer, Transmit
from pqrig.protocols.v2v import bsm, dot2
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.receiver import BATCH, Asked, Receiver, Verified
from pqrig.schemes.base import BytesLike
from pqrig.v2v.credentials import receiver_of
from pqrig.wire import Malformed

log = logging.getLogger("pqrig.v2v")


@dataclass(frozen=True, kw_only=True)
class Message:
    """A verified message. Angles are in degrees, and what it does not give is None.

    `signer` is the certificate's id in hex, and `name` its subject, which ECDSA's do not have.
    If both signatures of a hybrid message were verified, these are of the post-quantum one.
    `signature` names what was verified. `age_s` is by this end's clock, so it includes any skew.
    """

    time: datetime
    latitude: float | None
    longitude: float | None
    speed_m_s: float | None
    heading: float | None
    signer: str
    name: str | None
    signature: str
    age_s: float
    address: str
    payload: bytes


class _Dated:
    """A receiver that goes by the system's date, as senders do.

    The driver's clock misses a suspension or a correction, and all messages would then be stale.
    This one never runs backwards, which would make forgotten messages fresh again.
    """

    def __init__(self, receiver: Receiver) -> None:
        self._receiver, self._latest_ns = receiver, 0

    def now_ns(self) -> int:
        self._latest_ns = max(self._latest_ns, time.time_ns())
        return self._latest_ns

    def receive(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        self._receiver.receive(data, peer, self.now_ns())

    def poll(self, now_ns: int) -> list[Transmit | Event]:
        return self._receiver.poll(self.now_ns())

    def deadline_ns(self) -> None:
        """A receiver has no timer."""


class Listener(Terminal[Message]):
    """`listen` makes one. It verifies in the background until it is closed."""

    _log = log

    def __init__(self, receiver: Receiver, local: tuple[str, int]) -> None:
        self._receiver, self._dated = receiver, _Dated(receiver)
        self._on_wanted: Callable[[bytes], None] = lambda wanted: None
        super().__init__(self._dated, local=local, burst=BATCH)

    def _wanted(self) -> bytes:
        if self._is_closed:
            return b""
        return self._call(lambda _: self._receiver.wanted(self._dated.now_ns()))

    def _leave(self, now_ns: int) -> None:
        """It has no sessions."""

    def _handle(self, event: Event) -> None:
        if isinstance(event, Asked):
            self._on_wanted(event.wanted)
        if not isinstance(event, Verified):
            return
        try:
            core = bsm.decode(event.payload)
        except Malformed:
            core = bsm.Bsm()
        sent_ns = dot2.unix_ns(event.time_us)
        schemes = [ECDSA] * self._receiver.checks_ecdsa
        if event.identity:
            schemes.append(event.identity.key.scheme.name)
        message = Message(
            time=datetime.fromtimestamp(sent_ns / SECOND_NS, UTC),
            latitude=core.latitude_deg,
            longitude=core.longitude_deg,
            speed_m_s=core.speed_m_s,
            heading=core.heading_deg,
            signer=event.signer.hex(),
            name=event.identity.name if event.identity else None,
            signature="+".join(schemes),
            age_s=(self._dated.now_ns() - sent_ns) / SECOND_NS,
            address=address_of(event.peer),
            payload=event.payload,
        )
        self._deliver(message)


def listen(*, trust: AuthoritiesLike, host: str = LOOPBACK, port: int = 0) -> Listener:
    """Start to receive. Port 0 is any free one: see the listener's `address`.

    `trust` is an authority's NAME.cert, for post-quantum signatures, or its NAME.oer, for ECDSA.
    Given both kinds, only hybrid messages pass, and both of their signatures must be right.
    """
    return Listener(receiver_of(trust), local_address(host, port))
