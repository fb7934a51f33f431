"""Turns power traces into the energy of each operation."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pqrig.errors import Caution, InvalidInput, StorageError, TraceError, WrongType
from pqrig.paths import StrPath, as_path
from pqrig.results import csvfile, provenance, table
from pqrig.results import directory as files
from pqrig.results.recorder import checked_seed
from pqrig.results.run import Run
from pqrig.results.storage import load
from pqrig.studies import energy_labels
from pqrig.studies.arguments import whole_number
from pqrig.studies.energy_match import match_windows
from pqrig.studies.energy_run import EnergyRun
from pqrig.traces import limits
from pqrig.traces.integration import Integral, integrate
from pqrig.traces.quantities import Quantity, parse_positive
from pqrig.traces.reading import read_trace
from pqrig.traces.times import read_times
from pqrig.traces.trace import Trace
from pqrig.traces.windows import WindowRule
from pqrig.traces.wiring import Wiring

Source = Trace | StrPath
ANNOTATIONS = ("trace", "window", "start_s", table.UNCERTAINTY, table.SYSTEMATIC)


@dataclass(frozen=True)
class _Reader:
    interval_s: float | None
    unit: str | None
    origin: str | None

    def __post_init__(self) -> None:
        if self.origin not in (None, "emulated", "modelled", "quoted"):
            raise InvalidInput(f"origin may be modelled, emulated or quoted, not {self.origin!r}")

    def read(self, source: Source) -> Trace:
        """Its warnings stay in the trace, to be issued with the others."""
        if not isinstance(source, Trace):
            with warnings.catch_warnings(action="ignore", category=Caution):
                source = read_trace(source, self.interval_s, self.unit)
        return source if self.origin is None else replace(source, origin=self.origin)


def energy(
    *traces: Source | Iterable[Source],
    channel: str | None = None,
    shunt: Quantity | None = None,
    supply: Quantity | None = None,
    gain: Quantity = 1.0,
    zero: Source | None = None,
    shunt_tolerance: Quantity | None = None,
    supply_tolerance: Quantity | None = None,
    gain_tolerance: Quantity | None = None,
    offset_tolerance: Quantity | None = None,
    marker: str | None = None,
    polarity: str = "auto",
    threshold: Quantity | None = None,
    times: Iterable[tuple[Quantity, Quantity]] | StrPath | None = None,
    debounce: Quantity | None = None,
    skip: int = 0,
    idle: Quantity | None = None,
    labels: str | Iterable[str] | None = None,
    subject: str | None = None,
    match: Run | StrPath | None = None,
    interval_s: Quantity | None = None,
    unit: str | None = None,
    origin: str | None = None,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
) -> EnergyRun:
    """The energy, duration and current of each window of these traces or files, taken in order.

    Quantities are numbers in base units, or text such as "100 mΩ" or "1%". `channel` is a current,
    a power, or the voltage across `shunt`; `supply` is a voltage or a channel; `zero` is a capture
    with no current flowing. Windows come from `marker`, `threshold` or `times`; with none, the
    whole trace is one. After the first `skip`, they are named in turn by `labels`, or joined to
    the board's run `match`. Say `origin="modelled"` for a file of made-up data.

    `out` is a directory to save in. With `resume` it may already hold these very rows. Nothing
    here is random, so `seed` is only recorded.
    """
    sources = _sources(traces)
    directory = None if out is None else as_path(out)
    if resume and directory is None:
        raise InvalidInput("resuming needs the run's directory: give --out")
    if directory is not None and files.holds_run(directory) and not resume:
        raise StorageError(f"{directory} already holds a run: choose another directory")
    seed = None if seed is None else checked_seed(seed)
    skip = whole_number(skip, "skip", least=0, most=limits.WINDOWS)
    names = None if labels is None else energy_labels.parse_labels(labels)
    if match is not None and (names or subject):
        raise InvalidInput("a matched run names the windows itself: give no labels or subject")
    board_run = match if match is None or isinstance(match, Run) else load(match)
    if isinstance(times, str | os.PathLike):
        times, listed_names = read_times(times)
        names = names or (listed_names and [*listed_names[skip:], *listed_names[:skip]])
    if interval_s is not None:
        interval_s = parse_positive(interval_s, "s", "the sample interval")
    reader = _Reader(interval_s, unit, origin)
    rule = WindowRule(
        marker=marker, polarity=polarity, threshold=threshold, times=times, debounce=debounce
    )
    wiring = Wiring(
        channel=channel,
        shunt=shunt,
        supply=supply,
        gain=gain,
        zero=None if zero is None else reader.read(zero),
        shunt_tolerance=shunt_tolerance,
        supply_tolerance=supply_tolerance,
        gain_tolerance=gain_tolerance,
        offset_tolerance=offset_tolerance,
    )

    def analyse(number: int) -> tuple[Trace, Integral]:
        trace = reader.read(sources[number])
        try:
            return trace, integrate(trace, wiring, rule, idle=idle)
        except (InvalidInput, TraceError) as error:
            raise type(error)(f"{_name(trace, number)}: {error}") from None

    first = analyse(0)  # kept for the plot; of the others, only one is in memory at a time
    found = _Found()
    for number in range(len(sources)):
        found.add(number, *(analyse(number) if number else first))
    said = _warn(found.warnings(wiring.zero))
    rows = found.rows(skip)
    duration_s = rows.loc[rows["metric"] == "duration", "value"].to_numpy()
    if board_run is None:
        if subject is None:
            subject = found.traces[0]["name"] if len(sources) == 1 else f"{len(sources)} traces"
        default = "window" if found.resolution_s else "whole trace"
        named = energy_labels.in_turn(names or [default], len(duration_s), subject)
        samples = rows.join(named.set_axis(rows["window"].unique()), on="window")
        doubts = energy_labels.doubts(names or [], duration_s, has_lost_windows=found.lost_early)
    else:
        samples, doubts = _joined(board_run, rows, duration_s, found.resolution_s)
    meta = provenance.describe() | {
        "seed": seed,
        "plan": {"study": "energy", **rule.describe(), "skip": skip, "labels": names, "idle": idle},
        "setup": {"wiring": wiring.describe()},
        "traces": found.traces,
        "error_budget": first[1].load.budget,
        "warnings": said + _warn(doubts),
        **({} if board_run is None else {"matched": board_run.meta}),
    }
    annotations = dict.fromkeys([*(board_run.annotations if board_run else ()), *ANNOTATIONS])
    run = EnergyRun(samples, meta, annotations, lambda n: analyse(n) if n else first)
    if directory is not None:
        _save(run, directory, resume=resume)
    return run


def _save(run: Run, directory: Path, *, resume: bool) -> None:
    """The rows are saved in one step, so a run that is there already has nothing left to do."""
    if not (resume and files.holds_run(directory)):
        run.save(directory)
    elif csvfile.to_text(load(directory).samples) != csvfile.to_text(run.samples):
        raise StorageError(f"cannot resume {directory}: other traces or options gave its rows")


def _sources(given: Sequence[Source | Iterable[Source]]) -> list[Source]:
    sources: list[Source] = []
    for each in given:
        if isinstance(each, Trace | str | os.PathLike):
            sources.append(each)
        elif isinstance(each, Iterable) and not isinstance(each, pd.DataFrame | np.ndarray | bytes):
            sources += each
        else:
            raise WrongType(
                f"give a file's path or a Trace, not {type(each).__name__}: see Trace.from_arrays"
            )
    if not sources:
        raise InvalidInput("give at least one trace")
    return sources


def _name(trace: Trace, number: int) -> str:
    return trace.source or f"trace {number + 1}"


def _warn(messages: list[str]) -> list[str]:
    for message in messages:
        warnings.warn(message, Caution, stacklevel=3)
    return messages


class _Found:
    """The windows of all traces, numbered on from one trace to the next."""

    def __init__(self) -> None:
        self.traces: list[dict[str, Any]] = []
        self.resolution_s = 0.0
        self.lost_early = False
        self._count = 0
        self._ended_in_a_window = False
        self._rows: list[pd.DataFrame] = []
        self._said_of: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, number: int, trace: Trace, integral: Integral) -> None:
        name, windows, load = _name(trace, number), integral.windows, integral.load
        if len(windows):
            numbers = integral.rows["window"] + self._count
            self._rows.append(integral.rows.assign(trace=name, window=numbers))
            self.lost_early |= self._ended_in_a_window
            self.lost_early |= any(start_s < windows.start_s[-1] for start_s, _ in windows.partial)
        self.traces.append(
            {
                "name": name,
                "layout": trace.layout,
                "origin": trace.origin,
                "samples": len(trace),
                "interval_s": trace.interval_s,
                "channels": [channel.name for channel in load.channels],
                "first_window": self._count,
                "windows": len(windows),
                "partial_windows": len(windows.partial),
                "level_unit": load.unit,
                "offset": load.offset,
                "idle": integral.idle,
                "threshold": windows.threshold,
            }
        )
        self._count += len(windows)
        self._ended_in_a_window |= bool(windows.partial)
        self.resolution_s = max(self.resolution_s, windows.resolution_s)
        for message in (*trace.warnings, *integral.warnings):
            self._said_of[message].append(name)

    def warnings(self, zero: Trace | None) -> list[str]:
        """Each once, however many traces it concerns."""
        return [
            *(f"the zero capture: {message}" for message in (zero.warnings if zero else ())),
            *(
                names[0] + f" and {len(names) - 1} more" * (len(names) > 1) + f": {message}"
                for message, names in self._said_of.items()
            ),
        ]

    def rows(self, skip: int) -> pd.DataFrame:
        if not self._count:
            raise TraceError("there is no whole window: capture both edges of an operation")
        if skip >= self._count:
            raise InvalidInput(f"skipping {skip:,} of {self._count:,} windows leaves none")
        rows = pd.concat(self._rows, ignore_index=True)
        return rows[rows["window"] >= skip]


def _joined(
    run: Run, rows: pd.DataFrame, duration_s: Any, resolution_s: float
) -> tuple[pd.DataFrame, list[str]]:
    """The run's rows, and then those of its windows under the same labels and sample numbers."""
    if "window" in run.samples:
        raise InvalidInput("this run already has windows: match the board's own run")
    match = match_windows(run, duration_s, resolution_s)
    operations, doubts = match.operations, match.warnings
    is_ok = operations["window"] >= 0
    good = operations[is_ok].drop(columns="status").rename(columns={"origin": "_board"})
    joined = rows.merge(good.assign(window=good["window"] + rows["window"].min()), on="window")
    board_origin = joined.pop("_board")
    is_unreal = (joined["origin"] == "measured") & (board_origin != "measured")
    if is_unreal.any():
        joined["origin"] = joined["origin"].mask(is_unreal, board_origin)
        kind = board_origin[is_unreal].iloc[0]
        doubts.append(
            f"no instrument can have measured a board that is {kind}: the rows say {kind}"
        )
    kinds = joined[["metric", "unit", "origin"]].drop_duplicates()
    failed = operations[~is_ok].drop(columns=["window", "origin"]).merge(kinds, how="cross")
    metrics = ["metric", "origin"]
    is_outdated = pd.MultiIndex.from_frame(run.samples[metrics]).isin(
        pd.MultiIndex.from_frame(kinds[metrics])
    )
    if is_outdated.any():
        doubts.append("the run has energy rows of the same origin, which the new ones replace")
    # Nullable types keep whole numbers whole where another part lacks the column.
    parts = [
        part.astype(dict.fromkeys(part.select_dtypes("int64"), "Int64"))
        for part in (run.samples[~is_outdated], joined, failed)
        if len(part)
    ]
    return pd.concat(parts, ignore_index=True), doubts
