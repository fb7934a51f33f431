"""A vehicle's application: it asks for handshakes, and keeps a record of each."""

from dataclasses import dataclass
from functools import partial

from pqrig.protocols.endpoint import Event, Failed, Transmit, to_ns
from pqrig.protocols.v2x.events import Agreed, Resent, Started
from pqrig.protocols.v2x.obu import Obu, State
from pqrig.sim.costs import CostTable
from pqrig.sim.node import Network
from pqrig.sim.v2x.scenario import RSU

MESSAGE_BYTES = 100
_LONGEST_PAUSE_S = 2.0  # vehicles that failed together must not all try again together


@dataclass(slots=True)
class Handshake:
    """Times are the clock's. The counts stop when the first attempt ends."""

    number: int
    vehicle: int
    due_ns: int
    position_m: tuple[float, float]
    started_ns: int | None = None  # when work on the first message began
    keyed_ns: int | None = None  # by this attempt or, after a failure, by a later one
    message_accepted_ns: int | None = None
    has_failed: bool = False
    is_resumption: bool = False
    wire_bytes: int = 0
    retransmissions: int = 0
    link_retries: int = 0

    @property
    def is_under_way(self) -> bool:
        return self.keyed_ns is None and not self.has_failed


class Vehicle:
    """After a failure it pauses and tries again, until the next handshake is due.

    Once it has a key it sends one protected message, which holds the handshake's number.
    """

    def __init__(
        self, network: Network, number: int, obu: Obu, costs: CostTable, *, resumes: bool
    ) -> None:
        self._clock, self._retries = network.clock, network.link.counters.retries
        self._number, self._obu, self._resumes = number, obu, resumes
        self._handshake: Handshake | None = None
        self._earlier_retries = 0
        self._rng = self._clock.random(f"pauses {number}")
        self.node = network.add(number, obu, costs, self._observe)

    def ask(self, handshake: Handshake) -> None:
        self.node.submit(partial(self._begin, handshake))

    def give_up(self) -> None:
        """In place of the next handshake, so that the last gets no longer than the others."""
        self.node.submit(self._end)

    def count(self, sent: Transmit) -> None:
        """A frame of either end."""
        if self._handshake and self._handshake.is_under_way:
            self._handshake.wire_bytes += len(sent.data)

    def _begin(self, handshake: Handshake, now_ns: int) -> None:
        self._handshake = handshake
        self._connect(handshake, now_ns)

    def _end(self, _now_ns: int) -> None:
        self._handshake = None
        if self._obu.state is not State.OPEN:
            self._obu.close()

    def _connect(self, handshake: Handshake, now_ns: int) -> None:
        if handshake is self._handshake:
            self._obu.connect(now_ns, resume=self._resumes)

    def _send(self, handshake: Handshake, _now_ns: int) -> None:
        if self._obu.state is State.OPEN:
            self._obu.send(handshake.number.to_bytes(MESSAGE_BYTES))

    def _observe(self, item: Transmit | Event) -> None:
        if (handshake := self._handshake) is None:
            return
        if isinstance(item, Transmit):
            self.count(item)
            return
        if handshake.is_under_way:
            self._note(handshake, item)
        if isinstance(item, Agreed):
            handshake.keyed_ns, handshake.is_resumption = self._clock.now_ns, item.is_resumption
            self.node.submit(partial(self._send, handshake))
        elif isinstance(item, Failed):
            handshake.has_failed = True
            again_ns = self._clock.now_ns + to_ns(self._rng.uniform(0, _LONGEST_PAUSE_S))
            self._clock.call_at(again_ns, self.node.submit, partial(self._connect, handshake))

    def _note(self, handshake: Handshake, event: Event) -> None:
        retries = self._retries[self._number, RSU] + self._retries[RSU, self._number]
        if isinstance(event, Started) and not event.is_fallback:
            handshake.started_ns, self._earlier_retries = self.node.polled_ns, retries
        elif isinstance(event, Started | Resent):
            handshake.retransmissions += 1
        handshake.link_retries = retries - self._earlier_retries
