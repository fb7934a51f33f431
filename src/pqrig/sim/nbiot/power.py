"""What a modem was doing at each moment, and the energy that follows."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from pqrig.protocols.endpoint import SECOND_NS
from pqrig.sim.nbiot.carrier import Span
from pqrig.sim.nbiot.cell import MILLISECOND_NS, Coverage


class State(IntEnum):
    TRANSMIT = 0
    RECEIVE = 1
    IDLE = 2
    SLEEP = 3
    MONITOR = 4  # waiting for a grant: receiving in each search space, and idle between them


@dataclass(frozen=True, kw_only=True)
class Draw:
    """By default a Quectel BG96 at 3.8 V, as LENA-NB has it: 155 mA, 80 mW, 0.81 mA and 3.9 µA."""

    transmit_w: float = 0.589
    receive_w: float = 0.080
    idle_w: float = 0.003078
    sleep_w: float = 14.82e-6


class Timeline:
    """Changes of state, given in order of time and perhaps ahead of it."""

    def __init__(self, coverage: Coverage) -> None:
        self._listening = coverage.search_subframes / coverage.search_period_ms
        self._times_ms, self._states = array("q", [0]), array("b", [State.SLEEP])

    def enter(self, state: State, time_ms: int) -> None:
        self._times_ms.append(time_ms)
        self._states.append(state)

    def transmit(self, spans: Iterable[Span]) -> None:
        """The receiver stays on in the pauses, and afterwards."""
        for start_ms, end_ms in spans:
            self.enter(State.TRANSMIT, start_ms)
            self.enter(State.RECEIVE, end_ms)

    def seconds(self, start_ns: int, end_ns: int) -> dict[State, float]:
        """In each state but MONITOR, which is shared out."""
        edges_ns = (np.array(self._times_ms) * MILLISECOND_NS).clip(start_ns, end_ns)
        lengths_s = np.diff(edges_ns, append=end_ns) / SECOND_NS
        spent = dict(zip(State, np.bincount(self._states, lengths_s, len(State)), strict=True))
        monitoring_s = spent.pop(State.MONITOR)
        spent[State.RECEIVE] += monitoring_s * self._listening
        spent[State.IDLE] += monitoring_s * (1 - self._listening)
        return {state: float(time_s) for state, time_s in spent.items()}

    def energy_j(self, start_ns: int, end_ns: int, draw: Draw) -> float:
        powers_w = (draw.transmit_w, draw.receive_w, draw.idle_w, draw.sleep_w)
        return sum(powers_w[state] * s for state, s in self.seconds(start_ns, end_ns).items())
