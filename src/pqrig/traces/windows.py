"""When each operation ran: from a marker, from a threshold on the current, or as given."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from pqrig.errors import InvalidInput, TraceError, WrongType
from pqrig.traces import edges as detect
from pqrig.traces import limits, noise
from pqrig.traces.edges import Edges, Levels
from pqrig.traces.quantities import Quantity, parse_either, parse_positive, parse_quantity
from pqrig.traces.spacing import Floats
from pqrig.traces.trace import Channel, Trace
from pqrig.traces.units import rough, show
from pqrig.traces.wiring import Load, find_channel

POLARITIES = ("auto", "high", "low")
AUTO = "auto"

# By default, edges form a group if they lie within this share of a usual pulse and within this
# time. A group's one steady run is still a pulse, or a pause, if it is as long as the second set.
_RINGING_SHARE, _RINGING_S, _RINGING_SAMPLES = 0.05, 250e-6, 16
_PULSE_SHARE, _PULSE_S, _PULSE_SAMPLES = 0.002, 20e-6, 3.5
_UNSETTLED_SHARE = 0.02
# From a threshold to each level, in standard deviations of the smoothed noise.
_GOOD_CLEARANCE, _LEAST_CLEARANCE = 6.0, 2.5


@dataclass(frozen=True, kw_only=True)
class WindowRule:
    """One of `marker`, `threshold` and `times`. With none, each segment is one window.

    `marker` names a channel that is at `polarity` during an operation. `threshold` is a current, or
    "auto". `times` holds (start, end) pairs on the trace's own clock. A pulse or a pause shorter
    than `debounce` is ignored.
    """

    marker: str | None = None
    polarity: str = AUTO
    threshold: Quantity | None = None
    times: Iterable[tuple[Quantity, Quantity]] | None = None
    debounce: Quantity | None = None

    def __post_init__(self) -> None:
        if sum(way is not None for way in (self.marker, self.threshold, self.times)) > 1:
            raise InvalidInput("windows come from one of a marker, a threshold and times")
        if self.polarity not in POLARITIES:
            raise InvalidInput(f"polarity is one of {', '.join(POLARITIES)}, not {self.polarity!r}")
        if self.times is not None:
            object.__setattr__(self, "times", _pairs(self.times))
        self.describe()

    @property
    def debounce_s(self) -> float | None:
        if self.debounce is None:
            return None
        return parse_positive(self.debounce, "s", "the debounce time", or_zero=True)

    def level(self, units: tuple[str, ...]) -> float | None:
        """The threshold, unless it is to be found."""
        if self.threshold is None or str(self.threshold).lower() == AUTO:
            return None
        return parse_either(self.threshold, units, "the threshold")[0]

    def describe(self) -> dict[str, Any]:
        """For a run's `meta`."""
        level = self.level(("A", "W", "V"))
        return {
            "marker": self.marker,
            "polarity": self.polarity,
            "threshold": self.threshold if level is None else str(self.threshold),
            "times_given": self.times is not None,
            "debounce_s": self.debounce_s,
        }


@dataclass(frozen=True, kw_only=True)
class Windows:
    """Whole windows, in order of their start.

    `partial` has the (start, end) of those that an end of the capture cut short. Each edge lies
    within half of `resolution_s` of its time.
    """

    start_s: Floats
    end_s: Floats
    partial: tuple[tuple[float, float], ...] = ()
    resolution_s: float = 0.0
    threshold: float | None = None
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.start_s)


class Cells:
    """The time that each sample stands for: halfway to each neighbour, as the trapezoid rule has
    it, or since the sample before if the instrument averaged.
    """

    def __init__(self, trace: Trace) -> None:
        time_s, interval_s = trace.time_s, trace.interval_s
        lead = 1.0 if trace.averaged else 0.5
        self._time_s, self._lag_s = time_s, (lead - 0.5) * interval_s
        self.bounds_s = np.empty(len(trace) + 1)
        inner = self.bounds_s[1:-1]
        np.subtract(time_s[:-1], time_s[1:], out=inner)
        inner *= lead
        inner += time_s[1:]
        self.bounds_s[[0, -1]] = time_s[0] - lead * interval_s, time_s[-1] + (1 - lead) * interval_s
        self.segments_s = [
            (
                time_s[part.start] - lead * interval_s,
                time_s[part.stop - 1] + (1 - lead) * interval_s,
            )
            for part in trace.segments
        ]

    def time_of(self, places: Floats) -> Floats:
        """Places as edges.py counts them, each between the middles of two samples."""
        before = np.minimum((places - 0.5).astype(np.int64), len(self._time_s) - 2)
        step_s = self._time_s[before + 1] - self._time_s[before]
        time_s: Floats = self._time_s[before] + (places - 0.5 - before) * step_s - self._lag_s
        return time_s


def find_windows(trace: Trace, load: Load, rule: WindowRule, cells: Cells) -> Windows:
    if rule.times is not None:
        return _given(trace, np.array(rule.times, np.float64), cells)
    if rule.marker is not None:
        return _marked(trace, load, find_channel(trace, rule.marker), rule, cells)
    if rule.threshold is not None:
        return _above_threshold(trace, load, rule, cells)
    start_s, end_s = np.array(cells.segments_s).T
    return Windows(start_s=start_s, end_s=end_s)


def _pairs(times: Iterable[Any]) -> tuple[tuple[float, float], ...]:
    try:
        given = [(start, end) for start, end in ([] if isinstance(p, str) else p for p in times)]
    except (TypeError, ValueError):
        raise WrongType("times must be (start, end) pairs, such as [(0.01, 0.02)]") from None
    if not 0 < len(given) <= limits.WINDOWS:
        raise InvalidInput(f"give 1 to {limits.WINDOWS:,} windows, not {len(given):,}")
    pairs = tuple(
        (parse_quantity(start, "s", "a window's start"), parse_quantity(end, "s", "a window's end"))
        for start, end in given
    )
    for number, (start_s, end_s) in enumerate(pairs, start=1):
        if end_s <= start_s:
            raise InvalidInput(
                f"window {number} ends at {show(end_s, 's')}, not after its start at"
                f" {show(start_s, 's')}"
            )
        if number > 1 and start_s < pairs[number - 2][0]:
            raise InvalidInput(f"window {number} starts before the one above it: put them in order")
    return pairs


def _given(trace: Trace, times_s: Floats, cells: Cells) -> Windows:
    start_s, end_s = times_s.T
    slack_s = 0.51 * trace.interval_s  # so that n samples from zero may be asked for as 0 to n·dt
    firsts_s, lasts_s = np.array(cells.segments_s).T
    segment = np.maximum(np.searchsorted(firsts_s - slack_s, start_s, "right") - 1, 0)
    outside = (start_s < firsts_s[segment] - slack_s) | (end_s > lasts_s[segment] + slack_s)
    if outside.any():
        number = int(outside.argmax())
        span = (firsts_s[segment[number]], lasts_s[segment[number]])
        raise TraceError(
            f"window {number + 1}, {_span(start_s[number], end_s[number])}, does not lie within the"
            f" samples, which run {_span(*span)}"
        )
    return Windows(start_s=start_s, end_s=end_s, resolution_s=trace.interval_s)


def _marked(trace: Trace, load: Load, marker: Channel, rule: WindowRule, cells: Cells) -> Windows:
    found = marker_edges(trace, marker)
    if not any(edges.places.size for edges in found):
        raise TraceError(f"the marker {marker.name} never changes")
    is_low, warnings = _polarity(trace, load, marker.name, found)
    if rule.polarity != AUTO:
        is_low, warnings = rule.polarity == "low", []
    found = [edges.inverted() for edges in found] if is_low else found
    if rule.debounce is None and _usual_pulse(found) < _PULSE_SAMPLES:
        raise TraceError(
            f"the marker {marker.name} flickers from sample to sample, as noise does:"
            " if those are its pulses, sample faster or give --debounce 0"
        )
    found, ignored = _debounced(trace, found, rule)
    return _between(trace, found, cells, [*warnings, *ignored])


def marker_edges(trace: Trace, marker: Channel) -> list[Edges]:
    """Those of each segment, ringing included."""
    if marker.is_logic:
        return [detect.logic_edges(marker.values[part]) for part in trace.segments]
    values, levels = _marker_levels(marker)
    return [detect.analog_edges(values[part], levels) for part in trace.segments]


def _marker_levels(marker: Channel) -> tuple[Floats, Levels]:
    if not np.isfinite(marker.values).any():
        raise TraceError(f"the marker {marker.name} has no samples")
    values = noise.filled(marker.values)
    if (levels := detect.two_levels(values)) is None:
        raise TraceError(f"the marker {marker.name} never changes")
    if not detect.are_clear(values, levels):
        raise TraceError(
            f"the marker {marker.name} has no two clear levels: see it with `pqrig trace plot`"
        )
    return values, levels


def _usual_pulse(found: list[Edges]) -> float:
    """Half of the time in whole high pulses is in ones at least this long."""
    runs = [np.diff(edges.places)[int(edges.starts_high) :: 2] for edges in found]
    lengths = np.sort(np.concatenate(runs))
    if not lengths.size:
        return math.inf
    return float(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])


def _polarity(trace: Trace, load: Load, name: str, found: list[Edges]) -> tuple[bool, list[str]]:
    """Low if the device draws clearly more then, unless the marker plainly rests low."""
    sums, counts = np.zeros(2), np.zeros(2)
    for part, edges in zip(trace.segments, found, strict=True):
        values = load.values[part]
        starts = np.concatenate([[0], np.minimum(np.rint(edges.places), len(values) - 1)])
        state = (np.arange(len(starts)) + edges.starts_high) % 2
        sums += np.bincount(state, np.add.reduceat(values, starts.astype(np.int64)), 2)
        counts += np.bincount(state, np.diff(starts, append=len(values)), 2)
    low, high = np.abs(sums / np.maximum(counts, 1))
    chance = 4 * noise.sample_noise(load.values) / math.sqrt(max(counts.min(), 1))
    if low <= 1.05 * high + chance:
        return False, []
    words = f"the device draws more while {name} is low"
    if not any(edges.starts_high or edges.ends_high for edges in found):
        return False, [f"{words}, yet its high pulses are taken as the windows: set --polarity"]
    return True, [f"{words}, so its low pulses are taken as the windows: --polarity overrides this"]


def _debounced(trace: Trace, found: list[Edges], rule: WindowRule) -> tuple[list[Edges], list[str]]:
    interval_s, usual = trace.interval_s, _usual_pulse(found)
    if rule.debounce_s is not None:
        shortest, clean = rule.debounce_s / interval_s, math.inf
    else:
        shortest = min(_RINGING_SHARE * usual, max(_RINGING_S / interval_s, _RINGING_SAMPLES))
        clean = max(min(_PULSE_SHARE * usual, _PULSE_S / interval_s), _PULSE_SAMPLES)
    results = [detect.debounced(edges, shortest, clean=clean) for edges in found]
    glitches = np.concatenate([lengths for _, lengths, _ in results])
    ringing = np.concatenate([lengths for _, _, lengths in results]).max(initial=0)
    warnings = []
    if glitches.size:
        warnings.append(
            f"{glitches.size:,} brief pulse(s) or pause(s) of up to"
            f" {rough(glitches.max() * interval_s, 's', 2)} are ignored as glitches:"
            " --debounce sets the shortest that counts"
        )
    if ringing > _UNSETTLED_SHARE * usual:
        warnings.append(
            f"an edge takes {rough(ringing * interval_s, 's', 2)} to settle, and counts as one:"
            " if it holds a real pulse, give a shorter --debounce"
        )
    return [edges for edges, _, _ in results], warnings


def _above_threshold(trace: Trace, load: Load, rule: WindowRule, cells: Cells) -> Windows:
    level = rule.level((load.unit,))
    width, levels = _smoothing(load, level)
    smooth = _smoothed(load.values, width)
    found = [detect.analog_edges(smooth[part], levels) for part in trace.segments]
    found, warnings = _debounced(trace, found, rule)
    found = [
        detect.sharpened(edges, load.values[part], smooth[part], width + 1)
        for part, edges in zip(trace.segments, found, strict=True)
    ]
    windows = _between(trace, found, cells, warnings)
    resolution_s = trace.interval_s * max(1, width / 8)
    return replace(windows, resolution_s=resolution_s, threshold=levels.middle)


def _smoothed(values: Floats, width: int) -> Floats:
    smooth: Floats = values if width == 1 else uniform_filter1d(values, width, mode="reflect")
    return smooth


def _smoothing(load: Load, level: float | None) -> tuple[int, Levels]:
    """The shortest moving average that keeps the noise well clear of the threshold."""
    tried = []
    width = 1
    while width == 1 or 20 * width <= len(load.values):
        # Block means have the moving average's levels and noise, for less work each time.
        means = noise.block_means(load.values, width)
        levels = detect.two_levels(means) if level is None else detect.levels_about(means, level)
        if levels is not None and levels.band > 0:
            idle = noise.survey(means[means <= levels.middle])
            sigma = max(
                (levels.low - float(np.quantile(idle, 0.023))) / 2,
                noise.sample_noise(means) if width == 1 else 0.0,
            )
            clearance = 2 * levels.band / sigma if sigma else math.inf
            if clearance >= _GOOD_CLEARANCE and len(idle) >= min(10, len(load.values) // 20):
                return width, _tightened(levels, sigma, is_given=level is not None)
            if len(idle) >= 100:
                tried.append((clearance, width, levels))
        width = 2 * width + 1
    if tried and max(tried)[0] >= _LEAST_CLEARANCE:
        return max(tried)[1:]
    low, high = (rough(x, load.unit, 3) for x in np.quantile(load.values, [0.01, 0.99]))
    words = "has no two clear levels"
    if level is not None:
        words = f"does not clearly cross {show(level, load.unit)}"
    raise TraceError(f"the load {words}: it lies mostly between {low} and {high}")


def _tightened(levels: Levels, sigma: float, *, is_given: bool) -> Levels:
    """A load has many levels, so stay as near to idle and to the threshold as noise allows."""
    if not is_given:
        above_idle = max((levels.high - levels.low) / 4, _GOOD_CLEARANCE * sigma)
        levels = levels.about(levels.low + above_idle)
    needed = max(_GOOD_CLEARANCE / 2 * sigma, (levels.middle - levels.low) / 20)
    return levels._replace(band=min(levels.band, needed))


def _between(trace: Trace, found: list[Edges], cells: Cells, warnings: list[str]) -> Windows:
    """The stretches during which the signal is high."""
    whole, partial = [], []
    for part, edges, span_s in zip(trace.segments, found, cells.segments_s, strict=True):
        times_s = cells.time_of(part.start + edges.places)
        if edges.starts_high:
            partial.append((span_s[0], times_s[0] if times_s.size else span_s[1]))
            times_s = times_s[1:]
        if len(times_s) % 2:
            partial.append((times_s[-1], span_s[1]))
            times_s = times_s[:-1]
        whole.append(times_s.reshape(-1, 2))
    pairs_s = np.concatenate(whole)
    start_s, end_s = pairs_s[pairs_s[:, 1] > pairs_s[:, 0]].T
    if len(start_s) > limits.WINDOWS:
        raise TraceError(
            f"there are {len(start_s):,} windows, past the limit of {limits.WINDOWS:,}"
        )
    if partial:
        spans = " and ".join(_span(*span) for span in partial[:2]) + ", ..." * (len(partial) > 2)
        warnings.append(
            f"{len(partial)} partial window(s), cut short by the start or end of the capture,"
            f" are left out: {spans}"
        )
    return Windows(
        start_s=start_s,
        end_s=end_s,
        partial=tuple(partial),
        resolution_s=trace.interval_s,
        warnings=tuple(warnings),
    )


def _span(start_s: float, end_s: float) -> str:
    return f"from {show(start_s, 's')} to {show(end_s, 's')}"
