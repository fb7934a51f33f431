"""Some of a run's cases side by side, as a paper would tabulate them."""

import html
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import numpy as np
import pandas as pd

from pqrig.paths import StrPath
from pqrig.results import display, labels, table, units
from pqrig.results.document import Cell, Table, listed
from pqrig.results.summary import (
    has_too_few_runs,
    in_friendly_units,
    margins,
    number_cases,
    summarise,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STEP = "step"
# The subject of ours that a quoted one is set beside, such as ML-KEM-512 for Kyber512.
COUNTERPART = "counterpart"
_QUOTED_AS = "quoted as"
_QUANTITY = "metric (unit)"
# These follow from the other labels, so they are named only where nothing else tells cases apart.
_IMPLIED = (STEP, _QUOTED_AS, "device", "build")
# A case is known by the index of its first sample, which no choice of other cases changes.
FIRST = "_first"
_WORKING = (FIRST, "_figure", "_rank", "_plain_quantity", "_plain_figure")

Label = str | float | bool
Statistic = Literal["mean", "median", "p95", "max"]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Which cases a view has, and how they are arranged. docs/experiments.md explains each."""

    title: str
    steps: Sequence[str] = ()
    metrics: Sequence[str] = ()
    where: Mapping[str, Label | Sequence[Label]] = field(default_factory=dict)
    rows: Sequence[str] = ("subject", "operation")
    columns: Sequence[str] = ()
    implied: Sequence[str] = ()
    statistic: Statistic = "mean"
    baseline: Mapping[str, Label] = field(default_factory=dict)
    note: str = ""
    plot: bool = True

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """From `meta["tables"]`. Raises TypeError or AttributeError if that has been damaged."""
        layout = cls(**stored)
        lists = layout.steps, layout.metrics, layout.rows, layout.columns, layout.implied
        texts = [layout.title, layout.note, *chain(*lists)]
        wanted = (
            each if isinstance(each, list | tuple) else [each] for each in layout.where.values()
        )
        if not (
            all(isinstance(each, list | tuple) for each in lists)
            and all(isinstance(text, str) for text in texts)
            and all(
                isinstance(each, int | Label) for each in chain(layout.baseline.values(), *wanted)
            )
            and layout.statistic in get_args(Statistic)
        ):
            raise TypeError("a setting has the wrong type")
        return layout

    def labels_named(self) -> Iterator[tuple[str, str]]:
        """Each of the run's columns that it names, after the key that names it."""
        for key in ("where", "rows", "columns", "implied", "baseline"):
            yield from ((key, name) for name in getattr(self, key))


class View:
    """A table with one case in each cell. Cases are set apart, and never pooled."""

    def __init__(
        self,
        samples: pd.DataFrame,
        annotations: Sequence[str],
        layout: Layout,
        summary: pd.DataFrame | None = None,
    ) -> None:
        """`summary` saves work. It is that of all the samples, with the column `FIRST`."""
        self.layout = layout
        self._samples, self._annotations, self._summary = samples, annotations, summary

    @cached_property
    def _cases(self) -> pd.DataFrame:
        """Worked out on first use, since a run makes all its views to give one."""
        layout, summary = self.layout, self._summary
        if summary is None or layout.statistic == "max" or not set(layout.where) <= set(summary):
            return _cases(_summary(self._samples, self._annotations, layout), layout)
        return _cases(_chosen(summary, layout).reset_index(drop=True), layout)

    @cached_property
    def _arrangement(self) -> tuple[list[str], list[str], list[str]]:
        return _arrange(self._cases, self.layout)

    @property
    def _rows(self) -> list[str]:
        return self._arrangement[0]

    @property
    def _columns(self) -> list[str]:
        return self._arrangement[1]

    @property
    def _unshown(self) -> list[str]:
        return self._arrangement[2]

    @property
    def _alike(self) -> list[str]:
        return [n for n in self._columns if n != _QUANTITY and not self._differs(n)]

    @property
    def frame(self) -> pd.DataFrame:
        """The figures in base units, so that the columns' labels do not depend on their size."""
        cases = self._cases.assign(**{_QUANTITY: self._cases["_plain_quantity"]})
        return self._grid(cases, cases["_plain_figure"])

    @property
    def caption(self) -> str:
        """The title, with the labels that all columns share."""
        shared = labels.common(self._cases, self._alike)
        return labels.printable(self.layout.title) + (f" ({shared})" if shared else "")

    def plot(self, path: StrPath | None = None) -> "Figure":
        """One panel for each metric. `path` saves it too."""
        from pqrig.results import plot, style

        figure = plot.draw_views([self])
        if path is not None:
            style.save(figure, path)
        return figure

    def series(self) -> pd.DataFrame:
        """The cases as a plot needs them, each with the words for its `_row` and `_series`."""
        cases = self._cases
        named = [name for name in self._columns if name not in (_QUANTITY, *self._alike)]
        records = cases.to_dict("records")
        return cases.assign(
            _row=[labels.phrase(case, self._rows) for case in records],
            _series=[labels.phrase(case, named) for case in records],
        )

    def for_report(self, name: str, key_of: Callable[[int], str]) -> Table | None:
        """`key_of` names a case, given its `FIRST`. A view of no rows gives None."""
        cases = self._cases
        if cases.empty:
            return None
        heading, texts = self._shown()
        keys = self._grid(cases, pd.Series(list(map(key_of, cases[FIRST])))).fillna("")
        stubs = [str(each) for each in texts.index.names]
        head = [
            [*[""] * len(stubs), *(_phrase({level: text}) for text in labelled)]
            for level, labelled in texts.columns.to_frame(index=False).items()
        ]
        head = [line for line in head if any(line)] or head[:1]
        head[-1][: len(stubs)] = stubs
        body = [
            [*map(Cell, stub), *map(Cell, line, line_keys)]
            for stub, line, line_keys in zip(texts.index, texts.values, keys.values, strict=True)
        ]
        caption = ": ".join(filter(None, heading))
        origins = tuple(cases["origin"].unique())
        return Table(name, caption, origins, head, body, len(stubs), list(self._notes()))

    def text(self, width: int = 80) -> str:
        """Columns that do not fit continue in a further block."""
        heading, cells = self._shown()
        lines = [line for text in heading for line in textwrap.wrap(text, width)]
        if not cells.empty:
            lines += _lines(cells, width)
        wrapper = textwrap.TextWrapper(width, subsequent_indent="  ", break_on_hyphens=False)
        return "\n".join([*lines, *map(wrapper.fill, self._notes())])

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        (title, *subtitle), cells = self._shown()
        parts = ["<br>".join([f"<b>{html.escape(title)}</b>", *map(html.escape, subtitle)])]
        parts += [] if cells.empty else [cells.to_html(border=0)]
        parts += [f"<small>{html.escape(note)}</small>" for note in self._notes()]
        return display.without_formulas("".join(f"<div>{part}</div>" for part in parts))

    def _differs(self, name: str) -> bool:
        return self._cases[name].nunique(dropna=False) > 1

    def _grid(self, cases: pd.DataFrame, values: "pd.Series[Any]") -> pd.DataFrame:
        def index(names: list[str]) -> pd.MultiIndex:
            cells = [[labels.cell(name, value) for value in cases[name]] for name in names]
            return pd.MultiIndex.from_arrays(cells, names=list(map(labels.printable, names)))

        if cases.empty:
            return pd.DataFrame()
        rows, columns = index(self._rows), index(self._columns)
        down, across = rows.unique(), columns[cases["_rank"].to_numpy().argsort()].unique()
        cells = np.full((len(down), len(across)), np.nan, dtype=object)
        cells[down.get_indexer(rows), across.get_indexer(columns)] = values
        return pd.DataFrame(cells, index=down, columns=across).infer_objects()

    def _shown(self) -> tuple[list[str], pd.DataFrame]:
        """The heading's lines, and the cells as text. What all columns share is in the heading."""
        title = labels.printable(self.layout.title)
        if self._cases.empty:
            return [title, "This run has no rows for it."], pd.DataFrame()
        cells = self._grid(self._cases, self._texts()).fillna("")
        levels = cells.columns.to_frame(index=False)
        shared = {name: levels[name][0] for name in levels if levels[name].nunique() == 1}
        if len(shared) == levels.shape[1]:  # a lone column keeps a label
            del shared[_QUANTITY]
        cells.columns = pd.MultiIndex.from_frame(levels.drop(columns=list(shared)))
        what = self._statistic(shared.pop(_QUANTITY, ""))
        return [title, ", ".join(filter(None, [what, _phrase(shared)]))], cells

    def _statistic(self, quantity: str) -> str:
        """Such as "peak ram (B)"."""
        statistic, baseline = self.layout.statistic, self.layout.baseline
        words = [statistic.replace("max", "peak") if self._cases["n"].max() > 1 else "", quantity]
        if baseline:
            words.append(f"and the change from {labels.phrase(baseline, baseline)}")
        elif statistic == "mean" and (margins(self._cases) > 0).any():
            words.append("± its 95% interval")
        return " ".join(filter(None, words))

    def _texts(self) -> "pd.Series[str]":
        cases = self._cases
        cases = cases.assign(
            _margin=margins(cases), _doubtful=has_too_few_runs(cases), _base=self._baselines()
        )
        has_margin = self.layout.statistic == "mean" and not self.layout.baseline
        return pd.Series([_text(case, has_margin) for case in cases.to_dict("records")])

    def _baselines(self) -> "pd.Series[float]":
        """What each figure is compared with. A baseline itself has none."""
        cases = self._cases
        baseline = {name: value for name, value in self.layout.baseline.items() if name in cases}
        is_baseline = pd.Series(True, index=cases.index)
        for name, value in baseline.items():
            is_baseline &= cases[name].isin([value])
        others = [cases[name] for name in (*self._rows, *self._columns) if name not in baseline]
        figures = cases["_figure"].where(is_baseline).groupby(others, dropna=False)
        return figures.transform("first").mask(is_baseline)

    def _notes(self) -> Iterator[str]:
        cases = self._cases
        for (origin, target), group in cases.groupby(["origin", "target"], sort=False):
            counts = " to ".join(map(str, dict.fromkeys([group["n"].min(), group["n"].max()])))
            facts = [f"n={counts}" * int(group["n"].max() > 1), labels.common(group, self._unshown)]
            facts.append(stand_ins(group))
            if origin == "quoted" and self.layout.statistic in ("median", "p95"):
                facts.append(f"as its source gives it, which need not be a {self.layout.statistic}")
            if any(facts):
                where = ", ".join(filter(None, [str(origin), str(target)]))
                yield labels.printable(f"{where}: {', '.join(filter(None, facts))}.")
        if self.layout.statistic == "mean" and not self.layout.baseline:
            yield from display.doubts(cases)
        yield from display.failures(cases, [*self._rows, *self._columns[1:]])
        if self.layout.note:
            yield labels.printable(" ".join(self.layout.note.split()))


def _chosen(rows: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    for name, wanted in {STEP: layout.steps, "metric": layout.metrics, **layout.where}.items():
        values = list(wanted) if isinstance(wanted, list | tuple) else [wanted]
        if values and name in rows:  # a row passes if the label does not apply to it
            rows = rows[rows[name].isin([*values, ""]) | rows[name].isna()]
    return rows


def _summary(samples: pd.DataFrame, annotations: Sequence[str], layout: Layout) -> pd.DataFrame:
    samples = _chosen(samples, layout)
    case = number_cases(samples, annotations)
    if layout.statistic == "max":
        samples = samples.assign(value=samples["value"].groupby(case).transform("max"))
    return summarise(samples, annotations, case).assign(**{FIRST: case.drop_duplicates().index})


def _cases(plain: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """The chosen cases, each with its `_figure` and the `_rank` of its column."""
    summary = in_friendly_units(plain.drop(columns=FIRST))
    statistic = "median" if layout.statistic == "max" else layout.statistic
    if COUNTERPART in summary:
        ours = summary.pop(COUNTERPART)
        is_beside = ours.isin(summary["subject"])
        summary[_QUOTED_AS] = summary["subject"].where(is_beside, "")
        summary["subject"] = summary["subject"].mask(is_beside, ours)
    order = list(dict.fromkeys([*layout.metrics, *summary["metric"]]))
    added: dict[str, Any] = {
        _QUANTITY: list(map(labels.quantity, summary["metric"], summary["unit"])),
        FIRST: plain[FIRST],
        "_figure": summary[statistic],
        "_plain_quantity": list(map(labels.quantity, plain["metric"], plain["unit"])),
        "_plain_figure": plain[statistic],
        "_rank": summary["metric"].map(order.index) * len(summary) + summary.index,
    }
    ordered = labels.in_reading_order(summary) if len(summary) else summary
    return summary.assign(**added).loc[ordered.index].reset_index(drop=True)


def _arrange(cases: pd.DataFrame, layout: Layout) -> tuple[list[str], list[str], list[str]]:
    """The labels of the rows, of the columns, and those that a note can give for them all."""
    rows = [name for name in dict.fromkeys(layout.rows) if name in cases] or ["subject"]
    asked = dict.fromkeys([_QUANTITY, "origin", "target", *layout.columns, *layout.baseline])
    columns = [name for name in asked if name in cases and name not in rows]
    unshown = []
    skipped = (*table.STATISTICS, *rows, *columns, "metric", "unit", *_WORKING)
    rest = [name for name in cases.columns if name not in skipped]
    implied = (*_IMPLIED, *layout.implied)
    for name in sorted(rest, key=lambda name: name in implied):
        given = cases[cases[name].notna() & ~cases[name].isin([""])]
        if _varies(cases, name, [*rows, *columns]):
            columns.append(name)
        elif name in implied:
            pass
        elif _varies(given, name, columns):
            rows.append(name)
        elif _varies(given, name, ["origin", "target"]):
            columns.append(name)
        else:
            unshown.append(name)
    return rows, columns, unshown


def stand_ins(cases: pd.DataFrame) -> str:
    """Such as "with Kyber512 for ML-KEM-512"."""
    pairs = dict.fromkeys(zip(cases.get(_QUOTED_AS, ()), cases["subject"], strict=False))
    phrases = [f"{theirs} for {ours}" for theirs, ours in pairs if theirs]
    phrase = listed(phrases, len(phrases))
    return labels.printable(phrase and f"with {phrase}")


def _phrase(cells: Mapping[Any, str]) -> str:
    given = ((name, text) for name, text in cells.items() if text)
    return ", ".join(
        text if name in (*table.STANDARD, _QUANTITY) else f"{name}={text}" for name, text in given
    )


def _varies(cases: pd.DataFrame, name: str, among: list[str]) -> bool:
    return bool((cases.groupby(among, dropna=False)[name].nunique(dropna=False) > 1).any())


def _text(case: Mapping[Any, Any], has_margin: bool) -> str:
    figure = case["_figure"]
    if case["_base"] > 0 and pd.notna(figure):
        text = f"{figure / case['_base'] - 1:+z.1%}"
    elif case["origin"] == "quoted":  # with the source's own digits
        text = f"{figure:,.10g}"
    else:
        text = units.digits(figure, 4)
    if has_margin and case["_margin"] > 0:
        interval = display.margin(case["_margin"], case["mean"], case["ci_low"], case["ci_high"])
        text += f" {interval}" if interval.startswith("±") else f" ({interval})"
    text += "*" if has_margin and case["_doubtful"] else ""
    return f"{text} ({case['failed']} failed)" if case["failed"] else text


def _lines(cells: pd.DataFrame, width: int) -> list[str]:
    names = [display.padded(list(level), left=True) for level in zip(*cells.index, strict=True)]
    stubs = ["  ".join(parts) for parts in zip(*names, strict=True)]
    levels = [str(name) if name != _QUANTITY else "" for name in cells.columns.names]
    margin = display.padded([*levels, *stubs], left=True)
    blocks = [margin]
    for header, column in zip(cells.columns, cells.to_numpy().T, strict=True):
        added = display.padded([*header, *column], left=False)
        if blocks[-1] is not margin and len(blocks[-1][0]) + 2 + len(added[0]) > width:
            blocks.append(margin)
        blocks[-1] = [f"{line}  {cell}" for line, cell in zip(blocks[-1], added, strict=True)]
    used = ([line for line in block if line[len(margin[0]) :].strip()] for block in blocks)
    return [line.rstrip() for block in used for line in ("", *block)] + [""]
