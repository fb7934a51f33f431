"""The power test: TVLA (Goodwill, Jun, Jaffe and Rohatgi 2011)."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqrig.boards.board import Board
from pqrig.boards.emulators import esp32c3
from pqrig.boards.emulators.probe import open_probe
from pqrig.errors import InvalidInput, Unsupported
from pqrig.paths import StrPath
from pqrig.results import table
from pqrig.results.run import Run
from pqrig.studies import bench_board
from pqrig.studies.leakage import captures, course, model, stored
from pqrig.studies.leakage.stored import Traces
from pqrig.studies.leakage.subjects import Request
from pqrig.studies.sweep import Progress
from pqrig.traces.meters.connect import open_meter
from pqrig.traces.meters.meter import Meter
from pqrig.traces.quantities import Quantity, parse_positive
from pqrig.traces.reading import read_trace

_RUNNING = ("vary", "backend", "board", "profile", "control", "runs")
_OPENING = ("marker", "marker_level", "supply", "power")
_FILES = ("fixed", "random", "traces", "labels")
# The options that each source of traces takes.
_OPTIONS = {
    "files": (*_FILES, "channel", "marker", "interval_s", "unit", "origin"),
    "a meter": (*_RUNNING, "meter", "baud", "channel", *_OPENING),
    "an open meter": (*_RUNNING, "meter", "baud", "channel"),
    "the model": (*_RUNNING, "noise"),
}


def leakage_power(
    name: str | None = None,
    *,
    operation: str | None = None,
    vary: str | None = None,
    backend: str | None = None,
    board: Board | StrPath | None = None,
    profile: str | None = None,
    baud: int | None = None,
    control: bool = False,
    runs: int | None = None,
    noise: float | None = None,
    meter: Meter | str | None = None,
    channel: str | None = None,
    marker: str | None = None,
    marker_level: Quantity | None = None,
    supply: Quantity | None = None,
    power: bool = False,
    fixed: Traces | None = None,
    random: Traces | None = None,
    traces: Traces | None = None,
    labels: NDArray[Any] | StrPath | Iterable[int] | None = None,
    interval_s: float | None = None,
    unit: str | None = None,
    origin: str | None = None,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Test whether power depends on a secret. `run.meta["detected"]` is the verdict.

    By default the traces are modelled: on the emulated ESP32-C3, each instruction draws the Hamming
    weight of its result, with Gaussian `noise` of 1 bit. With a `meter` and a `board` they are
    measured, on `channel` while `marker` is high. `name` to `runs` are as for `leakage_timing`, and
    `control` copies a secret, once as it is and once masked.

    Traces that exist already are given as `fixed` and `random`, or as `traces` with `labels` that
    are 1 for fixed. Each is an array with a trace in each row, a `Trace`, a .npy or trace file, a
    directory, a glob, or a list of those. `name` and `operation` then only label the rows, as does
    `origin`: by default a `Trace`'s own, and "measured" for an array.
    """
    options = dict(locals())
    given = [key for key, value in options.items() if value is not None and value is not False]
    way = (
        "the model" if meter is None else "an open meter" if isinstance(meter, Meter) else "a meter"
    )
    way = "files" if set(_FILES) & set(given) else way
    for key in given:
        if key not in _OPTIONS[way] and any(key in taken for taken in _OPTIONS.values()):
            flag = key.removesuffix("_s").replace("_", "-")
            raise InvalidInput(f"--{flag} does not apply to traces from {way}")
    conduct = partial(course.conduct, out=out, resume=resume, seed=seed, progress=progress)
    if way == "files":
        return conduct(_stored(options), None)
    request = Request(
        name=name,
        operation=operation,
        vary=vary,
        backend=backend or "auto",
        profile=profile,
        control=control,
    )
    if meter is None:
        if board is not None and str(board).strip().lower() != esp32c3.NAME:
            raise InvalidInput(
                f"only the board named {esp32c3.NAME} has a model of its power: give a --meter"
            )
        runs = course.checked_runs(runs, model.CONTROL_RUNS if control else model.RUNS)
        noise = parse_positive(
            model.NOISE_BITS if noise is None else noise, "", "the noise", or_zero=True
        )
        with open_probe() as probe:
            return conduct(model.Modelled(request, probe, runs, noise), runs)
    runs = course.checked_runs(runs, captures.RUNS)
    if board is None or (meter.marker if isinstance(meter, Meter) else marker) is None:
        raise InvalidInput(
            "a meter needs a --board, and the input that its trigger pin is wired to, as in"
            " --marker CH2"
        )
    with ExitStack() as stack:
        if not isinstance(meter, Meter):  # ahead of the board, which a PPK2 may power
            opening = {key: options[key] for key in _OPENING}
            meter = stack.enter_context(open_meter(meter, channels=channel or (), **opening))
        opened = stack.enter_context(bench_board.opened(board, baud))
        if opened.info.is_emulated:
            raise Unsupported(f"{opened.name} is emulated, so no meter can measure its power")
        return conduct(captures.Metered(request, opened, meter, channel, runs), runs)


def _stored(options: dict[str, Any]) -> stored.Stored:
    fixed, random, traces, labels = (options[key] for key in _FILES)
    given = [key for key in _FILES if options[key] is not None]
    if given == ["fixed", "random"]:
        groups = [(fixed, np.array(True)), (random, np.array(False))]
    elif given == ["traces", "labels"]:
        groups = [(traces, stored.read_labels(labels))]
    else:
        raise InvalidInput("give either --fixed and --random, or --traces and --labels")
    columns = {"subject": options["name"] or "traces", "operation": options["operation"] or ""}
    if options["origin"] is not None:
        table.check_origin(options["origin"])
        columns["origin"] = options["origin"]
    return stored.Stored(
        groups,
        labels=columns,
        channel=options["channel"],
        marker=options["marker"],
        reader=partial(read_trace, interval_s=options["interval_s"], unit=options["unit"]),
    )
