"""The timing test, after Reparaz, Balasch and Verbauwhede (2017)."""

from collections.abc import Iterator
from contextlib import nullcontext

import numpy as np

from pqrig.boards import controls
from pqrig.boards.board import Board
from pqrig.errors import InvalidInput
from pqrig.paths import StrPath
from pqrig.results import units
from pqrig.results.run import Run
from pqrig.studies import bench_board
from pqrig.studies.arguments import whole_number
from pqrig.studies.leakage import course
from pqrig.studies.leakage.course import Block, Details, Source
from pqrig.studies.leakage.subjects import OnBoard, OnHost, Request, interleaved
from pqrig.studies.leakage.tvla import Floats, Tvla
from pqrig.studies.sweep import Progress

HOST_RUNS, BOARD_RUNS, COUNTED_RUNS = 100_000, 2000, 64
MAX_BATCH = 1024

_BLOCK_RUNS = 64
# Interrupts give times a long tail. Each of these shares of a block keeps its times, and the
# rest are capped.
_KEPT = (0.5, 0.9, 1.0)
_REPORTED = _KEPT.index(0.9)


def leakage_timing(
    name: str | None = None,
    *,
    operation: str | None = None,
    vary: str | None = None,
    backend: str = "auto",
    batch: int | None = None,
    board: Board | StrPath | None = None,
    profile: str | None = None,
    baud: int | None = None,
    control: bool = False,
    runs: int | None = None,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Test whether an operation's time depends on a secret. `run.meta["detected"]` is the verdict.

    `operation` is by default "decaps" or "sign". `vary` is what differs between the two classes:
    "key", "message", "rejection", or "nothing" to check for false alarms. With `batch`, each run is
    a batch call on that many items. `control` runs a leaky comparison in the algorithm's place.

    `runs` counts both classes: by default 100,000 here, 2,000 on a `board`, and 64 on an emulator
    that counts exactly. The other options are those of `pqrig.bench`.
    """
    request = Request(
        name=name, operation=operation, vary=vary, backend=backend, profile=profile, control=control
    )
    if batch is not None:
        batch = whole_number(batch, "batch", least=1, most=MAX_BATCH)
        if board is not None:
            raise InvalidInput("a board has no batch calls")
    if board is None and baud is not None:
        raise InvalidInput("only a board has a baud rate: name one with --board")
    with nullcontext() if board is None else bench_board.opened(board, baud) as opened:
        if opened is None:
            source = _Times(OnHost(request, batch), course.checked_runs(runs, HOST_RUNS), "s", 1e-9)
        else:
            is_exact = opened.info.is_emulated and opened.info.counter_unit != "nanoseconds"
            runs = course.checked_runs(runs, COUNTED_RUNS if is_exact else BOARD_RUNS)
            unit = next(iter(opened.info.metrics.values()))
            source = _Times(OnBoard(request, opened, controls.COMPARE), runs, unit, 1.0)
        return course.conduct(
            source, source.runs, out=out, resume=resume, seed=seed, progress=progress
        )


class _Times(Source):
    kind = "timing"

    def __init__(self, subject: OnHost | OnBoard, runs: int, unit: str, tick: float) -> None:
        self.labels, self.setup, self.runs = subject.labels, subject.setup, runs
        self._subject, self._unit, self._tick = subject, unit, tick

    def blocks(self, seed: int, done: int) -> Iterator[Block]:
        self._subject.start(seed)
        for size, rng in course.block_sizes(seed, done, self.runs, _BLOCK_RUNS):
            labels = interleaved(size, rng)
            yield _as_traces(np.array(self._subject.times(labels, rng), float)), labels

    def details(self, test: Tvla, strengths: Floats) -> Details:
        difference, error = (self._tick * each[_REPORTED].item() for each in test._contrast(1))
        resolution = test.threshold * error
        rows = [
            {"metric": "difference", "value": difference, "unit": self._unit},
            {"metric": "resolution", "value": resolution, "unit": self._unit},
        ]
        if not difference and not error:
            is_constant = not test._contrast(1)[1].any()
            return Details(rows=rows, remark="Every run took equally long." * is_constant)
        unit, size = units.friendly(max(abs(difference), resolution), self._unit)
        remark = (
            f"The classes' means differ by {units.digits(difference / size, 2)} {unit}, where"
            f" {units.digits(resolution / size, 2)} {unit} would reach the threshold."
        )
        return Details(rows=rows, remark=remark)


def _as_traces(times: Floats) -> Floats:
    """Each time under each cap, and its rank, which a disturbed block cannot outweigh.

    All of this ignores the labels, so it cannot set the classes apart.
    """
    ordered = np.sort(times)
    caps = ordered[[int(share * (len(times) - 1)) for share in _KEPT]]
    ranks = np.searchsorted(ordered, times, "left") + np.searchsorted(ordered, times, "right")
    traces = np.column_stack([np.minimum(times[:, None], caps) - caps[0], ranks])
    centred: Floats = traces - traces.mean(axis=0)
    return centred
