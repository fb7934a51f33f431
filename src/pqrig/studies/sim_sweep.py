"""Runs a simulation for each case and seed, on all cores, and records them in a fixed order."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from pqrig.errors import Error
from pqrig.results import table
from pqrig.results.recorder import Recorder
from pqrig.studies.sweep import Progress

# The rows of one simulation, at least one. Those of one observation share a `sample`, from 0.
Rows = Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class Case:
    """`simulate` takes a seed, and goes to other processes. `labels` tell the cases apart."""

    labels: Mapping[str, Any]
    simulate: Callable[[int], Rows]


def sweep(
    cases: Sequence[Case],
    recorder: Recorder,
    *,
    seeds: int,
    jobs: int | Executor | None,
    progress: Progress | None,
) -> None:
    """Every case gets the same seeds: the run's plus each `block`, which the recorder must have.

    The rows of one seed share a block, so intervals rest on the spread between seeds.
    """
    tasks = [(case, block) for case in cases for block in range(seeds)]
    earlier = recorder.run().samples
    finished = earlier.groupby([*cases[0].labels, table.BLOCK], sort=False, dropna=False)["sample"]
    done = finished.ngroups
    next_sample = int(finished.max().iloc[-1]) + 1 if done else 0
    calls = [(case.simulate, recorder.seed + block) for case, block in tasks[done:]]
    report = progress or (lambda *_: None)
    report(done, len(tasks))
    with closing(_results(calls, jobs)) as results:
        for (case, block), rows in zip(tasks[done:], results, strict=True):
            first = next_sample if block else 0
            shared = {**case.labels, table.BLOCK: block}
            numbered = [{**shared, **row, "sample": first + row["sample"]} for row in rows]
            recorder.append(numbered)
            next_sample = max(row["sample"] for row in numbered) + 1
            done += 1
            report(done, len(tasks))


def _results(
    calls: Sequence[tuple[Callable[[int], Rows], int]], jobs: int | Executor | None
) -> Generator[Rows, None, None]:
    if isinstance(jobs, Executor):
        yield from _in_order(jobs, calls)
    elif (workers := min(jobs or os.cpu_count() or 1, len(calls))) <= 1:
        yield from (simulate(seed) for simulate, seed in calls)
    else:
        pool = ProcessPoolExecutor(workers, initializer=_follow_parent)
        try:
            yield from _in_order(pool, calls)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _in_order(
    executor: Executor, calls: Sequence[tuple[Callable[[int], Rows], int]]
) -> Generator[Rows, None, None]:
    futures = [executor.submit(*call) for call in calls][::-1]
    try:
        while futures:
            yield futures.pop().result()
    except BrokenExecutor as error:
        raise Error("a worker process died, perhaps for lack of memory: try --jobs 1") from error
    finally:
        for future in futures:
            future.cancel()


def _follow_parent() -> None:
    """End quietly on Ctrl-C, and when the parent is killed: an orphan would keep the run locked."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
