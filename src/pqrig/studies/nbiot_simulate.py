"""The NB-IoT simulation as a study: options in, a run out."""

from collections.abc import Iterable
from dataclasses import fields

from pqrig.paths import StrPath
from pqrig.results.run import Run
from pqrig.sim.nbiot import fleet, rows
from pqrig.sim.nbiot.scenario import Scenario
from pqrig.studies import sim_study
from pqrig.studies.sim_costs import CostsLike
from pqrig.studies.sim_options import Counts, Names, Numbers
from pqrig.studies.sweep import Progress
from pqrig.studies.workers import Jobs

_TEXTS = [field.name for field in fields(Scenario) if field.type is str]
_STUDY = sim_study.Study(
    name="nbiot",
    scenario=Scenario,
    spellings=dict.fromkeys(_TEXTS, lambda text: text.strip().lower()),
    subject="suite",
    always_shown=("handshake", "devices", "coverage", "loss"),
    parameters=rows.PARAMETERS,
    annotations=rows.ANNOTATIONS,
    costs={fleet.DEVICE: "costs", fleet.SERVER: "server_costs"},
    needs=fleet.needs,
    simulate=rows.simulate,
)


def simulate_nbiot(
    *,
    suite: Names = Scenario.suite,
    handshake: Names = Scenario.handshake,
    devices: Counts = Scenario.devices,
    coverage: Counts = Scenario.coverage,
    loss: Numbers = Scenario.loss,
    block_errors: Numbers = Scenario.block_errors,
    path: Names = Scenario.path,
    attach: bool | Iterable[bool] = Scenario.attach,
    spread_s: Numbers = Scenario.spread_s,
    single_tone: bool | Iterable[bool] = Scenario.single_tone,
    uplink_repetitions: Counts = Scenario.uplink_repetitions,
    downlink_repetitions: Counts = Scenario.downlink_repetitions,
    authentication: Names = Scenario.authentication,
    datagram_bytes: Counts = Scenario.datagram_bytes,
    fresh_shares: bool | Iterable[bool] = Scenario.fresh_shares,
    challenge: bool | Iterable[bool] = Scenario.challenge,
    report_interval_s: Numbers = Scenario.report_interval_s,
    reports_per_handshake: Counts = Scenario.reports_per_handshake,
    report_bytes: Counts = Scenario.report_bytes,
    battery_wh: Numbers = Scenario.battery_wh,
    compute_w: Numbers = Scenario.compute_w,
    transmit_w: Numbers = Scenario.transmit_w,
    receive_w: Numbers = Scenario.receive_w,
    idle_w: Numbers = Scenario.idle_w,
    sleep_w: Numbers = Scenario.sleep_w,
    costs: CostsLike = "host",
    server_costs: CostsLike | None = None,
    clock: str | float | None = None,
    seeds: int = 1,
    jobs: Jobs = None,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Simulate devices that wake, make a HySecure handshake over NB-IoT, report and sleep.

    The defaults are the scenario of Zhang et al. 2025. Each option up to `sleep_w` may be a list,
    and every combination is simulated with `seeds` seeds: `jobs` at a time, or on that executor.

    `suite` is "ecc", "pqc" or "hybrid"; `handshake` is "full", "intermediate", "cached" or
    "resumed"; `path` is "user", "control" or "non-ip"; `authentication` is "none", "psk" or
    "certificate". docs/nbiot.md describes the rest.

    `costs` says how long cryptography takes: "host", "none", "paper:esp32", "paper:fpga", a run or
    its directory, or several of these, the later filling the gaps of the earlier. `server_costs`
    gives the server others. A run that counts instructions needs a `clock`, as "160MHz". The
    device draws `compute_w` for that time, by default the 0.53 W of the paper's FPGA.
    """
    given = dict(locals())
    return sim_study.record(_STUDY, scenarios_of(given), given)


def scenarios_of(given: sim_study.Options) -> list[Scenario]:
    return [Scenario(**each) for each in _STUDY.combinations(given)]
