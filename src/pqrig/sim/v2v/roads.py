"""The streets that the vehicles drive, and what their safety messages say of it."""

import math

import numpy as np

from pqrig.protocols.endpoint import SECOND_NS
from pqrig.sim.mobility import STEP_NS, StreetGrid, Streets
from pqrig.sim.v2v.scenario import Scenario

# The square's south-west corner. The place is arbitrary.
_LATITUDE_DEG, _LONGITUDE_DEG = 37.6, 127.0
_DEGREE_M = 111_195.0  # of a great circle
_GLANCE_S = 0.001


class Roads(StreetGrid):
    """Two blocks by two. Like the link, it looks at the vehicles once in each step."""

    def __init__(self, scenario: Scenario, duration_s: float, rng: np.random.Generator) -> None:
        streets = Streets(blocks=2, block_m=scenario.area_m / 2)
        super().__init__(streets, np.zeros(scenario.vehicles), duration_s + _GLANCE_S, rng)
        self._step = -1

    def places(self, now_ns: int) -> list[list[float]]:
        if (step := now_ns // STEP_NS) != self._step:
            self._step, time_s = step, step * STEP_NS / SECOND_NS
            positions = self.positions(time_s)
            self._places: list[list[float]] = positions.tolist()
            self._velocities = (
                (self.positions(time_s + _GLANCE_S) - positions) / _GLANCE_S
            ).tolist()
        return self._places

    def motion(self, vehicle: int, now_ns: int) -> dict[str, float]:
        """As `Bsm.of` takes it. At a turn a vehicle jumps to its new lane, hence the limit."""
        (x, y), (east, north) = self.places(now_ns)[vehicle], self._velocities[vehicle]
        parallel_m = _DEGREE_M * math.cos(math.radians(_LATITUDE_DEG))
        return {
            "latitude_deg": _LATITUDE_DEG + y / _DEGREE_M,
            "longitude_deg": _LONGITUDE_DEG + x / parallel_m,
            "speed_m_s": min(math.hypot(east, north), self._streets.top_speed_m_s),
            "heading_deg": math.degrees(math.atan2(east, north)),
        }
