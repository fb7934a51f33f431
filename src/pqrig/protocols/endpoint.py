"""What every protocol offers to a socket driver, the simulator or a test, and what comes out.

A driver calls `poll` once at the start, after every other call, and when the deadline arrives.
`now_ns` counts from the Unix epoch, because certificates expire, and never goes backwards.
Bad input from a peer becomes an event; only misuse by the caller raises.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Protocol, TypeVar

from pqrig.errors import Error
from pqrig.schemes.base import BytesLike

SECOND_NS = 1_000_000_000

# An address that only the driver understands. A stream has one peer, and uses None.
Peer = Hashable


def to_ns(seconds: float) -> int:
    return round(seconds * SECOND_NS)


class Reason(IntEnum):
    """Why input was refused or a connection ended. Alerts carry these numbers."""

    MALFORMED = 1
    UNEXPECTED = 2
    TOO_LARGE = 3
    VERSION = 4
    SUITE = 5
    UNTRUSTED = 6
    EXPIRED = 7
    REVOKED = 8
    BAD_SIGNATURE = 9
    BAD_TAG = 10
    SEQUENCE = 11
    DECAPSULATION = 12
    TRUNCATED = 13
    TIMEOUT = 14
    KEY_LIMIT = 15
    BUSY = 16
    CLOSED = 17
    UNREACHABLE = 18
    STALE = 19
    REPLAYED = 20


class ProtocolError(Error):
    """A peer was refused, or the connection to it failed. `reason` says why, for programs."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


@dataclass(frozen=True, slots=True)
class Transmit:
    """Bytes to send, which the endpoint will not touch again."""

    data: BytesLike
    peer: Peer = None


class Event:
    """Something that the application should know. A protocol may add kinds of its own."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Opened(Event):
    """A handshake is complete, and data may flow."""

    peer: Peer = None


@dataclass(frozen=True, slots=True)
class Received(Event):
    """Authentic data: a whole message, or a piece of one if more is to follow."""

    data: bytes
    ends_message: bool = True
    peer: Peer = None


@dataclass(frozen=True, slots=True)
class Closed(Event):
    """Both sides have ended the session in order."""

    peer: Peer = None


@dataclass(frozen=True, slots=True)
class Failed(Event):
    """The session is over, and its keys are dropped."""

    error: ProtocolError
    peer: Peer = None


@dataclass(frozen=True, slots=True)
class Dropped(Event):
    """A datagram was refused. Nothing is sent in answer, and every session goes on."""

    reason: Reason
    complaint: str
    peer: Peer = None


class Endpoint(Protocol):
    def receive(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        """Take a datagram or any piece of a stream. `data` is only valid during the call."""

    def poll(self, now_ns: int) -> list[Transmit | Event]:
        """Do what is due, and hand over all that was produced since the last poll, in order."""

    def deadline_ns(self) -> int | None:
        """When to poll next, if nothing arrives before."""


class StreamEndpoint(Endpoint, Protocol):
    def end_of_stream(self) -> None:
        """No more bytes will arrive."""


StateT = TypeVar("StateT", bound=Enum)
InputT = TypeVar("InputT", bound=Enum)
OutcomeT = TypeVar("OutcomeT")


def transition(
    table: Mapping[StateT, Mapping[InputT, OutcomeT]], state: StateT, message: InputT
) -> OutcomeT:
    """Look a message up in a table of state to message to outcome. What is absent is refused."""
    try:
        return table[state][message]
    except KeyError:
        complaint = f"the peer sent {message.name}, which has no place in state {state.name}"
        raise ProtocolError(Reason.UNEXPECTED, complaint) from None
