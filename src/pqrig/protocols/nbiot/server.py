"""The server's endpoint. It only ever answers, and all that it holds for peers is bounded."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from pqrig.errors import InvalidInput, StorageError
from pqrig.protocols.certificates import Role
from pqrig.protocols.endpoint import (
    SECOND_NS,
    Closed,
    Dropped,
    Event,
    Peer,
    ProtocolError,
    Reason,
    Transmit,
    to_ns,
    transition,
)
from pqrig.protocols.expiring import Expiring
from pqrig.protocols.nbiot.admission import Admission, Admitted
from pqrig.protocols.nbiot.database import Database
from pqrig.protocols.nbiot.datagrams import HEAD_BYTES, TOKEN_BYTES, Head, Kind, control, kind_of
from pqrig.protocols.nbiot.events import Connected, Data, Datagram
from pqrig.protocols.nbiot.flights import Incoming, Outgoing
from pqrig.protocols.nbiot.handshake import Answer, Damaged
from pqrig.protocols.nbiot.hello import MAX_HELLO_BYTES
from pqrig.protocols.nbiot.proofs import Credentials, Prover, Verifier
from pqrig.protocols.nbiot.session import ID_FIELD, Session
from pqrig.protocols.nbiot.settings import SESSION_S, TIMERS, Authentication, Settings
from pqrig.protocols.randomness import SYSTEM, Randomness
from pqrig.protocols.trust import Trust
from pqrig.schemes.base import BytesLike

MAX_HELLOS = 4096  # from addresses that may be forged, so they displace only each other
MAX_HALF_OPEN = 1024
MAX_SESSIONS = 16_384
_SWEEP_NS = 60 * SECOND_NS


class State(Enum):
    UNKNOWN = auto()
    COLLECT_HELLO = auto()
    WAIT_ECHO = auto()
    WAIT_FINISH = auto()
    DONE = auto()


_Key = tuple[Peer, bytes]


class _Handshake:
    """Each attribute is set on entering the state that first needs it."""

    state = State.UNKNOWN
    incoming: Incoming
    admitted: Admitted
    token: bytes
    answer: Answer
    reply: Outgoing
    last_word: Datagram

    def __init__(self, peer: Peer, connection: bytes) -> None:
        self.peer, self.connection = peer, connection

    @property
    def key(self) -> _Key:
        return self.peer, self.connection

    def control(self, kind: Kind, body: bytes = b"", position: int = 0) -> Datagram:
        return control(Head(kind, self.connection, position), self.peer, body)


@dataclass(slots=True)
class _Open:
    session: Session
    handle: bytes | None
    peer: Peer


class Server:
    """`trust` judges devices' certificates, and may revoke the server's own."""

    def __init__(
        self,
        settings: Settings,
        credentials: Credentials,
        database: Database,
        *,
        trust: Trust | None = None,
        randomness: Randomness = SYSTEM,
    ) -> None:
        if trust is None and settings.authentication is Authentication.CERTIFICATE:
            raise InvalidInput("a server that asks for certificates needs their roots")
        self._settings, self._database, self._randomness = settings, database, randomness
        self.use_trust(trust or Trust())
        self.use_credentials(credentials)
        hellos: Expiring[_Key, _Handshake] = Expiring(MAX_HELLOS)
        self._tables: dict[State, Expiring[_Key, _Handshake]] = {
            State.COLLECT_HELLO: hellos,
            State.WAIT_ECHO: hellos,
            State.WAIT_FINISH: Expiring(MAX_HALF_OPEN),
            State.DONE: Expiring(MAX_SESSIONS),
        }
        self._sessions: Expiring[bytes, _Open] = Expiring(MAX_SESSIONS)
        self._session_ids: Expiring[bytes, bytes] = Expiring(MAX_SESSIONS)  # by handle
        # By handle, the ticket that a device has spent. It counts until it ends or any handshake of
        # that device does, so that a thief cannot keep it alive by leaving one unfinished.
        self._spent_tickets: Expiring[bytes, bytes] = Expiring(MAX_SESSIONS)
        self._sweep_ns: int | None = None
        self._output: list[Transmit | Event] = []

    def use_trust(self, trust: Trust) -> None:
        """From the next datagram on, in open sessions too."""
        self._verifier = Verifier(self._settings.suite, trust, Role.DEVICE)
        self._admission = Admission(self._settings, self._database, self._verifier)

    def use_credentials(self, credentials: Credentials) -> None:
        """From the next hello on."""
        self._prover = Prover(self._settings.suite, credentials, Role.SERVER)

    def check_credentials(self, now_ns: int) -> None:
        self._prover.check_current(self._verifier.trust, now_ns)

    def send(self, data: BytesLike, session_id: bytes, now_ns: int) -> None:
        if (held := self._sessions.get(session_id, now_ns)) is None:
            raise ProtocolError(Reason.CLOSED, f"no session {session_id.hex()} is open")
        self._standing(held, now_ns)
        size = self._settings.datagram_bytes
        self._output.append(held.session.seal(Kind.DATA, data, size, held.peer))

    def receive(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        datagram = bytes(data)
        self._sweep_ns = self._sweep_ns or now_ns + _SWEEP_NS
        try:
            if kind_of(datagram) in (Kind.DATA, Kind.CLOSE):
                self._on_record(datagram, peer, now_ns)
            else:
                self._on_handshake(Head.read(datagram), datagram[HEAD_BYTES:], peer, now_ns)
        except _FAULTS as error:
            self._output.append(Dropped(_reason_of(error), str(error), peer))

    def poll(self, now_ns: int) -> list[Transmit | Event]:
        if self._sweep_ns is not None and now_ns >= self._sweep_ns:
            tables: list[Expiring[Any, Any]] = [self._sessions, self._session_ids]
            tables += self._spent_tickets, *self._tables.values()
            for table in tables:
                table.sweep(now_ns)
            self._sweep_ns = now_ns + _SWEEP_NS if any(map(len, tables)) else None
        output, self._output = self._output, []
        return output

    def deadline_ns(self) -> int | None:
        return self._sweep_ns

    def _on_handshake(self, head: Head, body: bytes, peer: Peer, now_ns: int) -> None:
        found = (table.get((peer, head.connection), now_ns) for table in self._tables.values())
        handshake = next(filter(None, found), None) or _Handshake(peer, head.connection)
        handle, before = transition(_HANDLERS, handshake.state, head.kind), handshake.state
        try:
            handle(self, handshake, head, body, now_ns)
        finally:
            if before in self._tables:
                self._tables[before].discard(handshake.key)
            if handshake.state in self._tables:
                until_ns = now_ns + to_ns(TIMERS[head.coverage].deadline_s)
                self._tables[handshake.state].put(handshake.key, handshake, until_ns)

    def _on_first_hello(self, handshake: _Handshake, head: Head, body: bytes, now_ns: int) -> None:
        handshake.incoming = Incoming(Kind.HELLO, MAX_HELLO_BYTES)
        self._on_hello(handshake, head, body, now_ns)

    def _on_hello(self, handshake: _Handshake, head: Head, body: bytes, now_ns: int) -> None:
        hello = self._collect(handshake, head, body)
        handshake.state = State.COLLECT_HELLO
        if hello is None:
            return
        try:
            self.check_credentials(now_ns)
            handshake.admitted = admitted = self._admission.admit(hello, now_ns)
        except _FAULTS as error:
            self._refuse(handshake, error)
            raise
        if admitted.handle and admitted.hello.ticket_id:
            until_ns = (admitted.ticket_until_s + 1) * SECOND_NS
            self._spent_tickets.put(admitted.handle, admitted.hello.ticket_id, until_ns)
        if admitted.psk or not self._settings.validates_addresses:
            self._reply(handshake, now_ns)
        else:
            handshake.state, handshake.token = State.WAIT_ECHO, self._randomness.take(TOKEN_BYTES)
            self._output.append(handshake.control(Kind.CHALLENGE, handshake.token))

    def _challenge_again(self, handshake: _Handshake, head: Head, body: bytes, now_ns: int) -> None:
        if head.is_end:
            self._output.append(handshake.control(Kind.CHALLENGE, handshake.token))

    def _on_echo(self, handshake: _Handshake, head: Head, body: bytes, now_ns: int) -> None:
        if not hmac.compare_digest(body, handshake.token):
            self._output.append(handshake.control(Kind.CHALLENGE, handshake.token))
            raise ProtocolError(Reason.BAD_TAG, "an echo does not match its challenge")
        self._reply(handshake, now_ns)

    def _reply(self, handshake: _Handshake, now_ns: int) -> None:
        admitted = handshake.admitted
        try:
            is_signed = not admitted.hello.ticket_id
            handshake.answer = Answer(
                self._settings,
                admitted.hello,
                admitted.data,
                psk=admitted.psk,
                counter=self._database.take_counter(now_ns // SECOND_NS) if is_signed else 0,
                prover=self._prover,
                held=admitted.held,
                randomness=self._randomness,
            )
        except _FAULTS as error:
            self._refuse(handshake, error)
            raise
        head, size = Head(Kind.REPLY, handshake.connection), self._settings.datagram_bytes
        handshake.reply = Outgoing(head, handshake.answer.reply, size, handshake.peer)
        handshake.state, handshake.incoming = State.WAIT_FINISH, Incoming(Kind.FINISH)
        self._output += handshake.reply.start()

    def _on_poll(self, handshake: _Handshake, head: Head, body: bytes, now_ns: int) -> None:
        """The device shows that it still waits for some of the reply."""
        if head.kind is Kind.STATUS and handshake.reply.is_new(head):
            self._output += handshake.reply.resend(head, body)
        elif head.kind is not Kind.HELLO or head.is_end:
            self._output += handshake.reply.poll()

    def _on_finish(self, handshake: _Handshake, head: Head, body: bytes, now_ns: int) -> None:
        if (finish := self._collect(handshake, head, body)) is None:
            return
        try:
            last_word = self._open(handshake, finish, now_ns)
        except _FAULTS as error:
            if isinstance(error, Damaged) and handshake.incoming.retry():
                handshake.incoming.end_round(handshake.incoming.round)
                self._output.append(handshake.incoming.status(head, handshake.peer))
            else:
                self._retire(handshake, self._refuse(handshake, error))
            raise
        self._retire(handshake, last_word)

    def _open(self, handshake: _Handshake, finish: bytes, now_ns: int) -> Datagram:
        admitted, peer = handshake.admitted, handshake.peer
        proven, ack, session = handshake.answer.conclude(finish, self._verifier, now_ns)
        if self._sessions.get(session.id, now_ns):
            raise ProtocolError(Reason.CLOSED, "a new session has the id of an open one")
        handle, ticket_id = admitted.handle, admitted.hello.ticket_id
        if handle and ticket_id and self._spent_tickets.get(handle, now_ns) != ticket_id:
            raise ProtocolError(Reason.STALE, "a ticket ended or was replaced during its handshake")
        name = self._admission.confirm(admitted, proven, session.resumption_secret, now_ns)
        until_ns = now_ns + SESSION_S * SECOND_NS
        if handle:
            self._spent_tickets.discard(handle)
            self._sessions.discard(self._session_ids.get(handle, now_ns) or b"")
            self._session_ids.put(handle, session.id, until_ns)
        self._sessions.put(session.id, _Open(session, handle, peer), until_ns)
        head = Head(Kind.ACK, handshake.connection)
        [datagram] = Outgoing(head, ack, self._settings.datagram_bytes, peer).start()
        self._output += datagram, Connected(session.id, handshake.answer.flow, name, peer)
        return Datagram(datagram.data, peer, {"retransmitted": len(datagram.data)})

    def _retire(self, handshake: _Handshake, last_word: Datagram) -> None:
        """Drop the keys and the flights. A repeated datagram then opens nothing."""
        del handshake.incoming, handshake.admitted, handshake.answer, handshake.reply
        handshake.state, handshake.last_word = State.DONE, last_word

    def _repeat(self, handshake: _Handshake, head: Head, body: bytes, now_ns: int) -> None:
        if head.is_end:
            self._output.append(handshake.last_word)

    def _on_stranger(self, handshake: _Handshake, head: Head, body: bytes, now_ns: int) -> None:
        error = ProtocolError(Reason.CLOSED, "a datagram belongs to no handshake in progress")
        self._refuse(handshake, error)
        raise error

    def _collect(self, handshake: _Handshake, head: Head, body: bytes) -> bytes | None:
        incoming = handshake.incoming
        incoming.add(head, body)
        if (whole := incoming.whole()) is None and head.is_end:
            incoming.end_round(head.round)
            self._output.append(incoming.status(head, handshake.peer))
        return whole

    def _refuse(self, handshake: _Handshake, error: Exception) -> Datagram:
        handshake.state = State.UNKNOWN
        self._output.append(refusal := handshake.control(Kind.REFUSE, position=_reason_of(error)))
        return refusal

    def _on_record(self, record: bytes, peer: Peer, now_ns: int) -> None:
        if (held := self._sessions.get(record[ID_FIELD], now_ns)) is None:
            if record[0] == Kind.DATA:
                self._output.append(control(Head(Kind.FORGOTTEN, record[ID_FIELD]), peer))
            raise ProtocolError(Reason.CLOSED, "a record belongs to no open session")
        session, newest = held.session, held.session.newest
        data = session.open(record)
        name = self._standing(held, now_ns)
        if session.newest > newest:
            held.peer = peer
        if record[0] == Kind.CLOSE:
            self._end(held)
            self._output.append(Closed(peer))
        else:
            self._output.append(Data(data, session.id, name, peer))

    def _standing(self, held: _Open, now_ns: int) -> str | None:
        """The device's name. If it has been revoked meanwhile, its session ends."""
        try:
            return self._admission.name_of(held.handle, now_ns)
        except ProtocolError:
            self._end(held)
            raise

    def _end(self, held: _Open) -> None:
        """An id left behind would crowd out a live one, whose session could not be replaced."""
        self._sessions.discard(held.session.id)
        self._session_ids.discard(held.handle or b"")


_FAULTS = (ProtocolError, InvalidInput, StorageError)


def _reason_of(error: Exception) -> Reason:
    if isinstance(error, ProtocolError):
        return error.reason
    return Reason.BUSY if isinstance(error, StorageError) else Reason.MALFORMED


_LATER = (Kind.ECHO, Kind.STATUS, Kind.FINISH)
_HANDLERS: dict[State, dict[Kind, Callable[[Server, _Handshake, Head, bytes, int], None]]] = {
    State.UNKNOWN: {
        Kind.HELLO: Server._on_first_hello,
        **dict.fromkeys(_LATER, Server._on_stranger),
    },
    State.COLLECT_HELLO: {
        Kind.HELLO: Server._on_hello,
        **dict.fromkeys(_LATER, Server._on_stranger),
    },
    State.WAIT_ECHO: {
        Kind.HELLO: Server._challenge_again,
        **dict.fromkeys(_LATER, Server._on_stranger),
        Kind.ECHO: Server._on_echo,
    },
    State.WAIT_FINISH: {
        **dict.fromkeys((Kind.HELLO, Kind.ECHO, Kind.STATUS), Server._on_poll),
        Kind.FINISH: Server._on_finish,
    },
    State.DONE: {Kind.FINISH: Server._repeat},
}
