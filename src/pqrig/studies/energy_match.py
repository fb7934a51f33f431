"""Decides which window of a trace was which operation of a board's run, or refuses to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pqrig.errors import TraceError
from pqrig.results import labels, table
from pqrig.results.run import Run
from pqrig.traces.spacing import Floats, Indices
from pqrig.traces.units import show

TOLERANCE = 0.02
# The trigger's edges lie a few instructions outside the counter's readings.
OVERHEAD_S = 5e-6
# Instructions take different numbers of cycles, so they give only a rough duration.
_INSTRUCTION_FACTOR = 2.0
_CLOCKS = ("time", "cycles", "instructions")


@dataclass(frozen=True)
class Match:
    """`operations` has the labels of each sample of the run, and its `window`: -1 if it failed."""

    operations: pd.DataFrame
    warnings: list[str]


@dataclass(frozen=True)
class _Judge:
    """Compares windows with the counts of the run's good operations, in the metric `clock`."""

    clock: str | None
    counts: Floats
    duration_s: Floats
    slack_s: float

    def expected_s(self, operations: slice, windows: Indices) -> Floats:
        counts = self.counts[operations]
        if self.clock == "time" or self.clock is None:
            return counts
        rates = self.duration_s[windows] / counts
        rates = rates[np.isfinite(rates)]
        return counts * (float(np.median(rates)) if rates.size else np.nan)

    def misfits(self, operations: slice, windows: Indices) -> NDArray[np.bool_]:
        """A duration that is not known fits anything."""
        expected_s, seen_s = self.expected_s(operations, windows), self.duration_s[windows]
        allowed_s = TOLERANCE * expected_s
        if self.clock == "instructions":
            allowed_s = (_INSTRUCTION_FACTOR - 1) * np.minimum(expected_s, seen_s)
        misfits: NDArray[np.bool_] = np.abs(seen_s - expected_s) > allowed_s + self.slack_s
        return misfits


def match_windows(run: Run, duration_s: Floats, resolution_s: float) -> Match:
    """The run's samples stand in the order in which they ran, and each good one pulsed once."""
    operations, clock, counts = _operations(run)
    is_ok = (operations["status"] == table.OK).to_numpy()
    judge = _Judge(clock, counts[is_ok], duration_s, 2 * resolution_s + OVERHEAD_S)
    good, failed = int(is_ok.sum()), int((~is_ok).sum())
    spare = len(duration_s) - good
    if not good:
        raise TraceError("cannot match the run: none of its operations succeeded")
    if not 0 <= spare <= failed:
        raise TraceError(_miscount(judge, good, failed))
    if spare == failed:
        windows = np.flatnonzero(is_ok)
    else:
        windows = np.arange(good) + (_shifts(judge, is_ok, spare) if spare else 0)
    if (misfits := judge.misfits(slice(None), windows)).any():
        first = int(misfits.argmax())
        name = labels.phrase(operations[is_ok].iloc[first].to_dict(), ["subject", "operation"])
        expected_s = judge.expected_s(slice(None), windows)[first]
        raise TraceError(
            f"cannot match the run: the durations of {misfits.sum():,} of {good:,} windows"
            f" disagree with it. The first lasts {show(duration_s[windows[first]], 's')}, where the"
            f" {clock} of operation {first + 1} ({name}) would give {show(expected_s, 's')}"
        )
    numbers = np.full(len(operations), -1)
    numbers[is_ok] = windows
    return Match(operations.assign(window=numbers), _doubts(run, clock, failed, spare))


def _operations(run: Run) -> tuple[pd.DataFrame, str | None, Floats]:
    """One row for each sample, the best metric of how long they took, and its values."""
    # Rows that a model or a meter added have labels of their own, such as the model's.
    is_added = run.samples["metric"].eq("duration") | run.samples["unit"].isin(["J", "A"])
    samples = run.samples[~is_added].reset_index(drop=True)
    if samples.empty:
        raise TraceError("cannot match the run: it has no rows from a board")
    columns = table.case_columns(samples, run.annotations)
    columns = [name for name in columns if name not in ("metric", "unit", "origin")] + ["sample"]
    key = samples.groupby(columns, sort=False, dropna=False).ngroup()
    sample = (key != key.shift()).cumsum()
    carried = [name for name in ("retries", table.BLOCK) if name in samples]
    operations = samples.loc[~sample.duplicated(), [*columns, "origin", "status", *carried]]
    clock = next((name for name in _CLOCKS if (samples["metric"] == name).any()), None)
    counts = samples["value"].where(samples["metric"] == clock).groupby(sample).first()
    return operations.reset_index(drop=True), clock, counts.to_numpy(np.float64)


def _miscount(judge: _Judge, good: int, failed: int) -> str:
    seen = len(judge.duration_s)
    message = f"cannot match the run: it has {good:,} operations"
    message += f" and {failed:,} that failed" * bool(failed) + f", but there are {seen:,} windows"
    if seen < good:
        return f"{message}. The capture must cover the whole run"
    if not failed and not judge.misfits(slice(None), np.arange(seen - good, seen)).any():
        return f"{message}. If the first are warm-up pulses, give --skip {seen - good}"
    return message


def _shifts(judge: _Judge, is_ok: NDArray[np.bool_], spare: int) -> Indices:
    """How many failed operations pulsed before each good one, if the durations leave one answer."""
    failures, firsts, sizes = np.unique(
        np.cumsum(~is_ok)[is_ok], return_index=True, return_counts=True
    )
    steps = np.diff(failures, prepend=0, append=(~is_ok).sum())
    possible = [{0}]
    for first, size, step in zip(firsts, sizes, steps, strict=False):
        reached = {shift + more for shift in possible[-1] for more in range(step + 1)}
        stretch, windows = slice(first, first + size), np.arange(first, first + size)
        possible.append(
            {s for s in reached if s <= spare and not judge.misfits(stretch, windows + s).any()}
        )
    shifts = [spare]
    for options, step in zip(possible[:0:-1], steps[::-1], strict=False):
        fitting = [shift for shift in options if 0 <= shifts[-1] - shift <= step]
        if len(fitting) != 1:
            raise TraceError(
                f"cannot match the run: {spare:,} of its {steps.sum():,} failed operations must"
                " have left a window, and the durations "
                + ("do not show which" if fitting else "disagree whichever they were")
            )
        shifts += fitting
    return np.repeat(shifts[:0:-1], sizes)


def _doubts(run: Run, clock: str | None, failed: int, spare: int) -> list[str]:
    warnings = []
    if clock is None:
        warnings.append("the run has no durations, so only the count of windows was checked")
    elif clock != "time":
        within = f"a factor of {_INSTRUCTION_FACTOR:g}" if clock != "cycles" else f"{TOLERANCE:.0%}"
        warnings.append(
            f"the run has {clock} and no times, so durations were checked only to be in"
            f" proportion to them, within {within}"
        )
    if failed:
        warnings.append(
            f"{failed:,} operation(s) of the run failed and get no energy, which leaves"
            f" {spare:,} window(s) out"
        )
    if "retries" in run.samples and (run.samples["retries"] > 0).any():
        warnings.append(
            "the link repeated a frame for the samples whose `retries` is not 0, so their windows"
            " may include serial traffic"
        )
    return warnings
