"""Virtual time, and the random streams of one simulation."""

import hashlib
from collections.abc import Callable

import numpy as np
import simpy

from pqrig.protocols.endpoint import SECOND_NS

MICROSECOND_NS = 1000
# What endpoints take the time to be when a simulation starts: 1 January 2026, UTC.
START_NS = 1_767_225_600 * SECOND_NS


class Clock:
    """Whole nanoseconds since the start. Calls due at one time run in the order of asking."""

    def __init__(self, seed: int) -> None:
        self.environment = simpy.Environment()
        self._seed = seed

    @property
    def now_ns(self) -> int:
        return int(self.environment.now)

    def call_at(self, time_ns: int, function: Callable[..., None], *arguments: object) -> None:
        timeout = simpy.Timeout(self.environment, time_ns - self.environment.now)
        timeout.callbacks.append(lambda _: function(*arguments))

    def run(self, until_ns: int) -> None:
        self.environment.run(until_ns)

    def random(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that adding loss, say, does not change the routes."""
        digest = hashlib.sha256(f"{self._seed} {purpose}".encode()).digest()
        return np.random.default_rng(int.from_bytes(digest))
