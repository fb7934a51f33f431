"""A device's application: wake, shake hands if asked to, send one report, and sleep."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from pqrig.protocols.endpoint import SECOND_NS, Event, Failed, Transmit
from pqrig.protocols.nbiot.datagrams import Kind
from pqrig.protocols.nbiot.device import Device
from pqrig.protocols.nbiot.events import FIELDS, Connected, Datagram, Flow
from pqrig.sim.clock import START_NS
from pqrig.sim.costs import CostTable
from pqrig.sim.nbiot.modem import Modem
from pqrig.sim.nbiot.scenario import Scenario
from pqrig.sim.node import Network

UP, DOWN = "up", "down"
# The protocol's fields, with the key shares told apart by direction.
WIRE_FIELDS = (
    f"key_shares_{UP}",
    f"key_shares_{DOWN}",
    *(name for name in FIELDS if name not in ("key_shares", "data")),
    "ip_udp",
)


@dataclass
class Wake:
    """What one device did from waking to sleeping. Bytes are the handshake's, lost ones too."""

    woke_ns: int
    started_ns: int = 0  # the handshake, after any attach
    ended_ns: int = 0
    slept_ns: int = 0
    flow: Flow | None = None  # of the handshake, if it succeeded
    failure: str = ""
    compute_ns: int = 0
    collisions: int = 0
    is_delivered: bool = False
    fields: Counter[str] = field(default_factory=Counter)
    wire_bytes: Counter[str] = field(default_factory=Counter)  # by direction


class Sensor:
    wake: Wake  # the latest

    def __init__(
        self,
        network: Network,
        number: int,
        device: Device,
        modem: Modem,
        costs: CostTable,
        scenario: Scenario,
    ) -> None:
        self.device, self._modem, self._scenario = device, modem, scenario
        self._clock = network.clock
        self._node = network.add(number, device, costs, self._observe)
        self._ip_bytes = scenario.cell().path.ip_bytes
        self._is_finished = True

    def wake_at(self, time_ns: int, flow: Flow | None, *, attaches: bool = False) -> Wake:
        """Without a flow it reports in the session that it has."""
        self.wake, self._is_finished = Wake(time_ns), False
        self._modem.collisions = 0
        self._node.spent_ns.clear()
        start = partial(self._start, flow)
        self._clock.call_at(time_ns, partial(self._modem.attach, start) if attaches else start)
        return self.wake

    def settle(self) -> bool:
        """Whether it has gone back to sleep. Only then is `wake` complete."""
        if not self._is_finished or self._modem.slept_ns is None:
            return False
        wake = self.wake
        wake.slept_ns = max(self._modem.slept_ns, wake.ended_ns)
        wake.compute_ns, wake.collisions = self._node.spent_ns.total(), self._modem.collisions
        return True

    @property
    def is_connected(self) -> bool:
        return self.device.is_open(START_NS + self._clock.now_ns)

    def radio_j(self, start_ns: int, end_ns: int) -> float:
        return self._modem.timeline.energy_j(start_ns, end_ns, self._scenario.draw)

    def compute_j(self, wake: Wake) -> float:
        return self._scenario.compute_w * wake.compute_ns / SECOND_NS

    def count(self, datagram: Datagram, direction: str) -> None:
        self.wake.wire_bytes[direction] += len(datagram.data) + self._ip_bytes
        self.wake.fields["ip_udp"] += self._ip_bytes
        for name, size in datagram.fields.items():
            self.wake.fields[f"{name}_{direction}" if name == "key_shares" else name] += size

    def _start(self, flow: Flow | None) -> None:
        self.wake.started_ns = self.wake.ended_ns = self._clock.now_ns
        self._node.submit(partial(self.device.connect, handshake=flow) if flow else self._report)

    def _report(self, now_ns: int) -> None:
        self.device.send(bytes(self._scenario.report_bytes), now_ns)

    def _observe(self, item: Transmit | Event) -> None:
        if isinstance(item, Datagram):
            if item.data[0] == Kind.DATA:
                self._finish()
            else:
                self.count(item, UP)
        elif isinstance(item, Connected):
            self.wake.ended_ns, self.wake.flow = self._clock.now_ns, item.flow
            self._node.submit(self._report)
        elif isinstance(item, Failed):
            self.wake.ended_ns = self._clock.now_ns
            self.wake.failure = item.error.reason.name.lower().replace("_", " ")
            self._finish()

    def _finish(self) -> None:
        self._is_finished = True
        self._modem.leave()
