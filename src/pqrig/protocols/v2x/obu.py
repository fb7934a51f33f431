"""The vehicle's on-board unit.

It listens for beacons in every state. `connect` only asks for a session: the first message is made
in `poll`, so a simulator can tell its cost from that of verifying the beacon in `receive`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from pqrig.errors import InvalidInput
from pqrig.protocols.certificates import Role
from pqrig.protocols.endpoint import (
    SECOND_NS,
    Closed,
    Dropped,
    Event,
    Failed,
    Peer,
    ProtocolError,
    Reason,
    Received,
    Transmit,
    to_ns,
    transition,
)
from pqrig.protocols.fragments import Fragment, Reassembler
from pqrig.protocols.identity import Identity
from pqrig.protocols.randomness import SYSTEM, Randomness
from pqrig.protocols.trust import Trust
from pqrig.protocols.v2x import handshake, messages
from pqrig.protocols.v2x.beacons import check_certified
from pqrig.protocols.v2x.directory import Directory, Station
from pqrig.protocols.v2x.events import Agreed, BeaconAccepted, Resent, Started
from pqrig.protocols.v2x.messages import COOKIE_BYTES, Kind
from pqrig.protocols.v2x.session import Session, Ticket
from pqrig.protocols.v2x.settings import Settings
from pqrig.schemes.base import BytesLike

# Longer than the wait for a beacon, so that the frames of all its repetitions add up.
_REASSEMBLY_NS = 5 * SECOND_NS
_RESUMPTION_RESENDS = 1  # a unit that has lost the ticket says nothing, so do not wait long


class State(Enum):
    IDLE = auto()
    WAIT_BEACON = auto()
    WAIT_M2 = auto()
    WAIT_R2 = auto()
    OPEN = auto()


@dataclass(slots=True)
class _Attempt:
    """A first message that awaits its reply."""

    station: Station
    request: handshake.Request
    frames: list[bytes]
    ticket_until_ns: int
    give_up_ns: int
    resends: int = 0


class Obu:
    """An endpoint that keeps one session at a time.

    With `identity`, the vehicle signs its handshakes. `rsu_name` refuses all other units. Where
    nothing is broadcast, `ask` lists the addresses to ask for a beacon.
    """

    def __init__(
        self,
        settings: Settings,
        trust: Trust,
        *,
        identity: Identity | None = None,
        rsu_name: str | None = None,
        ask: Iterable[Peer] = (),
        randomness: Randomness = SYSTEM,
    ) -> None:
        if identity:
            check_certified(identity, Role.VEHICLE)
        handshake.check_sizes(settings, identity)
        self._settings, self._timers, self._identity = settings, settings.timers, identity
        self._randomness = randomness
        self._directory = Directory(settings, trust, rsu_name)
        self._reassembler = Reassembler()
        self._cookies = dict.fromkeys(ask, bytes(COOKIE_BYTES))
        self._output: list[Transmit | Event] = []
        self._state = State.IDLE
        self._deadline_ns: int | None = None
        self._asked_ns = self._next_hello_ns = self._cookies_left = 0
        self._refusal: ProtocolError | None = None  # the likely cause, if no beacon is accepted
        self._attempt: _Attempt | None = None
        self._session: Session | None = None
        self._peer: Peer = None
        self._ticket: Ticket | None = None
        self._introduced_under = b""  # the beacon whose unit holds this vehicle's certificate

    @property
    def state(self) -> State:
        return self._state

    def connect(self, now_ns: int, *, resume: bool = True) -> None:
        """Drop any session or attempt, and begin anew. `Agreed` or `Failed` follows, once."""
        if not resume:
            self._ticket = None
        self._asked_ns = self._next_hello_ns = now_ns
        self._refusal = None
        self._enter(State.WAIT_BEACON, now_ns)

    def send(self, data: BytesLike) -> None:
        """Protect one frame's worth of data. Like any datagram, it may be lost."""
        if self._session is None:
            raise ProtocolError(Reason.CLOSED, "there is no session: it has ended, or never began")
        record = self._session.seal(self._settings, Kind.DATA, data)
        self._output.append(Transmit(record, self._peer))

    def close(self) -> None:
        """End any session or attempt. The ticket stays."""
        if self._session:
            record = self._session.seal(self._settings, Kind.CLOSE)
            self._output += Transmit(record, self._peer), Closed(self._peer)
        self._rest()

    def receive(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        frame = bytes(data)
        if self._directory.knows(frame, peer, now_ns):
            return
        try:
            transition(_ON_FRAME, self._state, messages.kind_of(frame))(self, frame, peer, now_ns)
        except ProtocolError as error:
            self._drop(error, peer)
        except InvalidInput as error:
            self._drop(ProtocolError(Reason.MALFORMED, str(error)), peer)

    def poll(self, now_ns: int) -> list[Transmit | Event]:
        while self._deadline_ns is not None and now_ns >= self._deadline_ns:
            _ON_DEADLINE[self._state](self, now_ns)
        output, self._output = self._output, []
        return output

    def deadline_ns(self) -> int | None:
        return self._deadline_ns

    def _enter(
        self,
        state: State,
        deadline_ns: int | None,
        attempt: _Attempt | None = None,
        session: Session | None = None,
    ) -> None:
        """The one place where the state changes, and so where the last state's secrets go."""
        self._state, self._deadline_ns = state, deadline_ns
        self._attempt, self._session = attempt, session

    def _rest(self) -> None:
        self._enter(State.IDLE, self._ticket.until_ns if self._ticket else None)

    def _fail(self, error: ProtocolError, peer: Peer = None) -> None:
        self._output.append(Failed(error, peer))
        self._rest()

    def _drop(self, error: ProtocolError, peer: Peer) -> None:
        if error.reason not in (Reason.MALFORMED, Reason.UNEXPECTED):
            self._refusal = ProtocolError(error.reason, str(error))  # holds no stack frames
        self._output.append(Dropped(error.reason, str(error), peer))

    def _join(self, frame: bytes, peer: Peer, now_ns: int) -> bytes | None:
        return self._reassembler.add(Fragment.read(frame), peer, now_ns, _REASSEMBLY_NS)

    def _on_certificate(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        if message := self._join(frame, peer, now_ns):
            self._welcome(self._directory.add_certificate(message, now_ns), now_ns)

    def _on_beacon(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        if message := self._join(frame, peer, now_ns):
            self._welcome(self._directory.add_beacon(message, peer, now_ns), now_ns)

    def _welcome(self, station: Station | None, now_ns: int) -> None:
        if station:
            self._reassembler.favour(station.peer, now_ns)
            self._output.append(BeaconAccepted(station.rsu, station.beacon.epoch, station.peer))
            if self._state is State.WAIT_BEACON:
                self._deadline_ns = now_ns

    def _on_cookie(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        if peer not in self._cookies or not self._cookies_left:
            raise ProtocolError(Reason.UNEXPECTED, "a cookie came unasked")
        if message := self._join(frame, peer, now_ns):
            reader = messages.reading(self._settings, Kind.COOKIE, message)
            cookie = reader.raw(COOKIE_BYTES)
            reader.finish()
            self._cookies[peer] = cookie
            self._cookies_left -= 1
            self._say_hello(peer)

    def _say_hello(self, peer: Peer) -> None:
        hello = messages.header(self._settings, Kind.HELLO) + self._cookies[peer]
        self._output += (Transmit(each, peer) for each in messages.frames(self._settings, hello))

    def _seek_beacon(self, now_ns: int) -> None:
        try:
            station = self._directory.choose(now_ns)
        except ProtocolError as error:
            self._drop(error, None)
            return  # the deadline stands, so the next best is tried at once
        give_up_ns = self._asked_ns + to_ns(self._timers.beacon_wait_s)
        if station:
            self._start(station, now_ns, is_fallback=False)
        elif now_ns >= give_up_ns:
            reason, complaint = Reason.UNREACHABLE, "no beacon was heard"
            if self._refusal:
                reason, complaint = self._refusal.reason, f"no beacon was usable: {self._refusal}"
            self._fail(ProtocolError(reason, complaint))
        elif self._cookies:
            if now_ns >= self._next_hello_ns:
                self._next_hello_ns = now_ns + to_ns(self._timers.beacon_every_s)
                self._cookies_left = len(self._cookies)
                for peer in self._cookies:
                    self._say_hello(peer)
            self._deadline_ns = min(give_up_ns, self._next_hello_ns)
        else:
            self._deadline_ns = give_up_ns

    def _start(self, station: Station, now_ns: int, *, is_fallback: bool) -> None:
        ticket, self._ticket = self._ticket, None  # spent, whatever comes of it
        if (
            ticket
            and ticket.identity
            and ticket.identity.digest == station.rsu.digest
            and now_ns < ticket.until_ns
        ):
            state, until_ns = State.WAIT_R2, ticket.until_ns
            request = handshake.write_r1(self._settings, ticket, now_ns, self._randomness)
        else:
            state, until_ns = State.WAIT_M2, now_ns + to_ns(self._timers.ticket_s)
            try:
                request = handshake.write_m1(
                    self._settings,
                    station.offer,
                    self._identity,
                    with_chain=self._introduced_under != station.beacon.id,
                    now_ns=now_ns,
                    randomness=self._randomness,
                )
            except InvalidInput as error:  # a curve point of low order shows only now
                self._directory.forget(station)
                complaint = f"the key in {station.rsu.name}'s beacon is unusable: {error}"
                self._fail(ProtocolError(Reason.MALFORMED, complaint), station.peer)
                return
        frames = messages.frames(self._settings, request.message)
        attempt = _Attempt(
            station, request, frames, until_ns, now_ns + to_ns(self._timers.give_up_s)
        )
        waited_ns = 0 if is_fallback else now_ns - self._asked_ns
        self._output.append(Started(waited_ns, state is State.WAIT_R2, is_fallback, station.peer))
        self._transmit(state, attempt, now_ns)

    def _transmit(self, state: State, attempt: _Attempt, now_ns: int) -> None:
        self._output += (Transmit(frame, attempt.station.peer) for frame in attempt.frames)
        deadline_ns, waits_s = attempt.give_up_ns, self._timers.resend_after_s
        if attempt.resends < len(waits_s):
            deadline_ns = min(deadline_ns, now_ns + to_ns(waits_s[attempt.resends]))
        self._enter(state, deadline_ns, attempt)

    def _resend(self, attempt: _Attempt, now_ns: int) -> None:
        attempt.resends += 1
        self._output.append(Resent(attempt.resends, attempt.station.peer))
        self._transmit(self._state, attempt, now_ns)

    def _miss_m2(self, now_ns: int) -> None:
        assert self._attempt
        if now_ns < self._attempt.give_up_ns:
            self._resend(self._attempt, now_ns)
            return
        station = self._attempt.station
        station.standing = min(station.standing, 0) - 1
        self._introduced_under = b""
        if station.peer in self._cookies:  # it may have restarted, and would not say so unasked
            self._directory.forget(station)
        complaint = (
            f"{station.rsu.name} did not answer in {self._timers.give_up_s:g} s: frames were lost,"
            " the clocks differ, or it does not accept this vehicle"
        )
        self._fail(ProtocolError(Reason.TIMEOUT, complaint), station.peer)

    def _miss_r2(self, now_ns: int) -> None:
        assert self._attempt
        if now_ns < self._attempt.give_up_ns and self._attempt.resends < _RESUMPTION_RESENDS:
            self._resend(self._attempt, now_ns)
            return
        # A unit that restarted has lost the ticket, and has a newer beacon too.
        station = self._directory.newest(self._attempt.station)
        self._start(station, now_ns, is_fallback=True)

    def _on_reply(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        assert self._attempt
        attempt, station = self._attempt, self._attempt.station
        if peer != station.peer:
            raise ProtocolError(Reason.UNEXPECTED, "a reply came from another address")
        if not (message := self._join(frame, peer, now_ns)):
            return
        session = handshake.read_reply(self._settings, attempt.request, message, now_ns)
        is_resumption = self._state is State.WAIT_R2
        if not is_resumption:
            self._introduced_under = station.beacon.id
        station.standing, station.heard_ns, self._peer = 1, now_ns, peer
        self._ticket = session.ticket(station.rsu, attempt.ticket_until_ns)
        self._reassembler.favour(peer, now_ns)
        self._output.append(Agreed(session.id, is_resumption, station.rsu, peer))
        # The unit counts from its answer, which is later than this end's first sending.
        started_ns = attempt.give_up_ns - to_ns(self._timers.give_up_s)
        self._enter(State.OPEN, started_ns + to_ns(self._timers.session_s), session=session)

    def _on_data(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        assert self._session
        self._output.append(Received(self._session.open(frame), peer=self._peer))

    def _on_close(self, frame: bytes, peer: Peer, now_ns: int) -> None:
        assert self._session
        self._session.open(frame)
        self._end_session(now_ns)

    def _end_session(self, now_ns: int) -> None:
        self._output.append(Closed(self._peer))
        self._rest()

    def _end_ticket(self, now_ns: int) -> None:
        self._ticket = None
        self._rest()


_Handler = Callable[[Obu, bytes, Peer, int], None]
_LISTENING: Mapping[Kind, _Handler] = {
    Kind.CERTIFICATE: Obu._on_certificate,
    Kind.BEACON: Obu._on_beacon,
}
_ON_FRAME: Mapping[State, Mapping[Kind, _Handler]] = {
    State.IDLE: _LISTENING,
    State.WAIT_BEACON: {**_LISTENING, Kind.COOKIE: Obu._on_cookie},
    State.WAIT_M2: {**_LISTENING, Kind.M2: Obu._on_reply},
    State.WAIT_R2: {**_LISTENING, Kind.R2: Obu._on_reply},
    State.OPEN: {**_LISTENING, Kind.DATA: Obu._on_data, Kind.CLOSE: Obu._on_close},
}
_ON_DEADLINE: Mapping[State, Callable[[Obu, int], None]] = {
    State.IDLE: Obu._end_ticket,
    State.WAIT_BEACON: Obu._seek_beacon,
    State.WAIT_M2: Obu._miss_m2,
    State.WAIT_R2: Obu._miss_r2,
    State.OPEN: Obu._end_session,
}
