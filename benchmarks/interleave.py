"""Times rival calls in turn, so that a drift in the machine's speed touches all alike."""

import gc
import random
import statistics
import time
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)


def mean_seconds(
    calls: Mapping[Name, Callable[[], object]],
    *,
    rounds: int = 101,
    batch_s: float = 0.01,
    trial: int = 10,
) -> dict[Name, float]:
    """Each call's time: the median, over shuffled rounds, of its mean in a batch of `batch_s`.

    The mean within a batch keeps the long tail of a rejection loop, and the median between
    batches drops interruptions. `trial` calls fix the size of a batch.
    """
    sizes = {name: _batch_size(call, batch_s, trial) for name, call in calls.items()}
    means: dict[Name, list[float]] = {name: [] for name in calls}
    shuffler = random.Random(0)
    gc.disable()
    try:
        for _ in range(rounds):
            for name in shuffler.sample(list(calls), len(calls)):
                means[name].append(_batch_mean_s(calls[name], sizes[name]))
    finally:
        gc.enable()
    return {name: statistics.median(values) for name, values in means.items()}


def verdict(what: str, ratio: float, *, at_least: float = 0, at_most: float = float("inf")) -> bool:
    """Print a ratio beside its target, and return whether it meets it."""
    is_met = at_least <= ratio <= at_most
    target = f"at least {at_least:g}" if at_least else f"at most {at_most:g}"
    print(f"{what:<64} {ratio:6.2f}x  target {target}: {'met' if is_met else 'MISSED'}")
    return is_met


def _batch_size(call: Callable[[], object], batch_s: float, trial: int) -> int:
    call()
    return max(1, round(batch_s / _batch_mean_s(call, trial)))


def _batch_mean_s(call: Callable[[], object], count: int) -> float:
    started_s = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - started_s) / count
