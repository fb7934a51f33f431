"""Turns `--costs` into a cost for each piece of work that a simulation will ask for."""

import functools
import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from pqrig.errors import Caution, InvalidInput, WrongType
from pqrig.paths import StrPath, as_path
from pqrig.results import directory, labels, storage, table
from pqrig.results.run import Run
from pqrig.schemes import names
from pqrig.sim.costs import LOADED, Cost, Work
from pqrig.studies.bench import bench
from pqrig.traces.units import parse_rate_hz

CostsLike = Run | StrPath | Iterable[Run | StrPath]

_HOST_RUNS = 50
_LONGEST_TAIL = 20  # medians. Repeating until success takes longer about once in 2**20 calls.
_SLOWEST_CLOCK_HZ = 32_000
COUNTERS = ("time", "cycles", "instructions")  # the first that a run has is used
# These repeat until they succeed, so their tail is real. In the others it is interruptions.
_LOOPING = ("keygen", "sign")

_KEM, _SIGNATURE = ("keygen", "encaps", "decaps"), ("keygen", "sign", "verify")
_DO, _ZHANG = "Do and Dinh 2026, Table I:", "Zhang et al. 2025, Table 3:"
# By subject: where the figures are printed, the operations, and their times in ms.
PAPERS: Mapping[str, Mapping[str, tuple[str, Sequence[str], Sequence[float]]]] = {
    "paper:esp32": {
        "ML-KEM-512": (f"{_DO} Kyber512", _KEM, (11.2, 13.7, 15.3)),
        "ML-DSA-44": (f"{_DO} Dilithium2", _SIGNATURE, (24.5, 56.9, 29.8)),
    },
    "paper:fpga": {
        "ML-KEM-512": (f"{_ZHANG} Kyber512's one figure", _KEM, [2.46] * 3),
        "ML-DSA-44": (f"{_ZHANG} Dilithium2's one figure", _SIGNATURE, [38.2] * 3),
        "Ed25519": (f"{_ZHANG} EdDSA's one figure", _SIGNATURE, [8.16] * 3),
        "X25519": (f"{_ZHANG} 4.42 ms a multiplication", _KEM, (4.42, 8.84, 4.42)),
    },
}


@dataclass(frozen=True)
class Source:
    name: str
    find: Callable[[Work], list[Cost]]  # empty if it has none
    run: Run | None = None  # if it is a benchmark's


class CostSources:
    """Opens sources by name. The host is measured at most once, whoever asks.

    `clock` is the rate at which a run's instructions, or cycles of no known clock, pass. With
    `tails`, an operation that repeats until it succeeds costs its 95th percentile, not its mean.
    """

    def __init__(self, clock: str | float | None = None, *, tails: bool = False) -> None:
        self._looping = "p95" if tails else "mean"
        self.clock_hz = None if clock is None else parse_rate_hz(str(clock)) or 0
        if self.clock_hz is not None and self.clock_hz < _SLOWEST_CLOCK_HZ:
            raise InvalidInput(f"the clock must be a frequency such as 160MHz, not {clock!r}")
        self._is_clock_used = False
        self._measured = functools.cache(_measure_host)

    def resolve(self, costs: CostsLike, needs: Iterable[Work], role: str) -> list[Cost]:
        """The first source that has a cost gives it. A simulation's run gives its `role`'s."""
        sources = [self.open(each, role) for each in listed(costs)]
        found = {work: _first(sources, work) for work in needs}
        lacking = {
            f"{cost.subject} {cost.operation}": None
            for parts in found.values()
            for cost in parts
            if isinstance(cost, Work)
        }
        if lacking:
            given = ",".join(source.name for source in sources)
            is_typed = all(isinstance(each, str) for each in listed(costs))
            example = f"{given},host" if is_typed else 'a list that ends in "host"'
            raise InvalidInput(
                f"{given} has no cost for the {role}'s {', '.join(lacking)}:"
                f" add a source to fall back on, as in {example}"
            )
        return [cost for parts in found.values() for cost in parts if isinstance(cost, Cost)]

    def warn_of_clock(self) -> None:
        if self._is_clock_used:
            message = "counts became times at the stated clock, at one cycle an instruction"
            warnings.warn(f"{message}; a real chip takes more", Caution, stacklevel=2)
        elif self.clock_hz:
            warnings.warn("no cost is a count, so the clock is not used", Caution, stacklevel=2)

    def open(self, given: Run | str, role: str) -> Source:
        name = _name(given)
        if name == "host":
            return Source(name, lambda work: self._from_run(self._measured(work), name, work))
        if name == "none":
            return Source(name, lambda work: [_cost(work, 0, "modelled", name, "free")])
        if name in PAPERS:
            return Source(name, functools.partial(_from_paper, name))
        if isinstance(given, str) and not directory.holds_run(as_path(given)):
            raise InvalidInput(
                f"no costs are called {given!r}: give host, none, {', '.join(PAPERS)},"
                " or a directory that holds a run"
            )
        run = given if isinstance(given, Run) else storage.load(given)
        if role in run.meta.get("costs", {}):
            saved = stored(run.meta["costs"][role])
            return Source(name, lambda work: [cost for cost in saved if cost.work == work])
        return self.of_run(run, name)

    def of_run(self, run: Run, name: str) -> Source:
        return Source(name, functools.partial(self._from_run, run, name), run)

    def _from_run(self, run: Run, name: str, work: Work) -> list[Cost]:
        rows = _timings(run, name, work)
        if rows.empty:
            return []
        first = rows.iloc[0].to_dict()
        statistic = self._looping if work.operation in _LOOPING else "median"
        values, origin = rows["value"], first["origin"]
        figure = float(values.quantile(0.95) if statistic == "p95" else values.agg(statistic))
        shown = [each for each in ("target", "backend", "profile", "keys") if each in first]
        basis = f"{statistic} {first['metric']} of {len(rows)}: {labels.phrase(first, shown)}"
        if first["metric"] != "time":
            if not self.clock_hz:
                example = 'clock = "160MHz"' if "taken_as" in run.meta else "--clock 160MHz"
                raise InvalidInput(
                    f"{name} counts {first['metric']} and has no times:"
                    f" state a clock, as in {example}"
                )
            self._is_clock_used = True
            figure, origin = figure / self.clock_hz, "modelled"
            basis += f", at {self.clock_hz / 1e6:g} MHz"
        return [_cost(work, figure, origin, name, basis)]


def describe(costs: CostsLike) -> str:
    """As `--costs` would spell it."""
    return ",".join(map(_name, listed(costs)))


def stored(records: Any) -> list[Cost]:
    """The costs that a run saved."""
    try:
        costs = [Cost(**record) for record in records]
        if all(0 <= cost.time_s < 1e9 for cost in costs):
            return costs
    except TypeError:
        pass
    raise InvalidInput("the costs saved in that run are damaged")


def listed(costs: CostsLike) -> list[Run | str]:
    found: list[Run | str] = []
    for each in costs if isinstance(costs, Iterable) and not isinstance(costs, str) else [costs]:
        if isinstance(each, str):
            found += filter(None, map(str.strip, each.split(",")))
        elif isinstance(each, Run | PathLike):
            found.append(each if isinstance(each, Run) else str(Path(each).absolute()))
        else:
            raise WrongType(f"costs are a name, a directory or a Run, not {type(each).__name__}")
    if not found:
        raise InvalidInput("the list of costs is empty")
    return found


def _name(given: Run | str) -> str:
    if isinstance(given, Run):  # an experiment says which of its steps it is
        targets = " and ".join(given.samples["target"].unique())
        return f"{given.meta.get('taken_as', 'a run')} on {targets}"
    return given.lower() if given.lower() in ("host", "none", *PAPERS) else given


def _first(sources: Sequence[Source], work: Work) -> Sequence[Cost | Work]:
    """The costs that add up to this work, and in place of each that no source has, its work.

    A source that has only half of a hybrid still comes before a later one that has it whole.
    """
    halves = [work._replace(subject=half.name) for half in names.meanings(work.subject)[0].halves]
    for source in sources:
        if whole := source.find(work):
            return whole
        if any(source.find(half) for half in halves):
            return [
                replace(part, subject=work.subject, half=half.subject)
                if isinstance(part, Cost)
                else part
                for half in halves
                for part in _first(sources, half)
            ]
    return halves or [work]


def _cost(work: Work, time_s: float, origin: str, source: str, basis: str) -> Cost:
    return Cost(**work._asdict(), time_s=time_s, origin=origin, source=source, basis=basis)


def _from_paper(name: str, work: Work) -> list[Cost]:
    if work.subject not in PAPERS[name]:
        return []
    basis, operations, times_ms = PAPERS[name][work.subject]
    time_s = round(times_ms[operations.index(work.operation)] / 1000, 9)
    return [_cost(work, time_s, "quoted", name, basis)]


def _measure_host(work: Work) -> Run:
    """One call that waited for the processor would multiply the mean of so few."""
    run = bench(work.subject, operation=work.operation, keys=work.keys, runs=_HOST_RUNS)
    was_interrupted = run.samples["value"] > _LONGEST_TAIL * run.samples["value"].median()
    return Run(run.samples[~was_interrupted], run.meta, annotations=run.annotations)


def _timings(run: Run, name: str, work: Work) -> pd.DataFrame:
    """The rows of the one case that times this work, or none.

    A board keeps no key between calls, so its figure for fresh keys serves for loaded ones too.
    A node does one operation at a time, so the time per item of a batch is not its cost.
    """
    rows = run.samples
    rows = rows[
        (rows["subject"] == work.subject)
        & (rows["operation"] == work.operation)
        & (rows["status"] == table.OK)
        & rows["metric"].isin(COUNTERS)
    ]
    if "batch" in rows:
        rows = rows[rows["batch"].isna()]
    if "keys" in rows:
        is_wanted = rows["keys"] == work.keys
        rows = rows[is_wanted if is_wanted.any() else rows["keys"] != LOADED]
    if rows.empty:
        return rows
    # A chip's time and its cycles are one case; an emulator's instructions are another.
    columns = [n for n in table.case_columns(rows, run.annotations) if n not in ("metric", "unit")]
    if varying := [column for column in columns if rows[column].nunique(dropna=False) > 1]:
        remedy = "give a run that has one"
        if "taken_as" in run.meta:
            value = json.dumps(rows[varying[0]].dropna().tolist()[0])
            remedy = f"choose one beside the step, as with {varying[0]} = {value}"
        raise InvalidInput(
            f"{name} has several costs for {work.subject} {work.operation}, which differ in"
            f" {' and '.join(varying)}: {remedy}"
        )
    counter: str = min(rows["metric"].unique(), key=COUNTERS.index)
    return rows[rows["metric"] == counter]
