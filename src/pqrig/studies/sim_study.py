"""What every simulation's study does: fix the costs, open the run, and sweep the scenarios."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

from pqrig.paths import as_path
from pqrig.results import table
from pqrig.results.directory import StrPath, holds_run
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run
from pqrig.sim.costs import Cost, Work
from pqrig.studies import sim_costs, sim_options, sim_sweep
from pqrig.studies.sweep import Progress


@dataclass(frozen=True, kw_only=True)
class Study:
    """Its scenarios are frozen dataclasses, of which the field `subject` names the rows' subject.

    `needs` gives a scenario's work by role. `simulate` takes a scenario, costs by role and a seed.
    """

    name: str
    subject: str
    always_shown: Collection[str]
    parameters: Mapping[str, type]
    annotations: Mapping[str, type]
    needs: Callable[[Any], Mapping[str, Iterable[Work]]]
    simulate: Callable[[Any, Mapping[str, Iterable[Cost]], int], sim_sweep.Rows]


def record(
    study: Study,
    scenarios: Sequence[Any],
    *,
    costs: Mapping[str, sim_costs.CostsLike],
    speed: Mapping[str, str],
    clock: str | float | None,
    prepare: Callable[[], Mapping[str, Any]] = dict,
    seeds: int,
    jobs: int | Executor | None,
    out: StrPath | None,
    resume: bool,
    seed: int | None,
    progress: Progress | None,
) -> Run:
    """`costs` are by role, `speed` has the columns that name them, `prepare` adds to the plan."""
    if jobs is not None and not isinstance(jobs, Executor):
        sim_options.at_least_one(jobs, "jobs")
    sources = sim_costs.CostSources(clock)
    options = fields(scenarios[0])
    values = {
        option.name: list({getattr(each, option.name): None for each in scenarios})
        for option in options
    }
    # An option has a column if it is ever not the default, so joined runs never pool unlike cases.
    shown: dict[str, Any] = {
        option.name: option.type
        for option in options
        if option.name in study.always_shown
        or (option.name != study.subject and values[option.name] != [option.default])
    }

    def fix_costs() -> dict[str, list[dict[str, Any]]]:
        fixed = {}
        for role, asked in costs.items():
            needs = {work: None for each in scenarios for work in study.needs(each)[role]}
            fixed[role] = [asdict(cost) for cost in sources.resolve(asked, needs, role)]
        sources.warn_of_clock()
        return fixed

    # A mistake in the costs must show before there is a run, and a resumed run has its own.
    is_continued = resume and out is not None and holds_run(as_path(out))
    fixed = None if is_continued else fix_costs()
    shared = {**speed, "clock_hz": sources.clock_hz}
    with Recorder(
        out,
        plan={"study": study.name, **values, **shared, "seeds": int(seeds), **prepare()},
        parameters={**study.parameters, **shown, **dict.fromkeys(speed, str)},
        annotations={table.BLOCK: int, **study.annotations},
        seed=seed,
        resume=resume,
    ) as recorder:
        if "costs" not in recorder.meta:
            recorder.note(costs=fixed or fix_costs())
        saved = {role: sim_costs.stored(each) for role, each in recorder.meta["costs"].items()}
        cases = [
            sim_sweep.Case(
                {"subject": getattr(each, study.subject)}
                | {name: getattr(each, name) for name in shown}
                | shared,
                partial(study.simulate, each, saved),
            )
            for each in scenarios
        ]
        sim_sweep.sweep(cases, recorder, seeds=seeds, jobs=jobs, progress=progress)
    return recorder.run()
