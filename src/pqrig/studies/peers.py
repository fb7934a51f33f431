"""Sets our kernels beside every installed peer, as ratios of speed with their intervals."""

import gc
import random
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from pqrig.errors import Caution, CheckFailed, Unsupported
from pqrig.paths import StrPath
from pqrig.results import provenance
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run
from pqrig.results.view import Layout
from pqrig.schemes import binding, registry
from pqrig.schemes.kems import Kem
from pqrig.schemes.providers import native
from pqrig.studies import keccak_floor, peer_calls
from pqrig.studies.batch_workloads import has_batch_call
from pqrig.studies.bench_plan import Plan, grouped
from pqrig.studies.host_case import build_of
from pqrig.studies.peer_calls import PEERS, Item, Peer, Task
from pqrig.studies.stopping import Stopping
from pqrig.studies.sweep import ANNOTATIONS, Observation, Progress, sweep

DEFAULT_NAMES = ("ML-KEM-*", "ML-DSA-??")
DEFAULT_ROUNDS = 20
_ITEMS = 256
_LONGEST_TURN_S = 0.03
_POOL_BUDGET_S = 0.5
_PERMUTATIONS = 200
_ROWS = ("subject", "operation", "keys", "batch")
_TABLES = {
    "time": Layout(
        title="CPU time for each item",
        metrics=("time",),
        rows=_ROWS,
        columns=("backend",),
        statistic="median",
        note="The modelled floor is the Keccak permutations alone, at their measured speed.",
        plot=False,
    ),
    "speedup": Layout(
        title="How many times as fast pqrig is",
        metrics=("speedup",),
        rows=_ROWS,
        columns=("backend", "peer"),
        note="The peers have no batch call, so a batch is set beside a loop of single calls.",
    ),
}


def peers(
    *names: str | Iterable[str],
    backend: str | Iterable[str] = "auto",
    operation: str | Iterable[str] | None = None,
    batch: int | Iterable[int] = _ITEMS,
    runs: int = DEFAULT_ROUNDS,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Time our kernels and each installed peer's own Python API, in `runs` interleaved rounds.

    With no names, it takes ML-KEM and ML-DSA. `run.tables["speedup"]` has the ratios, and
    `run.tables["time"]` the times beside the floor that Keccak sets.
    """
    plan = Plan.from_options(names or DEFAULT_NAMES, backend, operation, None, 32, batch=batch)
    stopping = Stopping.from_options(runs, None)
    ours: dict[str, list[Any]] = {}
    for scheme in plan.host_schemes()[0]:
        if scheme.backend in native.BACKENDS:
            ours.setdefault(scheme.name, []).append(scheme)
        elif "all" not in plan.backends:
            raise Unsupported(f"{scheme!r} is not pqrig's own code: time it with `pqrig bench`")
    rivals = _installed_peers(ours)
    cases = [
        _Contest(inputs, schemes, rivals[name], operation, keys, plan.batches)
        for name, schemes in ours.items()
        for inputs in [_Inputs(schemes[0], max(_ITEMS, *plan.batches))]
        for operation, keys, _ in plan.variants(schemes[0])
    ]
    if not cases:
        raise replace(plan, batches=[]).nothing_to_do()
    builds = {peer.name: peer.build for some in rivals.values() for peer in some}
    with Recorder(
        out,
        plan={"study": "peers", **asdict(plan), **asdict(stopping)},
        setup={"peers": builds},
        parameters={"keys": str, "batch": int, "peer": str},
        annotations=ANNOTATIONS,
        seed=seed,
        resume=resume,
    ) as recorder:
        recorder.note(tables={name: asdict(layout) for name, layout in _TABLES.items()})
        sweep(cases, recorder, stopping, progress)
    return recorder.run()


def _installed_peers(names: Iterable[str]) -> dict[str, list[Peer]]:
    installed: dict[str, list[Peer]] = {}
    missing = []
    for name in names:
        reasons = registry.availability(name)
        known = [peer for peer in PEERS if peer.backend in reasons]
        installed[name] = [peer for peer in known if not reasons[peer.backend]]
        missing += [(name, str(reasons[peer.backend])) for peer in known if reasons[peer.backend]]
        if not known:
            missing.append((name, f"no other library has {name}"))
    for reason in grouped(missing):
        warnings.warn(f"not compared: {reason}", Caution, stacklevel=3)
    return installed


class _Inputs:
    """All libraries get the same keys, messages, ciphertexts and signatures."""

    def __init__(self, scheme: Any, count: int) -> None:
        self._scheme, self._count, self._rng = scheme, count, random.Random(scheme.name)

    @cached_property
    def fresh(self) -> list[Item]:
        """A key for each item, unless keys take too long to make."""
        deadline_s = time.thread_time() + _POOL_BUDGET_S
        items: list[Item] = []
        while len(items) < self._count and (len(items) < 2 or time.thread_time() < deadline_s):
            items += self._under_one_key(1)
        return [items[i % len(items)] for i in range(self._count)]

    @cached_property
    def loaded(self) -> list[Item]:
        return self._under_one_key(self._count)

    def _under_one_key(self, count: int) -> list[Item]:
        seed = self._rng.randbytes(self._scheme.sizes.seed)
        key = self._scheme.from_seed(seed)
        item = partial(Item, seed, key.public_key.to_bytes(), key.to_bytes())
        if isinstance(self._scheme, Kem):
            return [item(*key.public_key.encapsulate()) for _ in range(count)]
        messages = [self._rng.randbytes(32) for _ in range(count)]
        return [item(message, key.sign(message)) for message in messages]


class _Entrant(NamedTuple):
    backend: str
    build: str
    batch: int | None
    task: Task


class _Contest:
    """One operation with one kind of key. In a round, each library takes a turn at the items."""

    largest_block = 1

    def __init__(
        self,
        inputs: _Inputs,
        schemes: list[Any],
        rivals: list[Peer],
        operation: str,
        keys: str,
        batches: list[int],
    ) -> None:
        self._inputs, self._schemes, self._rivals = inputs, schemes, rivals
        self._operation, self._is_fresh = operation, keys == "fresh"
        self._batches = batches if has_batch_call(schemes[0], operation, keys) else []
        self.labels = {
            "subject": schemes[0].name,
            "operation": operation,
            "target": "host",
            "device": provenance.cpu_name(),
            "keys": keys,
        }

    @cached_property
    def _entrants(self) -> list[_Entrant]:
        items = self._inputs.fresh if self._is_fresh else self._inputs.loaded
        entrants = []
        for scheme in self._schemes:
            entrant = partial(_Entrant, scheme.backend, build_of(scheme.backend))
            entrants.append(entrant(None, self._single(peer_calls.ours, scheme, items)))
            for size in self._batches:
                task = peer_calls.our_batch(scheme, self._operation, items[:size], self._is_fresh)
                self._check(next(task.results()), items[:size])
                entrants.append(entrant(size, task))
        for peer in self._rivals:
            task = self._single(peer.task, self._schemes[0], items)
            entrants.append(_Entrant(peer.name, peer.build, None, task))
        for each in entrants:  # a first call imports modules and touches new memory
            each.task.run()
        return entrants

    def _single(self, make: Callable[..., Task], scheme: Any, items: list[Item]) -> Task:
        """A slow call gets fewer items."""
        trial = make(scheme, self._operation, items[:2], self._is_fresh)
        self._check(list(trial.results()), items[:2])
        count = min(_ITEMS, int(_LONGEST_TURN_S * trial.items / _cpu_s(trial.run)) + 1)
        return make(scheme, self._operation, items[:count], self._is_fresh)

    def _check(self, results: Any, items: list[Item]) -> None:
        """A refusal is quick, so it must not be timed. Some libraries verify by giving None."""
        is_right = True
        if self._operation == "decaps":
            is_right = list(map(bytes, results)) == [item.message for item in items]
        elif self._operation == "verify":
            is_right = all(result is None or result for result in results)
        if not is_right:
            name = self._schemes[0].name
            raise CheckFailed(f"the libraries disagree on {name} {self._operation}")

    def take(self, count: int, rng: random.Random) -> Iterator[Observation]:
        entrants = self._entrants
        for _ in range(count):
            times_s = [0.0] * len(entrants)
            for i in rng.sample(range(len(entrants)), len(entrants)):
                times_s[i] = _cpu_s(entrants[i].task.run) / entrants[i].task.items
            yield list(self._rows(list(zip(entrants, times_s, strict=True))))

    def _rows(self, timed: list[tuple[_Entrant, float]]) -> Iterator[dict[str, Any]]:
        theirs = [each for each in timed if each[0].backend not in native.BACKENDS]
        for entrant, time_s in timed:
            row = {"backend": entrant.backend, "build": entrant.build, "batch": entrant.batch}
            row |= {"metric": "time", "unit": "s", "origin": "measured"}
            yield row | {"value": time_s}
            if entrant.backend not in native.BACKENDS:
                continue
            for peer, peer_s in theirs:
                ratio = {"metric": "speedup", "unit": "ratio", "value": peer_s / time_s}
                yield row | ratio | {"peer": peer.backend}
            if floor_s := self._floor_s(entrant):
                floor = {"backend": f"{entrant.backend} floor", "origin": "modelled"}
                yield row | floor | {"value": floor_s}

    def _floor_s(self, entrant: _Entrant) -> float | None:
        scheme = self._schemes[0]
        count = keccak_floor.permutations(
            scheme.name, scheme.sizes, self._operation, self._is_fresh
        )
        if count is None:
            return None
        ways, repeat = binding.keccak_of(entrant.backend)
        one_s, all_s = (_cpu_s(partial(repeat, n, _PERMUTATIONS)) for n in (1, ways))
        each_s = sliced_s = all_s / ways
        if count.sliceable and (sliced := binding.sliced_keccak_of(entrant.backend)):
            ways, repeat_sliced = sliced
            sliced_s = _cpu_s(partial(repeat_sliced, _PERMUTATIONS)) / ways
        least_s = count.least_s(min(one_s, all_s), each_s, sliced_s, entrant.batch or 1)
        return least_s / _PERMUTATIONS


def _cpu_s(call: Callable[[], object]) -> float:
    """The thread's own time, which leaves out what the system gives to other programs."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        started_ns = time.thread_time_ns()
        call()
        return max(time.thread_time_ns() - started_ns, 1) / 1e9
    finally:
        if was_collecting:
            gc.enable()
