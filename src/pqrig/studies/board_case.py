"""Samples one operation on a board."""

import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from pqrig.boards.board import Board
from pqrig.boards.info import BoardInfo, Implementation
from pqrig.boards.measurement import Measurement
from pqrig.results import provenance
from pqrig.studies.sweep import Observation

PARAMETERS: Mapping[str, type] = {"profile": str, "keys": str, "message_bytes": int}
ANNOTATIONS: Mapping[str, type] = {"retries": int, "detail": str}

# Given a call that runs the operation once, it makes that call and returns the sample's rows.
# One that works an instrument around the call adds its rows after those of `rows_of`.
Observer = Callable[[Callable[[], Measurement]], Observation]


def rows_of(result: Measurement) -> list[dict[str, Any]]:
    """A row for each of the board's metrics, the counter's first. A failed run fails them all."""
    shared = {
        "origin": result.info.origin,
        "status": result.status,
        "retries": result.retries,
        "detail": result.detail,
    }
    return [
        {"metric": metric, "value": result.metrics.get(metric), "unit": unit, **shared}
        for metric, unit in result.info.metrics.items()
    ]


def board_alone(measure: Callable[[], Measurement]) -> Observation:
    return rows_of(measure())


def board_labels(info: BoardInfo) -> dict[str, Any]:
    """The columns that keep rows of different chips, clocks and builds apart."""
    build = {name: getattr(info, name) for name in ("flags", "source_hash", "firmware_hash")}
    return {
        "target": info.target,
        "device": info.chip,
        "clock_hz": info.clock_hz,
        "build": provenance.build_label(info.compiler, build),
    }


def board_setup(info: BoardInfo) -> dict[str, Any]:
    """What must not change on resuming. The port's name may: it often does after unplugging."""
    return {name: value for name, value in asdict(info).items() if name != "implementations"}


class BoardCase:
    """One operation of one of a board's implementations, on new inputs each time."""

    largest_block = 1

    def __init__(
        self,
        board: Board,
        entry: Implementation,
        operation: str,
        message_bytes: int | None,
        observer: Observer = board_alone,
    ) -> None:
        self._observer = observer
        self._measure = partial(
            board.measure,
            entry.name,
            operation,
            profile=entry.profile,
            backend=entry.backend,
            message_bytes=message_bytes or 0,
        )
        self.labels: dict[str, Any] = {
            "subject": entry.name,
            "operation": operation,
            "backend": entry.backend,
            **board_labels(board.info),
            "profile": entry.profile,
            "keys": "fresh",
            "message_bytes": message_bytes,
        }

    def take(self, count: int, rng: random.Random) -> Iterator[Observation]:
        for _ in range(count):
            yield self._observer(partial(self._measure, seed=rng.randbytes(32)))
