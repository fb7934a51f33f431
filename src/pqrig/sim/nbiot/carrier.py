"""The subframes and tones of one 180 kHz carrier: which can carry data, and which are booked."""

import bisect
from collections.abc import Iterable, Sequence

from pqrig.sim.nbiot.cell import CLASSES, TONES

Span = tuple[int, int]  # from one millisecond up to another

_PATTERN_MS = 20
# NPBCH in subframe 0 and NPSS in 5 of each frame; NSSS in 9 and SIB1 in 4 of every other.
_BROADCAST = {0, 5, 10, 15, 9, 4}
_PREAMBLE_TONES = range(9, 12)
_BURST_MS, _GAP_MS = 256, 40  # TS 36.211, 10.1.3.6


class _Bookings:
    """A bit for each slot from `_first` on."""

    def __init__(self) -> None:
        self._first = self._taken = 0

    def forget_before(self, slot: int) -> None:
        self._taken >>= slot - self._first
        self._first = slot

    def is_free(self, start: int, end: int) -> bool:
        return not self._taken >> (start - self._first) & ((1 << (end - start)) - 1)

    def book(self, start: int, end: int) -> None:
        self._taken |= ((1 << (end - start)) - 1) << (start - self._first)


class Downlink(_Bookings):
    """Its slots are the subframes that can carry data, numbered without gaps."""

    def __init__(self, *, is_anchor: bool) -> None:
        super().__init__()
        self._usable = [ms for ms in range(_PATTERN_MS) if not (is_anchor and ms in _BROADCAST)]

    def slot_from(self, time_ms: int) -> int:
        turns, rest = divmod(time_ms, _PATTERN_MS)
        return turns * len(self._usable) + bisect.bisect_left(self._usable, rest)

    def start_ms(self, slot: int) -> int:
        turns, rest = divmod(slot, len(self._usable))
        return turns * _PATTERN_MS + self._usable[rest]

    def end_ms(self, end_slot: int) -> int:
        """Of a transmission that stops short of this slot."""
        return self.start_ms(end_slot - 1) + 1


class Uplink:
    def __init__(self, *, is_anchor: bool) -> None:
        self._tones = [_Bookings() for _ in range(TONES)]
        self._occasions = [each.occasions for each in CLASSES if is_anchor]

    def forget_before(self, time_ms: int) -> None:
        for tone in self._tones:
            tone.forget_before(time_ms)

    def book(
        self, starts_ms: Iterable[int], choices: Sequence[range], length_ms: int
    ) -> list[Span] | None:
        """Take the first start at which one of the sets of tones is free, if there is one."""
        for start_ms in starts_ms:
            for tones in choices:
                spans = self._spans(start_ms, length_ms, tones[-1] in _PREAMBLE_TONES)
                if all(self._tones[tone].is_free(*span) for span in spans for tone in tones):
                    for tone in tones:
                        for span in spans:
                            self._tones[tone].book(*span)
                    return spans
        return None

    def _spans(self, time_ms: int, length_ms: int, meets_preambles: bool) -> list[Span]:
        """A transmission pauses for the preambles of every class, and after each long burst."""
        spans = []
        gap_ms = time_ms + _BURST_MS
        while length_ms:
            if time_ms >= gap_ms:
                time_ms = max(time_ms, gap_ms + _GAP_MS)
                gap_ms = time_ms + _BURST_MS
            end_ms = resume_ms = min(time_ms + length_ms, gap_ms)
            for each in self._occasions if meets_preambles else ():
                if (start_ms := each.first_from(time_ms - each.length_ms + 1)) < end_ms:
                    end_ms, resume_ms = max(start_ms, time_ms), start_ms + each.length_ms
            if end_ms > time_ms:
                spans.append((time_ms, end_ms))
                length_ms -= end_ms - time_ms
            time_ms = resume_ms
        return spans
