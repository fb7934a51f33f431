"""Two ideas of Dai et al. (2025), tried on their own: the checkE bound and CDT sampling.

Either would change ML-KEM's keys or matrix, and so would no longer be ML-KEM. This module therefore
imports no scheme and makes no key: it draws polynomials of ML-KEM-512's shapes in NumPy. Its
times compare the methods with each other, and say nothing of the C kernels.
"""

import hashlib
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqrig.errors import InvalidInput
from pqrig.paths import StrPath
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run

# FIPS 203, table 2.
_Q, _N, _K, _ETA1, _ETA2, _DU, _DV = 3329, 256, 2, 3, 2, 10, 4
_BATCH = 64  # polynomials or error vectors in one sample, so that NumPy's overhead is small
_CDT_BITS = 16
LOWEST_BOUND = 440  # one vector in 76 passes; lower bounds soon never finish
_HIGHEST_BOUND = _K * _N * _ETA1

_Values = NDArray[np.int64]
_Draw = Callable[[int], bytes]
_NOISE_WEIGHTS = np.array([math.comb(2 * _ETA1, i) for i in range(2 * _ETA1 + 1)])
_NOISE_TABLE = np.cumsum(_NOISE_WEIGHTS)
_UNIFORM_TABLE = np.arange(1, _Q + 1) * 2**_CDT_BITS // _Q


class _Source:
    """Random bytes from SHAKE-128, so that wasting them costs time, as it does in a KEM."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.used_bytes = 0

    def __call__(self, count: int) -> bytes:
        self.used_bytes += count
        return hashlib.shake_128(f"{self._name} {self.used_bytes}".encode()).digest(count)


def binomial_noise(draw: _Draw, count: int) -> _Values:
    """The difference of two sums of bits, as in FIPS 203, algorithm 8."""
    fields = _fields(draw, count, 2 * _ETA1)
    sums = sum((fields >> i & 0b001001 for i in range(1, _ETA1)), start=fields & 0b001001)
    return (sums & 0b111) - (sums >> _ETA1)


def cdt_noise(draw: _Draw, count: int) -> _Values:
    """The same distribution from the same number of bits, by a scan of the whole table."""
    fields = _fields(draw, count, 2 * _ETA1)
    return sum((fields >= edge for edge in _NOISE_TABLE[:-1]), start=np.full(count, -_ETA1))


def rejection_uniform(draw: _Draw, count: int) -> _Values:
    """Twelve bits at a time, kept if below q, as in FIPS 203, algorithm 7."""
    kept = np.empty(0, np.int64)
    while len(kept) < count:
        fields = _fields(draw, count - len(kept), 12)
        kept = np.concatenate((kept, fields[fields < _Q]))
    return kept


def cdt_uniform(draw: _Draw, count: int) -> _Values:
    """A search of q entries. No number of bits makes it exactly uniform."""
    fields = np.frombuffer(draw(count * _CDT_BITS // 8), "<u2")
    return np.searchsorted(_UNIFORM_TABLE, fields, side="right").astype(np.int64)


def checked_errors(draw: _Draw, count: int, bound: int | None) -> tuple[_Values, int]:
    """Error vectors whose magnitudes sum to at most `bound`, and how many had to be drawn."""
    kept, drawn = np.empty((0, _K * _N), np.int64), 0
    while missing := count - len(kept):
        errors = binomial_noise(draw, missing * _K * _N).reshape(missing, -1)
        if bound is not None:
            errors = errors[np.abs(errors).sum(axis=1) <= bound]
        kept, drawn = np.concatenate((kept, errors)), drawn + missing
    return kept, drawn


def checked_bounds(bounds: int | Iterable[int]) -> list[int]:
    chosen = list(dict.fromkeys(bounds if isinstance(bounds, Iterable) else [bounds]))
    for bound in chosen:
        if not LOWEST_BOUND <= bound <= _HIGHEST_BOUND:
            raise InvalidInput(f"a bound is from {LOWEST_BOUND} to {_HIGHEST_BOUND}, not {bound}")
    return chosen


def checked_runs(runs: int) -> int:
    if not 1 <= runs <= 100_000:
        raise InvalidInput(f"runs is from 1 to 100000, not {runs}")
    return runs


CHECKS: Mapping[str, Callable[[Any], object]] = {"bounds": checked_bounds, "runs": checked_runs}


def samplers(
    *,
    bounds: int | Iterable[int] = (516, 498, 480, 462),
    runs: int = 30,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
) -> Run:
    """Measure checkE at each of `bounds`, and CDT against ML-KEM's own two samplers.

    The paper gives no bound. The default ones lie 2, 1, 0 and -1 deviations from the mean of 480.
    """
    chosen = checked_bounds(bounds)
    cases: list[tuple[str, str, Callable[[_Source], Iterator[dict[str, Any]]]]] = [
        ("no check", "error vector", partial(_check_rows, None)),
        *((f"checkE {bound}", "error vector", partial(_check_rows, bound)) for bound in chosen),
        ("binomial", "noise polynomial", partial(_sampler_rows, binomial_noise)),
        ("CDT", "noise polynomial", partial(_sampler_rows, cdt_noise)),
        ("rejection", "matrix polynomial", partial(_sampler_rows, rejection_uniform)),
        ("CDT", "matrix polynomial", partial(_sampler_rows, cdt_uniform)),
    ]
    plan = {"study": "samplers", "bounds": chosen, "runs": checked_runs(runs)}
    with Recorder(out, plan=plan, seed=seed, resume=resume) as recorder:
        recorder.note(conformance="not ML-KEM: stand-alone samplers of ML-KEM-512's shapes")
        for sample in range(recorder.run().samples["sample"].nunique(), runs):
            place = {"backend": "numpy", "target": "host", "sample": sample}
            recorder.append(
                {"subject": subject, "operation": operation, **place, **row}
                for subject, operation, rows in cases
                for row in rows(_Source(f"{recorder.seed} {sample} {subject} {operation}"))
            )
    return recorder.run()


def _sampler_rows(
    sampler: Callable[[_Draw, int], _Values], source: _Source
) -> Iterator[dict[str, Any]]:
    started_s = time.thread_time()
    sampler(source, _BATCH * _N)
    yield from _cost_rows(time.thread_time() - started_s, source)


def _check_rows(bound: int | None, source: _Source) -> Iterator[dict[str, Any]]:
    started_s = time.thread_time()
    errors, drawn = checked_errors(source, _BATCH, bound)
    yield from _cost_rows(time.thread_time() - started_s, source)
    yield _row("attempts", drawn / _BATCH, "count")
    error_variance = float(np.mean(errors**2))
    yield _row("error_variance", error_variance / (_ETA1 / 2), "ratio")
    noise = math.sqrt(_noise_variance(error_variance) / _noise_variance(_ETA1 / 2))
    yield _row("decryption_noise", noise, "ratio", "modelled")


def _cost_rows(time_s: float, source: _Source) -> Iterator[dict[str, Any]]:
    yield _row("time", time_s / _BATCH, "s")
    yield _row("random_bytes", source.used_bytes / _BATCH, "B")


def _row(metric: str, value: float, unit: str, origin: str = "measured") -> dict[str, Any]:
    return {"metric": metric, "value": value, "unit": unit, "origin": origin}


def _noise_variance(error_variance: float) -> float:
    """Of a coefficient of e.y - s.(e1 + cu) + e2 + cv, where cu and cv are rounding errors."""
    products = error_variance + _ETA2 / 2 + _rounding_variance(_DU)
    return _K * _N * _ETA1 / 2 * products + _ETA2 / 2 + _rounding_variance(_DV)


def _rounding_variance(bits: int) -> float:
    values = np.arange(_Q)
    compressed = (values * 2**bits + _Q // 2) // _Q
    return float(np.mean(((compressed * _Q + 2 ** (bits - 1) >> bits) - values) ** 2))


def _fields(draw: _Draw, count: int, bits: int) -> _Values:
    """`count` numbers of 6 or 12 bits, cut from groups of three bytes."""
    per_group = 24 // bits
    groups = np.frombuffer(draw(3 * -(-count // per_group)), np.uint8).reshape(-1, 3)
    words = groups.astype(np.int64) @ np.array([1, 1 << 8, 1 << 16])
    fields: _Values = words[:, None] >> bits * np.arange(per_group) & (1 << bits) - 1
    return fields.ravel()[:count]
