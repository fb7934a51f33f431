"""The header of every handshake datagram, and messages that remember what their bytes are for."""

import struct
from collections import Counter
from enum import IntEnum
from typing import NamedTuple, Self

from pqrig.protocols.endpoint import Peer
from pqrig.protocols.nbiot.events import Datagram
from pqrig.protocols.nbiot.settings import TIMERS
from pqrig.wire import Malformed, Reader

_HEAD = struct.Struct(">B4sBBB")
HEAD_BYTES = _HEAD.size
CONNECTION_BYTES = 4
TOKEN_BYTES = 8
LAST_ROUND = 31


class Kind(IntEnum):
    HELLO = 1
    REPLY = 2
    FINISH = 3
    ACK = 4
    STATUS = 5
    CHALLENGE = 6
    ECHO = 7
    REFUSE = 8
    FORGOTTEN = 9
    DATA = 10
    CLOSE = 11


class Head(NamedTuple):
    """In a STATUS, `position` is the flight's kind; in a REFUSE, the reason."""

    kind: Kind
    connection: bytes
    position: int = 0
    total: int = 0
    round: int = 0
    is_end: bool = False
    coverage: int = 0

    @classmethod
    def read(cls, datagram: bytes) -> "Head":
        kind = kind_of(datagram)
        _, connection, position, total, flags = _HEAD.unpack_from(datagram)
        if (coverage := flags >> 5 & 3) >= len(TIMERS):
            raise Malformed(f"there is no coverage class {coverage}")
        return cls(kind, connection, position, total, flags & LAST_ROUND, flags > 127, coverage)

    def to_bytes(self) -> bytes:
        flags = self.is_end << 7 | self.coverage << 5 | self.round
        return _HEAD.pack(self.kind, self.connection, self.position, self.total, flags)


def kind_of(datagram: bytes) -> Kind:
    if len(datagram) < HEAD_BYTES:
        raise Malformed("a datagram is shorter than its header")
    return Reader(datagram, "a datagram").enum(Kind)


def control(head: Head, peer: Peer, body: bytes = b"") -> Datagram:
    """A datagram that carries no part of a flight."""
    return Datagram(head.to_bytes() + body, peer, {"control": HEAD_BYTES + len(body)})


class Message:
    """Bytes, with the name from `events.FIELDS` of each stretch."""

    def __init__(self) -> None:
        self.data = b""
        self._stretches: list[tuple[str, int, int]] = []

    def add(self, name: str, data: bytes) -> Self:
        self._stretches.append((name, len(self.data), len(self.data) + len(data)))
        self.data += data
        return self

    def add_sealed(self, plaintext: "Message", sealed: bytes) -> Self:
        """The ciphertext is spent on what the plaintext was. The tag follows it."""
        for name, start, end in plaintext._stretches:
            self.add(name, sealed[start:end])
        return self.add("macs", sealed[len(plaintext.data) :])

    def fields(self, start: int, end: int) -> Counter[str]:
        spent: Counter[str] = Counter()
        for name, first, last in self._stretches:
            if (overlap := min(end, last) - max(start, first)) > 0:
                spent[name] += overlap
        return spent
