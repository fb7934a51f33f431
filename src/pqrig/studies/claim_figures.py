"""Takes a claim's figures from a run's rows, each with its interval, and says which are lacking."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pqrig.errors import InvalidInput
from pqrig.results import labels, summary, table
from pqrig.results.run import Run
from pqrig.results.view import COUNTERPART, STEP
from pqrig.studies import selection
from pqrig.studies.experiment_claims import RATIO, Figures
from pqrig.studies.selection import Wanted

PLACE = "_place"  # a partner's index among the others
IS_ROUGH = "_is_rough"  # its samples were too few for an interval
_ROUGH_FACTOR = 2
_ENDS = ["ci_low", "ci_high"]
_NO_LABELS = (*table.STATISTICS, "value", "metric", "unit", COUNTERPART, IS_ROUGH)
_IMPLIED = (STEP, "backend", "device", "build")  # by the other labels, as a rule


@dataclass
class Found:
    """`cases` have a `value` and its interval. `gaps` say what was asked for and is not there."""

    cases: pd.DataFrame
    gaps: list[str] = field(default_factory=list)


def find(run: Run, figures: Figures, statistic: str, each: Sequence[str]) -> Found:
    tops = _cases(run, figures.wanted, statistic)
    if not figures.over or tops.cases.empty:
        return tops
    bottoms = _cases(run, figures.divisors, statistic)
    shared = [label for label in each if label not in figures.over]
    top, bottom = pair(tops.cases, bottoms.cases, shared)
    gaps = [*tops.gaps, *bottoms.gaps]
    if top.empty:
        return Found(top, bottoms.gaps or [f"no case to divide by has the same {_or(shared)}"])
    if (units := {*top["unit"], *bottom["unit"]}) != {top["unit"].iloc[0]}:
        raise InvalidInput(f"a ratio needs one unit, and these rows have {_or(sorted(units))}")
    has_ratio = bottom["value"] > 0
    if len(alone := tops.cases.drop(top.index[has_ratio])) and not bottoms.gaps:
        gaps.append(f"there is nothing to divide by for {names(alone, tops.cases)[0]}")
    low, high = summary.ratio_interval(top, bottom)
    ratios = top.assign(
        value=top["value"] / bottom["value"],
        ci_low=low,
        ci_high=high,
        unit=RATIO,
        **{IS_ROUGH: top[IS_ROUGH] | bottom[IS_ROUGH]},
        failed=top["failed"] + bottom["failed"],
        origin=[
            " over ".join(dict.fromkeys(o)) for o in zip(top.origin, bottom.origin, strict=True)
        ],
    )
    return Found(ratios[has_ratio], gaps)


def pair(
    cases: pd.DataFrame, others: pd.DataFrame, each: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cases that have a partner among the others, and under the same index those partners.

    Partners agree in `each` label, but for those that none of the others has.
    """
    if cases.empty or others.empty:
        return cases[:0], others[:0].reset_index(names=PLACE)
    shared = [name for name in _columns(others, each) if any(_cells(others, name))]
    partners: dict[tuple[Any, ...], list[Any]] = {}
    for index, key in zip(others.index, _keys(others, shared), strict=True):
        partners.setdefault(key, []).append(index)
    chosen = {}
    for index, key in zip(cases.index, _keys(cases, shared), strict=True):
        if len(found := partners.get(key, [])) > 1:
            differing = _or(_telling(others.loc[found]))
            raise InvalidInput(
                f"several cases differ in {differing}: choose one, or add it to each"
            )
        if found:
            chosen[index] = found[0]
    found_rows = others.loc[list(chosen.values())].reset_index(names=PLACE)
    return cases.loc[list(chosen)], found_rows.set_axis(list(chosen))


def names(cases: pd.DataFrame, among: pd.DataFrame) -> list[str]:
    """Words that tell each case from the others."""
    telling = _telling(among) or ["subject"]
    return [labels.phrase(case, telling) for case in cases.to_dict("records")]


def _cases(run: Run, wanted: Wanted, statistic: str) -> Found:
    """Of several metrics, the first that the rows have is taken."""
    others = {label: values for label, values in wanted.items() if label != "metric"}
    rows, lacking = selection.select(run.samples, {STEP: wanted[STEP], **others})
    steps = _or(selection.listed(wanted[STEP]))
    if lacking is not None:
        what = "" if lacking == STEP else f" with {selection.phrase({lacking: wanted[lacking]})}"
        return Found(rows, [f"step {steps} has no row{what}"])
    metrics = selection.listed(wanted["metric"])
    chosen = next((m for m in metrics if selection.has(rows, "metric", m).any()), None)
    if chosen is None:
        gap = f"step {steps} gives no {_or(metrics)}, only {', '.join(rows['metric'].unique())}"
        causes = rows["status"].unique() if rows["value"].isna().all() else []
        return Found(rows[:0], list(causes) or [gap])
    cases = _summarised(rows[selection.has(rows, "metric", chosen)], run.annotations, statistic)
    gaps = [*_unmet(cases, others, steps), *_failures(cases)]
    if COUNTERPART in cases:
        cases["subject"] = cases["subject"].mask(cases[COUNTERPART] != "", cases[COUNTERPART])
    return Found(cases[cases["n"] > 0], gaps)


def _summarised(rows: pd.DataFrame, annotations: Sequence[str], statistic: str) -> pd.DataFrame:
    """Where the samples are too few for an interval, their range stands in for one, widened.

    Several equal samples are exact, unless they are shares: three successes prove little.
    """
    case = summary.number_cases(rows, annotations)
    cases, values = summary.summarise(rows, annotations, case), rows["value"].groupby(case)
    least, most = values.min(), values.max()
    if statistic == "max":
        return cases.assign(**dict.fromkeys(["value", *_ENDS], most), **{IS_ROUGH: False})
    if statistic == "median":
        cases[_ENDS] = summary.median_intervals(rows, case)
    is_constant = (least == most) & (cases["n"] > 1) & (cases["unit"] != RATIO)
    is_exact = is_constant | (cases["origin"] == "quoted")
    factor = np.where(is_exact, 1, _ROUGH_FACTOR)
    return cases.assign(
        **{IS_ROUGH: cases["ci_low"].isna() & ~is_exact},
        value=cases[statistic],
        ci_low=cases["ci_low"].fillna((least / factor).clip(upper=least * factor)),
        ci_high=cases["ci_high"].fillna((most * factor).clip(lower=most / factor)),
    )


def _unmet(cases: pd.DataFrame, wanted: Wanted, steps: str) -> Iterator[str]:
    for label, values in wanted.items():
        absent = [v for v in selection.listed(values) if not selection.has(cases, label, v).any()]
        if absent and label == STEP:
            yield f"step {_or(absent)} has none of these rows"
        elif absent:
            yield f"step {steps} has no row with {selection.phrase({label: absent})}"


def _failures(cases: pd.DataFrame) -> Iterator[str]:
    failed = cases[cases["n"] == 0].drop_duplicates("cause")
    for name, cause in zip(names(failed, cases), failed["cause"], strict=True):
        yield f"there is no value for {name} ({cause})"


def _telling(cases: pd.DataFrame) -> list[str]:
    varying = [n for n in cases.columns if n not in _NO_LABELS and len(set(_cells(cases, n))) > 1]
    return [name for name in varying if name not in _IMPLIED] or varying


def _columns(cases: pd.DataFrame, wanted: Sequence[str]) -> list[str]:
    return [name for label in wanted if (name := selection.column_of(cases, label))]


def _cells(cases: pd.DataFrame, name: str) -> list[tuple[Any, ...]]:
    """A label that does not apply is empty. Any other is boxed, so that 0 counts as one."""
    return [() if pd.isna(value) or value == "" else (value,) for value in cases[name]]


def _keys(cases: pd.DataFrame, columns: Sequence[str]) -> list[tuple[Any, ...]]:
    cells = [_cells(cases, name) for name in columns]
    return list(zip(*cells, strict=True)) if cells else [()] * len(cases)


def _or(words: Sequence[Any]) -> str:
    return " or ".join(map(str, words))
