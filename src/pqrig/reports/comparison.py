"""Ratios between cases, with their intervals and what makes them unfair."""

import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pqrig.errors import Caution, InvalidInput
from pqrig.paths import StrPath
from pqrig.reports import methods, page, pqm4
from pqrig.reports.matching import RUN, Baseline, pairs, read_baseline
from pqrig.reports.sources import MAX_CASES, Runs, Source, Where, gather, is_blank, matching
from pqrig.results import display, labels, table, units
from pqrig.results.document import Cell, Picture, Section, Table, listed, slug, unique
from pqrig.results.summary import has_no_useful_median, median_intervals, ratio_interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RATIOS_IN_A_FIGURE = 120
_BASELINES_AS_SERIES = 4
_STATISTICS = ("mean", "median")
_UNFAIR = {"origin": "origins", "device": "devices", "clock_hz": "clocks", "build": "builds"}
_ADDED = (
    *("baseline", "baseline_origin", "baseline_n", "baseline_value"),
    *("ratio", "ratio_low", "ratio_high", "differs", "ratio_key", "key", "baseline_key"),
)


def compare(
    *runs: Runs,
    baseline: Baseline | None = None,
    statistic: str = "mean",
    where: Where | None = None,
    decimal: str | None = None,
) -> "Comparison":
    """Divide each case by the like case of a baseline, and warn of what else differs.

    A run is a `Run`, its directory, or a CSV file of other people's figures; a dict names them.
    `baseline` is a run's name or some labels, such as "backend=liboqs": by default, the first run.
    `statistic` is "mean" or "median". `where` chooses rows, as in `{"metric": "time"}`.
    """
    comparison = Comparison(gather(runs, where, decimal), baseline, statistic)
    for message in comparison.cautions:
        warnings.warn(message, Caution, stacklevel=2)
    return comparison


class Comparison:
    """What `pqrig.compare` returns. `frame` has a row for each ratio, in base units."""

    def __init__(
        self, sources: Sequence[Source], baseline: Baseline | None, statistic: str
    ) -> None:
        if statistic not in _STATISTICS:
            raise InvalidInput(f"a ratio is of the mean or the median, not of {statistic!r}")
        self._statistic = statistic
        cases, self._names = _all_cases(sources, statistic)
        chosen = read_baseline(baseline, cases, self._names)
        self._baseline = labels.printable(
            ", ".join(f"{n}={v}".removeprefix("run=") for n, v in chosen.items())
        )
        is_base = np.all([matching(cases[name], value) for name, value in chosen.items()], axis=0)
        found = []
        for pair in pairs(cases, self._names, chosen, is_base):
            found.append(pair)
            if len(found) > MAX_CASES:
                raise InvalidInput(f"there are over {MAX_CASES:,} ratios: choose some with --where")
        if not found:
            raise InvalidInput(_why_none(cases[~is_base], cases[is_base], self._baseline))
        ours, theirs = (
            cases.loc[list(side)].reset_index(drop=True) for side in zip(*found, strict=True)
        )
        self.frame = _ratios(ours, theirs, self._names)
        left_out = cases[~is_base].drop(index=[index for index, _ in found])
        self.cautions = [*_unfairness(ours, theirs), *_pitfalls(ours, theirs, sources)]
        if statistic == "mean":
            self.cautions += _disturbed(ours, theirs, sources)
        elif len(shares := ours["metric"][has_no_useful_median(ours)].unique()):
            names = labels.printable(listed(list(shares)))
            self.cautions.append(f"the median of {names} is 0 or 1 at any share: compare the means")
        self._notes = list(self._explain(ours, theirs, left_out))

    def plot(self, path: StrPath | None = None) -> "Figure":
        """Draw each ratio and its interval, in a panel for each metric. `path` saves it too."""
        from pqrig.results import plot, style

        figure = plot.draw_ratios([self._panel(rows) for rows in self._by_metric()])
        if path is not None:
            style.save(figure, path)
        return figure

    def text(self, width: int = 80) -> str:
        notes = [textwrap.fill(note, width, subsequent_indent="  ") for note in self._notes]
        return "\n\n".join([*(each.text(width) for each, _ in self._parts()), "\n".join(notes)])

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        tables = [page.table(each, is_linked=False) for each, _ in self._parts()]
        return display.without_formulas("".join(tables))

    def _section(self, taken: set[str]) -> Section:
        """The start of a report. `taken` has the names of its items."""
        from pqrig.results import plot

        section = Section("ratio", f"Against {self._baseline}")
        section.methods = (
            f"Ratios are of {self._statistic}s, against {self._baseline}. Their 95% intervals are"
            " made from those of both sides, taken as independent (Donner and Zou 2012)."
        )
        if self._statistic == "median":
            section.methods += " A median's interval is Woodruff's (1952)."
        section.methods += "".join(f" Note that {each}." for each in self.cautions)
        for shown, panel in self._parts():
            name = unique(f"table {shown.name}", taken).removeprefix("table ")
            section.items.append(replace(shown, name=name))
            if panel[2]["ratio"].notna().any() and len(shown.body) <= _RATIOS_IN_A_FIGURE:
                figure = plot.draw_ratios([panel])
                caption = f"Ratios of {labels.printable(panel[2]['metric'].iloc[0])}: {panel[0]}"
                section.items.append(Picture(name, caption, shown.origins, figure))
        return section

    def _by_metric(self) -> list[pd.DataFrame]:
        groups = [rows for _, rows in self.frame.groupby(["metric", "unit"], sort=False)]
        return [rows for rows in groups if rows["ratio"].notna().any()] or groups

    def _naming(self, rows: pd.DataFrame) -> tuple[list[str], str]:
        """The labels that tell these ratios apart, and a phrase for the others."""
        names = labels.label_columns(rows[self._names])
        varying = labels.varying(rows, names)
        if RUN in varying and rows.groupby(RUN)["target"].first().is_unique:
            varying.remove(RUN)
            names.remove(RUN)
        shared = labels.common(rows, [n for n in names if n not in varying]).removeprefix("run=")
        against = rows["baseline"].unique()
        if len(against) > 1:
            varying.append("baseline")
        what = against[0] if len(against) == 1 else self._baseline
        origins = listed(list(rows["baseline_origin"].unique()))
        return varying, f"{shared}{'; ' * bool(shared)}against {what} ({origins})"

    def _parts(self) -> Iterator[tuple[Table, tuple[str, str, pd.DataFrame]]]:
        """For each metric, its table and the panel of its plot."""
        for rows in self._by_metric():
            metric, base = rows["metric"].iloc[0], rows["unit"].iloc[0]
            sizes = rows[["value", "baseline_value"]].abs()
            unit, size = units.shown(metric, sizes[sizes > 0].min().min(), base)
            varying, phrase = self._naming(rows)
            stubs = varying or ["subject"]
            body = [
                [
                    *(Cell(labels.cell(name, row[name])) for name in stubs),
                    Cell(units.digits(row["value"] / size, 4), row["key"]),
                    Cell(units.digits(row["baseline_value"] / size, 4), row["baseline_key"]),
                    Cell(units.digits(row["ratio"])),
                    Cell(_interval(row["ratio_low"], row["ratio_high"])),
                ]
                for row in rows.to_dict("records")
            ]
            named = [labels.printable("against" if n == "baseline" else n) for n in stubs]
            head = [*named, self._statistic, "baseline", "ratio", "95% CI"]
            caption = f"{labels.quantity(metric, unit)}: {phrase}"
            origins = tuple(dict.fromkeys([*rows["origin"], *rows["baseline_origin"]]))
            notes = [*self._notes, *(f"Caution: {each}." for each in self.cautions)]
            name = f"ratio-{slug(metric)}"
            yield Table(name, caption, origins, [head], body, len(stubs), notes), self._panel(rows)

    def _panel(self, rows: pd.DataFrame) -> tuple[str, str, pd.DataFrame]:
        varying, phrase = self._naming(rows)
        series = [name for name in varying if name in (RUN, "backend", "target", "origin")]
        if not series and 1 < rows["baseline"].nunique() <= _BASELINES_AS_SERIES:
            series = ["baseline"]
        down = [name for name in varying if name not in series]
        rows = rows.sort_values("ratio", key=lambda ratios: ratios.isna(), kind="stable")
        records = rows.to_dict("records")
        drawn = rows.assign(
            _row=[labels.phrase(row, down).replace("baseline=", "against ") for row in records],
            _series=[
                labels.phrase(row, series).replace("baseline=", "against ") for row in records
            ],
            failed=0,
        )
        metric = labels.printable(rows["metric"].iloc[0])
        return phrase, f"{self._statistic} {metric} / baseline, with its 95% interval", drawn

    def _explain(
        self, ours: pd.DataFrame, theirs: pd.DataFrame, left_out: pd.DataFrame
    ) -> Iterator[str]:
        yield f"ratio: the {self._statistic} over the baseline's, so 2 is twice as much."
        if (ours["_is_exact"] ^ theirs["_is_exact"]).any():
            yield "A quoted figure has no known spread: the interval covers the other side's alone."
        sides = pd.concat([ours, theirs])
        if ((sides["target"] == pqm4.TARGET) & (sides["metric"] == "ram")).any():
            yield pqm4.DESCRIPTION
        if (ours[RUN] != theirs[RUN])[(ours["origin"] == "measured")].any():
            yield "An interval covers the spread within each run, and no drift between runs."
        for run, cases in left_out.groupby(RUN, sort=False):
            noun, verb = ("case", "has") if len(cases) == 1 else ("cases", "have")
            yield f"{len(cases):,} {noun} of {run} {verb} no like case in the baseline."


def _all_cases(sources: Sequence[Source], statistic: str) -> tuple[pd.DataFrame, list[str]]:
    """Every run's cases with their `value` and its interval, and the columns that label them."""
    parts = []
    for source in sources:
        if source.samples.empty:
            warnings.warn(f"{source.name} has no rows to compare", Caution, stacklevel=4)
            continue
        cases = source.summary
        taken = {RUN, *_ADDED}
        cases = cases.rename(columns={n: unique(n, taken) for n in cases if n in (RUN, *_ADDED)})
        cases = cases.astype(dict.fromkeys(cases.select_dtypes("int64"), "Int64"))
        if statistic == "median":
            ends, middle = median_intervals(source.samples, source.case), cases["median"]
            floor = np.nan_to_num(cases.get("ci_floor", 0.0))
            cases = cases.assign(
                ci_low=middle - np.hypot(middle - ends["ci_low"], floor),
                ci_high=middle + np.hypot(ends["ci_high"] - middle, floor),
            )
        cases = labels.in_reading_order(cases.assign(run=source.name))
        parts.append(cases.assign(value=cases[statistic], key=pd.Series(source.keys)))
    if not parts:
        raise InvalidInput("there are no rows to compare")
    cases = pd.concat(parts, ignore_index=True)
    names = [RUN, *(n for n in cases.columns if n not in (RUN, "value", "key", *table.STATISTICS))]
    for name in names:
        if table.column_type(cases[name]) is str:
            cases[name] = cases[name].astype(object).fillna("")
    is_exact = (cases["origin"] == "quoted") & cases["ci_low"].isna()
    ends = cases[["ci_low", "ci_high"]].mask(is_exact, cases["value"], axis=0)
    return cases.assign(_is_exact=is_exact, **ends), names


def _ratios(ours: pd.DataFrame, theirs: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    has_ratio = (theirs["value"] > 0) & (ours["value"] >= 0)
    has_interval = has_ratio & ~(ours["_is_exact"] & theirs["_is_exact"])
    low, high = ratio_interval(ours, theirs)
    sides = list(zip(ours.to_dict("records"), theirs.to_dict("records"), strict=True))
    telling = [n for n in labels.label_columns(pd.concat([ours, theirs])[names]) if n != "origin"]
    taken: set[str] = set()
    # A case with several baselines names each, so that no key depends on their order.
    ratio_keys = ours["key"].mask(
        ours["key"].duplicated(keep=False), ours["key"] + "/over/" + theirs["key"]
    )
    return ours[[*names, "n", "value"]].assign(
        baseline=[_difference(one, other, telling) for one, other in sides],
        baseline_origin=theirs["origin"],
        baseline_n=theirs["n"],
        baseline_value=theirs["value"],
        ratio=(ours["value"] / theirs["value"]).where(has_ratio),
        ratio_low=low.where(has_interval),
        ratio_high=high.where(has_interval),
        differs=[" ".join(n for n in _UNFAIR if _differ(*side, n)) for side in sides],
        ratio_key=[unique(f"ratio/{key}", taken) for key in ratio_keys],
        key=ours["key"],
        baseline_key=theirs["key"],
    )


def _differ(one: Mapping[Any, Any], other: Mapping[Any, Any], name: str) -> bool:
    return labels.cell(name, one[name]) != labels.cell(name, other[name])


def _difference(one: Mapping[Any, Any], other: Mapping[Any, Any], names: list[str]) -> str:
    """The baseline case's labels, where they are not those of the case."""
    differing = [name for name in names if _differ(one, other, name)]
    return labels.phrase(other, differing).removeprefix("run=") or str(other["origin"])


def _interval(low: float, high: float) -> str:
    if np.isnan(low) or np.isnan(high):
        return "-"
    if np.isinf(high):
        return f"{units.digits(low)} or more" if low else "unbounded"
    if np.isclose(low, high, rtol=1e-7, atol=0):
        return "no spread"
    shown = next((n for n in range(3, 8) if units.digits(low, n) != units.digits(high, n)), 8)
    return f"{units.digits(low, shown)} to {units.digits(high, shown)}"


def _unfairness(ours: pd.DataFrame, theirs: pd.DataFrame) -> Iterator[str]:
    for name, plural in _UNFAIR.items():
        cells = [
            [labels.cell(name, each) or "unknown" for each in side[name]] for side in (ours, theirs)
        ]
        unlike = [f"{a} against {b}" for a, b in zip(*cells, strict=True) if a != b]
        if unlike:
            kinds = listed(list(dict.fromkeys(unlike)), 4)
            unscaled = "; nothing is rescaled" if name == "clock_hz" else ""
            yield f"{plural} differ in {len(unlike):,} of {len(ours):,} ratios: {kinds}{unscaled}"


def _pitfalls(ours: pd.DataFrame, theirs: pd.DataFrame, sources: Sequence[Source]) -> Iterator[str]:
    if count := int(((ours["failed"] > 0) | (theirs["failed"] > 0)).sum()):
        yield f"{count:,} of {len(ours):,} ratios leave out samples that failed"
    with_work_area = [s.name for s in sources if s.run.samples["metric"].isin(["work_area"]).any()]
    is_lopsided = ours[RUN].isin(with_work_area) != theirs[RUN].isin(with_work_area)
    if (is_lopsided & (ours["metric"] == "stack")).any():
        yield (
            "pqrig's stack leaves out its work area, which other code has on the stack:"
            " call the other's figure ram to compare like with like"
        )


def _disturbed(ours: pd.DataFrame, theirs: pd.DataFrame, sources: Sequence[Source]) -> list[str]:
    sides = pd.concat([ours, theirs])
    timed = set(sides[RUN][(sides["metric"] == "time") & (sides["target"] == "host")])
    return [
        f"in {source.name} {text}: give --statistic median"
        for source in sources
        if source.name in timed and (text := methods.busy(source))
    ]


def _why_none(others: pd.DataFrame, bases: pd.DataFrame, baseline: str) -> str:
    if others.empty or bases.empty:
        return f"{'every' if others.empty else 'no'} case is in the baseline, {baseline}"
    for name in ("metric", "subject", "operation", "unit", *bases.columns):
        ours, theirs = (
            [labels.cell(name, each) for each in side[name][~is_blank(side[name])].unique()]
            for side in (others, bases)
        )
        is_label = name in ("metric", "subject", "operation", "unit") or (
            name not in (RUN, "key", "_is_exact", *table.STANDARD, *table.STATISTICS)
        )
        if is_label and ours and theirs and not set(ours) & set(theirs):
            return (
                f"nothing to compare: the {name} is {listed(theirs)} in the baseline, {baseline},"
                f" and {listed(ours)} elsewhere"
            )
    return f"nothing to compare: no case has the metric and labels of one in {baseline}"
