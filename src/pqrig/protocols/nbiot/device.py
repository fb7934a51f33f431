"""The device's endpoint."""

import hmac
from collections.abc import Callable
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
    Transmit,
    transition,
)
from pqrig.protocols.nbiot.datagrams import (
    CONNECTION_BYTES,
    HEAD_BYTES,
    TOKEN_BYTES,
    Head,
    Kind,
    Message,
    control,
    kind_of,
)
from pqrig.protocols.nbiot.events import Connected, Data, Datagram, Flow, Forgotten, Started
from pqrig.protocols.nbiot.flights import Incoming, Outgoing
from pqrig.protocols.nbiot.handshake import COUNTER_TIME_SHIFT, Concluded, Damaged, Offer
from pqrig.protocols.nbiot.hello import NONCE_BYTES, Hello, ticket_id
from pqrig.protocols.nbiot.memory import Flash, Memory
from pqrig.protocols.nbiot.proofs import Credentials, Prover, Verifier, hint_of
from pqrig.protocols.nbiot.refusals import refusal
from pqrig.protocols.nbiot.session import ID_FIELD, Session
from pqrig.protocols.nbiot.settings import (
    SESSION_S,
    TICKET_S,
    Authentication,
    Settings,
    Timers,
    timers_of,
)
from pqrig.protocols.nbiot.timer import Timer
from pqrig.protocols.randomness import SYSTEM, Randomness
from pqrig.protocols.trust import Trust
from pqrig.schemes.base import BytesLike
from pqrig.wire import Malformed

_RESTARTS = 3
# What a server says that has crashed in the middle of a handshake.
_WORTH_A_RESTART = (Reason.CLOSED, Reason.REPLAYED)


class State(Enum):
    IDLE = auto()
    WAIT_REPLY = auto()
    WAIT_ACK = auto()
    OPEN = auto()


@dataclass
class _Attempt:
    """One hello and what follows it. `offer` holds the private keys, and gives way to `result`."""

    head: Head
    flight: Outgoing
    reply: Incoming
    offer: Offer | None
    is_resumption: bool
    echo: Datagram | None = None
    result: Concluded | None = None


class Device:
    """Making one is a boot: all that it remembers is in `flash`.

    Without `has_clock`, `now_ns` only measures durations, and the date comes from the server.
    An error of the storage or of a scheme's backend is raised, and `connect` starts afresh.
    """

    _attempt: _Attempt
    _timer: Timer
    _session: Session

    def __init__(
        self,
        settings: Settings,
        flash: Flash,
        trust: Trust,
        *,
        credentials: Credentials = (),
        server_name: str | None = None,
        coverage: int = 0,
        timers: Timers | None = None,
        has_clock: bool = True,
        server: Peer = None,
        randomness: Randomness = SYSTEM,
    ) -> None:
        usual_timers = timers_of(coverage)
        self.state = State.IDLE
        self._settings, self._memory, self._randomness = settings, Memory(flash), randomness
        self._verifier = Verifier(settings.suite, trust, Role.SERVER)
        signs = settings.authentication is Authentication.CERTIFICATE
        self._prover = Prover(settings.suite, credentials, Role.DEVICE) if signs else None
        self._server, self._server_name, self._has_clock = server, server_name, has_clock
        self._coverage, self._timers = coverage, timers or usual_timers
        self._output: list[Transmit | Event] = []
        self._wanted, self._restarts = Flow.RESUMED, 0
        self._name, self._session_until_ns = "", 0

    def connect(self, now_ns: int, handshake: Flow = Flow.RESUMED) -> None:
        """Drop any session, and take the cheapest flow that is possible, up to this one."""
        self.sleep()
        self._wanted, self._restarts = handshake, 0
        self._timer = Timer(self._timers, now_ns)
        self._say_hello(now_ns)

    def is_open(self, now_ns: int) -> bool:
        return self.state is State.OPEN and now_ns <= self._session_until_ns

    def send(self, data: BytesLike, now_ns: int) -> None:
        if not self.is_open(now_ns):
            raise ProtocolError(Reason.CLOSED, "no session is open: connect first")
        self._seal(Kind.DATA, data)

    def close(self) -> None:
        """Tell the server that the session is over. The ticket stays good."""
        if self.state is State.OPEN:
            self._seal(Kind.CLOSE, b"")
        self.sleep()

    def sleep(self) -> None:
        """Drop every key that is not in the flash, and send nothing."""
        self.state = State.IDLE
        for name in ("_attempt", "_session"):
            vars(self).pop(name, None)

    def receive(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        datagram = bytes(data)
        try:
            kind = kind_of(datagram)
            handle = transition(_HANDLERS, self.state, kind)
            is_session = kind in (Kind.DATA, Kind.CLOSE, Kind.FORGOTTEN)
            own = self._session.id if is_session else self._attempt.head.connection
            if datagram[ID_FIELD] != own:
                raise ProtocolError(Reason.UNEXPECTED, "a datagram belongs to another connection")
            handle(self, datagram, now_ns)
        except Malformed as error:
            self._output.append(Dropped(Reason.MALFORMED, str(error), peer))
        except ProtocolError as error:
            self._output.append(Dropped(error.reason, str(error), peer))

    def poll(self, now_ns: int) -> list[Transmit | Event]:
        if self.state in (State.WAIT_REPLY, State.WAIT_ACK):
            self._timer.run(now_ns)
            if now_ns >= min(self._timer.due_ns, self._timer.give_up_ns):
                self._time_out(now_ns)
                self._timer.run(now_ns)
        output, self._output = self._output, []
        return output

    def deadline_ns(self) -> int | None:
        if self.state in (State.WAIT_REPLY, State.WAIT_ACK):
            return min(self._timer.due_ns, self._timer.give_up_ns)
        return None

    def _say_hello(self, now_ns: int) -> None:
        settings, memory, randomness = self._settings, self._memory, self._randomness
        held = () if self._wanted is Flow.FULL else self._verifier.usable(memory.chains)
        is_resumption = (
            self._wanted is Flow.RESUMED and not self._restarts and self._can_resume(now_ns)
        )
        kems = settings.suite.kems if settings.fresh_shares or not is_resumption else ()
        keys = tuple(randomness.generate(settings.kems(name)) for name in kems)
        is_named = not is_resumption and settings.authentication is not Authentication.NONE
        psk = memory.state.psk if settings.authentication is Authentication.PSK else b""
        if is_resumption:
            psk = memory.state.ticket
            memory.save(ticket=b"")
        hello = Hello(
            nonce=randomness.take(NONCE_BYTES),
            shares=tuple(key.public_key.to_bytes() for key in keys),
            ticket_id=ticket_id(psk) if is_resumption else b"",
            handle=memory.state.handle if is_named else b"",
            counter=memory.take_counter() if is_named else 0,
            hint=hint_of(held, self._wanted),
        ).write(settings, psk)
        offer = Offer(
            settings=settings,
            hello=hello,
            is_resumption=is_resumption,
            psk=psk,
            private_keys=keys,
            held=held,
        )
        head = Head(Kind.HELLO, randomness.take(CONNECTION_BYTES), coverage=self._coverage)
        flight = self._flight(head, hello)
        self._attempt = _Attempt(head, flight, Incoming(Kind.REPLY), offer, is_resumption)
        self.state = State.WAIT_REPLY
        signed = Flow.CACHED if self._wanted is Flow.RESUMED else self._wanted
        flow = Flow.RESUMED if is_resumption else signed if held else Flow.FULL
        self._output.append(Started(flow, bool(self._restarts)))
        self._speak(flight.start())

    def _can_resume(self, now_ns: int) -> bool:
        state, chains, date_ns = self._memory.state, self._memory.chains, self._date_ns(now_ns)
        if not state.ticket or date_ns // SECOND_NS > state.ticket_until_s:
            return False
        if (state.ticket_codes, state.server) != (self._settings.codes, hint_of(chains)):
            return False
        try:
            self._check_name(self._verifier.recall(chains, date_ns))
        except ProtocolError:
            return False  # a signed handshake finds a renewed certificate, or names the fault
        return True

    def _on_challenge(self, datagram: bytes, now_ns: int) -> None:
        attempt, token = self._attempt, datagram[HEAD_BYTES:]
        if len(token) != TOKEN_BYTES:
            raise Malformed("a challenge has the wrong length")
        echo = control(attempt.head._replace(kind=Kind.ECHO), self._server, token)
        if echo != attempt.echo and not attempt.reply.total:
            attempt.echo = echo
            self._speak([echo])

    def _on_status(self, datagram: bytes, now_ns: int) -> None:
        if self._attempt.flight.is_new(head := Head.read(datagram)):
            self._speak(self._attempt.flight.resend(head, datagram[HEAD_BYTES:]))

    def _on_reply(self, datagram: bytes, now_ns: int) -> None:
        head, reply = Head.read(datagram), self._attempt.reply
        if reply.add(head, datagram[HEAD_BYTES:]):
            self._timer.await_fragment(now_ns)
        if (whole := reply.whole()) is None:
            if head.is_end and head.round >= reply.round:
                self._timer.await_stragglers()
            return
        try:
            self._conclude(whole, now_ns)
        except InvalidInput as error:
            self._fail(ProtocolError(Reason.MALFORMED, str(error)))
        except ProtocolError as error:
            if isinstance(error, Damaged) and reply.retry():
                self._timer.await_stragglers()
                raise
            self._fail(error)

    def _conclude(self, reply: bytes, now_ns: int) -> None:
        attempt, state = self._attempt, self._memory.state
        assert attempt.offer
        result = attempt.offer.conclude(
            reply,
            self._verifier,
            self._prover,
            lambda claimed_s: self._date_ns(now_ns, claimed_s),
            self._randomness,
        )
        if server := result.server:
            self._check_name(server.name)
            if hint_of(server.chains) == state.server and result.counter <= state.server_counter:
                raise ProtocolError(Reason.REPLAYED, "the server's counter has not risen")
            self._memory.save_chains(server.chains)
        attempt.offer, attempt.result, self._session = None, result, result.session
        attempt.flight = self._flight(attempt.head._replace(kind=Kind.FINISH), result.finish)
        self.state = State.WAIT_ACK
        self._speak(attempt.flight.start())

    def _on_ack(self, datagram: bytes, now_ns: int) -> None:
        assert self._attempt.result
        if not hmac.compare_digest(datagram[HEAD_BYTES:], self._attempt.result.ack):
            raise ProtocolError(Reason.BAD_TAG, "an acknowledgement is not authentic")
        self._open(now_ns)

    def _open(self, now_ns: int) -> None:
        result, memory = self._attempt.result, self._memory
        assert result
        ticket = result.session.resumption_secret
        if result.server:
            server_s = result.counter >> COUNTER_TIME_SHIFT
            memory.save(
                floor_s=max(memory.state.floor_s, self._date_ns(now_ns, server_s) // SECOND_NS),
                server=hint_of(result.server.chains),
                server_counter=result.counter,
                ticket=ticket,
                ticket_codes=self._settings.codes,
                ticket_until_s=server_s + TICKET_S,
            )
        else:
            memory.save(ticket=ticket)
        del self._attempt
        self.state, self._session_until_ns = State.OPEN, now_ns + SESSION_S * SECOND_NS
        self._name = memory.chains[0][0].subject
        flow = result.server.flow if result.server else Flow.RESUMED
        self._output.append(Connected(self._session.id, flow, self._name, self._server))

    def _on_refusal(self, datagram: bytes, now_ns: int) -> None:
        error = refusal(Head.read(datagram).position)
        is_curable = self._attempt.is_resumption or error.reason in _WORTH_A_RESTART
        if is_curable and self._restarts < _RESTARTS:
            self._restarts += 1
            self._say_hello(now_ns)
        else:
            self._fail(error)

    def _on_record(self, datagram: bytes, now_ns: int) -> None:
        data = self._session.open(datagram)
        if self.state is State.WAIT_ACK:  # only a server that accepted the Finished has the key
            self._open(now_ns)
        if datagram[0] == Kind.CLOSE or now_ns > self._session_until_ns:
            self.sleep()
            self._output.append(Closed(self._server))
        else:
            self._output.append(Data(data, self._session.id, self._name, self._server))

    def _on_forgotten(self, datagram: bytes, now_ns: int) -> None:
        self._output.append(Forgotten())

    def _time_out(self, now_ns: int) -> None:
        attempt, timer = self._attempt, self._timer
        if now_ns >= timer.give_up_ns:
            complaint = f"the handshake was not done within {self._timers.deadline_s:g} s"
            self._fail(ProtocolError(Reason.TIMEOUT, complaint))
        elif timer.is_gap:
            attempt.reply.end_round(attempt.reply.round)
            self._speak([attempt.reply.status(attempt.head, self._server)])
        elif timer.is_spent:
            complaint = f"the server did not answer {self._timers.tries} polls in a row"
            self._fail(ProtocolError(Reason.TIMEOUT, complaint))
        else:
            polls = self._polls()
            self._output += polls
            timer.back_off(sum(len(each.data) for each in polls))

    def _polls(self) -> list[Datagram]:
        attempt = self._attempt
        if self.state is State.WAIT_REPLY and attempt.reply.total:
            return [attempt.reply.status(attempt.head, self._server)]
        if self.state is State.WAIT_REPLY and attempt.echo:
            return [attempt.echo]
        return attempt.flight.poll()

    def _speak(self, datagrams: list[Datagram]) -> None:
        self._output += datagrams
        self._timer.await_answer(sum(len(each.data) for each in datagrams))

    def _flight(self, head: Head, message: Message) -> Outgoing:
        return Outgoing(head, message, self._settings.datagram_bytes, self._server)

    def _seal(self, kind: Kind, data: BytesLike) -> None:
        size = self._settings.datagram_bytes
        self._output.append(self._session.seal(kind, data, size, self._server))

    def _fail(self, error: ProtocolError) -> None:
        self.sleep()
        self._output.append(Failed(ProtocolError(error.reason, str(error)), self._server))

    def _check_name(self, name: str) -> None:
        if self._server_name not in (None, name):
            raise ProtocolError(Reason.UNTRUSTED, f"the server is {name}, not {self._server_name}")

    def _date_ns(self, now_ns: int, claimed_s: int = 0) -> int:
        return now_ns if self._has_clock else max(self._memory.state.floor_s, claimed_s) * SECOND_NS


_RECORDS = {Kind.DATA: Device._on_record, Kind.CLOSE: Device._on_record}
_WAITING = {Kind.STATUS: Device._on_status, Kind.REFUSE: Device._on_refusal}
_HANDLERS: dict[State, dict[Kind, Callable[[Device, bytes, int], None]]] = {
    State.WAIT_REPLY: {
        Kind.CHALLENGE: Device._on_challenge,
        Kind.REPLY: Device._on_reply,
        **_WAITING,
    },
    State.WAIT_ACK: {Kind.ACK: Device._on_ack, **_WAITING, **_RECORDS},
    State.OPEN: {Kind.FORGOTTEN: Device._on_forgotten, **_RECORDS},
}
