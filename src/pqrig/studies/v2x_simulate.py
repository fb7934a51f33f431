"""The V2X simulation as a study: options in, a run out."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from pqrig.errors import Caution
from pqrig.paths import StrPath
from pqrig.results.run import Run
from pqrig.schemes import registry
from pqrig.sim.v2x import rows, traffic
from pqrig.sim.v2x.scenario import Scenario
from pqrig.studies import sim_study, v2x_outside
from pqrig.studies.sim_costs import CostsLike
from pqrig.studies.sim_options import Counts, Names, Numbers
from pqrig.studies.sweep import Progress
from pqrig.studies.workers import Jobs

_SPELLINGS = {
    "kem": lambda name: registry.kem(name).name,
    "signature": lambda name: registry.signature(name).name,
    "arrival": str.lower,
    "handshake": str.lower,
    "engine": lambda name: name.lower().replace("ns-3", "ns3"),
    "mobility": v2x_outside.spelt,
    "category": str.upper,
    "rsu_category": str.upper,
}
_STUDY = sim_study.Study(
    name="v2x",
    scenario=Scenario,
    spellings=_SPELLINGS,
    subject="kem",
    always_shown=("vehicles", "loss"),
    parameters=rows.PARAMETERS,
    annotations=rows.ANNOTATIONS,
    costs={traffic.VEHICLE: "costs", traffic.ROADSIDE: "rsu_costs"},
    needs=traffic.needs,
    simulate=rows.simulate,
)


def simulate_v2x(
    *,
    vehicles: Counts | None = None,
    loss: Numbers = Scenario.loss,
    kem: Names = Scenario.kem,
    signature: Names = Scenario.signature,
    duration_s: Numbers | None = None,
    interval_s: Numbers = Scenario.interval_s,
    arrival: Names = Scenario.arrival,
    handshake: Names = Scenario.handshake,
    authenticate: bool | Iterable[bool] = Scenario.authenticate,
    background_hz: Numbers = Scenario.background_hz,
    background_bytes: Counts = Scenario.background_bytes,
    jamming: Numbers = Scenario.jamming,
    jamming_burst_s: Numbers = Scenario.jamming_burst_s,
    outage: Numbers = Scenario.outage,
    outage_length_s: Numbers = Scenario.outage_length_s,
    range_m: Numbers = Scenario.range_m,
    rate_mbit_s: Numbers = Scenario.rate_mbit_s,
    category: Names = Scenario.category,
    rsu_category: Names = Scenario.rsu_category,
    engine: Names = Scenario.engine,
    mobility: Names | Path = Scenario.mobility,
    rsu_x_m: Numbers = Scenario.rsu_x_m,
    rsu_y_m: Numbers = Scenario.rsu_y_m,
    attempts: Counts = Scenario.attempts,
    costs: CostsLike = "host",
    rsu_costs: CostsLike | None = None,
    clock: str | float | None = None,
    seeds: int = 1,
    jobs: Jobs = None,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Simulate vehicles that agree on keys with a roadside unit over 802.11p.

    The defaults are the scenario of Dai et al. 2025. Each option up to `attempts` may be a list,
    and every combination is simulated with `seeds` seeds: `jobs` at a time, or on that executor.

    `engine` is "model" or "ns3". `mobility` is "grid", "sumo" or the path of a SUMO trace. Unless
    given, `vehicles` is 195 and `duration_s` 600, or a trace's own: all of it, up to 600 s.

    `costs` says how long cryptography takes: "host", "none", "paper:esp32", "paper:fpga", a run or
    its directory, or several of these, the later filling the gaps of the earlier. `rsu_costs`
    gives the roadside unit others. A run that counts instructions needs a `clock`, as "160MHz".
    """
    given = dict(locals())
    scenarios = scenarios_of(given)
    _warn_of_latecomers(scenarios)
    run = sim_study.record(_STUDY, scenarios, given, lambda: v2x_outside.prepare(scenarios))
    _warn_of_no_handshakes(run, len(scenarios) * seeds)
    return run


def scenarios_of(given: sim_study.Options) -> list[Scenario]:
    filled = {n: getattr(Scenario, n) for n in ("vehicles", "duration_s") if given[n] is None}
    has = {"has_vehicles": "vehicles" not in filled, "has_duration": "duration_s" not in filled}
    if isinstance(given["mobility"], Path):
        filled["mobility"] = [str(given["mobility"])]
    chosen = _STUDY.combinations({**given, **filled})
    return [v2x_outside.fitted(Scenario(**each), **has) for each in chosen]


def _warn_of_latecomers(scenarios: Sequence[Scenario]) -> None:
    worst = max(scenarios, key=lambda each: each.latecomers)
    if worst.latecomers:
        message = (
            f"only {worst.vehicles - worst.latecomers} of {worst.vehicles} vehicles enter in"
            f" {worst.duration_s:g} s: with --arrival spread all are there from the start"
        )
        warnings.warn(message, Caution, stacklevel=3)


def _warn_of_no_handshakes(run: Run, simulations: int) -> None:
    """Each simulation that had a handshake has one total of the unit's time for them."""
    totals = run.samples.query("metric == 'cpu_time' and operation == 'handshake'")
    if empty := simulations - (totals["role"] == traffic.ROADSIDE).sum():
        message = (
            f"no handshake was due in {empty} of {simulations} simulations: no vehicle was in range"
            " for long enough. Lengthen the duration, the trace or the range"
        )
        warnings.warn(message, Caution, stacklevel=3)
