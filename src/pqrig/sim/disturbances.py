"""What an experimenter adds to a link: loss, jamming, outages and other traffic."""

import bisect
from dataclasses import dataclass

import numpy as np

from pqrig.protocols.endpoint import SECOND_NS, to_ns
from pqrig.sim.clock import Clock
from pqrig.sim.link import Frame, Link
from pqrig.sim.mobility import Floats, Mobility

_JITTER_SHARE = 0.05  # of a period, either way: 5 ms at 10 Hz


class Bursts:
    """Spells of one length, at random gaps, that fill a given share of the time on average."""

    def __init__(self, share: float, length_s: float, rng: np.random.Generator) -> None:
        self._length_ns = to_ns(length_s)
        self._mean_gap_s = length_s * (1 - share) / share
        self._rng = rng
        is_under_way = rng.random() < share
        first_s = -length_s * rng.random() if is_under_way else rng.exponential(self._mean_gap_s)
        self._starts_ns = [to_ns(first_s)]

    def overlaps(self, start_ns: int, end_ns: int) -> bool:
        starts = self._starts_ns
        while starts[-1] <= end_ns:
            gap_ns = to_ns(self._rng.exponential(self._mean_gap_s))
            starts.append(starts[-1] + self._length_ns + gap_ns)
        begun = bisect.bisect_right(starts, end_ns)
        return begun > 0 and starts[begun - 1] + self._length_ns > start_ns

    def spells(self, start_ns: int, end_ns: int) -> list[tuple[int, int]]:
        """The start and end of each spell that overlaps this time."""
        if not self.overlaps(start_ns, end_ns):
            return []
        first = bisect.bisect_right(self._starts_ns, start_ns - self._length_ns)
        last = bisect.bisect_right(self._starts_ns, end_ns)
        return [(at_ns, at_ns + self._length_ns) for at_ns in self._starts_ns[first:last]]


@dataclass(frozen=True)
class Interference:
    """Each receiver loses each frame with the chance `loss`; all lose one that meets `jamming`."""

    loss: float = 0.0
    jamming: Bursts | None = None


class Outages:
    """Takes nodes off the air in bursts. To a link they are absent; they keep their state."""

    def __init__(self, mobility: Mobility, bursts: dict[int, Bursts]) -> None:
        self.entries_s = mobility.entries_s
        self._mobility, self._bursts = mobility, bursts

    def positions(self, time_s: float) -> Floats:
        now_ns = to_ns(time_s)
        positions = self._mobility.positions(time_s).copy()
        down = [node for node, bursts in self._bursts.items() if bursts.overlaps(now_ns, now_ns)]
        positions[down] = np.nan
        return positions


class SafetyTraffic:
    """Periodic broadcasts that only load the channel."""

    def __init__(self, clock: Clock, link: Link, rate_hz: float, size_bytes: int) -> None:
        self._clock, self._link = clock, link
        self._period_ns = SECOND_NS / rate_hz
        self._data = bytes(size_bytes)
        self._rng = clock.random("safety traffic")

    def start(self, node: int) -> None:
        frame = Frame(node, None, self._data, is_background=True)
        self._send_after(self._rng.random(), frame)

    def _send_after(self, periods: float, frame: Frame) -> None:
        self._clock.call_at(self._clock.now_ns + int(periods * self._period_ns), self._send, frame)

    def _send(self, frame: Frame) -> None:
        self._link.send(frame)
        self._send_after(1 + _JITTER_SHARE * (2 * self._rng.random() - 1), frame)
