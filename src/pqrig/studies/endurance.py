"""A KEM and a signature scheme in turn on one board, to show whether it restarts or grows."""

import hashlib
from functools import partial
from typing import Any

import pandas as pd

from pqrig.boards.board import Board
from pqrig.paths import StrPath
from pqrig.results import table
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run
from pqrig.schemes import registry
from pqrig.studies import bench_board, board_case
from pqrig.studies.arguments import whole_number
from pqrig.studies.sweep import Progress

MAX_ROUNDS = 1_000_000


def checked_rounds(rounds: int) -> int:
    return whole_number(rounds, "rounds", least=2, most=MAX_ROUNDS)


def endurance(
    *,
    board: Board | StrPath,
    kem: str = "ML-KEM-512",
    signature: str = "ML-DSA-44",
    profile: str = "small",
    rounds: int = 1000,
    baud: int | None = None,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Each round runs every operation of both, alternating between them, over one link session.

    A restart ends that session and so fails a run, even if the board says nothing. Nobody watches
    the board during an interruption, so a resumed run keeps its rows and begins a new `attempt`.
    """
    rounds = checked_rounds(rounds)
    names = [registry.kem(kem).name, registry.signature(signature).name]
    observe = bench_board.announcing_faults(board_case.board_alone)
    with bench_board.opened(board, baud) as opened:
        entries = [opened.implementation(name, profile=profile) for name in names]
        turns = [(e, e.operations[i]) for i in range(3) for e in entries if i < len(e.operations)]
        with Recorder(
            out,
            plan={"study": "endurance", "names": names, "profile": profile, "rounds": rounds},
            setup={"board": board_case.board_setup(opened.info)},
            parameters={"profile": str, "attempt": int},
            annotations=board_case.ANNOTATIONS,
            seed=seed,
            resume=resume,
        ) as recorder:
            attempt = recorder.run().samples["attempt"].nunique() + 1
            shared: dict[str, Any] = {
                **board_case.board_labels(opened.info),
                "backend": entries[0].backend,
                "profile": entries[0].profile,
                "attempt": attempt,
            }
            for number in range(rounds):
                for entry, operation in turns:
                    place = f"{recorder.seed} {number} {entry.name} {operation}"
                    inputs = hashlib.sha256(place.encode()).digest()
                    run = partial(
                        opened.measure, entry.name, operation, profile=profile, seed=inputs
                    )
                    case = {"subject": entry.name, "operation": operation, "sample": number}
                    recorder.append({**shared, **case, **r} for r in observe(run))
                if progress is not None:
                    progress(number + 1, rounds)
            samples = recorder.run().samples
            whole = {"subject": " and ".join(names), "operation": "interleave", "sample": 0}
            recorder.append(
                {**shared, **whole, "origin": opened.info.origin, **row}
                for row in _verdict(samples[samples["attempt"] == attempt], rounds)
            )
    return recorder.run()


def _verdict(samples: pd.DataFrame, rounds: int) -> list[dict[str, Any]]:
    ram = samples[samples["metric"] == "ram"]
    failed = ram["status"] != table.OK
    is_spoilt = failed.groupby(ram["sample"]).any()
    longest = (~is_spoilt).groupby(is_spoilt.cumsum()).sum().max()
    early, late = (
        half.groupby(["subject", "operation"])["value"].max()
        for _, half in ram.groupby(ram["sample"] >= rounds // 2)
    )
    growth = (late - early).max(skipna=False)
    return [
        {"metric": "rounds", "value": rounds, "unit": ""},
        {"metric": "unbroken_rounds", "value": longest, "unit": ""},
        {"metric": "failed_runs", "value": failed.sum(), "unit": ""},
        {
            "metric": "ram_growth",
            "value": growth,
            "unit": "B",
            "status": table.OK if pd.notna(growth) else "too many failed runs to tell",
        },
    ]
