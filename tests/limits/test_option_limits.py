"""Arguments and options, at their limits and just past them.

The work at most of these limits takes minutes or days, so there only the plan is made.
"""

import numpy as np
import pytest
from support.caps import KIB, MIB, at_limit, capped
from support.rows import run_of

import pqrig
from pqrig.reports.sources import Source
from pqrig.sim.nbiot import scenario as nbiot
from pqrig.sim.v2v import scenario as v2v
from pqrig.sim.v2x import scenario as v2x
from pqrig.studies import bench_plan, channel_plan, endurance, sim_options
from pqrig.studies.stopping import Stopping


def bench(message_bytes=0, batch=None):
    return bench_plan.Plan.from_options([], "auto", None, None, message_bytes, batch=batch)


def channel(**options):
    usual = {"mode": "psk", "kem": "Saber", "signature": "Ed25519", "tls": False, "rate": None}
    usual |= {"delay": None, "operation": "transfer", "size": 1, "message_bytes": 1, "seconds": 1}
    return channel_plan.ChannelPlan.from_options(**(usual | {"timeout_s": 2} | options))


PLANS = {
    "runs": (lambda n: Stopping.from_options(n, None), 10**7),
    "message": (bench, 16 * MIB),
    "batch": (lambda n: bench(batch=n), 100_000),
    "a batch's messages": (lambda n: bench(n, batch=256), MIB),
    "rounds": (endurance.checked_rounds, 10**6),
    "channel timeout": (lambda n: channel(timeout_s=n), 600),
    "channel delay": (lambda n: channel(delay=f"{n}ms"), 2000),
    "channel transfer": (lambda n: channel(size=n), 10**10),
    "channel message": (lambda n: channel(message_bytes=n), 512 * KIB),
    "channel cases": (lambda n: channel(size=range(1, n + 1)), 10_000),
    "simulations": (lambda n: sim_options.combinations({}, {}, {}, n), 100_000),
    "v2x vehicles": (lambda n: v2x.Scenario(vehicles=n), 5000),
    "v2x seconds": (lambda n: v2x.Scenario(vehicles=1, duration_s=n), 86_400),
    "v2x handshakes": (lambda n: v2x.Scenario(vehicles=1000, duration_s=n, interval_s=5), 10_000),
    "v2v vehicles": (lambda n: v2v.Scenario(vehicles=n), 2000),
    "v2v seconds": (lambda n: v2v.Scenario(duration_s=n), 3600),
    "v2v chances": (lambda n: v2v.Scenario(vehicles=2000, receivers=10, duration_s=n), 100),
    "v2v payload": (lambda n: v2v.Scenario(payload_bytes=n), KIB),
    "nbiot devices": (lambda n: nbiot.Scenario(devices=n), 5000),
    "nbiot spread": (lambda n: nbiot.Scenario(spread_s=n), 8 * 3600),
    "nbiot datagram": (lambda n: nbiot.Scenario(datagram_bytes=n), 1472),
}


@pytest.mark.parametrize(("plan", "limit"), PLANS.values(), ids=PLANS)
def test_a_plan(plan, limit):
    assert at_limit(plan, limit, r"at most|\d to \d|the limit is", memory_mib=64)


def test_a_context():
    key = pqrig.signature("ML-DSA-44").generate()
    signature = at_limit(lambda n: key.sign(b"", context=bytes(n)), 255, "too long")
    key.public_key.verify(signature, b"", context=bytes(255))


def test_a_schemes_name():
    assert at_limit(lambda n: pqrig.kem("Saber".ljust(n)), 200, "at most 200").name == "Saber"


def test_a_batchs_threads_and_items():
    kem = pqrig.kem("ML-KEM-512")

    def made(threads):
        return kem.generate_many(256, threads=threads)

    assert len(at_limit(made, 256, "threads", memory_mib=4096).public_keys) == 256
    for count, complaint in (10**7, "seeds"), (10**7 + 1, "10,?000,?000"):
        with capped(), pytest.raises(pqrig.InvalidInput, match=complaint):
            kem.generate_many(count, seeds=[bytes(64)])


def test_a_plots_cases():
    """At the limit, the plot is refused for its axis."""
    for count, complaint in (1000, "x must name"), (1001, "1 to 1000 cases"):
        with capped(), pytest.raises(pqrig.InvalidInput, match=complaint):
            run_of(np.ones(count), size=range(count)).plot(x="nothing")


def test_a_reports_cases():
    def cases(count):
        return Source(
            "a", "a", (run_of(np.ones(count), size=range(count)), None), None, {}, []
        ).case

    assert at_limit(cases, 20_000, "the limit is 20,000").nunique() == 20_000


def test_a_message_that_is_fitted():
    def fitted(size):
        return pqrig.fit("ML-DSA-44", link="nbiot", costs="paper:esp32", message_bytes=size)

    assert len(at_limit(fitted, 100_000, "at most 100,000")) == 1


def test_the_samples_of_a_leakage_trace():
    """At the limit, the trace is refused for being unlike the others."""
    test = pqrig.Tvla()
    test.add(np.zeros((1, 2)), fixed=[True])
    for count, complaint in (30_000_000, "the others"), (30_000_001, "1 to 30,000,000"):
        with capped(), pytest.raises(pqrig.InvalidInput, match=complaint):
            test.add(np.zeros((1, count), np.int8), fixed=[True])


def test_a_leakage_tests_runs_and_batch():
    """At the limit of runs, the test is stopped after its first block."""

    def stop(done, runs):
        raise StopIteration(runs)

    def begun(runs):
        with pytest.raises(StopIteration) as stopped:
            pqrig.leakage_timing(control=True, runs=runs, progress=stop)
        return stopped.value.value

    def batched(items):
        return pqrig.leakage_timing("ML-KEM-512", batch=items, runs=16).samples

    assert at_limit(begun, 10**9, "1,000,000,000") == 10**9
    assert set(at_limit(batched, 1024, "1,024")["batch"]) == {1024}


@pytest.mark.slow
def test_the_samples_that_a_report_carries():
    def carries(count):
        return "application/gzip" in pqrig.report(run_of(np.ones(count))).html

    with capped(memory_mib=512):
        assert (carries(100_000), carries(100_001)) == (True, False)
