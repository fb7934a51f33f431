"""Times a safety message on this host, from signing to verifying, with no link between."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pqrig.errors import CheckFailed, InvalidInput
from pqrig.paths import StrPath
from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.randomness import SYSTEM
from pqrig.protocols.v2v import bsm
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.framing import Framing, check_scheme
from pqrig.protocols.v2v.pseudonyms import Pseudonym
from pqrig.protocols.v2v.receiver import Verified
from pqrig.protocols.v2v.sender import Sender
from pqrig.results import provenance
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run
from pqrig.schemes import registry
from pqrig.sim.clock import START_NS
from pqrig.sim.v2v.credentials import Fleet
from pqrig.sim.v2v.scenario import UNSPLIT
from pqrig.studies import sim_options
from pqrig.studies.sim_options import Counts, Names
from pqrig.studies.sweep import Progress
from pqrig.studies.v2v_simulate import SPELLINGS, Limits, frame_limits_of, without_the_idle

_PARAMETERS = {
    "split": str,
    "parity": int,
    "hybrid": bool,
    "frame_limit": int,
    "payload_bytes": int,
}
_MESSAGES = 10  # in a sample of the steady state: two cycles of the certificate
_MAX_RUNS = 100_000


class Exchange:
    """A sender and a receiver in memory. Their clock moves 100 ms with each message."""

    def __init__(
        self,
        signature: str,
        split: str = "coded",
        parity: int = 1,
        hybrid: bool = False,
        frame_limit: int | str = "wave",
        payload_bytes: int = bsm.BYTES,
    ) -> None:
        check_scheme(signature)
        self._framing = Framing.of("coded" if split == UNSPLIT else split, parity, frame_limit)
        self.schemes = [registry.signature(name) for name in (signature, *[ECDSA] * hybrid)]
        self._fleet = Fleet(signature, hybrid, registry.signature, SYSTEM)
        self._receiver, self._now_ns = self._fleet.receiver(), START_NS
        self._sender = Sender(self._fleet.issue(), self._framing)
        self._sender.check_fit(payload_bytes)
        self._payload = self._sender.safety_message(START_NS).ljust(payload_bytes, b"\0")
        self.receive(self.send())

    def send(self) -> list[bytes]:
        self._now_ns += SECOND_NS // 10
        frames, certificate = self._sender.send(self._payload, self._now_ns)
        return frames + certificate

    def receive(self, frames: list[bytes]) -> None:
        receiver, now_ns, events = self._receiver, self._now_ns, []
        for frame in frames:
            receiver.receive(frame, None, now_ns)
            events += receiver.poll(now_ns)
        if len(events) != 1 or not isinstance(events[0], Verified):
            raise CheckFailed(f"a safety message was not verified: {events}")

    def issue(self) -> Pseudonym:
        return self._fleet.issue()

    def first_contact(self, pseudonym: Pseudonym) -> None:
        """The key made here stands for the pseudonym's own, whose issuing is not to be timed."""
        for scheme in self.schemes:
            scheme.generate()
        self._sender.change(pseudonym)
        self.receive(self.send())


def bench_v2v(
    *,
    signature: Names = "ML-DSA-44",
    split: Names = "coded",
    parity: Counts = 1,
    hybrid: bool | Iterable[bool] = False,
    frame_limit: Limits = "wave",
    payload_bytes: Counts = bsm.BYTES,
    runs: int = 100,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Measure each combination of the options' lists, which are those of `simulate_v2v`.

    `send` signs, splits and frames a message, and `receive` parses, joins and verifies it; each
    sample is the mean of ten. `first_contact` is making a key, and then both for a sender whose
    certificate the receiver must join and verify too.
    """
    frame_limit = frame_limits_of(frame_limit)
    chosen = sim_options.combinations(locals(), {"signature": str, **_PARAMETERS}, SPELLINGS, 1)
    cases = list({str(case): case for case in map(without_the_idle, chosen)}.values())
    if sim_options.at_least_one(runs, "runs") > _MAX_RUNS:
        raise InvalidInput(f"runs is at most {_MAX_RUNS:,}, not {runs:,}")
    exchanges = [Exchange(**case) for case in cases]
    device = provenance.cpu_name()
    plan = {"study": "v2v_bench", "cases": cases, "runs": runs}
    with Recorder(out, plan=plan, parameters=_PARAMETERS, seed=seed, resume=resume) as recorder:
        for sample in range(recorder.run().samples["sample"].nunique(), runs):
            recorder.append(
                row
                for case, exchange in zip(cases, exchanges, strict=True)
                for row in _rows(case, exchange, sample, device)
            )
            if progress:
                progress(sample + 1, runs)
    return recorder.run()


def _rows(
    case: Mapping[str, Any], exchange: Exchange, sample: int, device: str
) -> Iterator[dict[str, Any]]:
    clock, pseudonym = time.perf_counter, exchange.issue()
    started_s = clock()
    exchange.first_contact(pseudonym)
    times_s = {"first_contact": clock() - started_s, "send": 0.0, "receive": 0.0}
    for _ in range(_MESSAGES):
        started_s = clock()
        frames = exchange.send()
        sent_s = clock()
        exchange.receive(frames)
        times_s["receive"] += (clock() - sent_s) / _MESSAGES
        times_s["send"] += (sent_s - started_s) / _MESSAGES
    shared = {name: case[name] for name in _PARAMETERS} | {
        "subject": case["signature"],
        "backend": exchange.schemes[0].backend,
        "target": "host",
        "device": device,
        "origin": "measured",
        "sample": sample,
        "metric": "time",
        "unit": "s",
    }
    return ({**shared, "operation": name, "value": value} for name, value in times_s.items())
