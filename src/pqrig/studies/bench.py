"""Benchmarks KEMs and signature schemes."""

import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from typing import Any

from pqrig.boards.board import Board
from pqrig.errors import Caution, InvalidInput
from pqrig.paths import StrPath
from pqrig.results import provenance
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run
from pqrig.studies import bench_board, host_case
from pqrig.studies.batch_workloads import has_batch_call
from pqrig.studies.bench_energy import EnergyOptions, require_hardware
from pqrig.studies.bench_plan import Plan
from pqrig.studies.modelled_energy import EnergyModel, parameters_of, setup_of, with_model
from pqrig.studies.stopping import Stopping
from pqrig.studies.sweep import ANNOTATIONS, Progress, sweep
from pqrig.studies.workloads import Workload
from pqrig.traces.meters.meter import Meter
from pqrig.traces.quantities import Quantity
from pqrig.traces.trace import Trace


def bench(
    *names: str | Iterable[str],
    backend: str | Iterable[str] = "auto",
    operation: str | Iterable[str] | None = None,
    keys: str | Iterable[str] | None = None,
    message_bytes: int | Iterable[int] = 32,
    batch: int | Iterable[int] | None = None,
    board: Board | StrPath | None = None,
    profile: str | Iterable[str] | None = None,
    baud: int | None = None,
    meter: Meter | str | None = None,
    marker: str | None = None,
    marker_level: Quantity | None = None,
    power: bool = False,
    channel: str | None = None,
    shunt: Quantity | None = None,
    supply: Quantity | None = None,
    gain: Quantity | None = None,
    zero: Trace | StrPath | None = None,
    shunt_tolerance: Quantity | None = None,
    supply_tolerance: Quantity | None = None,
    gain_tolerance: Quantity | None = None,
    offset_tolerance: Quantity | None = None,
    current: Quantity | None = None,
    clock: Quantity | None = None,
    runs: int | None = None,
    precision: float | str | None = None,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Measure each operation of the algorithms with these names or globs, here or on a board.

    With no names, it measures ML-KEM, Saber and ML-DSA. `backend` may be "all". Each case gets
    `runs` samples or, with a `precision` such as "2%", as many as fix its mean that well. With
    neither it gets 1,000, or fewer if they would take over a second. `out` is a directory to
    record in, and `progress` is called with (done, total). With `batch`, it measures the batch
    calls with that many items, and each row is a time per item.

    `board` is an open `Board`, or what `open_board` takes. There each case gets 30 samples by
    default, in each `profile`: "fast" (the default), "small" or both. On "rtl", which is slow and
    has no noise, all but ML-DSA's signing get 3.

    `meter` is an open `Meter`, or an address for `open_meter`, and adds each board run's measured
    energy; `channel` to `offset_tolerance` describe its wiring, as for `pqrig.energy`. Without one,
    `current` and `supply` give a modelled energy, at a stated `clock` if the board tells no time.
    """
    given = locals()
    energy = EnergyOptions(**{field.name: given[field.name] for field in fields(EnergyOptions)})
    draw = energy.draw
    plan = Plan.from_options(
        names,
        backend,
        operation,
        keys,
        message_bytes,
        profile,
        is_on_board=board is not None,
        batch=batch,
    )
    is_default = runs is None and precision is None
    if board is not None and is_default:
        runs = bench_board.DEFAULT_RUNS
    stopping = Stopping.from_options(runs, precision)
    if board is None and baud is not None:
        raise InvalidInput("only a board has a baud rate: name one with --board")
    shared: dict[str, Any] = {"out": out, "resume": resume, "seed": seed, "progress": progress}
    with energy.metering(board) as metering:
        if board is None:
            model = None if draw is None else EnergyModel.of(draw, clock, None)
            run = _bench_host(plan, stopping, model=model, **shared)
        else:
            with bench_board.opened(board, baud) as opened:
                if metering is not None:
                    require_hardware(opened)
                model = None if draw is None else EnergyModel.of(draw, clock, opened.info)
                run = bench_board.bench_board(
                    opened,
                    plan,
                    stopping,
                    is_default=is_default,
                    meter=metering,
                    model=model,
                    **shared,
                )
    _warn_of_failures(run)
    return run


def _bench_host(
    plan: Plan,
    stopping: Stopping,
    *,
    out: StrPath | None,
    resume: bool,
    seed: int | None,
    progress: Progress | None,
    model: EnergyModel | None,
) -> Run:
    schemes, skipped = plan.host_schemes()
    cases = [
        host_case.HostCase(workload, operation, keys, message_bytes, batch)
        for workload in (Workload(scheme, max(plan.batches, default=0)) for scheme in schemes)
        for operation, keys, message_bytes in plan.variants(workload.scheme)
        for batch in plan.batches or [0]
        if not batch or has_batch_call(workload.scheme, operation, keys)
    ]
    if not cases:
        raise plan.nothing_to_do()
    builds = {f"{s.name} on {s.backend}": host_case.build_of(s.backend) for s in schemes}
    with Recorder(
        out,
        plan={"study": "bench", **asdict(plan), **asdict(stopping)},
        setup={"builds": builds, **setup_of(model)},
        parameters={
            **host_case.PARAMETERS,
            **({"batch": int} if plan.batches else {}),
            **parameters_of(model),
        },
        annotations=ANNOTATIONS,
        seed=seed,
        resume=resume,
    ) as recorder:
        recorder.note(skipped=skipped, timer_overhead_s=host_case.timer_overhead_s())
        with _watching_for_other_work(recorder):
            sweep(with_model(cases, model), recorder, stopping, progress)
    return recorder.run()


@contextmanager
def _watching_for_other_work(recorder: Recorder) -> Iterator[None]:
    """A sample during which the system ran something else includes that time."""
    wall_s, cpu_s = time.perf_counter(), time.thread_time()
    yield
    wall_s, cpu_s = time.perf_counter() - wall_s, time.thread_time() - cpu_s
    if wall_s < 1:  # too short to tell
        return
    # A resumed run keeps the samples of its busiest part.
    recorder.note(cpu_share=min(round(cpu_s / wall_s, 3), recorder.meta.get("cpu_share", 1.0)))
    if message := provenance.busy_message(recorder.meta):
        warnings.warn(message, Caution, stacklevel=5)


def _warn_of_failures(run: Run) -> None:
    failed = run.samples[run.samples["value"].isna()]
    if not failed.empty:
        first = failed.iloc[0]
        message = (
            f"{len(failed)} of {len(run.samples)} rows failed, the first in {first['subject']}"
            f" {first['operation']} on {first['backend']}: {first['status']}"
        )
        warnings.warn(message, Caution, stacklevel=3)
