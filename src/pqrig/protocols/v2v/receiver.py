"""Joins frames into safety messages, and hands over those that verify."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from pqrig.errors import InvalidInput, Unavailable
from pqrig.protocols.certificates import SchemeLookup
from pqrig.protocols.endpoint import (
    SECOND_NS,
    Dropped,
    Event,
    Peer,
    ProtocolError,
    Reason,
    Transmit,
)
from pqrig.protocols.expiring import Expiring
from pqrig.protocols.fragments import ID_FIELD, Fragment, Reassembler
from pqrig.protocols.identity import PublicIdentity
from pqrig.protocols.trust import Trust
from pqrig.protocols.v2v import dot2, dot2_certificates, message, splits
from pqrig.protocols.v2v.dot2 import Signed
from pqrig.protocols.v2v.early import EarlyVerifier
from pqrig.protocols.v2v.freshness import MAX_AGE_NS, Recent, check_age
from pqrig.protocols.v2v.keyring import ClassicalKeys, Known, PostQuantumKeys
from pqrig.protocols.v2v.message import Unverified
from pqrig.protocols.v2v.pseudonyms import Pseudonym
from pqrig.protocols.v2v.splits import Split
from pqrig.protocols.v2v.verdicts import verdicts
from pqrig.schemes import piecewise, registry
from pqrig.schemes.base import BytesLike

HELD = 256  # messages of senders whose certificate has not come yet
BATCH = 64  # so many whole messages are verified at once, without waiting for a poll
_MESSAGE_NS = SECOND_NS // 10
_CERTIFICATE_NS = 5 * SECOND_NS
_NAME_BYTES = ID_FIELD.stop  # a fragment's type, scheme and object id
_STRUCTURED, _CODED = int(Split.STRUCTURED), int(Split.CODED)
_SPLITS = frozenset(map(int, Split))


@dataclass(frozen=True, slots=True)
class Verified(Event):
    """A fresh message, for the first time. `identity` is None if ECDSA alone vouches for it.

    `signer` is the certificate's id.
    """

    payload: bytes
    time_us: int
    signer: bytes
    identity: PublicIdentity | None
    peer: Peer


@dataclass(frozen=True, slots=True)
class Asked(Event):
    """For `Sender.answer`, and for nobody else: a message asks for these certificates.

    It is not verified, or else two strangers would each wait for the other's certificate.
    """

    wanted: bytes


class _Whole(NamedTuple):
    """A reassembled message. `name` is how its fragments begin."""

    content: Unverified
    name: bytes
    peer: Peer


class Receiver:
    """An endpoint that sends nothing. It demands a signature for each kind of authority given.

    With `trust` alone, it reads hybrid frames without checking their ECDSA. With `authorities`
    alone, it is the legacy receiver. With both, neither signature is enough by itself.
    """

    def __init__(
        self,
        trust: Trust | None,
        authorities: Sequence[dot2_certificates.Certificate] = (),
        schemes: SchemeLookup = registry.signature,
    ) -> None:
        if trust is None and not authorities:
            raise InvalidInput("a receiver needs an authority to trust")
        self._is_legacy, self.checks_ecdsa = trust is None, bool(authorities)
        self._keys = PostQuantumKeys(trust or Trust())
        self._classical = ClassicalKeys(authorities, schemes) if authorities else None
        # Apart, so that unfinished messages do not push out a certificate, which takes seconds.
        self._messages, self._certificates = Reassembler(), Reassembler()
        self._refused: Expiring[bytes, bool] = Expiring(HELD)
        self._held: dict[bytes, tuple[_Whole, int]] = {}  # with its end; the newest is last
        self._queue: list[tuple[_Whole, Known]] = []
        self._accepted, self._finished = Recent(), Recent()
        self._output: list[Transmit | Event] = []

    def receive(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        try:
            content = dot2.read_frame(bytes(data))
            if isinstance(content, Signed):
                self._take_signed(content, peer, now_ns)
            elif not self._is_legacy:
                self._take_fragment(content, None, peer, now_ns)
        except ProtocolError as error:
            self._output.append(Dropped(error.reason, str(error), peer))
        except (InvalidInput, Unavailable) as error:
            self._output.append(Dropped(Reason.MALFORMED, str(error), peer))
        if len(self._queue) >= BATCH:
            self._verify_queue(now_ns)

    def poll(self, now_ns: int) -> list[Transmit | Event]:
        """Verifies, together, all messages that became whole since the last poll."""
        if self._queue:
            self._verify_queue(now_ns)
        output, self._output = self._output, []
        return output

    def deadline_ns(self) -> None:
        """What has ended is dropped when it is next looked at."""

    def wanted(self, now_ns: int) -> bytes:
        """The ids of certificates for this vehicle's next message to ask for, end to end."""
        newest = islice(reversed(self._held.items()), message.MAX_WANTED)
        return b"".join(signer for signer, (_, until_ns) in newest if now_ns <= until_ns)

    def holds(self, pseudonym: Pseudonym) -> bool:
        """Whether it has every certificate that it needs for this sender's messages."""
        if self._classical is not None and not (
            pseudonym.classical and pseudonym.classical.certificate.id in self._classical
        ):
            return False
        return self._is_legacy or self._keys.get(pseudonym.id) is not None

    def _take_signed(self, signed: Signed, peer: Peer, now_ns: int) -> None:
        if signed.time_us is None:
            raise ProtocolError(Reason.MALFORMED, "a message gives no time")
        check_age(signed.time_us, now_ns)
        if not (self._is_legacy or signed.extension):
            raise ProtocolError(Reason.SUITE, "a message has no post-quantum signature")
        if (keys := self._classical) is not None and signed.signer not in keys:
            if signed.certificate is None:
                return  # not worth holding: the certificate comes with a newer message
            keys.learn(signed.certificate, now_ns)
        if keys is None or not self._is_legacy:
            self._take_fragment(signed.extension, signed, peer, now_ns)
            return
        mark = sha256(signed.signer + signed.time_us.to_bytes(8) + signed.payload).digest()
        if mark not in self._accepted:
            keys.verify(signed, now_ns)
            self._accepted.add(mark, now_ns)
            event = Verified(signed.payload, signed.time_us, signed.signer, None, peer)
            self._output.append(event)
        elif not signed.extension:  # every frame of a hybrid message repeats it
            raise ProtocolError(Reason.REPLAYED, "a message came again")

    def _take_fragment(self, data: bytes, carrier: Signed | None, peer: Peer, now_ns: int) -> None:
        name = data[:_NAME_BYTES]
        if name in self._finished:  # spare parity, or a copy
            return
        if data and data[0] == splits.CERTIFICATE:
            self._take_certificate(data, peer, now_ns)
            return
        kind = data[0] ^ (0 if carrier is None else splits.HYBRID) if data else 0
        fragment = Fragment.read(data) if kind == _CODED else Fragment.read_uneven(data)
        label = fragment.label
        if kind not in _SPLITS or label.scheme not in message.SCHEME_NAMES:
            raise ProtocolError(Reason.VERSION, "a frame has an unknown type or scheme")
        if label.sent > splits.MAX_FRAMES or (kind != _CODED and label.sent != label.needed):
            raise ProtocolError(Reason.MALFORMED, "a frame's header does not fit its split")
        if self._classical is not None:
            if carrier is None:
                raise ProtocolError(Reason.SUITE, "a message has no ECDSA signature")
            self._classical.verify(carrier, now_ns)
        carried = None if carrier is None else carrier.payload
        if kind == _CODED:
            joined = self._messages.add(fragment, peer, now_ns, _MESSAGE_NS)
        else:
            if kind == _STRUCTURED and label.needed > 1:
                self._work_early(fragment, carried)
            joined = self._messages.add(fragment, peer, now_ns, _MESSAGE_NS, splits.join_repeating)
        if joined is not None:
            content = message.read(joined, carried)
            if carrier is not None and carrier.time_us != content.time_us:
                raise ProtocolError(Reason.MALFORMED, "a hybrid message gives two times")
            check_age(content.time_us, now_ns)
            if content.wanted:
                self._output.append(Asked(content.wanted))
            self._take_whole(_Whole(content, name, peer), now_ns)

    def _work_early(self, fragment: Fragment, carried: bytes | None) -> None:
        content = message.read(fragment.shard, carried)
        if (known := self._keys.get(content.signer)) is None or known.layout is None:
            return
        if known.early is None or known.early.label != fragment.label:
            if (state := piecewise.start(known.identity.key)) is None:
                return
            known.early = EarlyVerifier(state, known.layout, fragment.label, content.signed)
        known.early.add(fragment.position, content.rest)

    def _take_certificate(self, data: bytes, peer: Peer, now_ns: int) -> None:
        signer = data[ID_FIELD]
        if self._keys.get(signer) or self._refused.get(signer, now_ns):
            return
        joined = self._certificates.add(Fragment.read(data), peer, now_ns, _CERTIFICATE_NS)
        if joined is None:
            return
        held = self._held.pop(signer, None)
        try:
            self._keys.learn(joined, now_ns)
        except (ProtocolError, InvalidInput):
            self._refused.put(signer, True, now_ns + _CERTIFICATE_NS)
            raise
        if held and now_ns <= held[1]:
            self._take_whole(held[0], now_ns)

    def _take_whole(self, whole: _Whole, now_ns: int) -> None:
        signer = whole.content.signer
        if known := self._keys.get(signer):
            self._keys.check_current(known, now_ns)
            self._queue.append((whole, known))
        elif not self._refused.get(signer, now_ns):
            self._held.pop(signer, None)
            self._held[signer] = whole, now_ns + MAX_AGE_NS
            if len(self._held) > HELD:
                del self._held[next(iter(self._held))]

    def _verify_queue(self, now_ns: int) -> None:
        queue, self._queue = self._queue, []
        jobs = [
            (known, whole.content, whole.name[0] & ~splits.HYBRID == _STRUCTURED)
            for whole, known in queue
        ]
        for (whole, known), is_right in zip(queue, verdicts(jobs), strict=True):
            try:
                if not is_right:
                    raise ProtocolError(Reason.BAD_SIGNATURE, "a message's signature is wrong")
                self._accept(whole, known, now_ns)
            except ProtocolError as error:
                self._output.append(Dropped(error.reason, str(error), whole.peer))

    def _accept(self, whole: _Whole, known: Known, now_ns: int) -> None:
        (signer, time_us, _, payload, signed, _), name, peer = whole
        if name in self._finished:  # a copy that was queued with it
            return
        check_age(time_us, now_ns)
        if (mark := sha256(signed).digest()) in self._accepted:
            raise ProtocolError(Reason.REPLAYED, "a message came again")
        self._accepted.add(mark, now_ns)
        self._finished.add(name, now_ns)
        self._keys.touch(signer)
        self._messages.favour(peer, now_ns)
        self._output.append(Verified(payload, time_us, signer, known.identity, peer))
