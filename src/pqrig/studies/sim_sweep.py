"""Runs a simulation for each case and seed, and records them in a fixed order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from pqrig.results import table
from pqrig.results.recorder import Recorder
from pqrig.studies import workers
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
    jobs: workers.Jobs,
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
    calls = [partial(case.simulate, recorder.seed + block) for case, block in tasks[done:]]
    report = progress or (lambda *_: None)
    report(done, len(tasks))
    with closing(workers.in_order(calls, jobs)) as results:
        for (case, block), rows in zip(tasks[done:], results, strict=True):
            first = next_sample if block else 0
            shared = {**case.labels, table.BLOCK: block}
            numbered = [{**shared, **row, "sample": first + row["sample"]} for row in rows]
            recorder.append(numbered)
            next_sample = max(row["sample"] for row in numbered) + 1
            done += 1
            report(done, len(tasks))
