"""A paper's own figures as rows, and the energy that follows from them."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import pandas as pd

from pqrig.errors import InvalidInput
from pqrig.results import table, units
from pqrig.results.run import Run
from pqrig.results.view import STEP, Label

_QUANTITY = re.compile(r"([^()]+)\(([^()]+)\)")
_RESERVED = ("sample", "metric", "value", "unit", "origin", "status", "source", table.BLOCK, STEP)


def quoted(
    *,
    source: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[Label]],
    labels: Mapping[str, Label] | None = None,
) -> Run:
    """A printed table. A column such as "time (ms)" is a metric, and any other is a label.

    `labels` are shared by all rows. An empty text stands for a figure that the source lacks.
    """
    shared = {name.strip().lower(): value for name, value in (labels or {}).items()}
    metrics = {i: match for i, name in enumerate(columns) if (match := _quantity(name))}
    named = {i: name.strip().lower() for i, name in enumerate(columns) if i not in metrics}
    _check_names([*named.values(), *shared], [metric for metric, _ in metrics.values()])
    samples = []
    for number, row in enumerate(rows, 1):
        if len(row) != len(columns):
            raise InvalidInput(f"rows: row {number} has {len(row)} cells, not {len(columns)}")
        case = {**shared, **{name: row[i] for i, name in named.items()}, "origin": "quoted"}
        for i, (metric, unit) in metrics.items():
            if row[i] != "":
                figure = _figure(row[i], unit, f"rows: {columns[i]!r} of row {number}")
                samples.append({**case, "metric": metric, **figure, "source": source})
    if not samples:
        raise InvalidInput("rows: there is no figure")
    return Run(pd.DataFrame(samples), {"source": source}, annotations=["source"])


def energy_model(*, of: Run, supply_v: float | None = None, power_w: float | None = None) -> Run:
    """Each sample's `time` times a fixed power, or times the supply and its `mean_current`."""
    given = {"supply_v": supply_v, "power_w": power_w}
    factors = {name: value for name, value in given.items() if value is not None}
    if not factors:
        raise InvalidInput("supply_v: it is missing; give a number, or else power_w")
    if len(factors) > 1:
        raise InvalidInput("give either supply_v or power_w")
    ((name, factor),) = factors.items()
    if not factor > 0:
        raise InvalidInput(f"{name} must be above zero, not {factor}")
    samples = of.samples
    case = [n for n in table.case_columns(samples, of.annotations) if n not in ("metric", "unit")]
    rows, currents = (
        samples[samples["metric"] == metric][[*case, "sample", "value"]].dropna(subset="value")
        for metric in ("time", "mean_current")
    )
    if power_w is None:
        rows = rows.merge(currents, on=[*case, "sample"], suffixes=("", "_a"))
    if rows.empty:
        needed = "both a time and a mean_current" if power_w is None else "a time"
        raise InvalidInput(f"of: no sample of that step has {needed}")
    watts = factor * rows.pop("value_a") if power_w is None else factor
    rows = rows.assign(metric="energy", value=watts * rows["value"], unit="J", origin="modelled")
    return Run(rows, factors)


def _quantity(column: str) -> tuple[str, str] | None:
    match = _QUANTITY.fullmatch(column.strip())
    return (match[1].strip().lower(), match[2].strip()) if match else None


def _check_names(names: list[str], metrics: list[str]) -> None:
    if not metrics:
        raise InvalidInput('columns: none has a unit, as "time (ms)" has')
    for name in ("subject", "operation"):
        if name not in names:
            raise InvalidInput(f"columns: neither they nor the labels give the {name}")
    if taken := [name for name in names if name in _RESERVED]:
        raise InvalidInput(f"columns: pqrig fills in {taken[0]!r} itself")
    if len({*names, *metrics}) < len(names) + len(metrics):
        raise InvalidInput("columns: a name is given twice, here or among the labels")


def _figure(cell: Label, unit: str, place: str) -> dict[str, Any]:
    if isinstance(cell, str | bool):
        raise InvalidInput(f"{place} must be a number, not {cell!r}")
    base, size = units.base_of(unit)
    # In decimal, so that 11.2 ms is stored as 0.0112 s.
    return {"value": float(Decimal(repr(cell)) * Decimal(repr(size))), "unit": base}
