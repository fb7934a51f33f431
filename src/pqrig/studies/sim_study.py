"""What every simulation's study does: fix the costs, open the run, and sweep the scenarios."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

from pqrig.paths import as_path
from pqrig.results import table
from pqrig.results.directory import holds_run
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run
from pqrig.sim.costs import Cost, Work
from pqrig.studies import sim_costs, sim_options, sim_sweep, workers

# The arguments of a study's public function, by name.
Options = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Study:
    """Its `scenario` is a frozen dataclass, of which the field `subject` names the rows' subject.

    `spellings` normalise its fields' text. `costs` names the option that gives each role's costs,
    in place of the option `costs`. `needs` gives a scenario's work by role. `simulate` takes a
    scenario, costs by role and a seed.
    """

    name: str
    scenario: type
    spellings: Mapping[str, Callable[[str], str]]
    subject: str
    always_shown: Collection[str]
    parameters: Mapping[str, type]
    annotations: Mapping[str, type]
    costs: Mapping[str, str]
    needs: Callable[[Any], Mapping[str, Iterable[Work]]]
    simulate: Callable[[Any, Mapping[str, Iterable[Cost]], int], sim_sweep.Rows]

    def combinations(self, given: Options) -> list[dict[str, Any]]:
        """The fields of each scenario."""
        types = {field.name: field.type for field in fields(self.scenario)}
        return sim_options.combinations(given, types, self.spellings, given["seeds"])


def record(
    study: Study,
    scenarios: Sequence[Any],
    given: Options,
    prepare: Callable[[], Mapping[str, Any]] = dict,
) -> Run:
    """`prepare` adds to the plan."""
    out, resume, seeds = given["out"], given["resume"], given["seeds"]
    jobs = workers.checked(given["jobs"])
    named = {name: given[name] for name in study.costs.values() if given[name] is not None}
    costs = {role: given[name if name in named else "costs"] for role, name in study.costs.items()}
    speed = {name: sim_costs.describe(asked) for name, asked in named.items()}
    sources = sim_costs.CostSources(given["clock"])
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
        seed=given["seed"],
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
        sim_sweep.sweep(cases, recorder, seeds=seeds, jobs=jobs, progress=given["progress"])
    return recorder.run()
