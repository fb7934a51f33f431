import contextlib
import time

import pytest
from support.rows import CASE

import pqrig
from pqrig.results.recorder import Recorder
from pqrig.studies.stopping import Stopping
from pqrig.studies.sweep import ANNOTATIONS, sweep


class Drawn:
    """A case with two metrics, whose values come from the sweep's random numbers."""

    largest_block = 10

    def __init__(self, subject, draw=lambda rng: rng.random()):
        self.labels = {**CASE, "subject": subject}
        self._draw = draw

    def take(self, count, rng):
        for _ in range(count):
            value = self._draw(rng)
            status = "timeout" if value is None else "ok"
            yield [{"value": value, "status": status}, {"metric": "stack", "value": 64}]


def swept(cases, stopping, out=None, progress=None, **options):
    with Recorder(out, plan={}, annotations=ANNOTATIONS, **{"seed": 1, **options}) as recorder:
        sweep(cases, recorder, stopping, progress)
    return recorder.run()


def counts(run):
    return run.samples.query("metric == 'time'")["subject"].value_counts().to_dict()


def test_cases_are_interleaved_in_an_order_that_the_seed_fixes():
    cases = [Drawn(name) for name in "abc"]
    samples = swept(cases, Stopping(runs=100)).samples
    assert samples["block"].is_monotonic_increasing
    assert len({tuple(block.unique()) for _, block in samples.groupby("block")["subject"]}) > 1
    assert samples.equals(swept(cases, Stopping(runs=100)).samples)
    assert not samples.equals(swept(cases, Stopping(runs=100), seed=2).samples)


def test_precision_takes_as_many_samples_as_each_spread_needs():
    cases = [Drawn("steady", lambda rng: 1.0), Drawn("wide", lambda rng: rng.expovariate(1))]
    run = swept(cases, Stopping.from_options(None, "5%"))
    assert counts(run)["steady"] == 100
    assert 1000 < counts(run)["wide"] < 2500  # (1.96 / 0.05) ** 2 is 1537
    summary = run.summary()
    assert (summary["ci_high"] / summary["mean"]).max() <= 1.05


def test_the_cap_on_precision_warns():
    with pytest.warns(pqrig.Caution, match=r"its cap stopped it at ±\d+\.\d% after 50 runs"):
        swept([Drawn("a")], Stopping.from_options(50, 0.001))


def test_precision_gives_up_on_a_case_that_keeps_failing():
    with pytest.warns(pqrig.Caution, match="too many failures stopped it after 30 runs"):
        swept([Drawn("a", lambda rng: None)], Stopping.from_options(None, "2%"))


def test_a_slow_case_stops_at_its_budget_and_stays_stopped(tmp_path):
    cases = [Drawn("slow", lambda rng: time.sleep(0.01) or 1.0)]
    stopping = Stopping(runs=1000, budget_s=0.001)
    assert counts(swept(cases, stopping, tmp_path)) == {"slow": 5}
    assert counts(swept(cases, stopping, tmp_path, resume=True)) == {"slow": 5}


def test_resuming_neither_repeats_nor_loses_a_sample(tmp_path):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    cases = [Drawn(name) for name in "ab"]
    with pytest.warns(pqrig.Caution, match="--resume"), contextlib.suppress(KeyboardInterrupt):
        swept(cases, Stopping(runs=45), tmp_path, interrupt)
    before = (tmp_path / "samples.csv").read_bytes()
    times = swept(cases, Stopping(runs=45), tmp_path, resume=True).samples.query("metric == 'time'")
    assert (tmp_path / "samples.csv").read_bytes().startswith(before)
    assert times.groupby("subject")["sample"].agg(list).tolist() == [list(range(45))] * 2
    assert times["value"].is_unique
