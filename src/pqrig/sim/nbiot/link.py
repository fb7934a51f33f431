"""An NB-IoT cell as a link: node 0 is the server, and every other node a device."""

from pqrig.errors import InvalidInput
from pqrig.protocols.endpoint import to_ns
from pqrig.sim.clock import Clock
from pqrig.sim.link import Counters, Deliver, Frame
from pqrig.sim.nbiot.access import RandomAccess
from pqrig.sim.nbiot.cell import CORE_DELAY_MS, MILLISECOND_NS, Cell
from pqrig.sim.nbiot.modem import Modem, Station
from pqrig.sim.nbiot.power import State
from pqrig.sim.nbiot.scheduler import Scheduler

SERVER = 0
MAX_PACKET_BYTES = 1600


class NbiotLink:
    def __init__(self, clock: Clock, cell: Cell, devices: int, deliver: Deliver) -> None:
        self.counters = Counters()
        self._clock, self._cell, self._deliver = clock, cell, deliver
        self._rng = clock.random("loss")
        scheduler = Scheduler(clock, cell)
        access = RandomAccess(clock, cell, scheduler)
        station = Station(clock, cell, scheduler, access, self._carried, self._dropped)
        self.modems = {number: Modem(station, number) for number in range(1, devices + 1)}

    def send(self, frame: Frame) -> None:
        if (size := len(frame.data) + self._cell.path.ip_bytes) > MAX_PACKET_BYTES:
            raise InvalidInput(f"NB-IoT carries at most {MAX_PACKET_BYTES:,} B, not {size:,}")
        self.counters.offered += 1
        if frame.source == SERVER:
            self._cross_core(frame)
        else:
            self.modems[frame.source].send(frame)

    def busy_ns(self, node: int) -> int:
        """For how long a device has been sending. It senses no others."""
        spent = self.modems[node].timeline.seconds(0, self._clock.now_ns)
        return to_ns(spent[State.TRANSMIT])

    def close(self) -> None:
        pass

    def _cross_core(self, frame: Frame) -> None:
        if self._rng.random() >= self._cell.loss:
            there = self._hand_over if frame.destination == SERVER else self._queue_downlink
            self._clock.call_at(self._clock.now_ns + CORE_DELAY_MS * MILLISECOND_NS, there, frame)

    def _queue_downlink(self, frame: Frame) -> None:
        self.modems[frame.destination or SERVER].receive(frame)

    def _carried(self, frame: Frame) -> None:
        if frame.destination == SERVER:
            self._cross_core(frame)
        else:
            self._hand_over(frame)

    def _hand_over(self, frame: Frame) -> None:
        self.counters.received += 1
        if not frame.is_background:
            self._deliver(frame, [frame.destination or SERVER])

    def _dropped(self, count: int) -> None:
        self.counters.dropped += count
