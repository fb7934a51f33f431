"""Draw a trace of any length in a moment, without losing a spike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from pqrig.errors import InvalidInput
from pqrig.paths import StrPath
from pqrig.results import style
from pqrig.results.units import friendly
from pqrig.traces.spacing import Floats
from pqrig.traces.trace import Channel, Trace

_BINS = 2000  # about two to a pixel


def plot_trace(
    trace: Trace,
    path: StrPath | None = None,
    channels: Sequence[str] | str | None = None,
    *,
    start_s: float | None = None,
    end_s: float | None = None,
) -> Figure:
    """One panel per analog channel, and one for all logic channels."""
    names = [channels] if isinstance(channels, str) else channels or list(trace.units)
    chosen = [trace.channel(name) for name in names]
    analog = [channel for channel in chosen if not channel.is_logic]
    logic = [channel for channel in chosen if channel.is_logic]
    shown = _samples_between(trace, start_s, end_s)
    time_unit, time_size = friendly(np.abs(trace.time_s[[shown.start, shown.stop - 1]]).max(), "s")
    heights_in = [1.8] * len(analog) + [0.3 + 0.2 * len(logic)] * bool(logic)
    with style.figure(8, 0.8 + sum(heights_in)) as figure:
        grid = figure.subplots(
            len(heights_in), sharex=True, squeeze=False, height_ratios=heights_in
        )
        panels = grid[:, 0]
        for number, channel in enumerate(analog):
            colour = style.COLOURS[number % len(style.COLOURS)]
            _draw_analog(panels[number], trace, channel, shown, time_size, colour)
        if logic:
            _draw_logic(panels[-1], trace, logic, shown, time_size)
        panels[0].set_title(f"{trace.source or 'Trace'} ({trace.origin})")
        panels[-1].set_xlabel(f"time ({time_unit})")
    if path is not None:
        style.save(figure, path)
    return figure


def outline(trace: Trace, values: NDArray[Any], shown: slice) -> tuple[Floats, Floats]:
    """A few thousand points that look like all of them: each bin's lowest and highest sample.

    A NaN stands at each gap and between segments, where a line would show what was not measured.
    """
    kept = shown.start + _extremes(values[shown])
    breaks = [span.start for span in trace.spans if shown.start < span.start < shown.stop]
    if len(breaks) > _BINS:  # too close together to be seen
        breaks = []
    kept = np.union1d(kept, np.array([*breaks, *(start - 1 for start in breaks)], np.int64))
    at = np.searchsorted(kept, breaks)
    time_s, levels = trace.time_s[kept], values[kept].astype(np.float64)
    return np.insert(time_s, at, np.nan), np.insert(levels, at, np.nan)


def _extremes(values: NDArray[Any]) -> NDArray[np.int64]:
    if len(values) <= 2 * _BINS:
        return np.arange(len(values))
    width = -(-len(values) // _BINS)
    kept = [0, len(values) - 1]
    for start in range(0, len(values), width):
        part = values[start : start + width]
        if np.isnan(part).all():
            kept.append(start)
        else:
            kept += [start + int(np.nanargmin(part)), start + int(np.nanargmax(part))]
    return np.unique(kept)


def _samples_between(trace: Trace, start_s: float | None, end_s: float | None) -> slice:
    start = 0 if start_s is None else int(np.searchsorted(trace.time_s, start_s))
    stop = len(trace) if end_s is None else int(np.searchsorted(trace.time_s, end_s, "right"))
    if start >= stop:
        raise InvalidInput(
            f"no sample lies in that range: the trace runs from {trace.time_s[0]:g} s "
            f"to {trace.time_s[-1]:g} s"
        )
    return slice(start, stop)


def _draw_analog(
    panel: Axes, trace: Trace, channel: Channel, shown: slice, time_size: float, colour: str
) -> None:
    time_s, levels = outline(trace, channel.values, shown)
    unit, size = friendly(np.nanmax(np.abs(levels), initial=0), channel.unit)
    panel.plot(time_s / time_size, levels / size, color=colour, linewidth=0.8)
    panel.set_ylabel(f"{channel.name} ({unit}{', assumed' * channel.unit_assumed})")
    clipped = channel.clipped[(channel.clipped >= shown.start) & (channel.clipped < shown.stop)]
    if clipped.size:
        marked = clipped[:: len(clipped) // _BINS + 1]
        at = trace.time_s[marked] / time_size, channel.values[marked] / size
        panel.plot(*at, "kx", markersize=3, label="clipped")
        panel.legend(loc="center right", frameon=True)


def _draw_logic(
    panel: Axes, trace: Trace, channels: list[Channel], shown: slice, time_size: float
) -> None:
    for lane, channel in enumerate(channels):
        time_s, levels = outline(trace, channel.values, shown)
        at = time_s / time_size, 0.7 * levels - lane
        (line,) = panel.step(*at, where="post", linewidth=0.8)
        # Shade the highs, or a level that never changes could be either.
        panel.fill_between(*at, -lane, step="post", color=line.get_color(), alpha=0.2, linewidth=0)
    panel.set_yticks(0.35 - np.arange(len(channels)), [channel.name for channel in channels])
    panel.grid(visible=False, axis="y")
