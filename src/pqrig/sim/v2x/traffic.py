"""Plays one scenario with one seed."""

import math
import random
from collections.abc import Iterable, Mapping
from contextlib import closing

from pqrig.protocols.certificates import Role
from pqrig.protocols.endpoint import SECOND_NS, Event, Received, Transmit, to_ns
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.v2x.obu import Obu
from pqrig.protocols.v2x.rsu import Rsu, State
from pqrig.protocols.v2x.settings import Settings
from pqrig.sim.clock import START_NS, Clock
from pqrig.sim.costs import FRESH, LOADED, Cost, CostTable, Work
from pqrig.sim.credentials import Credentials
from pqrig.sim.disturbances import SafetyTraffic
from pqrig.sim.footprint import footprint_bytes
from pqrig.sim.mobility import Joined, Parked, Stepped
from pqrig.sim.node import Network
from pqrig.sim.sumo_trace import SumoTrace
from pqrig.sim.v2x.scenario import RSU, Scenario
from pqrig.sim.v2x.vehicle import Handshake, Vehicle

VEHICLE, ROADSIDE = "vehicle", "rsu"
Costs = Mapping[str, Iterable[Cost]]  # by role
# A vehicle about to drive out of its trace would fail through no fault of the protocol.
_LEAVING_S = 1.5


def needs(scenario: Scenario) -> dict[str, list[Work]]:
    """All the work that each role can be charged for."""
    kem, signature = scenario.kem, scenario.signature
    encapsulating = [Work(kem, "encaps", keys) for keys in (FRESH, LOADED)]
    verifying = [Work(signature, "verify", keys) for keys in (FRESH, LOADED)]
    signing = [Work(signature, "sign", LOADED)]
    serving = [Work(kem, "keygen", FRESH), Work(kem, "decaps", LOADED)]
    if scenario.authenticate:
        return {
            VEHICLE: encapsulating + verifying + signing,
            ROADSIDE: serving + signing + verifying,
        }
    return {VEHICLE: encapsulating + verifying, ROADSIDE: serving + signing}


class Traffic:
    """`play` fills in `handshakes`, `vehicles`, `channel_loads`, `cpu_load` and `peer_bytes`."""

    def __init__(self, scenario: Scenario, costs: Costs, seed: int) -> None:
        self.handshakes: list[Handshake] = []
        self.vehicles: dict[int, Vehicle] = {}
        self.channel_loads: list[float] = []  # of each second, at the roadside unit
        self.cpu_load = 0.0  # of the roadside unit
        self.peer_bytes: float | None = None
        self._scenario, self._duration_ns = scenario, to_ns(scenario.duration_s)
        self._clock = clock = Clock(seed)
        vehicles = scenario.vehicle_mobility(clock)
        self._exits_s = (
            dict(enumerate(vehicles.exits_s, 1)) if isinstance(vehicles, SumoTrace) else {}
        )
        self._nodes = Stepped(Joined(Parked([scenario.rsu_position_m]), vehicles))
        self._vehicle_costs = CostTable(costs[VEHICLE])
        self.network = Network(clock, lambda hear: scenario.open_link(clock, self._nodes, hear))
        self._roadside_costs = CostTable(costs[ROADSIDE])

    def play(self) -> None:
        scenario, clock = self._scenario, self._clock
        with closing(self.network.link):
            self._start_roadside()
            self._schedule_vehicles()
            clock.run(1)
            idle_bytes = footprint_bytes(self._rsu)
            self._watch_channel()
            clock.run(max(self._duration_ns, clock.now_ns + 1))
            self.cpu_load = self.roadside.busy_ns / self._duration_ns
            now_ns = START_NS + clock.now_ns
            if peers := sum(self._rsu.state(n, now_ns) is not State.UNKNOWN for n in self.vehicles):
                self.peer_bytes = (footprint_bytes(self._rsu) - idle_bytes) / peers
            clock.run(to_ns(scenario.end_s))

    def _randomness(self, name: str) -> Randomness:
        return Randomness(random.Random(self._clock.random(f"keys {name}").bytes(32)).randbytes)

    def _start_roadside(self) -> None:
        scenario, ledger = self._scenario, self.network.ledger
        self._settings = Settings(kem=ledger.kem(scenario.kem))
        self._credentials = Credentials(
            scenario.signature, ledger.signature, self._randomness("ca")
        )
        self._rsu = Rsu(
            self._settings,
            self._credentials.issue("rsu", Role.RSU),
            trust=self._credentials.trust if scenario.authenticate else None,
            require_authentication=scenario.authenticate,
            randomness=self._randomness("rsu"),
        )
        self.roadside = self.network.add(RSU, self._rsu, self._roadside_costs, self._observe)

    def _schedule_vehicles(self) -> None:
        """Entries on a common beat would put the handshakes in step, so each gets a phase."""
        scenario, clock, link = self._scenario, self._clock, self.network.link
        phases = clock.random("phases")
        safety = None
        if scenario.background_hz:
            safety = SafetyTraffic(clock, link, scenario.background_hz, scenario.background_bytes)
        for number, entry_s in enumerate(self._nodes.entries_s[1:].tolist(), 1):
            phase = 0 if scenario.arrival == "together" else phases.random()
            entry_ns, first_ns = to_ns(entry_s), to_ns(entry_s + phase * scenario.interval_s)
            if safety:
                clock.call_at(entry_ns, safety.start, number)
            if first_ns < self._duration_ns:
                # Only those who were there all along have heard a beacon before they need one.
                on_ns = entry_ns if scenario.arrival == "spread" else first_ns
                clock.call_at(on_ns, self._switch_on, number)
                clock.call_at(first_ns, self._handshake_due, number)

    def _switch_on(self, number: int) -> None:
        scenario, name = self._scenario, f"vehicle {number:04}"
        obu = Obu(
            self._settings,
            self._credentials.trust,
            identity=self._credentials.issue(name, Role.VEHICLE) if scenario.authenticate else None,
            randomness=self._randomness(name),
        )
        self.vehicles[number] = Vehicle(
            self.network, number, obu, self._vehicle_costs, resumes=scenario.handshake == "resumed"
        )

    def _handshake_due(self, number: int) -> None:
        now_ns = self._clock.now_ns
        x, y = self._nodes.positions(now_ns / SECOND_NS)[number].tolist()
        distance_m = math.dist((x, y), self._scenario.rsu_position_m)
        stays = now_ns / SECOND_NS + _LEAVING_S <= self._exits_s.get(number, math.inf)
        is_running = now_ns < self._duration_ns
        if is_running and stays and distance_m <= self._scenario.range_m:  # never true of NaN
            self.handshakes.append(Handshake(len(self.handshakes), number, now_ns, (x, y)))
            self.vehicles[number].ask(self.handshakes[-1])
        else:
            self.vehicles[number].give_up()
        if is_running:
            next_ns = now_ns + to_ns(self._scenario.interval_s)
            self._clock.call_at(next_ns, self._handshake_due, number)

    def _watch_channel(self) -> None:
        busy_ns = 0
        for second in range(1, self._duration_ns // SECOND_NS + 1):
            self._clock.run(second * SECOND_NS)
            before_ns, busy_ns = busy_ns, self.network.link.busy_ns(RSU)
            self.channel_loads.append((busy_ns - before_ns) / SECOND_NS)

    def _observe(self, item: Transmit | Event) -> None:
        if isinstance(item, Transmit) and isinstance(item.peer, int):
            self.vehicles[item.peer].count(item)
        elif isinstance(item, Received):
            self.handshakes[int.from_bytes(item.data)].message_accepted_ns = self._clock.now_ns
