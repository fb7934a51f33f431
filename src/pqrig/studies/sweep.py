"""Samples many cases in turn until each has enough, recording as it goes.

The sweep decides which case comes next and when to stop. How a sample is taken is the case's.
"""

import heapq
import math
import random
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Protocol

import pandas as pd

from pqrig.errors import Caution
from pqrig.results import labels, table
from pqrig.results.recorder import Recorder
from pqrig.studies.stopping import Stopping, Tally

# The rows of one sample, each with a metric, value, unit and origin, or a status that says what
# went wrong. Precision is judged by the first.
Observation = Sequence[Mapping[str, Any]]
Progress = Callable[[int, int], None]

# The recorder of a sweep needs these among its annotations.
ANNOTATIONS: Mapping[str, type] = {table.BLOCK: int}
_PROGRESS_STEPS = 1000


class Case(Protocol):
    """One thing to measure."""

    @property
    def labels(self) -> Mapping[str, Any]:
        """The columns that all its rows share, and that tell it from the other cases."""

    @property
    def largest_block(self) -> int:
        """How many samples it may be asked for at once."""

    def take(self, count: int, rng: random.Random) -> Iterable[Observation]:
        """Exactly `count` samples. Each is recorded as soon as it is yielded."""


def sweep(
    cases: Sequence[Case],
    recorder: Recorder,
    stopping: Stopping | Sequence[Stopping],
    progress: Progress | None = None,
    *,
    same_inputs_across: Collection[str] = (),
) -> None:
    """The case that is furthest behind goes next, with ties in random order.

    So every case is spread over the whole run, and a drift in speed touches all alike. Cases
    that differ only in the labels `same_inputs_across` get the same random numbers, so that luck
    with rejection sampling does not pass for a difference between them. `stopping` is one rule for
    all cases, or one for each.
    """
    rules = [stopping] * len(cases) if isinstance(stopping, Stopping) else stopping
    streams = _streams(cases, same_inputs_across)
    earlier = recorder.run().samples
    tallies = [_tally_of(case, earlier) for case in cases]
    out_of_time = list(recorder.meta.get("out_of_time", []))
    order = random.Random(f"{recorder.seed} {len(earlier)}")
    done = [1.0 if i in out_of_time else rules[i].progress(t) for i, t in enumerate(tallies)]
    # The first round keeps the plan's order, which summaries then follow.
    queue = sorted((share, 0.0, i) for i, share in enumerate(done) if share < 1)
    while queue:
        index = heapq.heappop(queue)[-1]
        case, tally, rule = cases[index], tallies[index], rules[index]
        rng = random.Random(f"{recorder.seed} {streams[index]} {tally.taken}")
        _take_block(case, tally, rule.block_size(tally, case.largest_block), rng, recorder)
        done[index] = rule.progress(tally)
        if done[index] < 1:
            heapq.heappush(queue, (done[index], order.random(), index))
        elif rule.budget_s is not None and tally.taken < rule.runs:
            out_of_time.append(index)  # the rows cannot tell a resumed run this
            recorder.note(out_of_time=out_of_time)
        if progress is not None:
            progress(int(_PROGRESS_STEPS * sum(done) / len(done)), _PROGRESS_STEPS)
    _warn_of_missed_precision(cases, tallies, rules)


def _streams(cases: Sequence[Case], ignored: Collection[str]) -> list[int]:
    """For each case, the first one that has the same labels but for the ignored ones."""
    first: dict[tuple[Any, ...], int] = {}
    return [
        first.setdefault(tuple(item for item in case.labels.items() if item[0] not in ignored), i)
        for i, case in enumerate(cases)
    ]


def _take_block(
    case: Case, tally: Tally, count: int, rng: random.Random, recorder: Recorder
) -> None:
    started_s = time.perf_counter()
    values = []
    for sample, rows in enumerate(case.take(count, rng), start=tally.taken):
        place = {"sample": sample, table.BLOCK: tally.blocks}
        recorder.append({**case.labels, **place, **row} for row in rows)
        values.append(rows[0]["value"] if rows[0].get("status", table.OK) == table.OK else math.nan)
    tally.add(values)
    tally.spent_s += time.perf_counter() - started_s


def _tally_of(case: Case, samples: pd.DataFrame) -> Tally:
    tally = Tally()
    if not samples.empty:
        for name, value in case.labels.items():
            if value is not None:
                samples = samples[samples[name].isin([value])]
        for _, block in samples.drop_duplicates("sample").groupby(table.BLOCK)["value"]:
            tally.add(block.tolist())
    return tally


def _warn_of_missed_precision(
    cases: Sequence[Case], tallies: Sequence[Tally], rules: Sequence[Stopping]
) -> None:
    for case, tally, stopping in zip(cases, tallies, rules, strict=True):
        if stopping.falls_short(tally):
            names = [name for name in case.labels if name not in ("device", "build")]
            why = "its cap" if tally.taken >= stopping.runs else "too many failures"
            known = f" at ±{tally.margin():.1%}" if math.isfinite(tally.margin()) else ""
            message = (
                f"{labels.phrase(case.labels, names)} did not reach the precision asked for:"
                f" {why} stopped it{known} after {tally.taken} runs"
            )
            warnings.warn(message, Caution, stacklevel=5)
