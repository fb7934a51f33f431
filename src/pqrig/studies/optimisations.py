"""What each of the three optimisations of Do and Dinh 2026 buys, by building without it."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import asdict

from pqrig.boards.connect import open_study_board
from pqrig.errors import InvalidInput, Unsupported
from pqrig.paths import StrPath
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run
from pqrig.schemes import registry
from pqrig.studies import board_case
from pqrig.studies.bench_plan import Plan
from pqrig.studies.board_case import BoardCase
from pqrig.studies.stopping import Stopping
from pqrig.studies.sweep import ANNOTATIONS, Progress, sweep

# The `without` of each build's rows, and its switches.
BUILDS = {
    "nothing": (),
    "Barrett": ("division",),
    "reuse": ("no_reuse",),
    "scopes": ("wide_scopes",),
    "all three": ("division", "no_reuse", "wide_scopes"),
}
_FAMILIES = ("ML-KEM-", "ML-DSA-")


def optimisations(
    *,
    names: str | Iterable[str] = ("ML-KEM-512", "ML-DSA-44"),
    emulator: str = "emu:esp32c3",
    without: Sequence[str] = tuple(BUILDS),
    runs: int = 30,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Every build runs the `small` profile on the same inputs. The whole one is always there."""
    plan = Plan.from_options([names], "auto", None, None, 32, "small", is_on_board=True)
    if others := [name for name in plan.names if not name.startswith(_FAMILIES)]:
        raise Unsupported(f"names: only ML-KEM and ML-DSA have such builds, and not {others[0]}")
    if unknown := set(without) - set(BUILDS):
        raise InvalidInput(f"without: give any of {', '.join(BUILDS)}, not {min(unknown)!r}")
    builds = {name: BUILDS[name] for name in BUILDS if name == "nothing" or name in without}
    stopping = Stopping.from_options(runs, None)
    with ExitStack() as stack:
        cases, setup = [], {}
        for lacking, switches in builds.items():
            board = stack.enter_context(open_study_board(emulator, switches))
            setup[lacking] = board_case.board_setup(board.info)
            for name in plan.names:
                entry = board.implementation(name, profile="small")
                for operation, _, message_bytes in plan.variants(registry.scheme(name)):
                    cases.append(BoardCase(board, entry, operation, message_bytes))
                    cases[-1].labels["without"] = lacking
        with Recorder(
            out,
            plan={"study": "optimisations", "names": plan.names, **asdict(stopping)},
            setup={"boards": setup},
            parameters={**board_case.PARAMETERS, "without": str},
            annotations={**ANNOTATIONS, **board_case.ANNOTATIONS},
            seed=seed,
            resume=resume,
        ) as recorder:
            sweep(cases, recorder, stopping, progress, same_inputs_across=("without", "build"))
    return recorder.run()
