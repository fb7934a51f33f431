"""Sends safety messages over UDP, one WSMP packet to a datagram."""

import math
import socket
import threading
import time
from collections.abc import Iterable
from typing import Any, Self

from pqrig.channel.addresses import AddressLike, format_address, resolve_all
from pqrig.channel.configure import KeyLike
from pqrig.errors import InvalidInput
from pqrig.protocols.endpoint import SECOND_NS, ProtocolError, Reason
from pqrig.protocols.v2v import bsm
from pqrig.protocols.v2v.framing import Framing
from pqrig.protocols.v2v.pseudonyms import Pseudonym
from pqrig.protocols.v2v.sender import Sender
from pqrig.schemes.base import BytesLike, as_bytes
from pqrig.v2v.credentials import pseudonyms_of
from pqrig.v2v.listener import Listener


class Broadcaster:
    """`broadcast` makes one. It sends only when it is told to."""

    def __init__(
        self,
        pseudonyms: list[Pseudonym],
        framing: Framing,
        targets: list[tuple[Any, ...]],
        change_every_s: float,
        listener: Listener | None,
    ) -> None:
        self._pseudonyms, self._targets, self._listener = pseudonyms, targets, listener
        self._change_every_ns = change_every_s * SECOND_NS
        for pseudonym in reversed(pseudonyms):
            self._sender = Sender(pseudonym, framing)
            self._sender.check_fit(bsm.BYTES)
        self._turn, self._changed_ns = 0, time.monotonic_ns()
        self._sockets: dict[int, socket.socket] = {}  # by family
        self._lock, self._is_closed = threading.Lock(), False
        if listener:
            listener._on_wanted = self._sender.answer

    @property
    def signer(self) -> str:
        """The id of the certificate in use, in hex."""
        return self._sender.id.hex()

    def send(
        self,
        *,
        latitude: float | None = None,
        longitude: float | None = None,
        speed_m_s: float | None = None,
        heading: float | None = None,
    ) -> list[bytes]:
        """Sign and send a basic safety message. Angles are in degrees, a heading from north.

        It returns the frames that went out, among which may be some of the certificate.
        """
        with self._lock:
            self._change_if_due()
            now_ns = time.time_ns()
            payload = self._sender.safety_message(
                now_ns,
                latitude_deg=latitude,
                longitude_deg=longitude,
                speed_m_s=speed_m_s,
                heading_deg=heading,
            )
            return self._send(payload, now_ns)

    def send_payload(self, payload: BytesLike) -> list[bytes]:
        """The same for a message that is already encoded, of at most 1,024 bytes."""
        with self._lock:
            self._change_if_due()
            return self._send(as_bytes(payload, "the payload"), time.time_ns())

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._close_sockets()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Broadcaster as {self.signer}{', closed' * self._is_closed}>"

    def _change_if_due(self) -> None:
        """A new socket has a new port, which is as much of a link address as UDP lets us change."""
        now_ns = time.monotonic_ns()
        if len(self._pseudonyms) > 1 and now_ns - self._changed_ns >= self._change_every_ns:
            self._turn, self._changed_ns = (self._turn + 1) % len(self._pseudonyms), now_ns
            self._sender.change(self._pseudonyms[self._turn])
            self._close_sockets()

    def _close_sockets(self) -> None:
        while self._sockets:
            self._sockets.popitem()[1].close()

    def _send(self, payload: bytes, now_ns: int) -> list[bytes]:
        if self._is_closed:
            raise ProtocolError(Reason.CLOSED, "the broadcaster is closed")
        wanted = self._listener._wanted() if self._listener else b""
        frames, certificate = self._sender.send(payload, now_ns, wanted)
        frames += certificate
        for target in self._targets:
            try:
                for frame in frames:
                    self._socket_for(target).sendto(frame, target)
            except OSError as error:
                complaint = f"cannot send to {format_address(target[:2])}: {error.strerror}"
                raise ProtocolError(Reason.UNREACHABLE, complaint) from None
        return frames

    def _socket_for(self, target: tuple[Any, ...]) -> socket.socket:
        family = socket.AF_INET6 if ":" in target[0] else socket.AF_INET
        if family not in self._sockets:
            self._sockets[family] = socket.socket(family, socket.SOCK_DGRAM)
            self._sockets[family].setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        return self._sockets[family]


def broadcast(
    to: AddressLike | Iterable[AddressLike],
    *,
    key: KeyLike | Iterable[KeyLike],
    split: str = "coded",
    parity: int = 1,
    frame_limit: int | str = "wave",
    hybrid: bool = False,
    change_every_s: float = 300.0,
    listener: Listener | None = None,
) -> Broadcaster:
    """Be a vehicle that sends to these addresses, any of which may be a broadcast address.

    Each `key` is a pseudonym with its certificate beside it, and they take turns. In `hybrid` mode
    a pseudonym is a post-quantum key and an ECDSA-P256 key. With this vehicle's own `listener`, it
    asks for the certificates that it lacks, and answers those who ask for its own.
    """
    framing = Framing.of(split, parity, frame_limit)
    if not 0 < change_every_s <= math.inf:
        raise InvalidInput(f"a pseudonym lasts more than 0 seconds, not {change_every_s:g}")
    pseudonyms = pseudonyms_of(key, hybrid)
    if not (targets := resolve_all(to)):
        raise InvalidInput("give at least one address to send to")
    return Broadcaster(pseudonyms, framing, targets, change_every_s, listener)
