"""The base station's side of random access: preambles in, one response out for each occasion."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

import simpy

from pqrig.sim.clock import Clock
from pqrig.sim.nbiot.carrier import Span
from pqrig.sim.nbiot.cell import PREAMBLES, TURNAROUND_MS, Cell
from pqrig.sim.nbiot.scheduler import Grant, Kind, Scheduler, now_ms, until

Process = Generator[simpy.Event, Any, None]

_RESPONSE_BYTES = 7  # for each preamble, after one for the backoff indicator
_BACKOFFS_MS = [256 << doublings for doublings in range(12)]


class Answer(NamedTuple):
    """Devices that chose the same preamble get the same answer, and spoil each other's Msg3."""

    response: Grant
    msg3: Sequence[Span]
    is_shared: bool


class RandomAccess:
    def __init__(self, clock: Clock, cell: Cell, scheduler: Scheduler) -> None:
        self.contenders = 0  # devices between their first preamble and their last
        self._clock, self._cell, self._scheduler = clock, cell, scheduler
        self._rng = clock.random("random access")
        self._senders: dict[int, dict[int, list[simpy.Event]]] = {}  # by occasion and preamble

    def send_preamble(self) -> tuple[Span, simpy.Event]:
        """When it is sent, and an event that gives the `Answer`, or None as the window closes."""
        occasions = self._cell.coverage.occasions
        start_ms = occasions.first_from(now_ms(self._clock))
        if start_ms not in self._senders:
            self._senders[start_ms] = defaultdict(list)
            self._clock.environment.process(self._respond(start_ms))
        answered = self._clock.environment.event()
        self._senders[start_ms][int(self._rng.integers(PREAMBLES))].append(answered)
        return (start_ms, start_ms + occasions.length_ms), answered

    def backoff_ms(self) -> int:
        """The base station is taken to know the load, and to allow a preamble for each device."""
        needed_ms = self.contenders * self._cell.coverage.occasions.period_ms / PREAMBLES
        window_ms = next((ms for ms in _BACKOFFS_MS if ms >= needed_ms), _BACKOFFS_MS[-1])
        return int(self._rng.integers(window_ms))

    def _respond(self, start_ms: int) -> Process:
        coverage = self._cell.coverage
        opens_ms = start_ms + coverage.occasions.length_ms + TURNAROUND_MS
        yield until(self._clock, opens_ms)
        senders = self._senders.pop(start_ms)
        request = self._scheduler.request(Kind.RESPONSE, lambda: 1 + _RESPONSE_BYTES * len(senders))
        closed = until(self._clock, opens_ms + coverage.response_window_ms)
        yield request.granted | closed
        if request.granted.triggered:
            response: Any = request.granted.value
            for rivals in senders.values():
                self._answer(response, rivals)
        else:
            self._scheduler.withdraw(request)
        yield closed
        for rivals in senders.values():
            for answered in rivals:
                if not answered.triggered:
                    answered.succeed(None)

    def _answer(self, response: Grant, rivals: Sequence[simpy.Event]) -> None:
        if msg3 := self._scheduler.book_msg3(response):
            hearers = [each for each in rivals if self._rng.random() >= self._cell.block_errors]
            for answered in hearers:
                answered.succeed(Answer(response, msg3, is_shared=len(hearers) > 1))
