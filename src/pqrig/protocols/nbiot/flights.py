"""Carries one message in fragments, and resends only those that were lost.

The last datagram of each burst is marked. A receiver that sees the mark and still has gaps asks
for them in a STATUS, which opens the next round. Silence proves no loss, because a narrow link
may queue a burst for minutes: it only draws a poll, which is the mark without a fragment.

`protocols.fragments` is for links with no way back, and pays a 16-byte header and padding for it.
"""

from pqrig.protocols.endpoint import Peer, ProtocolError, Reason
from pqrig.protocols.nbiot.datagrams import HEAD_BYTES, LAST_ROUND, Head, Kind, Message, control
from pqrig.protocols.nbiot.events import Datagram
from pqrig.protocols.nbiot.settings import MIN_DATAGRAM_BYTES
from pqrig.wire import Malformed

MAX_FLIGHT_BYTES = 24 * 1024
# A STATUS is not authenticated, so what it can draw is bounded.
_RESENDS = 8  # of each fragment
_POLLS = 64
_RETRIES = 2  # of a whole flight that arrived damaged


class Outgoing:
    """`head` gives the kind, connection and coverage class of every datagram."""

    def __init__(self, head: Head, message: Message, datagram_bytes: int, peer: Peer) -> None:
        self._message, self._peer = message, peer
        self._piece_bytes = datagram_bytes - HEAD_BYTES
        self._head = head._replace(total=-(-len(message.data) // self._piece_bytes))
        self._sent = [0] * self._head.total
        self._polls = 0

    def start(self) -> list[Datagram]:
        return self._burst(list(range(self._head.total)))

    def is_new(self, status: Head) -> bool:
        return status.position == self._head.kind and status.round > self._head.round

    def resend(self, status: Head, bitmap: bytes) -> list[Datagram]:
        """What a STATUS that `is_new` asks for."""
        total = self._head.total
        if status.total != total or len(bitmap) != _bitmap_bytes(total):
            raise Malformed("a status does not fit the flight")
        self._head = self._head._replace(round=status.round)
        wanted = int.from_bytes(bitmap, "little")
        return self._burst(
            [i for i in range(total) if wanted >> i & 1 and self._sent[i] <= _RESENDS]
        )

    def poll(self) -> list[Datagram]:
        """A flight of one fragment is sent again instead, which saves a round trip."""
        self._polls += 1
        if self._polls > _POLLS:
            return []
        if self._head.total == 1 and self._sent[0] <= _RESENDS:
            return self._burst([0])
        return [control(self._head._replace(is_end=True), self._peer)]

    def _burst(self, positions: list[int]) -> list[Datagram]:
        return [self._fragment(position, position == positions[-1]) for position in positions]

    def _fragment(self, position: int, is_end: bool) -> Datagram:
        start, end = position * self._piece_bytes, (position + 1) * self._piece_bytes
        head = self._head._replace(position=position, is_end=is_end)
        data = head.to_bytes() + self._message.data[start:end]
        self._sent[position] += 1
        if self._sent[position] > 1:
            return Datagram(data, self._peer, {"retransmitted": len(data)})
        fields = {"datagram_headers": HEAD_BYTES, **self._message.fields(start, end)}
        return Datagram(data, self._peer, fields)


class Incoming:
    def __init__(self, kind: Kind, limit_bytes: int = MAX_FLIGHT_BYTES) -> None:
        self.round = 0
        self.total = 0  # zero until something has arrived
        self._kind, self._limit_bytes = kind, limit_bytes
        self._pieces: dict[int, bytes] = {}
        self._retries = 0

    def add(self, head: Head, piece: bytes) -> bool:
        """Whether this is a fragment that was missing."""
        if head.position >= head.total or self.total not in (0, head.total):
            raise Malformed("a fragment's number does not fit its flight")
        is_new = bool(piece) and head.position not in self._pieces
        least_bytes = (head.total - 1) * (MIN_DATAGRAM_BYTES - HEAD_BYTES)
        held_bytes = sum(map(len, self._pieces.values())) + is_new * len(piece)
        if max(least_bytes, held_bytes) > self._limit_bytes:
            complaint = f"a {self._kind.name.lower()} has at most {self._limit_bytes} bytes"
            raise ProtocolError(Reason.TOO_LARGE, complaint)
        self.total = head.total
        if is_new:
            self._pieces[head.position] = piece
        return is_new

    def whole(self) -> bytes | None:
        if not 0 < self.total == len(self._pieces):
            return None
        return b"".join(self._pieces[position] for position in range(self.total))

    def retry(self) -> bool:
        """Forget a damaged flight, to ask for all of it. False if that has been tried enough."""
        self._pieces.clear()
        self._retries += 1
        return self._retries <= _RETRIES

    def end_round(self, ended: int) -> None:
        self.round = min(max(self.round, ended + 1), LAST_ROUND)

    def status(self, head: Head, peer: Peer) -> Datagram:
        """`head` gives the connection and the coverage class."""
        wanted = sum(1 << i for i in range(self.total) if i not in self._pieces)
        status = Head(
            Kind.STATUS, head.connection, self._kind, self.total, self.round, False, head.coverage
        )
        return control(status, peer, wanted.to_bytes(_bitmap_bytes(self.total), "little"))


def _bitmap_bytes(total: int) -> int:
    return -(-total // 8)
