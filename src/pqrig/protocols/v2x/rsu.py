"""The roadside unit.

Cheap checks come before costly ones, every table has a capacity, and an address that has not shown
that it can hear the unit is never sent more bytes than came from it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from pqrig.errors import InvalidInput
from pqrig.protocols.certificates import Certificate, Role
from pqrig.protocols.endpoint import (
    SECOND_NS,
    Closed,
    Dropped,
    Event,
    Peer,
    ProtocolError,
    Reason,
    Received,
    Transmit,
    to_ns,
    transition,
)
from pqrig.protocols.expiring import Expiring
from pqrig.protocols.fragments import ID_BYTES, Fragment, Reassembler
from pqrig.protocols.identity import Identity, PublicIdentity
from pqrig.protocols.randomness import SYSTEM, Randomness
from pqrig.protocols.trust import Trust
from pqrig.protocols.v2x import handshake, messages
from pqrig.protocols.v2x.announcer import Announcer, Epoch
from pqrig.protocols.v2x.beacons import check_certified
from pqrig.protocols.v2x.events import Agreed, Confirmed
from pqrig.protocols.v2x.messages import Kind
from pqrig.protocols.v2x.queue import Opened, Waiting, open_all
from pqrig.protocols.v2x.session import Session, Ticket
from pqrig.protocols.v2x.settings import Settings
from pqrig.schemes.base import BytesLike

BROADCAST: Peer = None
CAPACITY = 4096  # of each table
LONGEST_QUEUE = 64
_PENDING_PER_PEER = 2  # a delayed first message must not displace its successor
_BURST, _REQUEST_EVERY_NS = 20, SECOND_NS // 20  # costly requests from one address
_REPEAT_AFTER_NS = SECOND_NS // 50  # the frames of one repeated request draw one reply
_REASSEMBLY_NS = 2 * SECOND_NS


class State(Enum):
    """Of one address."""

    UNKNOWN = auto()
    PENDING = auto()
    OPEN = auto()


@dataclass(slots=True)
class _Reply:
    """`credit_bytes` have arrived from the peer and not yet been answered."""

    frames: list[bytes]
    peer: Peer
    sent_ns: int
    credit_bytes: int = 0


@dataclass(frozen=True, slots=True)
class _Visit:
    session: Session
    vehicle: PublicIdentity | None
    ticket_id: bytes
    until_ns: int


class Rsu:
    """An endpoint that serves many vehicles, each at its own address.

    With `trust`, vehicles that sign are checked; `require_authentication` refuses the others.
    Beacons go to each address in `announce_to`, and to whoever asks. If it `queues`, first
    messages wait for the next `poll`, which opens them together.
    """

    def __init__(
        self,
        settings: Settings,
        identity: Identity,
        *,
        trust: Trust | None = None,
        require_authentication: bool = False,
        announce_to: Iterable[Peer] = (BROADCAST,),
        randomness: Randomness = SYSTEM,
        queues: bool = False,
    ) -> None:
        check_certified(identity, Role.RSU)
        handshake.check_sizes(settings)
        if require_authentication and trust is None:
            raise InvalidInput("to require authentication, say which authority to trust")
        self._settings, self._timers, self._randomness = settings, settings.timers, randomness
        self._trust, self._requires_authentication = trust, require_authentication
        self._announcer = Announcer(settings, identity, announce_to, randomness)
        self._reassembler = Reassembler()
        self._replies: Expiring[bytes, _Reply] = Expiring(CAPACITY)
        self._tickets: Expiring[bytes, Ticket] = Expiring(CAPACITY)
        self._pending: Expiring[Peer, list[_Visit]] = Expiring(CAPACITY)  # newest first
        self._open: Expiring[Peer, _Visit] = Expiring(CAPACITY)
        self._busy_until_ns: Expiring[Peer, int] = Expiring(CAPACITY)
        self._output: list[Transmit | Event] = []
        self._next_sweep_ns = 0
        self._queue: dict[Peer, Waiting] = {}
        self._longest_queue = LONGEST_QUEUE if queues else 1

    def state(self, peer: Peer, now_ns: int) -> State:
        if self._open.get(peer, now_ns):
            return State.OPEN
        return State.PENDING if self._pending.get(peer, now_ns) else State.UNKNOWN

    def send(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        """Protect one frame's worth of data for a vehicle that is `Confirmed`. It may be lost."""
        visit = self._open.get(peer, now_ns)
        if visit is None:
            raise ProtocolError(Reason.CLOSED, "that vehicle has no open session")
        self._output.append(Transmit(visit.session.seal(self._settings, Kind.DATA, data), peer))

    def close(self, peer: Peer, now_ns: int) -> None:
        if visit := self._open.get(peer, now_ns):
            self._open.discard(peer)
            record = visit.session.seal(self._settings, Kind.CLOSE)
            self._output += Transmit(record, peer), Closed(peer)

    def receive(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        frame = bytes(data)
        if peer in self._queue:
            self._open_queue()
        try:
            handler = transition(_ON_FRAME, self.state(peer, now_ns), messages.kind_of(frame))
            handler(self, frame, peer, now_ns)
        except (ProtocolError, InvalidInput) as error:
            self._drop(error, peer)

    def poll(self, now_ns: int) -> list[Transmit | Event]:
        if self._queue:
            self._open_queue()
        if now_ns >= self._announcer.deadline_ns:
            self._output += self._announcer.poll(now_ns)
        if now_ns >= self._next_sweep_ns:
            self._next_sweep_ns = now_ns + SECOND_NS
            for table in (self._replies, self._tickets, self._pending, self._busy_until_ns):
                table.sweep(now_ns)
            self._output += map(Closed, self._open.sweep(now_ns))
        output, self._output = self._output, []
        return output

    def deadline_ns(self) -> int:
        return min(self._announcer.deadline_ns, self._next_sweep_ns)

    def _drop(self, error: ProtocolError | InvalidInput, peer: Peer) -> None:
        reason = error.reason if isinstance(error, ProtocolError) else Reason.MALFORMED
        self._output.append(Dropped(reason, str(error), peer))

    def _on_hello(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        if hello := self._reassembler.add(Fragment.read(frame), peer, now_ns, _REASSEMBLY_NS):
            frames = self._announcer.challenge(hello, peer, now_ns)
            if frames is None:
                self._limit_rate(peer, now_ns)
                frames = self._announcer.frames
            self._output += (Transmit(each, peer) for each in frames)

    def _on_m1(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        fragment = Fragment.read(frame)
        if not (message := self._new_request(fragment, len(frame), peer, now_ns)):
            return
        m1 = handshake.M1.read(self._settings, message)
        epoch = self._announcer.epoch(m1.beacon_id, now_ns)
        messages.check_fresh(self._settings, m1.stamp, now_ns)
        self._limit_rate(peer, now_ns)
        find = partial(self._find_vehicle, epoch, now_ns) if self._trust else None
        self._queue[peer] = Waiting(fragment.label.id, m1, epoch, find, peer, now_ns)
        if len(self._queue) >= self._longest_queue:
            self._open_queue()

    def _open_queue(self) -> None:
        queue, self._queue = list(self._queue.values()), {}
        for waiting, opened in zip(queue, open_all(queue), strict=True):
            try:
                self._admit(waiting, opened)
            except (ProtocolError, InvalidInput) as error:
                self._drop(error, waiting.peer)

    def _admit(self, waiting: Waiting, opened: Opened) -> None:
        if isinstance(opened, Exception):
            raise opened
        (halfway, vehicle), (_, m1, epoch, _, peer, now_ns) = opened, waiting
        if vehicle:
            epoch.vehicles.put(vehicle.digest[:ID_BYTES], vehicle, epoch.until_ns)
        elif self._requires_authentication:
            raise ProtocolError(Reason.UNTRUSTED, "an anonymous vehicle is not served here")
        until_ns = now_ns + to_ns(self._timers.ticket_s)
        self._answer(halfway, m1.ephemeral_key, vehicle, until_ns, peer, now_ns)

    def _on_r1(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        if not (message := self._new_request(Fragment.read(frame), len(frame), peer, now_ns)):
            return
        r1 = handshake.R1.read(self._settings, message)
        messages.check_fresh(self._settings, r1.stamp, now_ns)
        ticket = self._tickets.get(r1.ticket_id, now_ns)
        if ticket is None:
            raise ProtocolError(Reason.REPLAYED, "a ticket is spent, too old or unknown")
        halfway = r1.open(ticket)
        self._limit_rate(peer, now_ns)
        self._tickets.discard(ticket.id)
        if ticket.identity and self._trust:
            self._trust.check_current(ticket.identity, now_ns)
        self._answer(halfway, b"", ticket.identity, ticket.until_ns, peer, now_ns)

    def _new_request(self, fragment: Fragment, size: int, peer: Peer, now_ns: int) -> bytes | None:
        """The request that this fragment completes. An answered one only draws its reply again."""
        if self._queue and (
            len(self._replies) + len(self._queue) >= CAPACITY
            or any(waiting.request_id == fragment.label.id for waiting in self._queue.values())
        ):
            self._open_queue()  # its replies decide what becomes of this one
        reply = self._replies.get(fragment.label.id, now_ns)
        if reply is None:
            if self._replies.is_full:  # to evict would let the evicted request be replayed
                raise ProtocolError(Reason.BUSY, "too many handshakes at once")
            return self._reassembler.add(fragment, peer, now_ns, _REASSEMBLY_NS)
        if peer != reply.peer:
            raise ProtocolError(Reason.REPLAYED, "another address has sent this request before")
        reply.credit_bytes += size
        is_paid = reply.credit_bytes >= sum(map(len, reply.frames))
        if is_paid and now_ns >= reply.sent_ns + _REPEAT_AFTER_NS:
            reply.credit_bytes, reply.sent_ns = 0, now_ns
            self._output += (Transmit(frame, peer) for frame in reply.frames)
        return None

    def _limit_rate(self, peer: Peer, now_ns: int) -> None:
        """A leaky bucket, kept as the time at which it will be empty."""
        empty_ns = (self._busy_until_ns.get(peer, now_ns) or now_ns) + _REQUEST_EVERY_NS
        if empty_ns > now_ns + _BURST * _REQUEST_EVERY_NS:
            raise ProtocolError(Reason.BUSY, "too many requests from one address")
        self._busy_until_ns.put(peer, empty_ns, empty_ns)

    def _find_vehicle(
        self, epoch: Epoch, now_ns: int, key_id: bytes, chain: tuple[Certificate, ...]
    ) -> PublicIdentity:
        assert self._trust
        if chain:
            return self._trust.accept_chain(chain, Role.VEHICLE, now_ns)
        known = epoch.vehicles.get(key_id, now_ns)
        if known is None:
            raise ProtocolError(Reason.UNTRUSTED, "a vehicle signed without its certificate")
        self._trust.check_current(known, now_ns)
        return known

    def _answer(
        self,
        halfway: handshake.Halfway,
        ephemeral_key: bytes,
        vehicle: PublicIdentity | None,
        ticket_until_ns: int,
        peer: Peer,
        now_ns: int,
    ) -> None:
        message, session = handshake.write_reply(
            self._settings, halfway, ephemeral_key, now_ns, self._randomness
        )
        reply = _Reply(messages.frames(self._settings, message), peer, now_ns)
        # A timestamp from a fast clock stays fresh for twice the allowance.
        self._replies.put(halfway.request_id, reply, now_ns + 2 * to_ns(self._timers.freshness_s))
        ticket = session.ticket(vehicle, ticket_until_ns)
        self._tickets.put(ticket.id, ticket, ticket.until_ns)
        visit = _Visit(session, vehicle, ticket.id, now_ns + to_ns(self._timers.session_s))
        visits = [visit, *(self._pending.get(peer, now_ns) or ())]
        self._retire(visits[_PENDING_PER_PEER:])
        self._pending.put(peer, visits[:_PENDING_PER_PEER], visit.until_ns)
        self._reassembler.favour(peer, now_ns)
        self._output.append(Agreed(session.id, halfway.reply_kind is Kind.R2, vehicle, peer))
        self._output += (Transmit(frame, peer) for frame in reply.frames)

    def _retire(self, visits: Iterable[_Visit]) -> None:
        for visit in visits:
            self._tickets.discard(visit.ticket_id)

    def _on_data(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        data = self._open_record(frame, peer, now_ns)
        self._output.append(Received(data, peer=peer))

    def _on_close(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        self._open_record(frame, peer, now_ns)
        self._open.discard(peer)
        self._output.append(Closed(peer))

    def _open_record(self, record: bytes, peer: Peer, now_ns: int) -> bytes:
        """A first record under a pending key ends the older sessions of that address."""
        current, pending = self._open.get(peer, now_ns), self._pending.get(peer, now_ns) or []
        for age, visit in enumerate(pending):
            if visit.session.is_named_by(record) and now_ns <= visit.until_ns:
                try:
                    data = visit.session.open(record)
                except ProtocolError:
                    if current and current.session.is_named_by(record):  # the hint is two bytes
                        break
                    raise
                self._retire([*pending[age + 1 :], *([current] if current else [])])
                del pending[age:]
                if (evicted := self._open.put(peer, visit, visit.until_ns)) is not None:
                    self._output.append(Closed(evicted))
                self._output.append(Confirmed(visit.session.id, visit.vehicle, peer))
                return data
        if current is None:
            raise ProtocolError(Reason.UNEXPECTED, "a record belongs to no current session")
        return current.session.open(record)


_Handler = Callable[[Rsu, bytes, Peer, int], None]
_REQUESTS: Mapping[Kind, _Handler] = {
    Kind.HELLO: Rsu._on_hello,
    Kind.M1: Rsu._on_m1,
    Kind.R1: Rsu._on_r1,
}
_RECORDS: Mapping[Kind, _Handler] = {Kind.DATA: Rsu._on_data, Kind.CLOSE: Rsu._on_close}
_ON_FRAME: Mapping[State, Mapping[Kind, _Handler]] = {
    State.UNKNOWN: _REQUESTS,
    State.PENDING: {**_REQUESTS, **_RECORDS},
    State.OPEN: {**_REQUESTS, **_RECORDS},
}
