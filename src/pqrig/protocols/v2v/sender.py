"""Signs safety messages, cuts them into frames, and spreads the sender's certificate."""

from pqrig.errors import InvalidInput
from pqrig.protocols import fragments
from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.randomness import SYSTEM, Randomness
from pqrig.protocols.v2v import bsm, dot2, message, splits
from pqrig.protocols.v2v.framing import Cutter, Framing
from pqrig.protocols.v2v.pseudonyms import Classical, Pseudonym

CERTIFICATE_EVERY = 5  # messages
_TURNS = 4  # in so many of those, enough shards of a certificate have gone out
_ANSWER_GAP_NS = SECOND_NS
_MINUTE_MS = 60_000


class Sender:
    """It has no timers: the caller sends, and changes pseudonym, when it sees fit.

    `address` is the link address to send from, and `id` that of the certificate in use.
    """

    def __init__(
        self, pseudonym: Pseudonym, framing: Framing, randomness: Randomness = SYSTEM
    ) -> None:
        self._framing, self._randomness = framing, randomness
        self.change(pseudonym)

    def change(self, pseudonym: Pseudonym) -> None:
        """All that could link two messages changes at once. The next has the whole certificate."""
        self._pseudonym, self.id = pseudonym, pseudonym.id
        drawn = self._randomness.take(12)
        self.address = bytes([drawn[0] & 0xFC | 0x02]) + drawn[1:6]  # unicast, locally assigned
        self._temporary_id, self._counter = int.from_bytes(drawn[6:10]), int.from_bytes(drawn[10:])
        self._sent = self._next_shard = self._answered_ns = 0
        self._is_asked = False
        self._cutters: dict[int, Cutter] = {}
        if pseudonym.identity:
            certificate = pseudonym.identity.chain[0]
            data, code = certificate.to_bytes(), message.SCHEME_CODES[certificate.algorithm]
            room = dot2.unsecured_room(self._framing.frame_limit)
            self._needed = -(-len(data) // (room - fragments.HEADER_BYTES))
            parity = min(self._needed, fragments.MAX_PARITY)
            shards = fragments.split(splits.CERTIFICATE, code, data, room, parity)
            self._shards = [dot2.unsecured_frame(shard) for shard in shards]

    def check_fit(self, payload_bytes: int) -> None:
        """Raise unless every message with a payload so long fits the frame limit."""
        if not 0 < payload_bytes <= message.MAX_PAYLOAD_BYTES:
            raise InvalidInput(
                f"a payload has 1 to {message.MAX_PAYLOAD_BYTES} bytes, not {payload_bytes}"
            )
        identity, classical = self._pseudonym.identity, self._pseudonym.classical
        carrier_bytes = len(classical.certificate.encoded) if classical else 0
        if identity:
            cutter = Cutter(self._framing, identity.key.scheme, payload_bytes, carrier_bytes)
            self._cutters[payload_bytes] = cutter
        elif (size := dot2.signed_bytes(payload_bytes, carrier_bytes)) > self._framing.frame_limit:
            raise InvalidInput(
                f"ECDSA-P256 with a payload of {payload_bytes} bytes does not fit the frame limit"
                f" of {self._framing.frame_limit} bytes: with its certificate it has {size}"
            )

    def longest_frame(self, payload_bytes: int) -> int:
        """A bound on any frame's length, a certificate's too. It raises as `check_fit` does."""
        self.check_fit(payload_bytes)
        classical = self._pseudonym.classical
        carrier_bytes = len(classical.certificate.encoded) if classical else 0
        if not self._pseudonym.identity:
            return dot2.signed_bytes(payload_bytes, carrier_bytes)
        spare = self._cutters[payload_bytes].spare_bytes()
        return max(len(self._shards[0]), self._framing.frame_limit - spare)

    def answer(self, wanted: bytes) -> None:
        """Note what a message asks for. The answer follows this sender's next message."""
        if self.id in wanted:
            self._is_asked = True

    def safety_message(self, now_ns: int, **motion: float | None) -> bytes:
        """The next payload. `motion` is the position, speed and heading that `Bsm.of` takes."""
        second_ms = now_ns // 1_000_000 % _MINUTE_MS
        core = bsm.Bsm.of(count=self._counter, id=self._temporary_id, second_ms=second_ms, **motion)
        return bsm.encode(core)

    def send(
        self, payload: bytes, now_ns: int, wanted: bytes = b""
    ) -> tuple[list[bytes], list[bytes]]:
        """The message's frames, and those of the certificate that are due after them.

        `wanted` is what `Receiver.wanted` gives.
        """
        if len(payload) not in self._cutters:
            self.check_fit(len(payload))
        identity, classical = self._pseudonym.identity, self._pseudonym.classical
        time_us, is_turn = dot2.time64(now_ns), self._sent % CERTIFICATE_EVERY == 0
        self._sent += 1
        self._counter += 1
        if identity is None:
            assert classical
            return _carried(payload, classical, time_us, is_turn, [b""]), []
        head = message.head(self.id, time_us, self._counter, len(payload), wanted)
        cutter, signed = self._cutters[len(payload)], message.SIGNED_PREFIX + head + payload
        while (
            len(signature := self._randomness.sign(identity.key, signed)) > cutter.signature_bytes
        ):
            pass
        if classical:
            frames = _carried(payload, classical, time_us, is_turn, cutter.cut(head, signature))
        else:
            frames = list(map(dot2.unsecured_frame, cutter.cut(head + payload, signature)))
        return frames, self._certificate(is_turn, now_ns)

    def _certificate(self, is_turn: bool, now_ns: int) -> list[bytes]:
        if self._sent == 1:
            count = self._needed
        elif self._is_asked and now_ns >= self._answered_ns + _ANSWER_GAP_NS:
            self._is_asked, self._answered_ns, count = False, now_ns, self._needed
        elif is_turn:
            count = -(-self._needed // _TURNS)
        else:
            return []
        first, self._next_shard = self._next_shard, self._next_shard + count
        return [self._shards[each % len(self._shards)] for each in range(first, first + count)]


def _carried(
    payload: bytes, signer: Classical, time_us: int, attach: bool, extensions: list[bytes]
) -> list[bytes]:
    return [
        dot2.signed_frame(payload, *signer, time_us, attach=attach and not index, extension=each)
        for index, each in enumerate(extensions)
    ]
