"""When a case has been sampled enough."""

import math
from dataclasses import dataclass

from pqrig.errors import InvalidInput
from pqrig.results.summary import half_width
from pqrig.studies.arguments import whole_number

DEFAULT_RUNS = 1000
DEFAULT_BUDGET_S = 1.0
FEWEST_IN_BUDGET = 5
FEWEST_FOR_PRECISION = 30
MOST_FOR_PRECISION = 100_000
MAX_RUNS = 10_000_000
# An interval is estimated from the spread between blocks, so it needs several.
FEWEST_BLOCKS = 10


class Tally:
    """Running sums for one case, from which its interval follows in constant time."""

    def __init__(self) -> None:
        self.taken = 0
        self.good = 0
        self.blocks = 0
        self.spent_s = 0.0
        self._good_blocks = 0
        # Sums over the blocks of s, s*s, s*n and n*n, for a block of n values that total s.
        self._s = self._ss = self._sn = self._nn = 0.0

    def add(self, block: list[float]) -> None:
        """A failed sample is NaN."""
        good = [value for value in block if math.isfinite(value)]
        total, count = sum(good), len(good)
        self.taken += len(block)
        self.good += count
        self.blocks += 1
        self._good_blocks += count > 0
        self._s += total
        self._ss += total * total
        self._sn += total * count
        self._nn += count * count

    def margin(self) -> float:
        """Half of the mean's 95% interval, as a share of the mean; infinite until it is known."""
        if self._good_blocks < 2:
            return math.inf
        mean = self._s / self.good
        squares = max(0.0, self._ss - 2 * mean * self._sn + mean * mean * self._nn)
        reach = float(half_width(squares, self._good_blocks, self.good))
        return reach / abs(mean) if mean else (math.inf if reach else 0.0)


@dataclass(frozen=True, kw_only=True)
class Stopping:
    """Stop after `runs` samples, or sooner at this precision or once this time is spent."""

    runs: int
    precision: float | None = None
    budget_s: float | None = None

    @classmethod
    def from_options(cls, runs: int | None, precision: float | str | None) -> "Stopping":
        """What `--runs` and `--precision` mean. With both, `runs` is the cap."""
        if runs is not None:
            runs = whole_number(runs, "runs", least=1, most=MAX_RUNS)
        if precision is not None:
            return cls(runs=runs or MOST_FOR_PRECISION, precision=_share(precision))
        return cls(runs=runs) if runs else cls(runs=DEFAULT_RUNS, budget_s=DEFAULT_BUDGET_S)

    def progress(self, tally: Tally) -> float:
        """How much of a case's work is done, as far as is known. At 1 it is finished."""
        done = tally.taken / self.runs
        if self.budget_s is not None:
            done = max(done, min(tally.spent_s / self.budget_s, tally.taken / FEWEST_IN_BUDGET))
        if self.precision is not None:
            margin = tally.margin()
            # An interval narrows with the square root of the count.
            known = (self.precision / margin) ** 2 if margin else 1.0
            least = min(tally.good / FEWEST_FOR_PRECISION, tally.blocks / FEWEST_BLOCKS)
            is_hopeless = tally.taken - tally.good >= max(FEWEST_FOR_PRECISION, tally.good)
            done = max(done, min(known, least), is_hopeless)
        return min(done, 1.0)

    def block_size(self, tally: Tally, largest: int) -> int:
        """How many samples to take next, of a case that takes at most `largest` at once."""
        size = min(largest, self.runs // FEWEST_BLOCKS, self.runs - tally.taken)
        if self.budget_s is not None:
            affordable = tally.taken * self.budget_s / tally.spent_s if tally.spent_s else 0
            size = min(size, int(affordable / FEWEST_BLOCKS))
        return max(size, 1)

    def falls_short(self, tally: Tally) -> bool:
        return self.precision is not None and (
            tally.margin() > self.precision or tally.good < FEWEST_FOR_PRECISION
        )


def _share(precision: float | str) -> float:
    text = str(precision).strip()
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = math.nan
    if not 0 < share < 1:
        raise InvalidInput(f"precision is a share of the mean, such as 2% or 0.02, not {text!r}")
    return share
