"""The 802.11p link: EDCA's queues, backoff, acknowledgements and retries.

Backoff is arithmetic on arrays, not an event for each slot or node: one timer stands for whichever
node will send next, so a frame costs a few events however many nodes hear it.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from pqrig.protocols.endpoint import to_ns
from pqrig.sim.air import Air, Mask, Signal
from pqrig.sim.clock import MICROSECOND_NS, Clock
from pqrig.sim.disturbances import Interference
from pqrig.sim.link import Counters, Deliver, Frame
from pqrig.sim.mobility import Mobility
from pqrig.sim.radio import CATEGORIES, SIFS_NS, Radio

_NEVER = 2**62
# A node that is due to send this soon after another has not sensed it yet.
_SENSING_NS = 8 * MICROSECOND_NS


@dataclass(slots=True)
class _Queued:
    frame: Frame
    air_time_ns: int
    expires_ns: int
    was_sent: bool = False
    is_delivered: bool = False  # a receiver drops the copies that a lost acknowledgement causes


class WaveLink:
    """One channel, with one queue in each node. An absent node's frames are dropped."""

    def __init__(
        self,
        clock: Clock,
        mobility: Mobility,
        deliver: Deliver,
        radio: Radio,
        interference: Interference,
    ) -> None:
        self.counters = Counters()
        self._clock, self._deliver, self._radio = clock, deliver, radio
        self._air = Air(radio, mobility, interference, clock.random("loss"))
        self._rng = clock.random("backoff")
        self._slot_ns, self._ack_ns = radio.slot_ns, radio.ack_ns
        count = len(mobility.entries_s)
        self._categories = [CATEGORIES[radio.category_of(node)] for node in range(count)]
        self._aifs_ns = (
            SIFS_NS + np.array([each.aifsn for each in self._categories]) * radio.slot_ns
        )
        self._queues: list[deque[_Queued]] = [deque() for _ in range(count)]
        self._idle_from_ns = np.zeros(count, np.int64)  # as sensed, or as announced by a frame
        self._sensed_until_ns = np.zeros(count, np.int64)
        self._busy_ns = np.zeros(count, np.int64)
        self._backoff_ns = np.zeros(count, np.int64)  # what was left at `_idle_from_ns`
        # Failed attempts in a row. A frame that ages out leaves them, and so the window, as is.
        self._failures = [0] * count
        self._contenders: dict[int, None] = {}
        self._timer_ns = _NEVER

    def send(self, frame: Frame) -> None:
        air_time_ns = self._radio.air_time_ns(len(frame.data))
        now_ns, node = self._clock.now_ns, frame.source
        queue = self._queues[node]
        self.counters.offered += 1
        if len(queue) >= self._radio.queue_frames or not self._air.is_present(node, now_ns):
            self.counters.dropped += 1
            return
        queue.append(_Queued(frame, air_time_ns, now_ns + to_ns(self._radio.queue_age_s)))
        if len(queue) > 1:
            return
        idle_ns = now_ns - int(self._idle_from_ns[node])
        if idle_ns >= 0:  # it goes at the next slot's start, unless a backoff is still running
            waited_ns = -((self._aifs_ns[node] - idle_ns) // self._slot_ns) * self._slot_ns
            self._backoff_ns[node] = max(self._backoff_ns[node], waited_ns)
        elif not self._backoff_ns[node]:
            self._backoff_ns[node] = self._draw_backoff_ns(node)
        self._contend(node)

    def busy_ns(self, node: int) -> int:
        ahead_ns = max(0, self._sensed_until_ns[node] - self._clock.now_ns)
        return int(self._busy_ns[node] - ahead_ns)

    def close(self) -> None:
        """It holds nothing."""

    def _draw_backoff_ns(self, node: int) -> int:
        category, failures = self._categories[node], self._failures[node]
        window = min((category.cw_min + 1) << failures, category.cw_max + 1)
        return int(self._rng.random() * window) * self._slot_ns

    def _contend(self, node: int) -> None:
        self._contenders[node] = None
        self._wake_by(int(self._idle_from_ns[node] + self._backoff_ns[node] + self._aifs_ns[node]))

    def _wake_by(self, time_ns: int) -> None:
        """Others' frames only put a node's turn off, so the timer may be early but never late."""
        if time_ns < self._timer_ns:
            self._timer_ns = time_ns
            self._clock.call_at(time_ns, self._grant, time_ns)

    def _grant(self, now_ns: int) -> None:
        if now_ns != self._timer_ns:
            return
        self._timer_ns = _NEVER
        nodes, turns_ns = self._turns()
        if turns_ns.min() <= now_ns:
            due = nodes[turns_ns < now_ns + _SENSING_NS].tolist()
            if senders := [node for node in due if self._takes_turn(node, now_ns)]:
                ends_ns = [now_ns + self._queues[node][0].air_time_ns for node in senders]
                signals = self._radiate(now_ns, senders, ends_ns)
                for node, signal in zip(senders, signals, strict=True):
                    self._clock.call_at(signal.end_ns, self._end_frame, node, signal)
            if not self._contenders:
                return
            _, turns_ns = self._turns()
        self._wake_by(int(turns_ns.min()))

    def _turns(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that wait, and when each will send if the channel stays idle."""
        nodes = np.fromiter(self._contenders, np.intp, len(self._contenders))
        return nodes, self._idle_from_ns[nodes] + self._backoff_ns[nodes] + self._aifs_ns[nodes]

    def _takes_turn(self, node: int, now_ns: int) -> bool:
        del self._contenders[node]
        queue = self._queues[node]
        while queue and queue[0].expires_ns < now_ns:
            self.counters.dropped += not queue.popleft().is_delivered
        return bool(queue)

    def _radiate(self, now_ns: int, senders: list[int], ends_ns: list[int]) -> list[Signal]:
        signals = self._air.begin(now_ns, senders, ends_ns)
        for signal in signals:
            self._defer(signal.is_sensed, now_ns, signal.end_ns)
            added_ns = signal.end_ns - np.maximum(self._sensed_until_ns, now_ns)
            is_longer = signal.is_sensed & (added_ns > 0)
            self._busy_ns += added_ns * is_longer
            self._sensed_until_ns[is_longer] = signal.end_ns
        return signals

    def _defer(self, nodes: Mask, now_ns: int, until_ns: int) -> None:
        """Freeze these nodes' backoff. EDCA counts down at each slot's start, this one's too."""
        slot_ns = self._slot_ns
        counted_ns = (now_ns + slot_ns - self._aifs_ns - self._idle_from_ns) // slot_ns * slot_ns
        left_ns = np.maximum(self._backoff_ns - np.maximum(counted_ns, 0), 0)
        np.copyto(self._backoff_ns, left_ns, where=nodes)
        np.maximum(self._idle_from_ns, until_ns, out=self._idle_from_ns, where=nodes)

    def _end_frame(self, node: int, signal: Signal) -> None:
        queued = self._queues[node][0]
        frame, now_ns = queued.frame, signal.end_ns
        if queued.was_sent and frame.destination is not None:
            self.counters.retries[node, frame.destination] += 1
        queued.was_sent = True
        has_it = self._air.decoded(signal)
        # Those who followed a frame leave room for its acknowledgement, if it asks for one (the
        # NAV) or they cannot tell (EIFS).
        waiting = signal.is_followed & ~has_it if frame.destination is None else signal.is_followed
        answered_ns = now_ns + SIFS_NS + self._ack_ns
        np.maximum(self._idle_from_ns, answered_ns, out=self._idle_from_ns, where=waiting)
        if frame.destination is None:
            self._finish(node, now_ns)
            self.counters.received += int(np.count_nonzero(has_it))
            if not frame.is_background:
                self._deliver(frame, np.flatnonzero(has_it).tolist())
        elif has_it[frame.destination]:
            self._clock.call_at(now_ns + SIFS_NS, self._acknowledge, node, frame.destination)
            if not queued.is_delivered:
                queued.is_delivered = True
                self.counters.received += 1
                self._deliver(frame, [frame.destination])
        else:
            self._clock.call_at(answered_ns, self._conclude, node, frame.destination, None)

    def _acknowledge(self, node: int, receiver: int) -> None:
        now_ns = self._clock.now_ns
        (ack,) = self._radiate(now_ns, [receiver], [now_ns + self._ack_ns])
        self._clock.call_at(ack.end_ns, self._conclude, node, receiver, ack)

    def _conclude(self, node: int, receiver: int, ack: Signal | None) -> None:
        queued, now_ns = self._queues[node][0], self._clock.now_ns
        self._failures[node] += 1
        is_in_time = self._air.distance_m(node, receiver) <= self._radio.ack_range_m
        if ack is not None and is_in_time and self._air.decoded(ack)[node]:
            self._finish(node, now_ns)
        elif self._failures[node] < self._radio.attempts:
            self._back_off(node, now_ns)
        else:
            self.counters.dropped += not queued.is_delivered
            self._finish(node, now_ns)

    def _finish(self, node: int, now_ns: int) -> None:
        self._queues[node].popleft()
        self._failures[node] = 0
        self._back_off(node, now_ns)

    def _back_off(self, node: int, now_ns: int) -> None:
        """A node backs off after every attempt, even if it has nothing more to send."""
        self._idle_from_ns[node] = max(self._idle_from_ns[node], now_ns)
        self._backoff_ns[node] = self._draw_backoff_ns(node)
        if self._queues[node]:
            self._contend(node)
