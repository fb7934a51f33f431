"""One device's modem, and the base station's queue for it: from sleep to a connection and back."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

import simpy

from pqrig.sim.clock import Clock
from pqrig.sim.link import Frame
from pqrig.sim.nbiot import cell as parameters
from pqrig.sim.nbiot.access import Answer, Process, RandomAccess
from pqrig.sim.nbiot.cell import BLOCK_HEADER_BYTES, MILLISECOND_NS, TURNAROUND_MS, Cell
from pqrig.sim.nbiot.power import State, Timeline
from pqrig.sim.nbiot.scheduler import Grant, Kind, Scheduler, now_ms, until


class Station(NamedTuple):
    """What all modems of a cell share."""

    clock: Clock
    cell: Cell
    scheduler: Scheduler
    access: RandomAccess
    carried: Callable[[Frame], None]  # told of each datagram as its last block arrives
    dropped: Callable[[int], None]  # told how many datagrams were thrown away


class _Stream:
    """Packets that wait to go one way. A block may end within one, or hold several."""

    def __init__(self, size_bytes: int = 0) -> None:
        """Without a frame, bytes are signalling."""
        self.size_bytes = 0
        self._packets: deque[tuple[int, Frame | None]] = deque()
        if size_bytes:
            self.put_first(size_bytes)

    def put(self, size_bytes: int, frame: Frame) -> None:
        self._packets.append((size_bytes, frame))
        self.size_bytes += size_bytes

    def put_first(self, size_bytes: int, frame: Frame | None = None) -> None:
        self._packets.appendleft((size_bytes, frame))
        self.size_bytes += size_bytes

    def take(self, room_bytes: int) -> Iterator[Frame]:
        """The frames that end within so many bytes."""
        while self._packets and room_bytes > 0:
            size_bytes, frame = self._packets.popleft()
            self.size_bytes -= size_bytes
            if size_bytes > room_bytes:
                self.put_first(size_bytes - room_bytes, frame)
            elif frame is not None:
                yield frame
            room_bytes -= size_bytes


class Modem:
    """It does one thing at a time, which makes it half duplex, with one HARQ process."""

    def __init__(self, station: Station, number: int) -> None:
        self.timeline = Timeline(station.cell.coverage)
        self.preambles = self.collisions = 0
        self.slept_ns: int | None = 0  # None while it is awake
        self._station, self._clock, self._cell = station, station.clock, station.cell
        self._number = number
        self._rng = station.clock.random(f"blocks {number}")
        self._up, self._down = _Stream(), _Stream()
        self._attached: Callable[[], None] | None = None
        self._is_leaving = False
        self._is_backlog_known = False  # to the base station, which then grants unasked
        self._news = self._clock.environment.event()
        self._clock.environment.process(self._live())

    def attach(self, then: Callable[[], None]) -> None:
        """Start as from power-on. Without this, the device attached before it fell asleep."""
        self._attached = then
        self._stir()

    def send(self, frame: Frame) -> None:
        self._put(self._up, frame)

    def receive(self, frame: Frame) -> None:
        """A datagram for this device has reached the base station."""
        if self.slept_ns is None:
            self._put(self._down, frame)
        else:
            self._station.dropped(1)

    def leave(self) -> None:
        """Release assistance: sleep once the uplink is empty, whatever else is on its way."""
        self._is_leaving = self.slept_ns is None or self._up.size_bytes > 0
        self._stir()

    def _put(self, stream: _Stream, frame: Frame) -> None:
        path = self._cell.path
        stream.put(len(frame.data) + path.ip_bytes + path.packet_bytes, frame)
        self._stir()

    def _stir(self) -> None:
        if not self._news.triggered:
            self._news.succeed()

    def _next_news(self) -> simpy.Event:
        self._news = self._clock.environment.event()
        return self._news

    def _enter(self, state: State) -> None:
        self.timeline.enter(state, now_ms(self._clock))

    def _pause(self, length_ms: int) -> simpy.Timeout:
        return until(self._clock, now_ms(self._clock) + length_ms)

    def _has_work(self) -> bool:
        is_called = self._down.size_bytes and not self._is_leaving
        return bool(self._up.size_bytes or self._attached or is_called)

    def _live(self) -> Process:
        while True:
            while not self._has_work():
                yield self._next_news()
            self.slept_ns = None
            self._enter(State.RECEIVE)
            yield self._pause(self._cell.coverage.synchronising_ms)
            if self._attached:
                yield self._pause(parameters.SYSTEM_INFORMATION_MS)
            while self._has_work():
                yield from self._connection()
                yield from self._await_work(State.IDLE, parameters.ACTIVE_TIME_MS)
                if self._has_work() and not (self._up.size_bytes or self._attached):
                    paged_ms = 10 * self._number - now_ms(self._clock)
                    yield self._pause(paged_ms % parameters.PAGING_CYCLE_MS)
            self._discard(self._down)
            self._enter(State.SLEEP)
            self.slept_ns, self._is_leaving = self._clock.now_ns, False

    def _await_work(self, state: State, limit_ms: int) -> Process:
        self._enter(state)
        if not (self._has_work() or self._is_leaving):
            timer = self._pause(limit_ms)
            while not (self._has_work() or self._is_leaving or timer.processed):
                yield self._next_news() | timer

    def _connection(self) -> Process:
        path = self._cell.path
        if not (yield from self._access()):
            return
        yield from self._signal(Kind.SETUP, path.setup_bytes)
        if self._attached:
            yield from self._signal(Kind.UP, path.complete_bytes + parameters.ATTACH_REQUEST_BYTES)
            for question_bytes, answer_bytes in path.attach:
                yield self._pause(2 * parameters.CORE_DELAY_MS)
                yield from self._signal(Kind.DOWN, question_bytes)
                yield from self._signal(Kind.UP, answer_bytes)
            then, self._attached, self._is_backlog_known = self._attached, None, False
            then()
        else:
            self._up.put_first(path.complete_bytes)
        yield from self._await_work(State.MONITOR, parameters.INACTIVITY_MS)
        while self._has_work():
            if not self._up.size_bytes:
                yield from self._block(Kind.DOWN, self._down)
            elif self._is_backlog_known or (yield from self._access()):
                yield from self._block(Kind.UP, self._up)
            else:
                return
            if not self._has_work():
                yield from self._await_work(State.MONITOR, parameters.INACTIVITY_MS)
        yield from self._signal(Kind.DOWN, parameters.RELEASE_BYTES)

    def _access(self) -> Generator[simpy.Event, Any, bool]:
        """Release 13 has no other way to ask for a grant. Failure loses all that is queued."""
        access = self._station.access
        access.contenders += 1
        for attempt in range(parameters.PREAMBLE_ATTEMPTS):
            self._enter(State.IDLE)
            if attempt:
                yield self._pause(access.backoff_ms())
            self._is_backlog_known = yield from self._attempt()
            if self._is_backlog_known:
                break
        else:
            self._discard(self._up)
            self._discard(self._down)
        access.contenders -= 1
        return self._is_backlog_known

    def _attempt(self) -> Generator[simpy.Event, Any, bool]:
        preamble, answered = self._station.access.send_preamble()
        self.preambles += 1
        self.timeline.transmit([preamble])
        self.timeline.enter(State.MONITOR, preamble[1])
        answer: Answer | None = yield answered
        if answer is None:
            return False
        self.timeline.enter(State.RECEIVE, answer.response.start_ms)
        self.timeline.transmit(answer.msg3)
        yield until(self._clock, answer.msg3[-1][1] + TURNAROUND_MS)
        if answer.is_shared:
            self.collisions += 1
            self._enter(State.MONITOR)
            yield self._pause(self._cell.coverage.contention_timer_ms)
        elif self._is_block_lost():
            yield from self._signal(Kind.UP, parameters.MSG3_BYTES - BLOCK_HEADER_BYTES)
        return not answer.is_shared

    def _signal(self, kind: Kind, size_bytes: int) -> Process:
        message = _Stream(size_bytes)
        while message.size_bytes:
            yield from self._block(kind, message)

    def _block(self, kind: Kind, stream: _Stream) -> Process:
        """One transmission. What it fails to carry stays first in the stream."""
        self._enter(State.MONITOR)
        scheduler = self._station.scheduler
        request = scheduler.request(kind, lambda: stream.size_bytes + BLOCK_HEADER_BYTES)
        grant: Grant = yield request.granted
        self.timeline.enter(State.RECEIVE, grant.start_ms)
        self.timeline.transmit(grant.sending)
        if not self._is_block_lost():
            arrival_ns = grant.arrival_ms * MILLISECOND_NS
            for frame in stream.take(grant.size_bytes - BLOCK_HEADER_BYTES):
                self._clock.call_at(arrival_ns, self._station.carried, frame)
        if stream is self._up:
            self._is_backlog_known = stream.size_bytes > 0
        yield until(self._clock, grant.sending[-1][1] + TURNAROUND_MS)

    def _is_block_lost(self) -> bool:
        return self._rng.random() < self._cell.block_errors

    def _discard(self, stream: _Stream) -> None:
        self._station.dropped(len(list(stream.take(stream.size_bytes))))
