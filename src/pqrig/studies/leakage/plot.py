"""The figure of a leakage test: t along the trace, and its growth with the runs."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from pqrig.errors import InvalidInput, WrongType
from pqrig.paths import StrPath
from pqrig.results import labels, style
from pqrig.results.run import Run

_ORDERS = ("first order", "second order")
_THRESHOLD: Mapping[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.9}
_NAMED_PEAKS = 5


def plot_leakage(run: Run, path: StrPath | None = None) -> Figure:
    """Draw a run of `leakage_timing` or `leakage_power`. `path` saves it too."""
    if not isinstance(run, Run):
        raise WrongType(f"plot_leakage takes a Run, not {type(run).__name__}")
    if "leakage" not in run.meta:
        raise InvalidInput("this run is not a finished leakage test")
    facts = run.meta["leakage"]
    orders = len(facts["orders"])
    outlines = facts.get("outlines", [])[:orders]
    with style.figure(7.5, 3.4 + 2 * len(outlines)) as figure:
        *upper, lowest = figure.subplots(len(outlines) + 1, squeeze=False)[:, 0]
        for order, axes in enumerate(upper):
            _draw_along(axes, facts, order)
        _draw_growth(lowest, np.array(facts["history"])[:, : 2 + orders])
        texts = (labels.printable(run.meta[name]) for name in ("title", "description"))
        heading = "\n".join(textwrap.fill(text, 110) for text in texts)
        figure.suptitle(heading, x=0.01, ha="left", fontsize=9)
    if path is not None:
        style.save(figure, path)
    return figure


def _draw_along(axes: Axes, facts: Mapping[str, Any], order: int) -> None:
    heights, threshold = np.array(facts["outlines"][order]), facts["history"][-1][1]
    step = facts.get("interval_s", 1)
    bounds = np.linspace(0, facts["samples"] * step, len(heights) + 1)
    axes.stairs(heights, bounds, fill=True, color=style.COLOURS[order])
    axes.axhline(threshold, **_THRESHOLD)
    axes.set(ylabel=f"|t|, {_ORDERS[order]}", xlim=(0, bounds[-1]))
    axes.set_ylim(0, 1.15 * max(threshold, heights.max()))
    axes.set_xlabel("time" if "interval_s" in facts else facts["sample"])
    axes.xaxis.set_major_formatter(EngFormatter("s" if "interval_s" in facts else ""))
    peaks = [
        (t, at, name) for name, each in facts.get("peaks", {}).items() for at, t in [each[order]]
    ]
    strongest = sorted((peak for peak in peaks if peak[0] > threshold), reverse=True)
    for marker, (t, at, name) in zip(style.MARKERS[:_NAMED_PEAKS], strongest, strict=False):
        axes.plot(at + 0.5, t, marker, color="black", fillstyle="none", label=name, clip_on=False)
    if strongest:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _draw_growth(axes: Axes, history: Any) -> None:
    runs, threshold, *peaks = history.T
    for name, marker, peak in zip(_ORDERS, style.MARKERS, peaks, strict=False):
        axes.plot(runs, peak, marker=marker, markersize=3, label=name)
    axes.plot(runs, threshold, **_THRESHOLD, label="threshold", marker="_" * (len(runs) == 1))
    axes.set(xscale="log", xlabel="runs", ylabel="largest |t|")
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if runs[-1] > 300 * runs[0] else (1, 2, 5)))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_ylim(0, 1.15 * max(1.5 * threshold[-1], history[:, 2:].max()))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
