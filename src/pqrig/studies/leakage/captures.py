"""Power traces that an instrument takes while a board runs."""

import warnings
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqrig.boards import controls
from pqrig.boards.board import Board
from pqrig.boards.measurement import Measurement
from pqrig.errors import Caution, InvalidInput, MeterError, TraceError
from pqrig.results import table
from pqrig.studies.leakage import course
from pqrig.studies.leakage.course import Block, Details, Source
from pqrig.studies.leakage.subjects import ATTEMPTS, OnBoard, Request, interleaved
from pqrig.studies.leakage.tvla import Floats, Tvla, checked_traces
from pqrig.traces.meters.meter import Meter
from pqrig.traces.meters.ppk2 import UNPLACED_LOSS
from pqrig.traces.trace import Channel, Trace
from pqrig.traces.units import show
from pqrig.traces.windows import marker_edges
from pqrig.traces.wiring import find_channel

RUNS = 2000

_BLOCK_RUNS = 8
_TRIGGER_WAIT_S = 2.0
_SAME_INTERVAL = 1e-4


class Captured(Source):
    """Cuts captures into traces, and keeps to what they have in common."""

    kind = "power"

    def __init__(self, channel: str | None, marker: str | None) -> None:
        self._channel, self._marker = channel, marker
        self._scale: tuple[float, str] | None = None
        self._longest = 0
        self._said: set[str] = set()

    def details(self, test: Tvla, strengths: Floats) -> Details:
        remark = f"Each trace has {test.samples:,} samples."
        if self._longest > test.samples + 2:  # each edge of a marker may move by a sample
            remark = (
                f"Only the first {test.samples:,} samples were tested, as in the shortest trace;"
                f" the longest has {self._longest:,}."
            )
        if max(test.counts) > 2 * min(test.counts):
            self._warn_once("the classes differ much in size, which can raise a false alarm")
        remark += "".join(f" Caution: {said}." for said in sorted(self._said))
        interval = {"interval_s": self._scale[0]} if self._scale else {}
        return Details(remark=remark, meta={"sample": "sample", **interval})

    def _cut(self, trace: Trace) -> list[NDArray[Any]]:
        """A trace from each segment: all of it, or the marker's longest pulse."""
        marker = None if self._marker is None else find_channel(trace, self._marker)
        channel = self._measured(trace, marker)
        parts = trace.segments if marker is None else _pulses(trace, marker)
        if marker and any(a.stop == b.stop for a, b in zip(parts, trace.segments, strict=True)):
            self._warn_once("the pulse outlasts the capture, so its end is not tested")
        is_broken = any(part.start < gap.index < part.stop for part in parts for gap in trace.gaps)
        if is_broken or trace.meta.get(UNPLACED_LOSS):
            raise TraceError("samples were lost, so the rest do not line up")
        traces = [checked_traces(channel.values[part]) for part in parts]
        interval_s, unit = self._scale = self._scale or (trace.interval_s, channel.unit)
        if abs(trace.interval_s / interval_s - 1) > _SAME_INTERVAL or channel.unit != unit:
            raise TraceError(
                f"it has {channel.unit} every {show(trace.interval_s, 's')}, and the traces before"
                f" it {unit} every {show(interval_s, 's')}"
            )
        if channel.clipped.size:
            self._warn_once(f"{channel.name} is clipped, which may hide a leak: widen its range")
        self._longest = max(self._longest, *(each.shape[1] for each in traces))
        return traces

    def _measured(self, trace: Trace, marker: Channel | None) -> Channel:
        if self._channel is not None:
            return find_channel(trace, self._channel)
        found = [each for each in trace.channels if each is not marker and not each.is_logic]
        if len(found) != 1:
            raise TraceError(f"choose one of {', '.join(trace.units)} with --channel")
        return found[0]

    def _warn_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            warnings.warn(message, Caution, stacklevel=2)


def _pulses(trace: Trace, marker: Channel) -> list[slice]:
    pulses = []
    for part, edges in zip(trace.segments, marker_edges(trace, marker), strict=True):
        places = np.rint(edges.places[int(edges.starts_high) :]) + part.start
        if not places.size:
            raise TraceError(f"the marker {marker.name} never rises")
        spans = zip_longest(places[::2], places[1::2], fillvalue=part.stop)
        pulses.append(slice(*map(int, max(spans, key=lambda span: span[1] - span[0]))))
    return pulses


class Metered(Captured):
    def __init__(
        self, request: Request, board: Board, meter: Meter, channel: str | None, runs: int
    ) -> None:
        super().__init__(channel, meter.marker)
        self._subject = OnBoard(request, board, controls.COPY)
        self.labels = self._subject.labels
        wiring = {"meter": meter.identity, "marker": meter.marker, "channel": channel}
        self.setup = self._subject.setup | wiring
        self._meter, self._runs = meter, runs

    def blocks(self, seed: int, done: int) -> Iterator[Block]:
        self._subject.start(seed)
        for size, rng in course.block_sizes(seed, done, self._runs, _BLOCK_RUNS):
            labels = interleaved(size, rng)
            traces = [self._capture(call) for call in self._subject.calls(labels, rng)]
            shortest = min(trace.shape[1] for trace in traces)
            yield np.concatenate([trace[:, :shortest] for trace in traces]), labels

    def _capture(self, call: Callable[[], Measurement]) -> NDArray[Any]:
        for _ in range(ATTEMPTS):
            try:
                self._meter.arm()
                if (result := call()).status == table.OK:
                    return self._cut(self._meter.fetch(timeout_s=_TRIGGER_WAIT_S))[0]
                cause = f"{result.status}: {result.detail}"
            except (MeterError, TraceError, InvalidInput) as error:
                cause = str(error)
        raise MeterError(f"a run gave no trace in {ATTEMPTS} attempts: {cause}")
