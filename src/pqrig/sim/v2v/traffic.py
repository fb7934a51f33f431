"""Plays one scenario with one seed, and keeps the score."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from pqrig.protocols.endpoint import SECOND_NS, Event, Transmit, to_ns
from pqrig.protocols.expiring import Expiring
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.v2v import dot2, pcap
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.receiver import Verified
from pqrig.protocols.v2v.sender import CERTIFICATE_EVERY, Sender
from pqrig.sim.clock import START_NS, Clock
from pqrig.sim.costs import FRESH, LOADED, Cost, CostTable, Work
from pqrig.sim.disturbances import Interference
from pqrig.sim.link import Deliver, Frame
from pqrig.sim.node import Network
from pqrig.sim.v2v.credentials import Fleet
from pqrig.sim.v2v.roads import Roads
from pqrig.sim.v2v.scenario import Scenario
from pqrig.sim.v2v.station import Sent, Station
from pqrig.sim.wave import WaveLink

VEHICLE = "vehicle"
DEADLINE_NS = SECOND_NS // 10
_TAIL_NS = 6 * DEADLINE_NS  # by then the last message that counts is too old to be accepted
_QUEUED = 1024  # more frames than a vehicle offers while one of them waits
_JITTER_SHARE = 0.05  # of a period, either way: 5 ms at 10 Hz


def needs(scenario: Scenario) -> dict[str, list[Work]]:
    names = [scenario.signature, *[ECDSA] * scenario.hybrid]
    work = (("sign", LOADED), ("verify", FRESH), ("verify", LOADED))
    return {VEHICLE: [Work(name, *each) for name in names for each in work]}


@dataclass
class Score:
    """A chance is a message and a receiver that was in range when the message was due."""

    chances: int = 0
    in_time: int = 0
    chances_with_certificate: int = 0
    in_time_with_certificate: int = 0
    latencies_ns: list[int] = field(default_factory=list)  # with the certificate, in time or not
    # By receiver and certificate: when its first chance was, and the wait for a verified message.
    met_ns: dict[tuple[int, bytes], int] = field(default_factory=dict)
    trusted_ns: dict[tuple[int, bytes], int] = field(default_factory=dict)
    messages: int = 0
    frames: int = 0
    wire_bytes: int = 0
    channel_loads: list[float] = field(default_factory=list)
    cpu_load: float = 0.0


@dataclass(slots=True)
class _Request:
    """A message that asks for certificates, and how many of its frames each owner has."""

    sent: Sent
    heard: Counter[int]


class Traffic:
    """`capture` is given each frame that goes on the air, as a pcap record."""

    def __init__(
        self,
        scenario: Scenario,
        costs: Iterable[Cost],
        seed: int,
        capture: Callable[[bytes], object] | None = None,
    ) -> None:
        self._scenario, self._costs, self._capture = scenario, CostTable(costs), capture
        self._clock = clock = Clock(seed)
        # Vehicles start at any point of their certificates' cycle. Receivers join them a second
        # after the last, as strangers who have missed the first announcements.
        self._cycle_ns = to_ns(CERTIFICATE_EVERY / scenario.message_hz)
        self._start_ns = self._cycle_ns + SECOND_NS
        self._end_ns = self._start_ns + to_ns(scenario.duration_s)
        self._roads = Roads(scenario, (self._end_ns + _TAIL_NS) / SECOND_NS, clock.random("routes"))
        self._receivers = min(scenario.receivers, scenario.vehicles)
        self._network = Network(clock, self._open_link)
        self._rng = clock.random("phases")
        self._fleet = Fleet(
            scenario.signature, scenario.hybrid, self._network.ledger.signature, self._random("ca")
        )
        self._pseudonyms = [self._fleet.issue() for _ in range(scenario.vehicles)]
        self._stations = [
            Station(Sender(pseudonym, scenario.framing(), self._random(number)))
            for number, pseudonym in enumerate(self._pseudonyms)
        ]
        self._nodes = [
            self._network.add(number, station, self._costs, partial(self._observe, number))
            for number, station in enumerate(self._stations)
        ]
        self._score = Score()
        # By signer and time: when a message was due, and whether each receiver had its certificate.
        self._chances: dict[tuple[bytes, int], tuple[int, dict[int, bool]]] = {}
        self._requests: Expiring[bytes, _Request] = Expiring(_QUEUED * self._receivers)
        # By frame, as one may wait in the radio's queue until its pseudonym has changed.
        self._addresses: Expiring[bytes, bytes] = Expiring(_QUEUED * scenario.vehicles)

    def play(self) -> Score:
        scenario, clock, score = self._scenario, self._clock, self._score
        link, nodes = self._network.link, self._nodes[: self._receivers]
        for number in range(scenario.vehicles):
            phase, share = self._rng.random(2).tolist()
            clock.call_at(int(phase * self._cycle_ns), self._message_due, number)
            clock.call_at(to_ns(share * scenario.change_every_s), self._change_due, number)
        with closing(link):
            clock.run(self._start_ns)
            for station in self._stations[: self._receivers]:
                station.receiver = self._fleet.receiver()
            computed_ns = sum(node.busy_ns for node in nodes)
            for start_ns in range(self._start_ns, self._end_ns, SECOND_NS):
                before_ns = sum(map(link.busy_ns, range(len(nodes))))
                clock.run(min(start_ns + SECOND_NS, self._end_ns))
                busy_ns = sum(map(link.busy_ns, range(len(nodes)))) - before_ns
                score.channel_loads.append(busy_ns / len(nodes) / (clock.now_ns - start_ns))
            computed_ns = sum(node.busy_ns for node in nodes) - computed_ns
            score.cpu_load = computed_ns / len(nodes) / (self._end_ns - self._start_ns)
            clock.run(self._end_ns + _TAIL_NS)
        return score

    def _random(self, name: object) -> Randomness:
        return Randomness(random.Random(self._clock.random(f"keys {name}").bytes(32)).randbytes)

    def _open_link(self, hear: Deliver) -> WaveLink:
        def deliver(frame: Frame, nodes: Sequence[int]) -> None:
            if self._capture:
                address = self._addresses.get(frame.data, 0)
                assert address
                self._capture(pcap.record(frame.data, address, START_NS + self._clock.now_ns))
            if frame.source < self._receivers and (request := self._requests.get(frame.data, 0)):
                self._overhear(request, nodes)
            hear(frame, [node for node in nodes[: self._receivers] if node < self._receivers])

        interference = Interference(self._scenario.loss)
        return WaveLink(self._clock, self._roads, deliver, self._scenario.radio(), interference)

    def _overhear(self, request: _Request, nodes: Sequence[int]) -> None:
        """A vehicle that only transmits answers a request once it has heard enough frames of it."""
        for node in nodes:
            sender = self._stations[node].sender
            if node >= self._receivers and sender.id in request.sent.wanted:
                request.heard[node] += 1
                if request.heard[node] == len(request.sent.frames) - self._spare_frames:
                    sender.answer(request.sent.wanted)

    @property
    def _spare_frames(self) -> int:
        return self._scenario.parity if self._scenario.split == "coded" else 0

    def _change_due(self, number: int) -> None:
        pseudonym = self._pseudonyms[number] = self._fleet.issue()
        self._nodes[number].submit(lambda _: self._stations[number].sender.change(pseudonym))
        next_ns = self._clock.now_ns + to_ns(self._scenario.change_every_s)
        self._clock.call_at(next_ns, self._change_due, number)

    def _message_due(self, number: int) -> None:
        scenario, now_ns = self._scenario, self._clock.now_ns
        if self._start_ns <= now_ns < self._end_ns:
            self._note_chances(number, now_ns)
        motion = self._roads.motion(number, now_ns)
        self._nodes[number].submit(
            lambda _: self._stations[number].send(START_NS + now_ns, motion, scenario.payload_bytes)
        )
        periods = 1 + _JITTER_SHARE * (2 * self._rng.random() - 1)
        self._clock.call_at(
            now_ns + to_ns(periods / scenario.message_hz), self._message_due, number
        )

    def _note_chances(self, number: int, now_ns: int) -> None:
        score, pseudonym, places = self._score, self._pseudonyms[number], self._roads.places(now_ns)
        signer, holders = pseudonym.id, {}
        for other, station in enumerate(self._stations[: self._receivers]):
            is_near = math.dist(places[number], places[other]) <= self._scenario.range_m
            if other != number and is_near and station.receiver:
                holders[other] = station.receiver.holds(pseudonym)
                score.met_ns.setdefault((other, signer), now_ns)
        score.chances += len(holders)
        score.chances_with_certificate += sum(holders.values())
        self._chances[signer, dot2.time64(START_NS + now_ns)] = now_ns, holders
        while now_ns - self._chances[oldest := next(iter(self._chances))][0] > SECOND_NS:
            del self._chances[oldest]

    def _observe(self, number: int, item: Transmit | Event) -> None:
        if isinstance(item, Verified):
            self._note_verified(number, item)
        elif isinstance(item, Sent):
            self._note_sent(item)

    def _note_sent(self, sent: Sent) -> None:
        score = self._score
        if sent.wanted:
            request = _Request(sent, Counter())
            for frame in sent.frames:
                self._requests.put(frame, request, 0)
        if self._capture:
            for frame in sent.frames + sent.certificate:
                self._addresses.put(frame, sent.address, 0)
        if self._start_ns <= sent.due_ns - START_NS < self._end_ns:
            score.messages += 1
            score.frames += len(sent.frames)
            score.wire_bytes += sum(map(len, sent.frames + sent.certificate))

    def _note_verified(self, number: int, message: Verified) -> None:
        score, now_ns, pair = self._score, self._clock.now_ns, (number, message.signer)
        if pair in score.met_ns:
            score.trusted_ns.setdefault(pair, now_ns - score.met_ns[pair])
        due_ns, holders = self._chances.get((message.signer, message.time_us), (0, {}))
        if number in holders:
            is_in_time = now_ns - due_ns <= DEADLINE_NS
            score.in_time += is_in_time
            if holders[number]:
                score.in_time_with_certificate += is_in_time
                score.latencies_ns.append(now_ns - due_ns)
