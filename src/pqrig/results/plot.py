"""A summary as a figure, with one panel for each metric."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from pqrig.errors import InvalidInput
from pqrig.results import labels, style, table, units
from pqrig.results.summary import has_no_useful_median, is_only_quoted
from pqrig.results.view import View, stand_ins

MAX_CASES = 1000
_WIDTH_IN = 9.0
_MARGIN_IN = 1.2
_LINE_IN = 0.15
_ROWS_WITH_ONE_SCALE = 20
_LOG_RANGE = 30
_SERIES = ("backend", "profile", "target", "origin")
_PARTS_OF_RAM = ("stack", "work_area", "static")
# The column of a row's dot, those of its line's ends, and how the axis describes them.
_MARKS = {
    "mean": ("mean", "ci_low", "ci_high", "mean and its 95% interval"),
    "median": ("median", "median", "p95", "median, with a line to p95"),
    "p95": ("p95", "p95", "p95", "p95"),
    "max": ("_figure", "_figure", "_figure", "the most in any run"),
}


def draw(summary: pd.DataFrame, x: str | None, metric: str | Iterable[str] | None) -> Figure:
    summary = _of_metrics(summary, metric)
    if not 0 < len(summary) <= MAX_CASES:
        raise InvalidInput(f"a plot shows 1 to {MAX_CASES} cases, not {len(summary)}")
    columns = labels.label_columns(summary)
    if x is not None and (x not in columns or table.column_type(summary[x]) not in (int, float)):
        raise InvalidInput(f"x must name a numeric parameter of this run, not {x!r}")
    varying = labels.varying(summary, columns)
    series = [name for name in varying if name != x and (x is not None or name in _SERIES)]
    rows = [name for name in varying if name not in series]
    cases = labels.in_reading_order(summary)
    cases = cases.assign(_series=_phrases(cases, series), _row=_phrases(cases, rows))
    looks = {name: _look(index) for index, name in enumerate(cases["_series"].unique())}
    panels = [panel for _, panel in cases.groupby(["metric", "unit"], sort=False)]
    heights = [_height_in(panel, is_curve=x is not None) for panel in panels]
    with style.figure(_WIDTH_IN, sum(heights)) as figure:
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
        for axes, panel in zip(grid[:, 0], panels, strict=True):
            if x is None:
                is_share = has_no_useful_median(panel).any()
                _draw_rows(axes, panel, looks, "mean" if is_share else "median")
            else:
                _draw_curves(axes, panel, looks, x)
            _title(axes, panel, [name for name in columns if name not in varying])
    return figure


def draw_views(views: Sequence[View]) -> Figure:
    """A panel for each metric of each table, in which the table's columns are the series."""
    panels = [
        (view, panel)
        for view in views
        for _, panel in view.series().sort_values("_rank").groupby(["metric", "unit"], sort=False)
    ]
    count = sum(len(panel) for _, panel in panels)
    if not 0 < count <= MAX_CASES:
        raise InvalidInput(f"a plot shows 1 to {MAX_CASES} cases, not {count}")
    names = dict.fromkeys(name for _, panel in panels for name in panel["_series"])
    looks = {name: _look(index) for index, name in enumerate(names)}
    notes = [textwrap.wrap(_note(panel), 64) for _, panel in panels]
    heights = [
        _height_in(panel) + _LINE_IN * len(note)
        for (_, panel), note in zip(panels, notes, strict=True)
    ]
    with style.figure(_WIDTH_IN, sum(heights)) as figure:
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
        for axes, (view, panel), note in zip(grid[:, 0], panels, notes, strict=True):
            _draw_rows(axes, panel.sort_index(), looks, view.layout.statistic)
            axes.set_xlabel("\n".join([axes.get_xlabel(), *note]))
            _set_title(axes, view.caption)
    return figure


def draw_ratios(panels: Sequence[tuple[str, str, pd.DataFrame]]) -> Figure:
    """Each panel has a title, an axis label, and `_row`, `_series`, `ratio` and its interval."""
    count = sum(len(panel) for *_, panel in panels)
    if not 0 < count <= MAX_CASES:
        raise InvalidInput(f"a plot shows 1 to {MAX_CASES} ratios, not {count}")
    names = dict.fromkeys(name for *_, panel in panels for name in panel["_series"])
    looks = {name: _look(index) for index, name in enumerate(names)}
    heights = [_height_in(panel) for *_, panel in panels]
    with style.figure(_WIDTH_IN, sum(heights)) as figure:
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
        for axes, (title, label, panel) in zip(grid[:, 0], panels, strict=True):
            ratios = panel["ratio"]
            least, most = min(ratios.min(), 1) / 1.5, max(ratios.max(), 1) * 1.5
            # An interval with no end runs off the panel.
            ends = panel[["ratio_low", "ratio_high"]].clip(least / 2, most * 2)
            _draw_marks(axes, panel.assign(**ends), looks, "ratio", "ratio_low", "ratio_high")
            axes.axvline(1, color="black", linewidth=0.8)
            if least > 0:
                axes.set_xscale("log")
                _log_ticks(axes.xaxis, most / least)
            axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.12g}"))
            axes.set(xlim=(least, most), xlabel=label + "; log scale" * bool(least > 0))
            _set_title(axes, title)
    return figure


def default_metrics(summary: pd.DataFrame) -> list[str]:
    known = list(summary["metric"].unique())
    return [name for name in known if not ("ram" in known and name in _PARTS_OF_RAM)]


def _of_metrics(summary: pd.DataFrame, metric: str | Iterable[str] | None) -> pd.DataFrame:
    known = list(summary["metric"].unique())
    if metric is None:
        wanted = default_metrics(summary)
    else:
        wanted = [metric] if isinstance(metric, str) else list(metric)
    if unknown := [name for name in wanted if name not in known]:
        raise InvalidInput(f"this run has no metric {unknown[0]!r}; it has {', '.join(known)}")
    return summary[summary["metric"].isin(wanted)]


def _phrases(cases: pd.DataFrame, columns: list[str]) -> list[str]:
    return [labels.phrase(case, columns) for case in cases.to_dict("records")]


def _look(index: int) -> dict[str, Any]:
    """Series differ in shape as well as colour, for those who print in grey."""
    return {
        "color": style.COLOURS[index % len(style.COLOURS)],
        "marker": style.MARKERS[index % len(style.MARKERS)],
        "markersize": 5,
    }


def _note(panel: pd.DataFrame) -> str:
    others = stand_ins(panel)
    return others and f"Quoted {others}"


def _height_in(panel: pd.DataFrame, *, is_curve: bool = False) -> float:
    """Enough for the rows, and for the legend beside them."""
    per_row = panel["_row"].value_counts()
    rows_in = 2.4 if is_curve else len(per_row) * (0.16 + 0.06 * int(per_row.max()))
    entries = [_entry(name).count("\n") + 1.4 for name in panel["_series"].unique()]
    return _MARGIN_IN + max(rows_in, _LINE_IN * sum(entries))


def _entry(name: str) -> str:
    return textwrap.fill(name, 36, break_on_hyphens=False)


def _draw_rows(
    axes: Axes, panel: pd.DataFrame, looks: dict[str, dict[str, Any]], statistic: str
) -> None:
    centre, low, high, shown = _MARKS[statistic]
    if is_only_quoted(panel):
        shown = "as quoted"
    elif (panel["origin"] == "quoted").any():
        shown += "; quoted as given"
    _draw_marks(axes, panel, looks, centre, low, high)
    _value_axis(axes, "x", panel, panel[[centre, high]], shown)


def _draw_marks(
    axes: Axes,
    panel: pd.DataFrame,
    looks: dict[str, dict[str, Any]],
    centre: str,
    low: str,
    high: str,
) -> None:
    row, names = pd.factorize(panel["_row"])
    neighbours = panel.groupby("_row")["_row"]
    slot = (neighbours.cumcount() + 0.5) / neighbours.transform("size")
    panel = panel.assign(_y=row + 0.8 * (slot - 0.5))
    handles = {}
    for name, cases in panel.groupby("_series", sort=False):
        look = looks[str(name)]
        axes.hlines(cases["_y"], cases[low], cases[high], color=look["color"], linewidth=1.2)
        (handles[str(name)],) = axes.plot(cases[centre], cases["_y"], linestyle="", **look)
    for index in range(1, len(names), 2):
        axes.axhspan(index - 0.5, index + 0.5, color="#F3F3F3", zorder=0)
    failed = panel.groupby("_row")["failed"].sum()
    ticks = [f"{name} ({failed[name]} failed)" if failed[name] else name for name in names]
    axes.set_yticks(range(len(names)), [textwrap.fill(tick, 64) for tick in ticks])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")
    axes.tick_params(axis="y", length=0, left=False)
    axes.yaxis.set_label_coords(0, 0.5)  # it is empty, and finding it a place is slow
    axes.tick_params(axis="x", labeltop=len(names) > _ROWS_WITH_ONE_SCALE)
    _legend(axes, handles)


def _draw_curves(axes: Axes, panel: pd.DataFrame, looks: dict[str, dict[str, Any]], x: str) -> None:
    handles = {}
    for name, cases in panel.sort_values(x).groupby("_series", sort=False):
        look, along = looks[str(name)], cases[x].astype(float)
        label = f"{name} ({failed} failed)" if (failed := cases["failed"].sum()) else str(name)
        axes.vlines(along, cases["ci_low"], cases["ci_high"], color=look["color"], linewidth=1.2)
        (handles[label],) = axes.plot(along, cases["mean"], **look)
    axes.set_xlabel(labels.printable(x))
    _value_axis(axes, "y", panel, panel[["mean"]], "mean, 95% interval")
    _legend(axes, handles)


def _value_axis(
    axes: Axes, which: str, panel: pd.DataFrame, drawn: pd.DataFrame, shown: str
) -> None:
    """Linear from zero, or logarithmic where the smallest value would vanish."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    least, most = drawn.min().min(), drawn.max().max()
    if least > 0 and most > _LOG_RANGE * least:
        axes.set(**{f"{which}scale": "log"})
        _log_ticks(axis, most / least)
        shown += "; log scale"
    elif least >= 0 and most > 0:
        axes.update_datalim([(0, 0)], updatex=which == "x", updatey=which == "y")
        axes.autoscale(axis="x" if which == "x" else "y")
        axes.set(**{f"{which}lim": (0, None)})
    elif least == most == 0:
        axes.set(**{f"{which}lim": (-0.05, 1), f"{which}ticks": [0, 1]})
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.12g}"))
    # Written in full, millions would run into each other. But "1 M" of µs has two prefixes.
    if most >= 1e6 and units.base_of(panel["unit"].iloc[0])[1] == 1:
        axis.set_major_formatter(ticker.EngFormatter())
    elif most >= 1e6:
        is_log = axis.get_scale() == "log"
        axis.set_major_locator(ticker.LogLocator(numticks=6) if is_log else ticker.MaxNLocator(4))
    quantity = labels.quantity(panel["metric"].iloc[0], panel["unit"].iloc[0])
    axis.set_label_text(f"{quantity}: {shown}" if which == "x" else f"{quantity}\n{shown}")


def _log_ticks(axis: Axis, span: float) -> None:
    decades = np.log10(span)
    steps: Sequence[float] = (1, 2, 5) if decades < 2 else (1, 3) if decades < 3.5 else (1,)
    axis.set_major_locator(ticker.LogLocator(subs=(1, 1.5, 2, 3, 5, 7) if decades < 1 else steps))
    axis.set_minor_locator(ticker.NullLocator())


def _legend(axes: Axes, handles: dict[str, Any]) -> None:
    if any(handles):
        names = list(map(_entry, handles))
        axes.legend(handles.values(), names, loc="upper left", bbox_to_anchor=(1, 1))


def _title(axes: Axes, panel: pd.DataFrame, common: list[str]) -> None:
    origins = " and ".join(panel["origin"].unique())
    shared = labels.common(panel, [name for name in common if name != "origin"])
    _set_title(axes, f"{origins}: {shared}" if shared else origins)


def _set_title(axes: Axes, text: str) -> None:
    """In a fixed place, or every drawing would measure each row's label to find one."""
    has_scale_above = len(axes.get_yticks()) > _ROWS_WITH_ONE_SCALE
    axes.set_title(textwrap.fill(text, 64), y=1, pad=22 if has_scale_above else 6)
