"""The figures of an NB-IoT simulation: trends along one option, and what the totals are made of."""

import textwrap
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pqrig.errors import InvalidInput, WrongType
from pqrig.paths import StrPath
from pqrig.results import labels, style, table
from pqrig.results.run import Run
from pqrig.results.summary import summarise
from pqrig.sim.nbiot.rows import TARGET
from pqrig.studies.nbiot_tables import case_name, differing, mean_fields, means

# The metric, its title, the unit that it is drawn in, and that unit's size.
_TRENDS = {
    "latency": ("latency", "Mean latency of the handshakes that succeed", "s", 1.0),
    "throughput": ("throughput", "Mean throughput of a handshake", "kbit/s", 1e3),
    "success": ("success", "Handshakes that succeed", "%", 0.01),
    "battery": ("battery_life", "Battery life", "years", 365.25 * 86_400),
}
_KINDS = (*_TRENDS, "bytes", "energy")
_DEFAULT_KINDS = ("latency", "throughput", "bytes", "energy", "battery")
_PLAIN_FIELDS = ("certificates", "signatures", "retransmitted", "ip_udp")


def plot_nbiot(
    run: Run, path: StrPath | None = None, *, kind: str | Iterable[str] = _DEFAULT_KINDS
) -> Figure:
    """Draw a run of `simulate_nbiot`. `path` saves it too.

    "latency", "throughput", "success" and "battery" run along the first swept option that is a
    number, such as the devices. "bytes" and "energy" split the means of the fewest devices.
    """
    if not isinstance(run, Run):
        raise WrongType(f"plot_nbiot takes a Run, not {type(run).__name__}")
    kinds = [kind] if isinstance(kind, str) else list(kind)
    if not kinds or not set(kinds) <= set(_KINDS):
        raise InvalidInput(f"the kinds of plot are {', '.join(_KINDS)}, not {kind!r}")
    run = Run(run.samples[run.samples["target"] == TARGET], annotations=run.annotations)
    if not {"field_bytes", "success"} <= set(run.samples["metric"]):
        raise InvalidInput("this run has no simulated NB-IoT handshakes")
    bars_in = max(1.9, 0.9 + 0.22 * len(mean_fields(run)))
    heights = [max(2.7, bars_in) if each in _TRENDS else bars_in for each in kinds]
    with style.figure(9, sum(heights)) as figure:
        parts = figure.subfigures(len(kinds), squeeze=False, height_ratios=heights)
        for part, each in zip(parts[:, 0], kinds, strict=True):
            axes = part.subplots()
            if each in _TRENDS:
                _trend(axes, run, *_TRENDS[each])
            else:
                (_bytes if each == "bytes" else _energy)(axes, run)
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    if path is not None:
        style.save(figure, path)
    return figure


def _trend(axes: Axes, run: Run, metric: str, title: str, unit: str, size: float) -> None:
    rows = run.samples[run.samples["metric"] == metric]
    columns = differing(rows, run)
    numbers = (name for name in columns if table.column_type(rows[name]) in (int, float))
    along = next(numbers, "devices")
    others = ["subject", *(name for name in columns if name != along)]
    summary = summarise(rows, run.annotations)
    # At a single place, the cases stand side by side so that none hides another.
    is_one_place = summary[along].nunique() == 1
    shifts = iter(np.linspace(-0.2, 0.2, len(summary) + 2)[1:] * is_one_place)
    if is_one_place:
        axes.set_xlim(summary[along].max() - 0.5, summary[along].max() + 0.5)
    for colour, (_, suite) in enumerate(summary.groupby("subject", sort=False)):
        for index, (_, line) in enumerate(suite.groupby(others, sort=False, dropna=False)):
            line = line.sort_values(along)
            places, ink = line[along].astype(float), style.COLOURS[colour % len(style.COLOURS)]
            places += next(shifts)
            axes.vlines(places, line["ci_low"] / size, line["ci_high"] / size, color=ink)
            axes.plot(
                places,
                line["mean"] / size,
                style.LINES[index % len(style.LINES)],
                color=ink,
                marker=style.MARKERS[(colour + index) % len(style.MARKERS)],
                markersize=4,
                label=textwrap.fill(case_name(line.iloc[0].to_dict(), others), 44),
            )
    axes.set_xticks(summary[along].dropna().astype(float).unique())
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    label = f"{metric.replace('_', ' ')} ({unit})"
    if 0 < 20 * summary["mean"].min() < summary["mean"].max() and metric != "success":
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())
        label += "; log scale"
    else:
        axes.set_ylim(0, 1.06 * summary[["mean", "ci_high"]].max().fillna(0).max() / size or 1)
    axes.set(xlabel=labels.printable(along), ylabel=label)
    has_intervals = summary["ci_low"].notna().any()
    axes.set_title(f"{title}, modelled" + ", with 95% intervals" * int(has_intervals))


def _bytes(axes: Axes, run: Run) -> None:
    fields = mean_fields(run)
    shares = fields.filter(like="key_shares")
    parts = fields[list(_PLAIN_FIELDS)].rename(columns={"ip_udp": "IP and UDP"})
    parts.insert(0, "key shares", shares.sum(axis=1))
    parts["the rest"] = fields.sum(axis=1) - parts.sum(axis=1)
    _stack(axes, run, parts, "Bytes", "B")


def _energy(axes: Axes, run: Run) -> None:
    parts = 1000 * means(run, ["radio_energy", "compute_energy"], "metric")
    parts = parts.rename(columns=lambda name: name.removesuffix("_energy"))
    _stack(axes, run, parts, "Energy", "mJ")


def _stack(axes: Axes, run: Run, parts: pd.DataFrame, what: str, unit: str) -> None:
    names = [textwrap.fill(", ".join(filter(None, case)), 44) for case in parts.index]
    ends = parts.cumsum(axis=1)
    for name in parts:
        bars = axes.barh(names, parts[name], left=ends[name] - parts[name], label=name)
    axes.bar_label(bars, [f"{each:,.0f}" for each in ends.iloc[:, -1]], padding=3, fontsize=8)
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    axes.set(xlabel=f"{what.lower()} ({unit})", xlim=(0, 1.1 * ends.iloc[:, -1].max() or 1))
    devices = run.samples["devices"].min()
    axes.set_title(f"{what} of a handshake, modelled: the mean with devices={devices}")
