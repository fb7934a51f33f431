"""The V2V simulation as a study: options in, a run out."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pqrig.channel.configure import listed
from pqrig.errors import Caution, InvalidInput
from pqrig.paths import StrPath, as_path
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.framing import Framing, frame_limit_of
from pqrig.results import table
from pqrig.results.run import Run
from pqrig.schemes import registry
from pqrig.sim.v2v import rows, traffic
from pqrig.sim.v2v.scenario import UNSPLIT, Scenario
from pqrig.studies import sim_study
from pqrig.studies.sim_costs import CostsLike
from pqrig.studies.sim_options import Counts, Names, Numbers
from pqrig.studies.sweep import Progress
from pqrig.studies.workers import Jobs

Limits = int | str | Iterable[int | str]

SPELLINGS = {
    "signature": lambda name: registry.signature(name).name,
    "split": str.lower,
    "category": str.upper,
}
_STUDY = sim_study.Study(
    name="v2v",
    scenario=Scenario,
    spellings=SPELLINGS,
    subject="signature",
    always_shown=("split", "vehicles", "loss"),
    parameters={},
    annotations=rows.ANNOTATIONS,
    costs={traffic.VEHICLE: "costs"},
    needs=traffic.needs,
    simulate=rows.simulate,
)


def simulate_v2v(
    *,
    signature: Names = Scenario.signature,
    split: Names = Scenario.split,
    parity: Counts = Scenario.parity,
    hybrid: bool | Iterable[bool] = Scenario.hybrid,
    frame_limit: Limits = "wave",
    payload_bytes: Counts = Scenario.payload_bytes,
    loss: Numbers = Scenario.loss,
    vehicles: Counts = Scenario.vehicles,
    receivers: Counts = Scenario.receivers,
    duration_s: Numbers = Scenario.duration_s,
    message_hz: Numbers = Scenario.message_hz,
    change_every_s: Numbers = Scenario.change_every_s,
    area_m: Numbers = Scenario.area_m,
    range_m: Numbers = Scenario.range_m,
    rate_mbit_s: Numbers = Scenario.rate_mbit_s,
    category: Names = Scenario.category,
    pcap: StrPath | None = None,
    costs: CostsLike = "host",
    clock: str | float | None = None,
    seeds: int = 1,
    jobs: Jobs = None,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Simulate vehicles that broadcast signed safety messages over 802.11p.

    Each option up to `category` may be a list, and every combination is simulated with `seeds`
    seeds: `jobs` at a time, or on that executor. All vehicles transmit, and `receivers` of them
    verify too. `split` is "naive", "structured" or "coded"; "ECDSA-P256", the baseline, has none.

    `pcap` saves every frame that went on the air, and so needs one case and one seed.

    `costs` says how long cryptography takes: "host", "none", "paper:esp32", "paper:fpga", a run or
    its directory, or several of these, the later filling the gaps of the earlier. A run that counts
    instructions needs a `clock`, as "160MHz".
    """
    given = dict(locals())
    study, scenarios = _STUDY, scenarios_of(given)
    if pcap is not None:
        if (count := len(scenarios) * seeds) > 1:
            raise InvalidInput(f"a pcap file holds one simulation, and these options make {count}")
        study = replace(study, simulate=partial(rows.simulate, capture=as_path(pcap).absolute()))
        given["jobs"] = 1  # a cluster's worker would write the file on its own machine
    run = sim_study.record(study, scenarios, given)
    _warn_of_few_certificates(run)
    return run


def scenarios_of(given: sim_study.Options) -> list[Scenario]:
    chosen = _STUDY.combinations({**given, "frame_limit": frame_limits_of(given["frame_limit"])})
    return list({Scenario(**without_the_idle(each)): None for each in chosen})


def _warn_of_few_certificates(run: Run) -> None:
    """The few senders whose certificates cross a full channel may well be heard perfectly."""
    samples = run.samples
    case = table.case_columns(samples, run.annotations)
    held, every = (
        samples[samples["metric"] == metric]
        .groupby([*case, table.BLOCK], sort=False, dropna=False)["chances"]
        .first()
        .to_numpy(float)
        for metric in ("delivery", "overall_delivery")
    )
    if count := int((held < every / 4).sum()):
        message = (
            f"in {count} of {len(every)} simulations, receivers held the certificate for under a"
            " quarter of the messages, and delivery counts only those: read overall_delivery"
        )
        warnings.warn(message, Caution, stacklevel=3)


def frame_limits_of(given: Limits) -> list[int]:
    return list(map(frame_limit_of, given.split(",") if isinstance(given, str) else listed(given)))


def without_the_idle(options: Mapping[str, Any]) -> dict[str, Any]:
    """An option that has no effect on a case gets one value, so that the case appears once."""
    is_baseline = options["signature"] == ECDSA
    if not (is_baseline and options["split"] == UNSPLIT):
        Framing.of(options["split"], options["parity"], options["frame_limit"])
    if is_baseline:
        return {**options, "split": UNSPLIT, "parity": 0, "hybrid": False}
    return {**options, "parity": options["parity"] if options["split"] == "coded" else 0}
