"""What each cryptographic operation costs a node, in virtual time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pqrig.errors import InvalidInput
from pqrig.protocols.endpoint import to_ns

FRESH, LOADED = "fresh", "loaded"


class Work(NamedTuple):
    """An operation of a scheme. With `fresh` keys it includes parsing and expanding the key."""

    subject: str
    operation: str
    keys: str


@dataclass(frozen=True, kw_only=True)
class Cost:
    """The time of some work, or of one half of a hybrid's, and where the figure is from."""

    subject: str
    operation: str
    keys: str
    time_s: float
    origin: str
    source: str
    basis: str  # which figure of that source it is
    half: str | None = None

    @property
    def work(self) -> Work:
        return Work(self.subject, self.operation, self.keys)


class CostTable:
    def __init__(self, costs: Iterable[Cost]) -> None:
        self._times_ns: dict[Work, int] = {}
        for cost in costs:
            self._times_ns[cost.work] = self._times_ns.get(cost.work, 0) + to_ns(cost.time_s)

    def time_ns(self, work: Work) -> int:
        try:
            return self._times_ns[work]
        except KeyError:
            raise InvalidInput(
                f"there is no cost for {work.subject} {work.operation} with {work.keys} keys"
            ) from None
