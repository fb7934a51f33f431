"""The figures of a V2X simulation: latency distributions, success against density, and a map."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from pqrig.errors import InvalidInput, WrongType
from pqrig.paths import StrPath
from pqrig.results import labels, style, table
from pqrig.results.run import Run
from pqrig.results.summary import summarise
from pqrig.sim.v2x.scenario import Scenario

_PANEL_IN = {"latency": 3.2, "success": 2.8, "map": 5.0}
_QUANTILES = np.linspace(0, 1, 2001)


def plot_v2x(
    run: Run, path: StrPath | None = None, *, kind: str | Iterable[str] = tuple(_PANEL_IN)
) -> Figure:
    """Draw a run of `simulate_v2x`: "latency", "success", "map", or all. `path` saves it too.

    The map is of the first seed of the last case.
    """
    if not isinstance(run, Run):
        raise WrongType(f"plot_v2x takes a Run, not {type(run).__name__}")
    kinds = [kind] if isinstance(kind, str) else list(kind)
    if not kinds or not set(kinds) <= set(_PANEL_IN):
        raise InvalidInput(f"the kinds of plot are {', '.join(_PANEL_IN)}, not {kind!r}")
    rows = run.samples
    if "x_m" not in rows or not rows["x_m"].notna().any():
        raise InvalidInput("this run has no simulated V2X handshakes")
    handshakes = Run(rows[rows["x_m"].notna()], annotations=run.annotations)
    heights = [_PANEL_IN[each] for each in kinds]
    with style.figure(9, sum(heights)) as figure:
        parts = figure.subfigures(len(kinds), squeeze=False, height_ratios=heights)
        for part, each in zip(parts[:, 0], kinds, strict=True):
            _DRAW[each](part.subplots(), handshakes)
    if path is not None:
        style.save(figure, path)
    return figure


def _of(run: Run, metric: str) -> tuple[pd.DataFrame, list[str]]:
    """A metric's rows, and the columns that tell its cases apart."""
    rows = run.samples[run.samples["metric"] == metric]
    columns = table.case_columns(rows, run.annotations)
    varying = [name for name in columns if rows[name].nunique(dropna=False) > 1]
    return rows, varying or ["subject"]


def _series(rows: pd.DataFrame, columns: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    for _, part in rows.groupby(columns, sort=False, dropna=False):
        yield textwrap.fill(labels.phrase(part.iloc[0].to_dict(), columns), 44), part


def _legend(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _latency(axes: Axes, run: Run) -> None:
    rows, columns = _of(run, "latency")
    for index, (name, part) in enumerate(_series(rows, columns)):
        values = part["value"].dropna()
        # Interpolation would draw latencies that no handshake had.
        times_ms = 1000 * np.quantile(values.tolist() or np.nan, _QUANTILES, method="inverted_cdf")
        done = 100 * _QUANTILES * len(values) / len(part)
        axes.plot(
            times_ms,
            done,
            style.LINES[index % len(style.LINES)],
            color=style.COLOURS[index % len(style.COLOURS)],
            marker=style.MARKERS[index % len(style.MARKERS)],
            markersize=4,
            markevery=(0.04 * (index % 5), 0.2),  # staggered, as curves often coincide
            label=name,
        )
    if rows["value"].notna().any():
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    axes.set(xlabel="latency (ms); log scale", ylabel="handshakes done by then (%)", ylim=(0, 102))
    axes.set_title("Handshake latency, modelled")
    _legend(axes)


def _success(axes: Axes, run: Run) -> None:
    rows, columns = _of(run, "success")
    summary = summarise(rows, run.annotations).sort_values("vehicles", kind="stable")
    others = [name for name in columns if name != "vehicles"] or ["subject"]
    for index, (name, part) in enumerate(_series(summary, others)):
        colour = style.COLOURS[index % len(style.COLOURS)]
        marker = style.MARKERS[index % len(style.MARKERS)]
        along = part["vehicles"].astype(float)
        axes.vlines(along, 100 * part["ci_low"], 100 * part["ci_high"], color=colour)
        axes.plot(along, 100 * part["mean"], color=colour, marker=marker, label=name)
    lowest = min(99.0, 100 * summary[["mean", "ci_low"]].min().min())
    margin = (100 - lowest) / 15
    axes.set(xlabel="vehicles", ylabel="success (%)", ylim=(lowest - margin, 100 + margin))
    axes.set_xticks(summary["vehicles"].astype(int).unique())
    has_intervals = summary["ci_low"].notna().any()
    axes.set_title(
        "Success against density, modelled" + ", with 95% intervals" * int(has_intervals)
    )
    _legend(axes)


def _option(rows: pd.DataFrame, name: str) -> float:
    """One that has no column was left at its default."""
    given: Iterable[float] = rows[name].dropna() if name in rows else []
    return float(max(given, default=getattr(Scenario, name)))


def _map(axes: Axes, run: Run) -> None:
    rows, columns = _of(run, "latency")
    *_, (name, rows) = _series(rows, columns)
    rows = rows[rows[table.BLOCK] == rows[table.BLOCK].min()]
    done, failed = rows.dropna(subset="value").sort_values("value"), rows[rows["value"].isna()]
    if len(done):
        colours = 1000 * done["value"]
        dots = axes.scatter(done["x_m"], done["y_m"], c=colours, s=9, norm=LogNorm())
        bar = axes.figure.colorbar(dots, label="latency (ms); log scale", location="left")
        bar.ax.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        bar.ax.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        bar.ax.yaxis.set_minor_formatter(ticker.NullFormatter())
    label = f"{len(failed):,} of {len(rows):,} failed"
    axes.plot(failed["x_m"], failed["y_m"], "x", color=style.COLOURS[1], markersize=5, label=label)
    rsu_m = _option(rows, "rsu_x_m"), _option(rows, "rsu_y_m")
    axes.plot(*rsu_m, "k^", markersize=11, markeredgecolor="white", label="roadside unit")
    range_m = _option(rows, "range_m")
    edge = Circle(rsu_m, range_m, fill=False, linestyle="--", label=f"range, {range_m:g} m")
    axes.add_artist(edge)
    axes.grid(False)
    axes.set(xlabel="x (m)", ylabel="y (m)", aspect="equal")
    axes.set_title(f"Where each handshake began, modelled\n{name}, the first seed")
    _legend(axes)


_DRAW: Mapping[str, Callable[[Axes, Run], None]] = {
    "latency": _latency,
    "success": _success,
    "map": _map,
}
