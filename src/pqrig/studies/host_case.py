"""Times one operation in this process. docs/benchmarking.md gives the reasons for each step."""

import functools
import gc
import random
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from importlib import metadata
from typing import Any

from pqrig.results import provenance
from pqrig.schemes import binding
from pqrig.schemes.providers import native
from pqrig.studies.batch_workloads import BatchWorkload
from pqrig.studies.sweep import Observation
from pqrig.studies.workloads import Call, Workload

PARAMETERS = {"keys": str, "message_bytes": int}

# Beside a call this long, cold caches cost little, and untimed calls would cost much.
_SLOW_S = 2e-3
_WARM_UP_CALLS = 3
_TIME = {"metric": "time", "unit": "s", "origin": "measured"}
_DISTRIBUTIONS = {"pqclean": "pqcrypto"}


class HostCase:
    """One operation of one scheme, with fresh or loaded keys. A batch gives its time per item."""

    largest_block = 10

    def __init__(
        self,
        workload: Workload,
        operation: str,
        keys: str,
        message_bytes: int | None,
        batch: int | None = None,
    ) -> None:
        self._workload = BatchWorkload(workload, batch) if batch else workload
        self._items = batch or 1
        self._is_slow: bool | None = None
        self.labels: dict[str, Any] = {
            "subject": workload.scheme.name,
            "operation": operation,
            "backend": workload.scheme.backend,
            "target": "host",
            "device": provenance.cpu_name(),
            "build": build_of(workload.scheme.backend),
            "keys": keys,
            "message_bytes": message_bytes,
            **({"batch": batch} if batch else {}),
        }

    def take(self, count: int, rng: random.Random) -> Iterator[Observation]:
        while count:
            size = count if self._is_slow is False else 1
            try:
                outcomes = self._burst(size, rng)
            except Exception as error:  # its keys or inputs could not be made
                outcomes = [error] * size
            yield from (_observation(outcome, self._items) for outcome in outcomes)
            count -= size

    def _burst(self, size: int, rng: random.Random) -> list[float | Exception]:
        is_fresh = self.labels["keys"] == "fresh"
        new_call = self._workload.calls(
            self.labels["operation"],
            is_fresh=is_fresh,
            message_bytes=self.labels["message_bytes"] or 0,
            rng=rng,
        )
        if self._is_slow is False:
            untimed = _WARM_UP_CALLS
        else:  # a loaded key may be expanded by its first use
            untimed = 1 if self._is_slow is None or not is_fresh else 0
        calls = [new_call() for _ in range(untimed + size)]
        timed = _time(calls)
        self._is_slow = min(seconds for seconds, _ in timed) > _SLOW_S
        return [_checked(call, *timed[i]) for i, call in enumerate(calls) if i >= untimed]


def _time(calls: Sequence[Call]) -> list[tuple[float, object]]:
    """Each call's seconds, and its result or exception. Nothing else runs between the calls."""
    clock = time.perf_counter_ns
    timed = []
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        for call in calls:
            function, arguments = call.function, call.arguments
            start_ns = clock()
            try:
                result = function(*arguments)
            except Exception as error:
                result = error
            end_ns = clock()
            timed.append(((end_ns - start_ns) / 1e9, result))
    finally:
        if was_collecting:
            gc.enable()
    return timed


def _checked(call: Call, seconds: float, result: object) -> float | Exception:
    if isinstance(result, Exception):
        return result
    try:
        call.check(result)
    except Exception as error:
        return error
    return seconds


def _observation(outcome: float | Exception, items: int) -> Observation:
    if isinstance(outcome, Exception):
        return [{**_TIME, "status": f"{type(outcome).__name__}: {outcome}"}]
    return [{**_TIME, "value": outcome / items}]


def timer_overhead_s() -> float:
    """What is measured for a call that does nothing. Every sample includes it."""
    nothing = Call(lambda: None, (), lambda _: None)
    return float(statistics.median(seconds for seconds, _ in _time([nothing] * 1000)))


@functools.cache
def build_of(backend: str) -> str:
    """The `build` of a backend's rows: our compiler and sources, or a library's version."""
    if "+" in backend:
        return " + ".join(dict.fromkeys(map(build_of, backend.split("+"))))
    if backend in native.BACKENDS:
        build = binding.build()
        return provenance.build_label(build["compiler"], build)
    if backend == "liboqs":  # not the wrapper's version; its provider has imported it by now
        return f"liboqs {sys.modules['oqs'].oqs_version()}"
    distribution = _DISTRIBUTIONS.get(backend, backend)
    return f"{distribution} {metadata.version(distribution)}"
