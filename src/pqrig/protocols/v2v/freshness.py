"""A message counts once, and only near the time that it gives."""

from pqrig.protocols.endpoint import SECOND_NS, ProtocolError, Reason
from pqrig.protocols.v2v.dot2_time import time64

MAX_AGE_NS = SECOND_NS // 2  # either way
MARKS = 16_384  # in each of two generations
_GENERATION_NS = 2 * MAX_AGE_NS + 1000  # times on the air are whole microseconds


def check_age(time_us: int, now_ns: int) -> None:
    age_us = time64(now_ns) - time_us
    if abs(age_us) > MAX_AGE_NS // 1000:
        how = "old" if age_us > 0 else "ahead of this clock"
        raise ProtocolError(Reason.STALE, f"a message is {abs(age_us) / 1e6:.3f} s {how}")


class Recent:
    """Remembers each mark for at least as long as its message can be fresh."""

    def __init__(self) -> None:
        self._young: set[bytes] = set()
        self._old: set[bytes] = set()
        self._turn_ns = 0

    def __contains__(self, mark: bytes) -> bool:
        return mark in self._young or mark in self._old

    def add(self, mark: bytes, now_ns: int) -> None:
        """When full it refuses: to forget early would let a replay in."""
        if now_ns >= self._turn_ns:
            self._old, self._young, self._turn_ns = self._young, set(), now_ns + _GENERATION_NS
        if len(self._young) >= MARKS:
            raise ProtocolError(Reason.BUSY, "too many messages have come within a second")
        self._young.add(mark)
