"""Where the nodes are: what every source of movement offers, and a street grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pqrig.protocols.endpoint import SECOND_NS, to_ns

Floats = NDArray[np.float64]

# Links look at the positions this often.
STEP_NS = 100_000_000


class Mobility(Protocol):
    @property
    def entries_s(self) -> Floats:
        """When each node first appears. Its length is the number of nodes."""

    def positions(self, time_s: float) -> Floats:
        """A row of x and y in metres for each node, NaN while it is absent. Do not change it.

        `time_s` never goes back, so a trace can be read as a stream.
        """


class Parked:
    """Nodes that are always there, and never move."""

    def __init__(self, positions_m: Sequence[Sequence[float]] | Floats) -> None:
        self._positions = np.array(positions_m, dtype=float)
        self.entries_s = np.zeros(len(self._positions))

    def positions(self, time_s: float) -> Floats:
        return self._positions


class Joined:
    """The nodes of several sources, numbered in that order."""

    def __init__(self, *parts: Mobility) -> None:
        self._parts = parts
        self.entries_s = np.concatenate([part.entries_s for part in parts])

    def positions(self, time_s: float) -> Floats:
        return np.concatenate([part.positions(time_s) for part in self._parts])


class Stepped:
    """Holds the positions for each step, so that all who ask share one view of a stream."""

    def __init__(self, mobility: Mobility) -> None:
        self.entries_s = mobility.entries_s
        self._mobility = mobility
        self._step = -1

    def positions(self, time_s: float) -> Floats:
        if (step := to_ns(time_s) // STEP_NS) > self._step:
            self._step = step
            self._positions = self._mobility.positions(step * STEP_NS / SECOND_NS)
        return self._positions


@dataclass(frozen=True, kw_only=True)
class Streets:
    """A square of two-way streets. The size and top speed are those of Dai et al. 2025."""

    blocks: int = 5
    block_m: float = 500.0
    top_speed_m_s: float = 14.0
    slowest_share: float = 0.8
    lane_offset_m: float = 1.6


class StreetGrid:
    """Each vehicle keeps its own speed, and turns at random but never back. None gives way."""

    def __init__(
        self, streets: Streets, entries_s: Floats, duration_s: float, rng: np.random.Generator
    ) -> None:
        self.entries_s = entries_s
        self._streets = streets
        count = len(entries_s)
        top_blocks_s = streets.top_speed_m_s / streets.block_m
        self._blocks_s = top_blocks_s * rng.uniform(streets.slowest_share, 1, count)
        self._head_starts = rng.random(count)
        self._routes = random_routes(count, int(duration_s * top_blocks_s) + 2, streets.blocks, rng)
        self._vehicles = np.arange(count)

    def positions(self, time_s: float) -> Floats:
        driven_s = time_s - self.entries_s
        along, legs = np.modf(self._head_starts + self._blocks_s * np.maximum(driven_s, 0))
        leg = legs.astype(int)
        start = self._routes[leg, self._vehicles]
        heading = self._routes[leg + 1, self._vehicles] - start
        places = (start + heading * along) * self._streets.block_m
        places -= 1j * heading * self._streets.lane_offset_m
        places[driven_s < 0] = complex(np.nan, np.nan)
        positions: Floats = places.view(float).reshape(-1, 2)
        return positions


def random_routes(
    count: int, legs: int, blocks: int, rng: np.random.Generator
) -> NDArray[np.complex128]:
    """The junctions that each vehicle passes, a column each, as x + iy in blocks."""
    here = rng.integers(0, blocks + 1, count) + 1j * rng.integers(0, blocks + 1, count)
    junctions, before = [here], here
    for _ in range(legs):
        ways = here[:, None] + np.array([1, 1j, -1, -1j])
        is_open = ways != before[:, None]
        for axis in (ways.real, ways.imag):
            is_open &= (axis >= 0) & (axis <= blocks)
        choice = np.argmax(is_open + rng.random(ways.shape), axis=1)
        before, here = here, ways[np.arange(count), choice]
        junctions.append(here)
    return np.array(junctions)
