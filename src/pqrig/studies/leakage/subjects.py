"""What a test runs: an operation or a control, on the host or on a board."""

import gc
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqrig.boards import controls, jobs
from pqrig.boards.board import Board
from pqrig.boards.measurement import Measurement
from pqrig.errors import BoardError, InvalidInput
from pqrig.results import provenance, table
from pqrig.schemes import registry
from pqrig.schemes.binding import RANDOMNESS_BYTES
from pqrig.studies import board_case, host_case
from pqrig.studies.leakage import classes
from pqrig.studies.leakage.classes import KEY, NOTHING, Inputs

CONTROL = "control"
ATTEMPTS = 3
_COMPARED_BYTES = 1568  # ML-KEM-1024's ciphertext

Labels = NDArray[np.bool_]  # whether each run is of the fixed class


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options as a user gave them. A control takes the place of the algorithm."""

    name: str | None
    operation: str | None
    vary: str | None
    backend: str
    profile: str | None
    control: bool

    def __post_init__(self) -> None:
        if self.name is None and not self.control:
            raise InvalidInput("name an algorithm, such as ML-KEM-768, or give --control")

    @property
    def control_vary(self) -> str:
        return NOTHING if self.vary and classes.checked_vary(self.vary) == NOTHING else KEY


def interleaved(count: int, rng: np.random.Generator) -> Labels:
    """Half of each class in a random order, so that no drift can pass for a difference."""
    return rng.permutation(np.arange(count) % 2 == 0)


class OnHost:
    def __init__(self, request: Request, batch: int | None) -> None:
        if request.profile is not None:
            raise InvalidInput("only a board has a profile: name one with --board")
        self._batch = batch
        self.setup: dict[str, Any] = {}
        self.labels: dict[str, Any] = {
            "target": "host",
            "device": provenance.cpu_name(),
            "origin": "measured",
        }
        if request.control:
            self.labels |= {"subject": CONTROL, "operation": "compare"}
            self.labels["vary"] = request.control_vary
            return
        self._scheme = registry.scheme(request.name or "", request.backend)
        operation, vary = classes.choose(self._scheme, request.operation, request.vary)
        if batch and operation not in ("decaps", "sign"):
            raise InvalidInput(f"a batch is tested in decaps or sign, not in {operation}")
        self.labels |= {
            "subject": self._scheme.name,
            "operation": operation,
            "backend": self._scheme.backend,
            "build": host_case.build_of(self._scheme.backend),
            "vary": vary,
            **({"batch": batch} if batch else {}),
        }

    def start(self, seed: int) -> None:
        if self.labels["subject"] != CONTROL:
            operation, vary = self.labels["operation"], self.labels["vary"]
            self._classes = classes.make(self._scheme, operation, vary, seed)
            self._load: Callable[[bytes], Any] = partial(classes.load, self._scheme, operation)
            if not classes.has_many_keys(self._scheme, operation, vary):
                key = self._load(self._classes(True, 0).key)
                self._load = lambda _: key

    def times(self, labels: Labels, rng: np.random.Generator) -> list[float]:
        """In nanoseconds. Every input is made, and then copied, before the first run: one that was
        shared between runs would be quicker to fetch."""
        if self.labels["subject"] == CONTROL:
            return _time(self._comparisons(labels, rng))
        numbers = rng.integers(1 << 30, size=(len(labels), self._batch or 1)).tolist()
        chosen = [
            [self._classes(is_fixed, number) for number in items]
            for is_fixed, items in zip(labels.tolist(), numbers, strict=True)
        ]
        return _time([self._call(items) for items in chosen])

    def _call(self, items: Sequence[Inputs]) -> Callable[[], object]:
        operation, first = self.labels["operation"], items[0]
        if operation == "keygen":
            return partial(self._scheme.from_seed, _copy(first.key))
        key, coins = self._load(_copy(first.key)), first.randomness and _copy(first.randomness)
        if self._batch:
            rows = _rows([item.data for item in items])
            if operation == "decaps":
                return partial(key.decapsulate_many, rows)
            return partial(key.sign_many, rows, randomness=coins and _rows([coins] * len(items)))
        if operation == "encaps":
            return partial(key.encapsulate, randomness=coins)
        if operation == "decaps":
            return partial(key.decapsulate, _copy(first.data))
        return partial(key.sign, _copy(first.data), randomness=coins)

    def _comparisons(self, labels: Labels, rng: np.random.Generator) -> list[Callable[[], object]]:
        """`==` on bytes is memcmp, which stops at the first difference."""
        secrets = rng.integers(256, size=(len(labels), _COMPARED_BYTES), dtype=np.uint8)
        secrets[labels & (self.labels["vary"] != NOTHING)] = 0
        return [partial(row.tobytes().__eq__, bytes(_COMPARED_BYTES)) for row in secrets]


def _copy(data: bytes) -> bytes:
    return bytes(memoryview(data))


def _rows(items: Sequence[bytes]) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(items), np.uint8).reshape(len(items), -1).copy()


def _time(calls: Sequence[Callable[[], object]]) -> list[float]:
    clock = time.perf_counter_ns
    times: list[float] = []
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        for call in calls:
            start_ns = clock()
            call()
            times.append(clock() - start_ns)
    finally:
        if was_collecting:
            gc.enable()
    return times


class OnBoard:
    """`routine` is the control that suits the test."""

    def __init__(self, request: Request, board: Board, routine: str) -> None:
        self.board = board
        self.setup: dict[str, Any] = {"board": board_case.board_setup(board.info)}
        self.labels = {**board_case.board_labels(board.info), "origin": board.info.origin}
        if request.control:
            self.labels |= {"subject": CONTROL, "operation": routine, "vary": request.control_vary}
            return
        backend = "portable" if request.backend == "auto" else request.backend
        profile = request.profile or "fast"
        self._entry = board.implementation(request.name or "", profile=profile, backend=backend)
        self._host = registry.scheme(self._entry.name)
        operation, vary = classes.choose(self._host, request.operation, request.vary)
        board._require(self._entry, operation)
        self.labels |= {
            "subject": self._entry.name,
            "operation": operation,
            "backend": self._entry.backend,
            "profile": self._entry.profile,
            "vary": vary,
        }

    def start(self, seed: int) -> None:
        if self.labels["subject"] != CONTROL:
            operation, vary = self.labels["operation"], self.labels["vary"]
            self._classes = classes.make(self._host, operation, vary, seed)

    def calls(self, labels: Labels, rng: np.random.Generator) -> list[Callable[[], Measurement]]:
        """All are prepared first, so that the pause before a run does not depend on its class."""
        if self.labels["subject"] == CONTROL:
            is_zero = labels & (self.labels["vary"] != NOTHING)
            made = (controls.job(self.labels["operation"], each, rng.bytes) for each in is_zero)
            return [partial(self.board._measure_control, job) for job in made]
        chosen = (self._classes(each, int(rng.integers(1 << 30))) for each in labels.tolist())
        return [partial(self.board._measure, self._entry, self._job(each)) for each in chosen]

    def times(self, labels: Labels, rng: np.random.Generator) -> list[float]:
        """In the unit of the board's first metric."""
        counter = next(iter(self.board.info.metrics))
        return [persist(call).metrics[counter] for call in self.calls(labels, rng)]

    def _job(self, inputs: Inputs) -> jobs.Job:
        operation = self.labels["operation"]
        if operation == "keygen":
            return jobs.keygen(self._host.from_seed(inputs.key), inputs.key)
        key = classes.load(self._host, operation, inputs.key)
        if operation == "decaps":
            return jobs.decaps(key, inputs.data)
        coins = inputs.randomness or bytes(RANDOMNESS_BYTES)
        if operation == "encaps":
            return jobs.encaps(key, coins)
        return jobs.sign(key, inputs.data, b"", coins)


def persist(call: Callable[[], Measurement]) -> Measurement:
    """A failed run is repeated with the same inputs, since leaving it out could hide a leak."""
    for _ in range(ATTEMPTS):
        if (result := call()).status == table.OK:
            return result
    raise BoardError(f"a run failed {ATTEMPTS} times: {result.status}: {result.detail}")
