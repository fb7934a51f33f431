"""One case of the V2X simulation, and the streets and channel that follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pqrig.errors import InvalidInput
from pqrig.protocols.v2x.settings import DEFAULT_KEM
from pqrig.sim import sumo
from pqrig.sim.clock import Clock
from pqrig.sim.disturbances import Bursts, Interference, Outages
from pqrig.sim.limits import check_options
from pqrig.sim.link import Deliver, Link
from pqrig.sim.mobility import Mobility, StreetGrid, Streets
from pqrig.sim.ns3 import Ns3Link
from pqrig.sim.radio import MAX_PAYLOAD_BYTES, Radio
from pqrig.sim.sumo_trace import SumoTrace, Survey, survey
from pqrig.sim.wave import WaveLink

RSU = 0  # the vehicles are the nodes from 1
MOBILITIES = ("grid", "sumo")  # anything else is the path of a trace
_ENTRY_GAP_S = 3.0
_MAX_HANDSHAKES = 2_000_000

_CHOICES = {
    "arrival": ("paper", "spread", "together"),
    "handshake": ("full", "resumed"),
    "engine": ("model", "ns3"),
}
_LIMITS: Mapping[str, tuple[float, float]] = {
    "vehicles": (1, 5000),
    "loss": (0, 1),
    "duration_s": (1, 86_400),
    "interval_s": (1.5, 3600),  # a handshake gives up after a second
    "background_hz": (0, 100),
    "background_bytes": (1, MAX_PAYLOAD_BYTES),
    "jamming": (0, 1),
    "jamming_burst_s": (0.001, 3600),
    "outage": (0, 1),
    "outage_length_s": (0.1, 3600),
    "range_m": (1, 15_000),  # the last coverage class ends soon after
    "attempts": (1, 255),
    "rsu_x_m": (-1e8, 1e8),
    "rsu_y_m": (-1e8, 1e8),
}


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """The defaults are those of Dai et al. 2025, where they give one."""

    kem: str = DEFAULT_KEM
    signature: str = "ML-DSA-44"
    vehicles: int = 195
    loss: float = 0.0
    duration_s: float = 600.0
    interval_s: float = 5.0
    arrival: str = "paper"
    handshake: str = "full"
    authenticate: bool = False
    background_hz: float = 0.0
    background_bytes: int = 300
    jamming: float = 0.0
    jamming_burst_s: float = 0.2
    outage: float = 0.0
    outage_length_s: float = 2.0
    range_m: float = 2600.0
    rate_mbit_s: float = 6.0
    category: str = "BE"
    rsu_category: str = "VO"
    engine: str = "model"
    mobility: str = "grid"
    rsu_x_m: float = 2000.0
    rsu_y_m: float = 2000.0
    attempts: int = 7

    def __post_init__(self) -> None:
        check_options(self, _LIMITS, _CHOICES)
        if (count := self.vehicles * self.duration_s / self.interval_s) > _MAX_HANDSHAKES:
            raise InvalidInput(
                f"a simulation has at most {_MAX_HANDSHAKES:,} handshakes, not {count:,.0f}"
            )
        if self.trace and self.arrival != Scenario.arrival:
            raise InvalidInput(
                f"a trace says when vehicles arrive: leave out arrival {self.arrival}"
            )
        self.radio()

    @property
    def trace(self) -> Path | None:
        return None if self.mobility in MOBILITIES else Path(self.mobility)

    def surveyed(self) -> Survey:
        return survey(Path(self.mobility), self.end_s)

    @property
    def rsu_position_m(self) -> tuple[float, float]:
        return self.rsu_x_m, self.rsu_y_m

    def radio(self) -> Radio:
        radio = Radio(
            rate_mbit_s=self.rate_mbit_s,
            category=self.category,
            rsu_category=self.rsu_category,
            attempts=self.attempts,
        )
        return radio.reaching(self.range_m)

    @property
    def end_s(self) -> float:
        """No handshake starts after `duration_s`, and the last gets as long as the others."""
        return self.duration_s + self.interval_s

    @property
    def latecomers(self) -> int:
        """How many vehicles enter too late to take part."""
        entered = int(np.ceil(self.duration_s / _ENTRY_GAP_S))
        return max(0, self.vehicles - entered) if self.arrival == "paper" and not self.trace else 0

    def vehicle_mobility(self, clock: Clock) -> Mobility:
        if self.trace:
            return SumoTrace(self.surveyed(), self.vehicles)
        gap_s = _ENTRY_GAP_S if self.arrival == "paper" else 0.0
        entries_s = np.arange(self.vehicles, dtype=np.float64) * gap_s
        if self.mobility == "sumo":
            entries_s = entries_s[: self.vehicles - self.latecomers]
            trace = sumo.drive(Streets(), entries_s, self.end_s, clock.random("routes"))
            return SumoTrace(survey(trace), len(entries_s))
        return StreetGrid(Streets(), entries_s, self.end_s, clock.random("routes"))

    def open_link(self, clock: Clock, nodes: Mobility, deliver: Deliver) -> Link:
        jamming = None
        if self.jamming:
            jamming = Bursts(self.jamming, self.jamming_burst_s, clock.random("jamming"))
        if self.outage:
            bursts = {
                node: Bursts(self.outage, self.outage_length_s, clock.random(f"outages {node}"))
                for node in range(len(nodes.entries_s))
            }
            nodes = Outages(nodes, bursts)
        engine = Ns3Link if self.engine == "ns3" else WaveLink
        return engine(clock, nodes, deliver, self.radio(), Interference(self.loss, jamming))
