"""Welch's t between two classes of traces, at every sample, in one pass."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from pqrig.errors import InvalidInput, WrongType

Floats = NDArray[np.float64]

ORDERS = (1, 2)
MAX_SAMPLES = 30_000_000
FALSE_ALARM = 1e-5
USUAL_THRESHOLD = 4.5
# With fewer of a class, a sample of two values, such as a sign mask, can by chance be constant in
# one class and evenly split in the other. The squares then have no spread, and t2 is huge.
FEWEST_FOR_SECOND_ORDER = 100
# Stands for the infinite t of two classes that differ and have no spread, as counts can.
LARGEST_T = 1e6
_LARGEST_VALUE = 1e30  # so that no sum of fourth powers overflows
_ROUNDING = 1e-12  # of a variance
_TILE_VALUES, _TILE_SAMPLES = 1 << 17, 1 << 13  # a tile's temporaries stay in the cache


class Tvla:
    """The first- and second-order test, fed with any number of traces at a time.

        test = pqrig.Tvla()
        test.add(traces, fixed=labels)
        leaks = abs(test.t(1)) > test.threshold

    It keeps ten numbers for each sample of a trace, however many traces there are. The second
    order compares the squared distances from each class's mean (Schneider and Moradi 2015).
    A t below the threshold shows only that these traces reveal no leak at a single sample.
    """

    def __init__(self) -> None:
        self._counts = [0, 0]
        # For each class: its first trace, the mean relative to that, and the sums of the second to
        # fourth powers of the deviations. So a constant sample gives exact zeros.
        self._sums: Floats = np.zeros((2, 5, 0))

    @property
    def counts(self) -> tuple[int, int]:
        """How many fixed traces, and how many random ones, have been added."""
        return self._counts[0], self._counts[1]

    @property
    def samples(self) -> int:
        """The length of each trace."""
        return int(self._sums.shape[2])

    @property
    def orders(self) -> tuple[int, ...]:
        """Those that the threshold holds for: the second only from 100 traces of each class."""
        return ORDERS if min(self._counts) >= FEWEST_FOR_SECOND_ORDER else ORDERS[:1]

    @property
    def threshold(self) -> float:
        """What |t| passes, anywhere in `orders`, about once in 100,000 tests with no leak."""
        self._require_traces()
        chance = FALSE_ALARM / (len(ORDERS) * self.samples)
        # Welch's degrees of freedom are never fewer than these.
        return max(USUAL_THRESHOLD, -float(stdtrit(min(self._counts) - 1, chance / 2)))

    def add(self, traces: ArrayLike, *, fixed: ArrayLike) -> None:
        """Take a trace, or an array with one in each row. `fixed` is one truth value, or one each.

        If this raises, none of them was added.
        """
        rows = checked_traces(traces, self.samples)
        is_fixed = np.asarray(fixed)
        if is_fixed.shape not in ((), (len(rows),)) or not np.isin(is_fixed, (0, 1)).all():
            raise InvalidInput(f"fixed must be True, False, or {len(rows):,} such values")
        if not self.samples:
            self._sums = np.zeros((2, 5, rows.shape[1]))
        is_fixed = np.broadcast_to(is_fixed.astype(bool), len(rows))
        height = _TILE_VALUES // min(self.samples, _TILE_SAMPLES)
        for side, chosen in enumerate([np.flatnonzero(is_fixed), np.flatnonzero(~is_fixed)]):
            for first in range(0, len(chosen), height):
                self._add(side, rows, chosen[first : first + height])

    def t(self, order: int = 1) -> Floats:
        """Welch's t at each sample. It is positive where the fixed class is the greater."""
        difference, error = self._contrast(order)
        with np.errstate(divide="ignore", invalid="ignore"):
            t: Floats = np.nan_to_num(difference / error).clip(-LARGEST_T, LARGEST_T)
        return t

    def __repr__(self) -> str:
        fixed, random = self.counts
        return f"<Tvla: {fixed:,} fixed and {random:,} random traces of {self.samples:,} samples>"

    def _contrast(self, order: int) -> tuple[Floats, Floats]:
        """The difference of the classes, and its standard error."""
        if order not in ORDERS:
            raise InvalidInput(f"the order is 1 or 2, not {order!r}")
        self._require_traces()
        n = np.array(self._counts, float)[:, None]
        first, mean, squares, _, fourths = self._sums.swapaxes(0, 1)
        if order == 1:
            difference, spread = (first[0] - first[1]) + (mean[0] - mean[1]), squares
        else:
            difference = squares[0] / n[0] - squares[1] / n[1]
            # Two values in equal shares have squares with no spread, to divide a rounding error by.
            difference[abs(difference) < _ROUNDING * squares[0] / n[0]] = 0
            spread = np.maximum(fourths - squares**2 / n, 0)
        return difference, np.sqrt((spread / (n * (n - 1))).sum(axis=0))

    def _shorten(self, samples: int) -> None:
        self._sums = self._sums[:, :, :samples]

    def _require_traces(self) -> None:
        if min(self._counts) < 2:
            fixed, random = self.counts
            raise InvalidInput(
                f"each class needs at least 2 traces, and there are {fixed} fixed and {random}"
                " random ones"
            )

    def _add(self, side: int, rows: NDArray[Any], chosen: NDArray[np.intp]) -> None:
        if not self._counts[side]:
            self._sums[side, 0] = rows[chosen[0]]
        for start in range(0, self.samples, _TILE_SAMPLES):
            part = slice(start, start + _TILE_SAMPLES)
            sums = self._sums[side, :, part]
            _merge(sums[1:], self._counts[side], rows[chosen, part] - sums[0])
        self._counts[side] += len(chosen)


def _merge(sums: Floats, before: int, tile: Floats) -> None:
    """Moves the old sums and the tile's to their common mean, by the binomial theorem."""
    mean, squares, cubes, fourths = sums
    tile -= mean
    shift = tile.sum(axis=0) / (before + len(tile))
    tile -= shift
    squared, shift_squared = tile * tile, shift * shift
    fourths += shift_squared * (6 * squares + before * shift_squared) - 4 * shift * cubes
    fourths += np.einsum("ij,ij->j", squared, squared)
    cubes += np.einsum("ij,ij->j", squared, tile) - shift * (3 * squares + before * shift_squared)
    squares += squared.sum(axis=0) + before * shift_squared
    mean += shift


def checked_traces(traces: ArrayLike, samples: int = 0) -> NDArray[Any]:
    try:
        rows = np.atleast_2d(np.asarray(traces))
    except ValueError:
        raise InvalidInput("the traces differ in length") from None
    if rows.dtype.kind not in "iuf":
        raise WrongType(f"traces must be real numbers, not {rows.dtype}")
    if rows.ndim != 2 or not 0 < rows.shape[1] <= MAX_SAMPLES:
        raise InvalidInput(
            f"traces are rows of 1 to {MAX_SAMPLES:,} samples, unlike an array of {rows.shape}"
        )
    if samples and rows.shape[1] != samples:
        raise InvalidInput(f"a trace has {rows.shape[1]:,} samples, and the others {samples:,}")
    extremes = (rows.min(initial=0), rows.max(initial=0))
    if not all(abs(float(value)) < _LARGEST_VALUE for value in extremes):
        raise InvalidInput(f"a trace has a sample that is missing, or beyond {_LARGEST_VALUE:g}")
    return rows
