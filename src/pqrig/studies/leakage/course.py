"""Feeds a test until it has its runs, keeps its progress on disk, and records the verdict."""

import time
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqrig.errors import InvalidInput, StorageError
from pqrig.paths import StrPath, as_path
from pqrig.results import units
from pqrig.results.directory import replacing
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run
from pqrig.results.view import Layout
from pqrig.studies.arguments import whole_number
from pqrig.studies.leakage import classes
from pqrig.studies.leakage.subjects import Labels
from pqrig.studies.leakage.tvla import FEWEST_FOR_SECOND_ORDER, ORDERS, Floats, Tvla
from pqrig.studies.sweep import Progress

FEWEST_RUNS, MOST_RUNS = 16, 1_000_000_000
T_FILE = "t.npy"

_PROGRESS_FILE = ".progress.npz"
_PROGRESS_FORMAT = 1
_SAVE_EVERY_S = 30.0
_OUTLINE = 800  # points of t that the run's description keeps, for the plot
_GROWTH = 1.2  # from one point of the history to the next
_PARAMETERS = {"vary": str, "profile": str, "batch": int, "runs": int, "noise": float}

Block = tuple[NDArray[Any], Labels]


@dataclass(frozen=True, kw_only=True)
class Details:
    """What one kind of test adds to the verdict."""

    rows: Sequence[Mapping[str, Any]] = ()
    remark: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict)
    shown_functions: Sequence[str] = ()


class Source(ABC):
    """Gives a test its traces."""

    kind: str  # "timing" or "power"
    labels: dict[str, Any]  # the columns that every row has
    setup: dict[str, Any]
    can_resume = True

    @abstractmethod
    def blocks(self, seed: int, done: int) -> Iterator[Block]:
        """The traces that follow the first `done`. Any may be shorter than those before."""

    @abstractmethod
    def details(self, test: Tvla, strengths: Floats) -> Details:
        """`strengths` is |t|, with a row for each order."""


def checked_runs(runs: int | None, default: int) -> int:
    return whole_number(
        default if runs is None else runs, "runs", least=FEWEST_RUNS, most=MOST_RUNS
    )


def block_sizes(
    seed: int, done: int, runs: int, size: int
) -> Iterator[tuple[int, np.random.Generator]]:
    """Each block has its own generator, so a resumed test draws what it would have drawn."""
    for first in range(done, runs, size):
        yield min(size, runs - first), np.random.default_rng([seed, first])


def conduct(
    source: Source,
    runs: int | None,
    *,
    out: StrPath | None,
    resume: bool,
    seed: int | None,
    progress: Progress | None,
) -> Run:
    """`runs` is None where only reading the files will tell."""
    given = {name: kind for name, kind in _PARAMETERS.items() if name in (*source.labels, "runs")}
    with Recorder(
        out,
        plan={"study": f"leakage {source.kind}", **source.labels, "runs": runs},
        setup=source.setup,
        parameters={**given, "order": int, "function": str},
        annotations={"threshold": float, "detected": bool},
        seed=seed,
        resume=resume,
    ) as recorder:
        folder = None if out is None else as_path(out)
        if recorder.run().samples.empty:
            test, history = _feed(source, recorder.seed, runs, folder, resume, progress)
            _record(recorder, source, test, history, folder)
        if folder is not None:
            (folder / _PROGRESS_FILE).unlink(missing_ok=True)
    return recorder.run()


def _feed(
    source: Source,
    seed: int,
    runs: int | None,
    folder: Path | None,
    resume: bool,
    progress: Progress | None,
) -> tuple[Tvla, list[list[float]]]:
    """The test, and now and then its runs, its threshold and each order's largest |t|."""
    path = folder / _PROGRESS_FILE if folder and source.can_resume else None
    test, history = _restore(path) if path and resume and path.exists() else (Tvla(), [])
    saved_at_s = time.monotonic()
    for traces, labels in source.blocks(seed, sum(test.counts)):
        test._shorten(traces.shape[1])
        test.add(traces[:, : test.samples or None], fixed=labels)
        done = sum(test.counts)
        if 2 * min(test.counts) >= FEWEST_RUNS and (not history or done > history[-1][0] * _GROWTH):
            history.append(_point(test))
        if path and time.monotonic() - saved_at_s > _SAVE_EVERY_S:
            with replacing(path) as file:
                np.savez(
                    file,
                    format=_PROGRESS_FORMAT,
                    counts=test._counts,
                    sums=test._sums,
                    history=history,
                )
            saved_at_s = time.monotonic()
        if progress and runs:
            progress(done, runs)
    if 2 * min(test.counts) < FEWEST_RUNS:
        fixed, random = test.counts
        raise InvalidInput(
            f"a test needs at least {FEWEST_RUNS // 2} traces of each class, and there are {fixed}"
            f" fixed and {random} random ones"
        )
    return test, [*(point for point in history if point[0] < sum(test.counts)), _point(test)]


def _point(test: Tvla) -> list[float]:
    return [sum(test.counts), test.threshold, *(np.abs(test.t(n)).max().item() for n in ORDERS)]


def _restore(path: Path) -> tuple[Tvla, list[list[float]]]:
    test = Tvla()
    try:
        with np.load(path) as saved:
            if saved["format"] > _PROGRESS_FORMAT:
                raise StorageError(f"{path} has a newer format: install a newer pqrig")
            test._counts, test._sums = saved["counts"].tolist(), saved["sums"]
            return test, saved["history"].tolist()
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise StorageError(f"cannot read {path}: delete it to start the test again") from error


def _record(
    recorder: Recorder, source: Source, test: Tvla, history: list[list[float]], folder: Path | None
) -> None:
    t = np.stack([test.t(order) for order in ORDERS])
    facts: dict[str, Any] = {"counts": test.counts, "samples": test.samples, "history": history}
    facts["orders"] = test.orders
    if source.kind == "power":
        starts = np.linspace(0, test.samples, min(test.samples, _OUTLINE), endpoint=False)
        facts["outlines"] = np.maximum.reduceat(np.abs(t), starts.astype(int), 1).round(2).tolist()
        if folder is not None:
            with replacing(folder / T_FILE) as file:
                np.save(file, t.astype(np.float32))
    runs, threshold, *peaks = history[-1]
    judged = peaks[: len(test.orders)]
    details = source.details(test, np.abs(t))
    labels = source.labels
    layout = Layout(
        title=f"The largest |t|, against a threshold of {threshold:.2f}",
        metrics=["t_max"],
        where={"function": details.shown_functions},
        rows=["function"] if details.shown_functions else ["subject", "operation"],
        columns=["order"],
        note="The first line is of the whole trace." * bool(details.shown_functions),
    )
    compared = f": {classes.describe(labels['vary'])}" if "vary" in labels else ""
    subject = " ".join(filter(None, [labels["subject"], labels["operation"]]))
    recorder.note(
        title=f"{source.kind.capitalize()} test of {subject}{compared}, {labels['origin']}",
        description=" ".join(
            filter(None, [_verdict(int(runs), threshold, judged), details.remark, _unjudged(test)])
        ),
        detected=max(judged) > threshold,
        tables={"t_max": asdict(layout)},
        leakage={**facts, **details.meta},
    )
    whole = [t_row(test, order, peak) for order, peak in zip(ORDERS, peaks, strict=True)]
    recorder.append({**labels, "sample": 0, "runs": runs, **row} for row in (*whole, *details.rows))


def t_row(test: Tvla, order: int, peak: float) -> dict[str, Any]:
    row = {"metric": "t_max", "unit": "sigma", "value": peak, "order": order}
    if order not in test.orders:
        return row
    return row | {"threshold": test.threshold, "detected": bool(peak > test.threshold)}


def _unjudged(test: Tvla) -> str:
    if test.orders == ORDERS:
        return ""
    return f"The second order is not judged below {FEWEST_FOR_SECOND_ORDER} runs of each class."


def _verdict(runs: int, threshold: float, peaks: Sequence[float]) -> str:
    figures = f"|t| reached {units.digits(max(peaks))}, and the threshold is {threshold:.2f}"
    names = [name for name, t in zip(("first", "second"), peaks, strict=False) if t > threshold]
    if not names:
        return f"Leakage not detected in {runs:,} runs: {figures}."
    return f"Leakage detected in {runs:,} runs, at the {' and '.join(names)} order: {figures}."
