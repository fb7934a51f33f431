"""The base station's scheduler: one grant for each block, to whoever has waited longest."""

import itertools
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import simpy

from pqrig.sim.clock import Clock
from pqrig.sim.nbiot.carrier import Downlink, Span, Uplink
from pqrig.sim.nbiot.cell import MILLISECOND_NS, MSG3_BYTES, TONES, Cell

# TS 36.213, 16.3.3, 16.4.1, 16.4.2 and 16.5.1: the delays that a grant can state.
_DECODING_MS = 4
_DOWNLINK_DELAYS = (0, 4, 8, 12, 16, 32, 64, 128)  # in usable subframes
_LONG_DOWNLINK_DELAYS = (0, 16, 32, 64, 128, 256, 512, 1024)
_LONG_SEARCH_SUBFRAMES = 128  # the Rmax from which those apply
_UPLINK_DELAYS_MS = (8, 16, 32, 64)
_MSG3_DELAYS_MS = (12, 16, 32, 64)
_ACK_DELAYS_MS = (12, 14, 16, 17)
_ACK_MS = 2
_TONE_CHOICES = {
    1: [range(tone, tone + 1) for tone in reversed(range(TONES))],
    TONES: [range(TONES)],
}
_ACK_TONES = [range(tone, tone + 1) for tone in range(4)]


class Kind(Enum):
    RESPONSE = "a random access response, which is not acknowledged"
    SETUP = "Msg4"
    DOWN = "any other downlink block"
    UP = "an uplink block"


class Grant(NamedTuple):
    size_bytes: int
    start_ms: int  # of the grant itself
    arrival_ms: int  # when the block has been sent whole
    sending: Sequence[Span]  # the device's part: the block, or its acknowledgement


@dataclass(eq=False, slots=True)
class Request:
    """`granted` succeeds with a `Grant` when that starts. Only then is the size asked for."""

    kind: Kind
    wanted_bytes: Callable[[], int]
    number: int
    granted: simpy.Event


def now_ms(clock: Clock) -> int:
    """The first subframe that has not begun."""
    return -(-clock.now_ns // MILLISECOND_NS)


def until(clock: Clock, time_ms: int) -> simpy.Timeout:
    return simpy.Timeout(clock.environment, max(0, time_ms * MILLISECOND_NS - clock.now_ns))


class Scheduler:
    """Decides at each free candidate of the search space. Random access goes first."""

    def __init__(self, clock: Clock, cell: Cell) -> None:
        self._clock, self._coverage = clock, cell.coverage
        self._downlink = Downlink(is_anchor=cell.is_anchor)
        self._uplink = Uplink(is_anchor=cell.is_anchor)
        self._queues: dict[Kind, deque[Request]] = {kind: deque() for kind in Kind}
        self._numbers = itertools.count()
        self._is_armed = False
        self._undecided_slot = 0

    def request(self, kind: Kind, wanted_bytes: Callable[[], int]) -> Request:
        request = Request(kind, wanted_bytes, next(self._numbers), self._clock.environment.event())
        self._queues[kind].append(request)
        self._arm()
        return request

    def withdraw(self, request: Request) -> None:
        self._queues[request.kind].remove(request)

    def book_msg3(self, response: Grant) -> list[Span] | None:
        block = self._coverage.single_tone.block(MSG3_BYTES, is_uplink=True)
        starts_ms = (response.arrival_ms + delay for delay in _MSG3_DELAYS_MS)
        return self._uplink.book(starts_ms, _TONE_CHOICES[1], block.length_ms)

    def _arm(self) -> None:
        if not self._is_armed and any(self._queues.values()):
            self._is_armed = True
            slot = self._next_candidate()
            self._clock.call_at(self._downlink.start_ms(slot) * MILLISECOND_NS, self._decide, slot)

    def _next_candidate(self) -> int:
        downlink, coverage, time_ms = self._downlink, self._coverage, now_ms(self._clock)
        earliest = max(downlink.slot_from(time_ms), self._undecided_slot)
        period_ms, length = coverage.search_period_ms, coverage.grant_repetitions
        time_ms -= time_ms % period_ms
        while True:
            first = downlink.slot_from(time_ms)
            for slot in range(first, first + coverage.search_subframes, length):
                if slot >= earliest and downlink.is_free(slot, slot + length):
                    return slot
            time_ms += period_ms

    def _decide(self, slot: int) -> None:
        start_ms = self._downlink.start_ms(slot)
        self._undecided_slot = slot + self._coverage.grant_repetitions
        self._downlink.forget_before(slot)
        self._uplink.forget_before(start_ms)
        end_ms = self._downlink.end_ms(self._undecided_slot)
        heads = [queue[0] for queue in self._queues.values() if queue]
        for request in sorted(heads, key=_precedence):
            place = self._place_uplink if request.kind is Kind.UP else self._place_downlink
            if grant := place(request, start_ms, end_ms):
                self._queues[request.kind].popleft().granted.succeed(grant)
                break
        self._is_armed = False
        self._arm()

    def _place_uplink(self, request: Request, start_ms: int, end_ms: int) -> Grant | None:
        coding = self._coverage.uplink
        block = coding.block(request.wanted_bytes(), is_uplink=True)
        starts_ms = (end_ms + delay for delay in _UPLINK_DELAYS_MS)
        spans = self._uplink.book(starts_ms, _TONE_CHOICES[coding.tones], block.length_ms)
        return None if spans is None else Grant(block.size_bytes, start_ms, spans[-1][1], spans)

    def _place_downlink(self, request: Request, start_ms: int, end_ms: int) -> Grant | None:
        downlink = self._downlink
        block = self._coverage.downlink.block(request.wanted_bytes(), is_uplink=False)
        earliest = downlink.slot_from(end_ms + _DECODING_MS)
        for delay in self._downlink_delays(start_ms, earliest):
            first, end = earliest + delay, earliest + delay + block.length_ms
            if downlink.is_free(first, end):
                arrival_ms = downlink.end_ms(end)
                ack = [] if request.kind is Kind.RESPONSE else self._book_ack(arrival_ms)
                if ack is not None:
                    downlink.book(first, end)
                    return Grant(block.size_bytes, start_ms, arrival_ms, ack)
        return None

    def _downlink_delays(self, start_ms: int, earliest: int) -> Sequence[int]:
        """Best first. Long blocks would fill the search space, so avoid it if others wait."""
        coverage = self._coverage
        if coverage.search_subframes < _LONG_SEARCH_SUBFRAMES:
            return _DOWNLINK_DELAYS
        if sum(map(len, self._queues.values())) == 1:
            return _LONG_DOWNLINK_DELAYS
        first = self._downlink.slot_from(start_ms - start_ms % coverage.search_period_ms)
        end = first + coverage.search_subframes
        return sorted(_LONG_DOWNLINK_DELAYS, key=lambda delay: earliest + delay < end)

    def _book_ack(self, arrival_ms: int) -> list[Span] | None:
        starts_ms = (arrival_ms + delay for delay in _ACK_DELAYS_MS)
        return self._uplink.book(starts_ms, _ACK_TONES, _ACK_MS * self._coverage.ack_repetitions)


def _precedence(request: Request) -> tuple[bool, bool, int]:
    return request.kind is not Kind.RESPONSE, request.kind is not Kind.SETUP, request.number
