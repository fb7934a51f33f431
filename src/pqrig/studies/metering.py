"""Works a meter around each run of a board, and gives that run's energy or why it has none."""

import hashlib
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from pqrig.boards.measurement import Measurement
from pqrig.errors import Caution, MeterError, TraceError
from pqrig.paths import StrPath
from pqrig.results import table
from pqrig.results.recorder import Recorder
from pqrig.studies.board_case import rows_of
from pqrig.studies.energy_match import OVERHEAD_S, TOLERANCE
from pqrig.studies.sweep import Observation
from pqrig.traces.integration import MISSING, Integral, integrate
from pqrig.traces.meters.folder import Folder
from pqrig.traces.meters.meter import Meter, MissedTrigger
from pqrig.traces.meters.ppk2 import UNPLACED_LOSS
from pqrig.traces.trace import Trace
from pqrig.traces.units import show
from pqrig.traces.windows import WindowRule
from pqrig.traces.wiring import Wiring, load_of

ANNOTATIONS: Mapping[str, type] = {
    "attempts": int,
    "trace": str,
    table.UNCERTAINTY: float,
    table.SYSTEMATIC: float,
}
# There is no energy above idle: around its pulse the board is busy with the link and its stack.
_METRICS = {"energy": "J", "duration": "s", "mean_current": "A", "peak_current": "A"}
_TRACES = "traces"
_ATTEMPTS = 3
_HOPELESS_SAMPLES = 3
_TRIGGER_WAIT_S = 2.0  # the pulse is over by the time that the board answers


class Cause(StrEnum):
    """The `status` of a run that has no energy."""

    MISSED = "missed trigger"
    METER = "meter error"
    LOST = MISSING
    SEVERAL = "several pulses"
    DURATION = "wrong duration"
    CUT_OFF = "pulse cut off"


class _NoEnergy(Exception):
    def __init__(self, cause: Cause, detail: str) -> None:
        self.cause, self.detail = cause, detail


class Metering:
    """A `board_case.Observer`. A retry repeats the same inputs, so it favours no kind of run."""

    def __init__(self, meter: Meter, wiring: Wiring) -> None:
        assumed = ""
        if wiring.gain_tolerance is None:
            wiring = replace(wiring, gain_tolerance=f"{meter.tolerance:%}")
            assumed = " The gain's tolerance is assumed: give your meter's with --gain-tolerance."
        self._meter, self._wiring = meter, wiring
        self._rule = WindowRule(marker=meter.marker, polarity="high")
        # A wiring that cannot work is refused before a run directory records it.
        blank = {name: np.zeros(2) for name in meter.units}
        load = load_of(Trace.from_arrays(blank, units=meter.units, interval_s=1), wiring)
        self._budget = load.budget + assumed
        self._folder: Folder | None = None
        self._said: dict[str, str] = {}
        self._blind_samples = 0

    def setup(self) -> dict[str, Any]:
        """What must not change on resuming. The address may."""
        wiring = self._wiring.describe()
        if self._wiring.zero is not None:
            values = b"".join(channel.values.tobytes() for channel in self._wiring.zero.channels)
            wiring["zero"] = hashlib.sha256(values).hexdigest()[:16]
        return {"meter": self._meter.identity, "marker": self._meter.marker, "wiring": wiring}

    def begin(self, recorder: Recorder, out: StrPath | None) -> None:
        self._recorder = recorder
        self._folder = None if out is None else Folder(Path(out, _TRACES))
        recorder.note(meter_address=self._meter.address, error_budget=self._budget)

    def __call__(self, measure: Callable[[], Measurement]) -> Observation:
        for attempt in range(1, _ATTEMPTS + 1):
            self._arm()
            result = measure()
            shared = {"origin": result.info.origin, "retries": result.retries, "attempts": attempt}
            if result.status != table.OK:
                return _with_failed_rows(result, shared, result.status, result.detail)
            try:
                trace = self._fetch()
                if self._folder is not None:
                    shared["trace"] = f"{_TRACES}/{self._folder.save(trace).name}"
                rows = self._rows(trace, result)
            except _NoEnergy as error:
                failure = error
                if failure.cause is Cause.CUT_OFF:  # as it would be again
                    break
            else:
                self._blind_samples = 0
                return [*rows_of(result), *(shared | row for row in rows)]
        is_blind = failure.cause in (Cause.MISSED, Cause.METER)
        self._blind_samples = self._blind_samples + 1 if is_blind else 0
        if self._blind_samples == _HOPELESS_SAMPLES:
            raise MeterError(
                f"the meter caught none of the last {_HOPELESS_SAMPLES * _ATTEMPTS} runs:"
                f" {failure.detail}"
            )
        self._warn_once(f"a run has no energy: {failure.cause}: {failure.detail}")
        return _with_failed_rows(result, shared, failure.cause.value, failure.detail)

    def _arm(self) -> None:
        """A second try reconnects. A meter that fails that too ends the benchmark."""
        try:
            self._meter.arm()
        except MeterError:
            self._meter.arm()

    def _fetch(self) -> Trace:
        try:
            return self._meter.fetch(timeout_s=_TRIGGER_WAIT_S)
        except MeterError as error:
            cause = Cause.MISSED if isinstance(error, MissedTrigger) else Cause.METER
            raise _NoEnergy(cause, str(error)) from error

    def _rows(self, trace: Trace, result: Measurement) -> list[dict[Any, Any]]:
        if lost_s := trace.meta.get(UNPLACED_LOSS):
            raise _NoEnergy(Cause.LOST, f"{show(lost_s, 's')} were lost, perhaps in the pulse")
        try:
            integral = integrate(trace, self._wiring, self._rule, idle=0.0)
        except TraceError as error:
            raise _NoEnergy(Cause.MISSED, str(error)) from error
        _check_window(integral, trace, result.metrics.get("time"))
        if "time" not in result.metrics:
            self._warn_once("the board tells no time, so no pulse's duration is checked")
        for warning in (*trace.warnings, *integral.warnings):
            self._warn_once(warning)
        rows = integral.rows[integral.rows["metric"].isin(_METRICS)]
        return rows.drop(columns=["window", "start_s"]).to_dict("records")

    def _warn_once(self, message: str) -> None:
        kind = re.sub(r"[-\d.,]+( \S+)?", "", message)  # without its figures
        if kind not in self._said:
            self._said[kind] = message
            earlier = self._recorder.meta.get("warnings", [])
            self._recorder.note(warnings=list(dict.fromkeys([*earlier, message])))
            warnings.warn(message, Caution, stacklevel=2)


def _check_window(integral: Integral, trace: Trace, time_s: float | None) -> None:
    """The trace must hold one whole pulse, as long as the board says that it ran."""
    windows = integral.windows
    if (pulses := len(windows) + len(windows.partial)) > 1:
        raise _NoEnergy(Cause.SEVERAL, f"the marker pulsed {pulses} times in one run")
    if not pulses:
        raise _NoEnergy(Cause.MISSED, "the capture holds no pulse")
    if windows.partial:
        of = f" of {show(time_s, 's')}" if time_s else ""
        raise _NoEnergy(
            Cause.CUT_OFF,
            f"the pulse{of} does not fit the capture of {show(trace.duration_s, 's')}: slow the"
            " timebase or move the trigger, as a mean without the longest runs is too low",
        )
    if (integral.rows["status"] == MISSING).any():
        raise _NoEnergy(Cause.LOST, "the meter lost samples during the pulse")
    seen_s = float(windows.end_s[0] - windows.start_s[0])
    slack_s = 2 * windows.resolution_s + OVERHEAD_S
    if time_s is not None and abs(seen_s - time_s) > TOLERANCE * time_s + slack_s:
        raise _NoEnergy(
            Cause.DURATION,
            f"the pulse lasted {show(seen_s, 's')} and the board counted {show(time_s, 's')}:"
            " check the marker, and the clock that the firmware states",
        )


def _with_failed_rows(
    result: Measurement, shared: Mapping[str, Any], status: str, detail: str
) -> Observation:
    failed = {**shared, "status": status, "detail": detail}
    own = ({"metric": metric, "unit": unit, **failed} for metric, unit in _METRICS.items())
    return [*rows_of(result), *own]
