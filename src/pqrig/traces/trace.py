"""A recording of one or more channels on one time base."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pqrig.errors import InvalidInput, TraceError, UnknownName, WrongType
from pqrig.paths import StrPath
from pqrig.traces.spacing import Floats, Indices, find_gaps, mean_step_s
from pqrig.traces.units import LOGIC, parse_unit, show

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ORIGINS = ("measured", "emulated", "modelled", "quoted")


@dataclass(frozen=True, eq=False)
class Channel:
    """One signal: floats in an SI base unit with NaN for a missing sample, or booleans.

    `clipped` holds the ascending indices of the samples that lay outside the instrument's range.
    """

    name: str
    values: NDArray[Any]
    unit: str
    unit_assumed: bool = False
    clipped: Indices = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def is_logic(self) -> bool:
        return self.unit == LOGIC


@dataclass(frozen=True, slots=True)
class Gap:
    """Samples are missing between `start_s` and `end_s`, the time of sample `index`."""

    index: int
    start_s: float
    end_s: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trace:
    """Channels sampled at the strictly ascending times `time_s`.

    Get one from `pqrig.read_trace` or `Trace.from_arrays`. Where `averaged` is true, a sample is
    the mean over the interval that ends at its time, so it is summed and not interpolated.
    """

    time_s: Floats
    channels: tuple[Channel, ...]
    interval_s: float
    gaps: tuple[Gap, ...] = ()
    segment_starts: tuple[int, ...] = (0,)
    averaged: bool = False
    warnings: tuple[str, ...] = ()
    origin: str = "measured"
    source: str = ""
    layout: str = "arrays"
    meta: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_interval(self.interval_s)
        if self.origin not in _ORIGINS:
            raise InvalidInput(f"origin is one of {', '.join(_ORIGINS)}, not {self.origin!r}")
        _check_time(self.time_s)
        if not self.channels or len(self.units) < len(self.channels):
            raise TraceError("a trace needs at least one channel, each with its own name")
        for channel in self.channels:
            _check_channel(channel, len(self))
        bounds = (*self.segment_starts, len(self))
        if bounds[0] != 0 or any(start >= stop for start, stop in pairwise(bounds)):
            raise TraceError("segments must start at ascending sample indices, the first at 0")

    @classmethod
    def from_arrays(
        cls,
        channels: Mapping[str, ArrayLike],
        *,
        units: Mapping[str, str] | str | None = None,
        interval_s: float | None = None,
        start_s: float = 0.0,
        time_s: ArrayLike | None = None,
        segment_starts: Sequence[int] = (0,),
        clipped: Mapping[str, ArrayLike] | None = None,
        averaged: bool = False,
        warnings: Sequence[str] = (),
        origin: str = "measured",
        source: str = "",
        meta: Mapping[str, Any] | None = None,
    ) -> Self:
        """Build a trace. Boolean arrays, and float64 ones in base units, are not copied.

        Give `interval_s` and `start_s`, or `time_s`, in which gaps are then found. Each channel
        that is not boolean needs a unit such as `V` or `mA`. `clipped` maps a channel to a boolean
        mask or to sample indices. Say `origin="modelled"` for made-up data.
        """
        unit_of = dict.fromkeys(channels, units) if isinstance(units, str) else units or {}
        built = tuple(
            _channel(name, values, unit_of.get(name, ""), (clipped or {}).get(name, ()))
            for name, values in channels.items()
        )
        if interval_s is not None:
            check_interval(interval_s)
        starts = tuple(map(int, segment_starts))
        if time_s is not None:
            times = _floats(time_s, "time_s")
            _check_time(times)
            after_gaps = find_gaps(times, starts, interval_s)
            interval_s = interval_s or mean_step_s(times, [*starts, *after_gaps])
        elif interval_s is not None:
            times = start_s + np.arange(built[0].values.size if built else 1) * float(interval_s)
            after_gaps = []
        else:
            raise TraceError("a trace needs a time base: give interval_s or time_s")
        return cls(
            time_s=times,
            channels=built,
            interval_s=float(interval_s),
            gaps=gaps_before(after_gaps, times),
            segment_starts=starts,
            averaged=averaged,
            warnings=tuple(warnings),
            origin=origin,
            source=source,
            meta=dict(meta or {}),
        )

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.channel(name).values

    def channel(self, name: str) -> Channel:
        """The channel of this name. Letter case and spaces count only to tell two apart."""
        found = [c for c in self.channels if c.name == name] or [
            c for c in self.channels if _folded(c.name) == _folded(str(name))
        ]
        if len(found) != 1:
            raise UnknownName(f"no channel is named {name!r}: there are {', '.join(self.units)}")
        return found[0]

    @property
    def units(self) -> dict[str, str]:
        """Each channel's unit, in the file's order: `V`, `A`, `W`, or `logic` for booleans."""
        return {channel.name: channel.unit for channel in self.channels}

    @property
    def segments(self) -> tuple[slice, ...]:
        """The samples of each separate trigger. Nothing is known of the time between two."""
        return self._slices(self.segment_starts)

    @property
    def spans(self) -> tuple[slice, ...]:
        """The unbroken stretches of samples: the segments, cut again at each gap."""
        return self._slices(sorted({*self.segment_starts, *(gap.index for gap in self.gaps)}))

    @property
    def duration_s(self) -> float:
        """The time that the samples cover, without the gaps and the waits between segments."""
        covered = (self.time_s[s.stop - 1] - self.time_s[s.start] for s in self.spans)
        return float(sum(span_s + self.interval_s for span_s in covered))

    def to_frame(self) -> pd.DataFrame:
        """A copy with a `time_s` index and one column per channel."""
        index = pd.Index(self.time_s, name="time_s", copy=True)
        frame = pd.DataFrame({c.name: c.values.copy() for c in self.channels}, index, copy=False)
        frame.attrs.update(units=self.units, origin=self.origin)
        return frame

    def info(self) -> pd.DataFrame:
        """One row per channel: unit, range, mean, missing and clipped samples, and time base."""
        return pd.DataFrame(map(_describe, self.channels)).assign(
            samples=len(self),
            interval_s=self.interval_s,
            start_s=self.time_s[0],
            duration_s=self.duration_s,
            segments=len(self.segment_starts),
            gaps=len(self.gaps),
            origin=self.origin,
        )

    def plot(
        self,
        path: StrPath | None = None,
        *,
        channels: Sequence[str] | str | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
    ) -> "Figure":
        """Draw the channels, with every spike kept, and save the figure if `path` is given."""
        from pqrig.traces.plotting import plot_trace

        return plot_trace(self, path, channels, start_s=start_s, end_s=end_s)

    def save(self, path: StrPath) -> None:
        """Write the whole trace, bit for bit, in a form that `read_trace` reads back."""
        from pqrig.traces.saved import save_trace

        save_trace(self, path)

    def __repr__(self) -> str:
        facts = [
            f"{len(self):,} samples every {show(self.interval_s, 's')}",
            f"{show(self.duration_s, 's')} from {show(self.time_s[0], 's')}",
        ]
        if len(self.segment_starts) > 1:
            facts.append(f"{len(self.segment_starts)} segments")
        if self.averaged:
            facts.append("interval averages")
        channels = (f"{c.name} ({c.unit}{', assumed' * c.unit_assumed})" for c in self.channels)
        lines = [
            " ".join(filter(None, ["Trace", self.source, f"({self.layout}, {self.origin})"])),
            ", ".join(facts),
            ", ".join(channels),
            *(f"caution: {warning}" for warning in self.warnings),
        ]
        return "\n  ".join(lines)

    def _slices(self, starts: Sequence[int]) -> tuple[slice, ...]:
        return tuple(slice(start, stop) for start, stop in pairwise((*starts, len(self))))


def check_interval(interval_s: object) -> None:
    if isinstance(interval_s, bool) or not isinstance(interval_s, Real):
        raise WrongType(f"the sample interval is a number of seconds, not {interval_s!r}")
    if not 0 < float(interval_s) < math.inf:
        raise InvalidInput(f"the sample interval must be finite and above zero, not {interval_s}")


def gaps_before(indices: Sequence[int], time_s: Floats) -> tuple[Gap, ...]:
    return tuple(Gap(i, float(time_s[i - 1]), float(time_s[i])) for i in indices)


def _check_time(time_s: Floats) -> None:
    if time_s.ndim != 1 or not time_s.size:
        raise TraceError("a trace needs a one-dimensional series of at least one sample")
    if not (np.isfinite(time_s[[0, -1]]).all() and (time_s[1:] > time_s[:-1]).all()):
        raise TraceError("the times of a trace must be finite and strictly ascending")


def _check_channel(channel: Channel, samples: int) -> None:
    if channel.values.shape != (samples,):
        raise TraceError(f"{channel.name} has shape {channel.values.shape}, not ({samples},)")
    if ((channel.clipped < 0) | (channel.clipped >= samples)).any():
        raise TraceError(f"a clipped sample of {channel.name} lies outside the trace")


def _floats(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise WrongType(f"{name} must be an array of numbers") from error


def _channel(name: str, values: ArrayLike, unit_name: str, clipped: ArrayLike) -> Channel:
    unit = parse_unit(unit_name)
    if unit_name == LOGIC or np.asarray(values).dtype == bool:
        return Channel(name, np.asarray(values, bool), LOGIC)
    if unit is None:
        raise InvalidInput(f"{name} needs a unit such as V, mA or W, not {unit_name!r}")
    floats, marks = _floats(values, name), np.asarray(clipped)
    return Channel(
        name,
        floats if unit.scale == 1 else floats * unit.scale,
        unit.base,
        clipped=np.flatnonzero(marks) if marks.dtype == bool else np.unique(marks).astype(np.int64),
    )


def _folded(name: str) -> str:
    return "".join(name.casefold().split())


def _describe(channel: Channel) -> dict[str, object]:
    missing = np.isnan(channel.values)
    present = channel.values[~missing] if missing.any() else channel.values
    return {
        "channel": channel.name,
        "unit": channel.unit,
        "unit_assumed": channel.unit_assumed,
        "min": float(present.min()) if present.size else math.nan,
        "mean": float(present.mean()) if present.size else math.nan,
        "max": float(present.max()) if present.size else math.nan,
        "missing": int(missing.sum()),
        "clipped": len(channel.clipped),
    }
