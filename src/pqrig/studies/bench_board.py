"""The benchmark on a board."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict

from pqrig.boards.board import Board
from pqrig.boards.connect import open_board
from pqrig.boards.info import Implementation
from pqrig.boards.measurement import Measurement
from pqrig.errors import Caution, InvalidInput, Unsupported
from pqrig.paths import StrPath
from pqrig.results import table
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run
from pqrig.schemes import registry
from pqrig.studies import board_case, metering
from pqrig.studies.bench_plan import Plan, grouped
from pqrig.studies.board_case import BoardCase, Observer
from pqrig.studies.modelled_energy import EnergyModel, parameters_of, setup_of, with_model
from pqrig.studies.stopping import Stopping
from pqrig.studies.sweep import ANNOTATIONS, Observation, Progress, sweep

DEFAULT_RUNS = 30
# A simulation of every cycle is slow, and has no noise to average out. Only ML-DSA's signing, which
# repeats until it succeeds, varies by more than a few percent with its inputs.
STEADY_RUNS = 3


def opened(board: Board | StrPath, baud: int | None = None) -> AbstractContextManager[Board]:
    """A board given by name is closed afterwards; one that was already open stays open."""
    if not isinstance(board, Board):
        return open_board(board) if baud is None else open_board(board, baud=baud)
    if baud is not None:
        raise InvalidInput(f"{board.name} is already open: give the baud rate to open_board")
    return nullcontext(board)


def bench_board(
    board: Board,
    plan: Plan,
    stopping: Stopping,
    *,
    out: StrPath | None,
    resume: bool,
    seed: int | None,
    progress: Progress | None,
    is_default: bool = False,
    meter: metering.Metering | None = None,
    model: EnergyModel | None = None,
) -> Run:
    cases, skipped = board_cases(board, plan, announcing_faults(meter or board_case.board_alone))
    energy_setup = meter.setup() if meter else setup_of(model)
    metered = metering.ANNOTATIONS if meter else {}
    rules, fewer = [stopping] * len(cases), {}
    if is_default and board.info.is_emulated and board.info.counter_unit == "cycles":
        rules = [stopping if _loops(case) else Stopping(runs=STEADY_RUNS) for case in cases]
        fewer = {"steady_runs": STEADY_RUNS}
    with Recorder(
        out,
        plan={"study": "bench", **asdict(plan), **asdict(stopping), **fewer},
        setup={"board": board_case.board_setup(board.info), **energy_setup},
        parameters={**board_case.PARAMETERS, **parameters_of(model)},
        annotations={**ANNOTATIONS, **board_case.ANNOTATIONS, **metered},
        seed=seed,
        resume=resume,
    ) as recorder:
        recorder.note(port=board.name, skipped=skipped)
        if meter is not None:
            meter.begin(recorder, out)
        paired = ("profile", "backend")
        sweep(with_model(cases, model), recorder, rules, progress, same_inputs_across=paired)
    return recorder.run()


def board_cases(board: Board, plan: Plan, observer: Observer) -> tuple[list[BoardCase], list[str]]:
    """The cases that this board can run, and why it cannot run the others, which it warns of."""
    cases: list[BoardCase] = []
    skipped: list[tuple[str, str]] = []
    for entry in _implementations(board, plan, lambda *reason: skipped.append(reason)):
        variants = list(plan.variants(registry.scheme(entry.name)))
        if lacking := {asked: None for asked, *_ in variants if asked not in entry.operations}:
            reason = (
                f"{entry.name} on {board.name} has no {' or '.join(lacking)},"
                f" only {', '.join(entry.operations)}"
            )
            skipped.append((entry.name, reason))
        cases += [
            BoardCase(board, entry, operation, message_bytes, observer)
            for operation, _, message_bytes in variants
            if operation in entry.operations
        ]
    reasons = grouped(skipped)
    if not cases:
        raise Unsupported("; ".join(reasons)) if reasons else plan.nothing_to_do()
    longest = max(case.labels["message_bytes"] or 0 for case in cases)
    if longest > board.info.max_message_bytes:
        raise InvalidInput(
            f"{board.name} takes messages of up to {board.info.max_message_bytes} bytes,"
            f" not {longest}"
        )
    for reason in reasons:
        warnings.warn(f"skipped: {reason}", Caution, stacklevel=4)
    return cases, reasons


def announcing_faults(observer: Observer) -> Observer:
    """Warns at once of the first failure of each kind, since a sweep may go on for hours."""
    seen = {table.OK}

    def observe(measure: Callable[[], Measurement]) -> Observation:
        rows = observer(measure)
        if (status := rows[0]["status"]) not in seen:
            seen.add(status)
            warnings.warn(f"a run failed: {status}: {rows[0]['detail']}", Caution, stacklevel=2)
        return rows

    return observe


def _loops(case: BoardCase) -> bool:
    return case.labels["operation"] == "sign" and "ML-DSA" in case.labels["subject"]


def _implementations(
    board: Board, plan: Plan, skip: Callable[[str, str], None]
) -> Iterator[Implementation]:
    for name in plan.names:
        for backend in _backends(board, name, plan.backends):
            for profile in plan.profiles:
                try:
                    yield board.implementation(name, profile=profile, backend=backend)
                except Unsupported as error:
                    skip(name, str(error))


def _backends(board: Board, name: str, asked: Sequence[str]) -> list[str]:
    offered = [entry.backend for entry in board.info.implementations if entry.name == name]
    meanings = {"auto": ["portable"], "all": offered or ["portable"]}
    return list(dict.fromkeys(each for word in asked for each in meanings.get(word, [word])))
