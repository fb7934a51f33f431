"""A device's retransmission timer."""

from pqrig.protocols.endpoint import SECOND_NS, to_ns
from pqrig.protocols.nbiot.settings import Timers


class Timer:
    """A wait is asked for in any call but begins at `run`, so that computing does not use it up."""

    def __init__(self, timers: Timers, now_ns: int) -> None:
        self.give_up_ns = now_ns + to_ns(timers.deadline_s)
        self.due_ns = now_ns
        self.is_gap = False  # the wait is for stragglers, after the end of a burst
        self._timers = timers
        self._timeout_s = timers.timeout_s
        self._wait_s: float | None = None
        self._tries = 0
        self._arrival_ns: int | None = None

    def run(self, now_ns: int) -> None:
        if self._wait_s is not None:
            self.due_ns, self._wait_s = now_ns + to_ns(self._wait_s), None

    def await_answer(self, sent_bytes: int) -> None:
        """The server was heard from, and the device has had its say."""
        self._tries, self._arrival_ns, self._timeout_s = 0, None, self._timers.timeout_s
        self._wait(sent_bytes)

    def await_fragment(self, now_ns: int) -> None:
        """One has arrived. In a crowded cell they come slowly, and the timeout follows suit."""
        pace_s = 0 if self._arrival_ns is None else (now_ns - self._arrival_ns) / SECOND_NS
        self._tries, self._arrival_ns = 0, now_ns
        self._timeout_s = min(max(self._timers.timeout_s, 2 * pace_s), self._longest_s)
        self._wait_s = self._timers.gap_s if self.is_gap else self._timeout_s

    def await_stragglers(self) -> None:
        if not self.is_gap:
            self.is_gap, self._wait_s = True, self._timers.gap_s

    @property
    def is_spent(self) -> bool:
        return self._tries >= self._timers.tries

    def back_off(self, sent_bytes: int) -> None:
        self._tries += 1
        self._timeout_s = min(2 * self._timeout_s, self._longest_s)
        self._wait(sent_bytes)

    @property
    def _longest_s(self) -> float:
        return self._timers.longest_timeout_s

    def _wait(self, sent_bytes: int) -> None:
        self.is_gap = False
        self._wait_s = self._timeout_s + sent_bytes / self._timers.uplink_bytes_per_s
