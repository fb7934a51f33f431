"""Cuts an object into frames for a link without acknowledgements, and joins them again.

An object is named by the start of its hash, so the frames of a repeated object add up, and a
forged frame cannot change it. The name proves nothing about the sender: the protocol still
verifies what comes out. Forged frames can suppress an object, as jamming can; they cannot cause
unbounded work or memory.

Shards are equally long. The header counts both those needed and those sent: the rest are parity,
and any `needed` of them give the object.
"""

import hashlib
import itertools
import struct
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pqrig.errors import InvalidInput
from pqrig.protocols import erasure
from pqrig.protocols.endpoint import SECOND_NS, Peer, ProtocolError, Reason
from pqrig.protocols.expiring import Expiring

_HEADER = struct.Struct(">BB8sHBBBB")
HEADER_BYTES = _HEADER.size
ID_BYTES = 8
ID_FIELD = slice(2, 2 + ID_BYTES)  # of a frame, to skip a known object without parsing
MAX_OBJECT_BYTES = 16 * 1024
MIN_FRAME_BYTES = 96  # so that the largest object needs fewer than 256 frames
MAX_PARITY = 8  # it bounds the work of recovering

SLOTS = 256
SLOTS_PER_SOURCE = 4
_CANDIDATES = 2  # differing shards for one index
_TRIALS = 16  # combinations of them, for one slot
_FAVOUR_NS = 10 * SECOND_NS


def object_id(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:ID_BYTES]


class Label(NamedTuple):
    """What all frames of one object share. `type` and `scheme` are the protocol's to define."""

    type: int
    scheme: int
    id: bytes
    total_bytes: int
    needed: int
    sent: int

    @property
    def shard_bytes(self) -> int:
        return -(-self.total_bytes // self.needed)


class Fragment(NamedTuple):
    label: Label
    position: int
    shard: bytes

    @classmethod
    def read(cls, frame: bytes) -> "Fragment":
        fragment = cls.read_uneven(frame)
        if len(fragment.shard) != fragment.label.shard_bytes:
            raise ProtocolError(Reason.MALFORMED, "a frame's header does not fit the frame")
        return fragment

    @classmethod
    def read_uneven(cls, frame: bytes) -> "Fragment":
        """For what `frame_shards` made of shards that differ in length."""
        if len(frame) <= HEADER_BYTES:
            raise ProtocolError(Reason.MALFORMED, "a frame is cut short")
        kind, scheme, name, total_bytes, position, needed, sent, zero = _HEADER.unpack_from(frame)
        if total_bytes > MAX_OBJECT_BYTES:
            complaint = f"an object has at most {MAX_OBJECT_BYTES} bytes, not {total_bytes}"
            raise ProtocolError(Reason.TOO_LARGE, complaint)
        is_counted = 0 < needed <= sent <= needed + MAX_PARITY and position < sent
        if zero or not is_counted or (len(frame) - HEADER_BYTES - 1) * needed >= MAX_OBJECT_BYTES:
            raise ProtocolError(Reason.MALFORMED, "a frame's header does not fit the frame")
        # Each takes a third of its constructor's time.
        label = tuple.__new__(Label, (kind, scheme, name, total_bytes, needed, sent))
        return tuple.__new__(cls, (label, position, frame[HEADER_BYTES:]))


def split(kind: int, scheme: int, data: bytes, frame_limit: int, parity: int = 0) -> list[bytes]:
    """As few frames as the limit allows, and `parity` more. The last shard is padded with zeros."""
    if not 0 < len(data) <= MAX_OBJECT_BYTES:
        raise InvalidInput(f"an object has 1 to {MAX_OBJECT_BYTES} bytes, not {len(data)}")
    if frame_limit < MIN_FRAME_BYTES:
        raise InvalidInput(f"the frame limit is at least {MIN_FRAME_BYTES}, not {frame_limit}")
    if not 0 <= parity <= MAX_PARITY:
        raise InvalidInput(f"parity is from 0 to {MAX_PARITY} frames, not {parity}")
    count = -(-len(data) // (frame_limit - HEADER_BYTES))
    size = -(-len(data) // count)
    shards = [
        data[start : start + size].ljust(size, b"\0") for start in range(0, size * count, size)
    ]
    return frame_shards(kind, scheme, data, shards + erasure.parity(shards, parity), count)


def frame_shards(
    kind: int, scheme: int, data: bytes, shards: Sequence[bytes], needed: int
) -> list[bytes]:
    """The first `needed` shards make up `data`. That many of the longest must fit an object."""
    name, total_bytes, sent = object_id(data), len(data), len(shards)
    return [
        _HEADER.pack(kind, scheme, name, total_bytes, position, needed, sent, 0) + shard
        for position, shard in enumerate(shards)
    ]


def _recovered(shards: Mapping[int, bytes], label: Label) -> bytes:
    return b"".join(erasure.recover(shards, label.needed))[: label.total_bytes]


_Key = tuple[Peer, Label]


@dataclass(slots=True)
class _Slot:
    until_ns: int
    pool: OrderedDict[_Key, None]
    candidates: dict[int, list[bytes]] = field(default_factory=dict)
    trials: int = 0


def _choices(candidates: dict[int, list[bytes]], newest: Fragment) -> Iterator[dict[int, bytes]]:
    """Each way to pick enough shards, by position. Those without the newest have been tried."""
    others = [position for position in candidates if position != newest.position]
    for positions in itertools.combinations(others, newest.label.needed - 1):
        for shards in itertools.product(*map(candidates.__getitem__, positions)):
            yield dict(zip((newest.position, *positions), (newest.shard, *shards), strict=True))


class Reassembler:
    """Holds at most `SLOTS` unfinished objects, and drops the one that grew longest ago.

    A slot holds two candidates for one shard more than is needed, so at most three objects' worth.
    Half of the slots are kept for sources that the protocol has lately called `favour` for.
    """

    def __init__(self) -> None:
        self._sources: dict[Peer, dict[Label, _Slot]] = {}
        self._strangers: OrderedDict[_Key, None] = OrderedDict()
        self._friends: OrderedDict[_Key, None] = OrderedDict()
        self._favoured: Expiring[Peer, bool] = Expiring(4 * SLOTS)

    def __len__(self) -> int:
        return len(self._strangers) + len(self._friends)

    def favour(self, source: Peer, now_ns: int) -> None:
        """Something from this source has been verified."""
        self._favoured.put(source, True, now_ns + _FAVOUR_NS)

    def add(
        self,
        fragment: Fragment,
        source: Peer,
        now_ns: int,
        lifetime_ns: int,
        join: Callable[[Mapping[int, bytes], Label], bytes] = _recovered,
    ) -> bytes | None:
        """The object, if this fragment completes it within `lifetime_ns` of the first one.

        `join` is for shards that `split` did not make. It gets enough of them, by position.
        """
        label, position, shard = fragment
        if label.needed == 1:
            if object_id(shard) != label.id:
                raise ProtocolError(Reason.MALFORMED, "a frame was damaged on the way")
            return shard
        slot = self._slot(source, label, now_ns, lifetime_ns)
        rivals = slot.candidates.setdefault(position, [])
        if shard in rivals:
            return None
        if not rivals:
            slot.pool.move_to_end((source, label))
        rivals.insert(0, shard)
        del rivals[_CANDIDATES:]
        if len(slot.candidates) < label.needed:
            return None
        if len(slot.candidates) > label.needed + 1:
            del slot.candidates[next(i for i in slot.candidates if i != position)]
        choices: Iterable[dict[int, bytes]]
        if sum(map(len, slot.candidates.values())) == label.needed:  # the usual case: no rivals
            choices = [{index: shards[0] for index, shards in slot.candidates.items()}]
        else:
            choices = itertools.islice(_choices(slot.candidates, fragment), _TRIALS - slot.trials)
        for shards in choices:
            slot.trials += 1
            data = join(shards, label)
            if object_id(data) == label.id:
                self._free(source, label)
                return data
        if slot.trials == _TRIALS:
            self._free(source, label)
        raise ProtocolError(Reason.MALFORMED, "the frames of an object do not match its id")

    def _slot(self, source: Peer, label: Label, now_ns: int, lifetime_ns: int) -> _Slot:
        own = self._sources.get(source, {})
        if slot := own.get(label):
            if now_ns <= slot.until_ns:
                return slot
            self._free(source, label)
        elif len(own) == SLOTS_PER_SOURCE:
            self._free(source, next(iter(own)))
        pool = self._friends if self._favoured.get(source, now_ns) else self._strangers
        if len(pool) == SLOTS // 2:
            self._free(*next(iter(pool)))
        pool[source, label] = None
        slot = self._sources.setdefault(source, {})[label] = _Slot(now_ns + lifetime_ns, pool)
        return slot

    def _free(self, source: Peer, label: Label) -> None:
        own = self._sources[source]
        del own.pop(label).pool[source, label]
        if not own:
            del self._sources[source]
