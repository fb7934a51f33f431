"""What the two endpoints put out, beside `Closed`, `Failed` and `Dropped`."""

from dataclasses import dataclass, field
from enum import Enum

from pqrig.protocols.endpoint import Event, Peer, Transmit

# What a datagram's bytes can be spent on. docs/nbiot-protocol.md defines each.
FIELDS = (
    "datagram_headers",
    "framing",
    "counters",
    "nonces",
    "key_shares",
    "certificates",
    "signatures",
    "macs",
    "control",
    "retransmitted",
    "data",
)


class Flow(Enum):
    """How much a handshake could leave out, from nothing to all certificates and signatures."""

    FULL = "full"
    INTERMEDIATE = "intermediate"
    CACHED = "cached"
    RESUMED = "resumed"


@dataclass(frozen=True, slots=True)
class Datagram(Transmit):
    """`fields` says what the bytes are spent on, and adds up to their number."""

    fields: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Started(Event):
    """A device's hello follows. It restarts if the server has lost its ticket or its handshake."""

    flow: Flow
    is_restart: bool


@dataclass(frozen=True, slots=True)
class Connected(Event):
    """`session_id` is public. `name` is the other end's, or None for an anonymous device."""

    session_id: bytes
    flow: Flow
    name: str | None
    peer: Peer


@dataclass(frozen=True, slots=True)
class Data(Event):
    """An authentic message, delivered at most once."""

    data: bytes
    session_id: bytes
    name: str | None
    peer: Peer


@dataclass(frozen=True, slots=True)
class Forgotten(Event):
    """The server seems not to know the session. The notice is unauthenticated, so it stays open."""
