"""The devices and the server of one scenario, joined by a cell."""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from pqrig.protocols.certificates import Role
from pqrig.protocols.endpoint import SECOND_NS, Event, Transmit, to_ns
from pqrig.protocols.nbiot.database import Database
from pqrig.protocols.nbiot.device import Device
from pqrig.protocols.nbiot.events import Data, Datagram, Flow
from pqrig.protocols.nbiot.memory import Flash, provision
from pqrig.protocols.nbiot.pki import Pki
from pqrig.protocols.nbiot.server import Server
from pqrig.protocols.nbiot.settings import Authentication
from pqrig.protocols.randomness import Randomness
from pqrig.sim.clock import START_NS, Clock
from pqrig.sim.costs import FRESH, LOADED, Cost, CostTable, Work
from pqrig.sim.nbiot import link
from pqrig.sim.nbiot.cell import CLASSES, MILLISECOND_NS
from pqrig.sim.nbiot.scenario import Scenario
from pqrig.sim.nbiot.sensor import DOWN, Sensor, Wake
from pqrig.sim.node import Network

DEVICE, SERVER = "device", "server"
Costs = Mapping[str, Iterable[Cost]]  # by role
_STEP_NS = 10 * SECOND_NS
_CYCLE_NS = CLASSES[-1].occasions.period_ms * MILLISECOND_NS


def needs(scenario: Scenario) -> dict[str, list[Work]]:
    """All the work that each role can be charged for. Any resumption may fall back on signing."""
    settings = scenario.settings()
    kems, signatures = settings.suite.kems, settings.suite.signatures
    offering = [Work(kem, *how) for kem in kems for how in (("keygen", FRESH), ("decaps", LOADED))]
    answering = [Work(kem, "encaps", FRESH) for kem in kems]
    signing = [Work(name, "sign", LOADED) for name in signatures]
    verifying = [Work(name, "verify", keys) for name in signatures for keys in (FRESH, LOADED)]
    if settings.authentication is Authentication.CERTIFICATE:
        return {DEVICE: offering + verifying + signing, SERVER: answering + signing + verifying}
    return {DEVICE: offering + verifying, SERVER: answering + signing}


class Fleet:
    """Devices start enrolled and, unless the handshake is full, with an earlier one behind them."""

    def __init__(self, scenario: Scenario, costs: Costs, seed: int, database: Database) -> None:
        self._scenario, self._clock = scenario, Clock(seed)
        self._wakings = self._clock.random("wakings")
        network = Network(
            self._clock,
            lambda deliver: link.NbiotLink(self._clock, scenario.cell(), scenario.devices, deliver),
        )
        modems = cast(link.NbiotLink, network.link).modems
        randomness = Randomness(random.Random(seed).randbytes)
        settings = scenario.settings(network.ledger.kem)
        pki = Pki(settings.suite, START_NS, schemes=network.ledger.signature, randomness=randomness)
        trust, credentials = pki.trust(), pki.issue("server", Role.SERVER)
        server = Server(settings, credentials, database, trust=trust, randomness=randomness)
        network.add(link.SERVER, server, CostTable(costs[SERVER]), self._observe_server)
        signs = settings.authentication is Authentication.CERTIFICATE
        device_costs = CostTable(costs[DEVICE])
        self.sensors: list[Sensor] = []
        for number, modem in modems.items():
            enrolment, flash = database.enrol(f"d{number}", randomness), Flash()
            provision(flash, enrolment.handle, enrolment.psk, START_NS)
            device = Device(
                settings,
                flash,
                trust,
                credentials=pki.issue(enrolment.name, Role.DEVICE) if signs else (),
                coverage=scenario.coverage,
                server=link.SERVER,
                randomness=randomness,
            )
            if Flow(scenario.handshake) is not Flow.FULL:
                _acquaint(device, number, server)
            self.sensors.append(Sensor(network, number, device, modem, device_costs, scenario))
        if Flow(scenario.handshake) is Flow.INTERMEDIATE:  # or devices would know the leaf too
            server.use_credentials(pki.issue("server", Role.SERVER))

    def play(
        self, sensors: Sequence[Sensor], flow: Flow | None, *, attaches: bool = False
    ) -> dict[Sensor, Wake]:
        """Wake each once, at any phase of the cell's cycles, and run until all sleep again."""
        clock, rng = self._clock, self._wakings
        first_ns = clock.now_ns + int(rng.integers(_CYCLE_NS))
        wakes = {
            each: each.wake_at(
                first_ns + to_ns(rng.uniform(0, self._scenario.spread_s)), flow, attaches=attaches
            )
            for each in sensors
        }
        for each in sensors:
            while not each.settle():
                clock.run(clock.now_ns + _STEP_NS)
        clock.run(clock.now_ns + _STEP_NS)  # for the last report to cross the core network
        return wakes

    def _observe_server(self, item: Transmit | Event) -> None:
        if isinstance(item, Datagram):
            self.sensors[cast(int, item.peer) - 1].count(item, DOWN)
        elif isinstance(item, Data):
            self.sensors[cast(int, item.peer) - 1].wake.is_delivered = True


def _acquaint(device: Device, number: int, server: Server) -> None:
    """A full handshake, outside the simulation and free."""
    device.connect(START_NS, Flow.FULL)
    while sent := [item for item in device.poll(START_NS) if isinstance(item, Transmit)]:
        for datagram in sent:
            server.receive(datagram.data, number, START_NS)
        for item in server.poll(START_NS):
            if isinstance(item, Transmit):
                device.receive(item.data, link.SERVER, START_NS)
    device.sleep()
