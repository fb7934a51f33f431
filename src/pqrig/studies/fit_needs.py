"""The time and memory that a scheme needs on a device, in each build that the costs describe."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from pqrig.errors import Unavailable
from pqrig.results import labels, table
from pqrig.results.run import Run
from pqrig.schemes import catalogue
from pqrig.schemes.catalogue import Algorithm
from pqrig.sim.costs import FRESH, Work
from pqrig.studies import sim_costs
from pqrig.studies.sim_costs import CostsLike, CostSources, Source

_ROLE = "fit"  # no simulation has saved costs for it
_WITHIN_A_BUILD = ("operation", "metric", "unit", "keys")


@dataclass(frozen=True, kw_only=True)
class Needs:
    """A figure is None where the costs lack it, and `gap` may say why."""

    source: str = ""
    target: str = ""
    variant: str = ""
    time_s: float | None = None  # of all the operations
    time_origin: str = ""
    ram_bytes: dict[str, float] | None = None  # by operation, without its keys and messages
    ram_origin: str = ""
    gap: str = ""


class Device:
    """Without `is_timed`, counts of instructions are left alone, and so need no clock."""

    def __init__(self, costs: CostsLike, clock: str | float | None, *, is_timed: bool) -> None:
        self.costs = CostSources(clock, tails=True)
        self._sources = [self.costs.open(each, _ROLE) for each in sim_costs.listed(costs)]
        self._metrics = ["ram", *(sim_costs.COUNTERS if is_timed else ["time"])]

    def subjects(self, operations: Sequence[str]) -> list[str]:
        """Those of the runs and papers. `host` and `none` stand for pqrig's own kernels."""
        own = [each.name for each in catalogue.ALGORITHMS if "portable" in each.backends]
        found: list[str] = []
        for source in self._sources:
            if source.run is None:
                found += sim_costs.PAPERS.get(source.name, own)
            else:
                rows = source.run.samples
                found += rows["subject"][rows["operation"].isin(operations)].unique().tolist()
        return list(dict.fromkeys(found))

    def needs(self, algorithm: Algorithm, operations: Sequence[str]) -> list[Needs]:
        """From the first source that has the scheme, or a half of it."""
        for source in self._sources:
            if whole := list(self._builds(source, algorithm.name, operations)):
                return whole
            if any(any(self._builds(source, h.name, operations)) for h in algorithm.halves):
                halves = (self.needs(half, operations) for half in algorithm.halves)
                pairs = list(itertools.product(*halves))
                # One image has one profile, so halves go with their like where there is one.
                alike = [(a, b) for a, b in pairs if (a.source, a.variant) == (b.source, b.variant)]
                return [_joined(*pair) for pair in alike or pairs]
        return [Needs(gap=f"the costs have no {algorithm.name}")]

    def _builds(self, source: Source, subject: str, operations: Sequence[str]) -> Iterator[Needs]:
        if source.run is None:
            try:
                time_s, origin = _time(source, subject, operations)
            except Unavailable as error:
                yield Needs(source=source.name, gap=str(error))
                return
            if time_s is not None:
                yield Needs(source=source.name, time_s=time_s, time_origin=origin)
            return
        rows, annotations = source.run.samples, source.run.annotations
        rows = rows[(rows["subject"] == subject) & rows["operation"].isin(operations)]
        rows = rows[rows["metric"].isin(self._metrics)]
        if "batch" in rows:
            rows = rows[rows["batch"].isna()]
        columns = [n for n in table.case_columns(rows, annotations) if n not in _WITHIN_A_BUILD]
        varying = [name for name in columns if rows[name].nunique(dropna=False) > 1]
        shown = [name for name in varying if name not in ("target", "origin")]
        if {"backend", "target"} & {*varying}:  # these have their own chips and builds
            shown = [name for name in shown if name not in ("device", "clock_hz", "build")]
        for _, build in rows.groupby(columns, sort=False, dropna=False):
            first = build.iloc[0].to_dict()
            alone = self.costs.of_run(Run(build, annotations=annotations), source.name)
            time_s, origin = _time(alone, subject, operations)
            ram = build[build["metric"] == "ram"].groupby("operation")["value"].max().dropna()
            is_whole = len(ram) == len(operations)
            yield Needs(
                source=source.name,
                target=first["target"],
                variant=labels.phrase(first, shown).replace("profile=", ""),
                time_s=time_s,
                time_origin=origin,
                ram_bytes={str(name): size for name, size in ram.items()} if is_whole else None,
                ram_origin=first["origin"] if is_whole else "",
                gap=_gap(build, operations),
            )


def _time(source: Source, subject: str, operations: Sequence[str]) -> tuple[float | None, str]:
    costs = [cost for each in operations for cost in source.find(Work(subject, each, FRESH))]
    if len(costs) < len(operations):
        return None, ""
    return sum(cost.time_s for cost in costs), _together(*(cost.origin for cost in costs))


def _gap(build: pd.DataFrame, operations: Sequence[str]) -> str:
    for operation in operations:
        rows = build[build["operation"] == operation]
        if rows.empty:
            return f"the run has no {operation}"
        if not (rows["status"] == table.OK).any():
            return f"every {operation} failed: {rows['status'].iloc[0]}"
    if "keys" in build and not (build["keys"] == FRESH).any():
        return "the run has only loaded keys"
    return ""


def _joined(first: Needs, second: Needs) -> Needs:
    """A hybrid's halves run one after the other."""
    time_s = ram_bytes = None
    if first.time_s is not None and second.time_s is not None:
        time_s = first.time_s + second.time_s
    if first.ram_bytes and second.ram_bytes:
        ram_bytes = {n: max(size, second.ram_bytes[n]) for n, size in first.ram_bytes.items()}
    return Needs(
        source=_together(first.source, second.source),
        target=_together(first.target, second.target),
        variant=_together(first.variant, second.variant),
        time_s=time_s,
        time_origin="" if time_s is None else _together(first.time_origin, second.time_origin),
        ram_bytes=ram_bytes,
        ram_origin=_together(first.ram_origin, second.ram_origin) if ram_bytes else "",
        gap=first.gap or second.gap,
    )


def _together(*words: str) -> str:
    return " + ".join(filter(None, dict.fromkeys(words)))
