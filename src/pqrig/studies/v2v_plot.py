"""The figures of a V2V simulation: a panel for each scheme, and a line for each split."""

import textwrap
from typing import Any

import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pqrig.errors import InvalidInput, WrongType
from pqrig.paths import StrPath
from pqrig.results import labels, style, table
from pqrig.results.run import Run
from pqrig.results.summary import summarise

_METRICS = {
    "delivery": "delivery (%)",
    "overall_delivery": "overall delivery (%)",
    "channel_load": "channel load (%)",
}
_AXES = {"vehicles": "vehicles", "loss": "added loss (%)"}


def plot_v2v(run: Run, path: StrPath | None = None, *, against: str | None = None) -> Figure:
    """Draw the delivery and channel load of a run of `simulate_v2v`. `path` saves it too.

    `against` is "vehicles" or "loss": by default, whichever has more values.
    """
    if not isinstance(run, Run):
        raise WrongType(f"plot_v2v takes a Run, not {type(run).__name__}")
    rows = run.samples[run.samples["metric"].isin(_METRICS)]
    rows = rows[rows["operation"] == "broadcast"]
    if rows.empty or not {"split", *_AXES} <= set(rows):
        raise InvalidInput("this run has no simulated safety messages")
    against = against or max(_AXES, key=lambda name: rows[name].nunique())
    if against not in _AXES:
        raise InvalidInput(f"a plot is against {' or '.join(_AXES)}, not {against!r}")
    summary = summarise(rows, run.annotations)
    summary["line"] = _names(summary, table.case_columns(rows, run.annotations), against)
    looks = {name: _look(index) for index, name in enumerate(summary["line"].unique())}
    schemes = list(summary["subject"].unique())
    with style.figure(max(6.5, 2 + 1.9 * len(schemes)), 6.6) as figure:
        grid = figure.subplots(len(_METRICS), len(schemes), sharex=True, sharey=True, squeeze=False)
        for (metric, scheme), part in summary.groupby(["metric", "subject"]):
            axes = grid[list(_METRICS).index(str(metric)), schemes.index(scheme)]
            for name, line in part.sort_values(against).groupby("line"):
                _draw(axes, line, against, {**looks[name], "label": name})
        for axes, scheme, lowest in zip(grid[0], schemes, grid[-1], strict=True):
            axes.set_title(scheme)
            lowest.set(xlabel=_AXES[against], ylim=(-3, 103))
            if against == "vehicles":
                lowest.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True, min_n_ticks=1))
        for axes, label in zip(grid[:, 0], _METRICS.values(), strict=True):
            axes.set_ylabel(label)
        drawn = {line.get_label(): line for axes in grid.flat for line in axes.get_lines()}
        figure.legend(handles=[drawn[name] for name in looks], loc="outside right center")
        intervals = ", with 95% intervals" if summary["ci_low"].notna().any() else ""
        figure.suptitle(f"Safety messages over 802.11p, modelled{intervals}", x=0.01, ha="left")
    if path is not None:
        style.save(figure, path)
    return figure


def _names(summary: pd.DataFrame, columns: list[str], against: str) -> list[str]:
    """Parity goes without saying unless coded cases differ in it."""
    varying = [
        name
        for name in columns
        if name not in ("subject", "metric", "split", against)
        and summary.groupby("split")[name].nunique(dropna=False).max() > 1
    ]
    return [
        textwrap.fill(", ".join(filter(None, (_split(case), labels.phrase(case, varying)))), 24)
        for case in map(dict, summary.to_dict("records"))
    ]


def _split(case: dict[Any, Any]) -> str:
    return "one frame" if case["split"] == "none" else str(case["split"])


def _look(index: int) -> dict[str, Any]:
    """Open markers of different shapes, since two splits often give the very same line."""
    return {
        "color": style.COLOURS[index % len(style.COLOURS)],
        "marker": style.MARKERS[index % len(style.MARKERS)],
        "linestyle": style.LINES[index % len(style.LINES)],
        "fillstyle": "none",
        "markersize": 5,
    }


def _draw(axes: Axes, line: pd.DataFrame, against: str, look: dict[str, Any]) -> None:
    along = line[against].astype(float) * (100 if against == "loss" else 1)
    axes.vlines(along, 100 * line["ci_low"], 100 * line["ci_high"], color=look["color"])
    axes.plot(along, 100 * line["mean"], **look)
