"""Every case under its key: as an index that leads to its samples, and as figures to cite."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pqrig.reports.sources import Source
from pqrig.results import labels, units
from pqrig.results.document import Cell, Table

_FIGURES = ("min", "median", "mean", "p95", "max", "ci_low", "ci_high")
_HEADER_ROWS = 2  # a spreadsheet counts from 1, and the header comes first


def of_cases(source: Source) -> pd.DataFrame:
    """The summary in base units, with each case's `key`, extremes, and first and last rows."""
    values = source.samples["value"].groupby(source.case)
    rows = source.samples.index.to_series().groupby(source.case)
    added = {"min": values.min(), "max": values.max()}
    added |= {"first_row": rows.min() + _HEADER_ROWS, "last_row": rows.max() + _HEADER_ROWS}
    own = {"key": source.keys, "run": source.name}
    summary = source.summary.rename(columns={name: f"{name}_label" for name in (*own, *added)})
    return pd.concat([pd.DataFrame(own), summary, pd.DataFrame(added)], axis=1)


def index(source: Source, cases: pd.DataFrame) -> Table:
    body = []
    for case in cases.to_dict("records"):
        unit, size = _unit(case)
        texts = [case["key"], case["origin"], labels.printable(unit), case["n"], case["failed"]]
        texts += [units.digits(case[name] / size, 4) for name in _FIGURES]
        texts.append(" to ".join(map(str, dict.fromkeys([case["first_row"], case["last_row"]]))))
        body.append([Cell(str(text)) for text in texts])
    head = ["key", "origin", "unit", "n", "failed", *_FIGURES, "among rows"]
    notes = [
        "A key is the run, then the labels that a case's samples have, then the metric. Rows are"
        " numbered as a spreadsheet shows the samples. The ci is the mean's 95% interval."
    ]
    origins = tuple(cases["origin"].unique())
    return Table(
        f"{source.key}-cases", f"The cases of {source.name}", origins, [head], body, 3, notes
    )


def citable(cases: pd.DataFrame) -> Iterator[tuple[str, dict[str, str]]]:
    """A figure that is unknown is left out, so that a paper which cites it does not compile."""
    for case in cases.to_dict("records"):
        unit, size = _unit(case)
        unit = "" if unit in ("ratio", "count") else labels.printable(unit)
        is_quoted = case["origin"] == "quoted" and case["n"] == 1
        figures = {"value": case["mean"], **{n: case[n] for n in _FIGURES if not is_quoted}}
        texts = {
            name: f"{value / size:,.10g}" if is_quoted else units.digits(value / size)
            for name, value in figures.items()
            if math.isfinite(value)
        }
        texts = {name: f"{text} {unit}".strip() for name, text in texts.items()}
        yield case["key"], texts | {"n": f"{case['n']:,}", "origin": case["origin"]}


def citable_ratios(ratios: pd.DataFrame) -> Iterator[tuple[str, dict[str, str]]]:
    names = {"value": "ratio", "ci_low": "ratio_low", "ci_high": "ratio_high"}
    for row in ratios.to_dict("records"):
        texts = {name: units.digits(row[n]) for name, n in names.items() if math.isfinite(row[n])}
        origins = " against ".join(dict.fromkeys([row["origin"], row["baseline_origin"]]))
        yield row["ratio_key"], texts | {"origin": origins}


def _unit(case: Mapping[Any, Any]) -> tuple[str, float]:
    return units.shown(case["metric"], abs(case["mean"]), case["unit"])
