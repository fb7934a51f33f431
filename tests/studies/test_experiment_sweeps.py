"""A user's own file: sweeps of any key, and one step's run as the next one's costs."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from click.testing import CliRunner
from support import needs

import pqrig
from pqrig.cli import main
from pqrig.protocols.v2v import asn1

pytestmark = pytest.mark.filterwarnings("ignore:counts became times")

FILE = """
[step.board]
kind = "quoted"
source = "made up"
labels = { target = "chip" }
columns = ["subject", "operation", "profile", "instructions (count)"]
rows = [
    ["X25519", "keygen", "fast", 1e6], ["X25519", "decaps", "fast", 2e6],
    ["X25519", "keygen", "small", 4e6], ["X25519", "decaps", "small", 8e6],
]

[step.radio]
kind = "nbiot"
suite = "ecc"
jobs = 1
server_costs = "none"
costs = [{ step = "board", profile = "fast" }, "none"]
sweep.clock = ["100MHz", "200MHz"]
"""
COSTS = 'costs = [{ step = "board", profile = "fast" }, "none"]'
CLOCKS = 'sweep.clock = ["100MHz", "200MHz"]'


@pytest.fixture
def write(tmp_path):
    def write(old="", new="", text=FILE):
        assert old in text
        (path := tmp_path / "mine.toml").write_text(text.replace(old, new, 1))
        return path

    return write


def charged_ms(run, *labels):
    rows = run.samples.query("metric == 'cpu_time'")
    return (1000 * rows.set_index(list(labels))["value"]).round(6).to_dict()


def test_any_key_can_be_swept_and_becomes_a_column(write):
    run = pqrig.run_experiment(write())
    assert charged_ms(run, "clock") == {"100MHz": 30, "200MHz": 15}
    assert set(run.samples["step"]) == {"board", "radio"}
    assert {cost["source"] for cost in run.meta["steps"]["radio.2"]["costs"]["device"]} == {
        "step board profile=fast on chip",
        "none",
    }


def test_costs_can_be_swept_over_an_earlier_steps_cases(write):
    profiles = ", ".join(COSTS[8:].replace("fast", each) for each in ("fast", "small"))
    run = pqrig.run_experiment(write(COSTS, f"sweep.costs = [{profiles}]"))
    assert list(charged_ms(run, "costs", "clock").values()) == [30, 15, 120, 60]


def test_a_swept_step_feeds_the_next(write):
    more = """
    [step.joules]
    kind = "energy_model"
    of = { step = "timed", runs = 2 }
    sweep.power_w = [1, 2.5]
    """
    timed = '[step.timed]\nkind = "bench"\nnames = "X25519"\noperation = "keygen"\n'
    run = pqrig.run_experiment(write(text=f"{timed}sweep.runs = [1, 2]\n{more}"))
    times_s = run.samples.query("step == 'timed' and runs == 2")["value"].tolist()
    joules = run.samples.query("step == 'joules'").groupby("power_w")["value"].agg(list)
    assert joules.to_dict() == {1: times_s, 2.5: [2.5 * each for each in times_s]}


@pytest.mark.parametrize(
    ("setting", "times_ms"),
    [("clock=50MHz", [60]), ("radio.sweep.clock=1GHz,3GHz", [3, 1])],
)
def test_a_setting_can_end_a_sweep_or_make_one(write, tmp_path, setting, times_ms):
    arguments = ["run", str(write()), "--set", setting, "--out", str(tmp_path / "run")]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert list(charged_ms(pqrig.load(tmp_path / "run"), "clock_hz").values()) == times_ms


class Counting(ThreadPoolExecutor):
    calls = 0

    def submit(self, *call):
        self.calls += 1
        return super().submit(*call)


def test_an_interrupted_sweep_resumes_on_an_executor_and_repeats_no_case(write, tmp_path):
    def interrupt(done, total):
        if done / total > 0.6:
            raise KeyboardInterrupt

    path, out = write("jobs = 1", "jobs = 1\nseeds = 3"), tmp_path / "run"
    with pytest.warns(pqrig.Caution, match="--resume"), pytest.raises(KeyboardInterrupt):
        pqrig.run_experiment(path, out=out, seed=5, progress=interrupt)
    with Counting(2) as threads:
        resumed = pqrig.run_experiment(path, out=out, resume=True, jobs=threads)
    assert threads.calls == 2  # of six: the first clock's three were done, and one of the second's
    pd.testing.assert_frame_equal(resumed.samples, pqrig.run_experiment(path, seed=5).samples)


def test_workers_with_nothing_to_simulate_are_a_warning(write):
    with pytest.warns(pqrig.Caution, match="has no simulation"):
        pqrig.run_experiment(write(text=FILE.split("[step.radio]")[0]), jobs=2)


def test_a_missing_extra_skips_only_the_part_that_needs_it(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pycrate_asn1dir.ITS_IEEE1609_2", None)
    monkeypatch.setattr(asn1, "_pycrate", asn1._pycrate.__wrapped__)
    text = '[step.a]\nkind = "v2v_bench"\nruns = 1\nsweep.signature = ["ECDSA-P256", "ML-DSA-44"]'
    with pytest.warns(pqrig.Caution, match=r"step a.1: with signature=ECDSA-P256, .*v2x"):
        run = pqrig.run_experiment(write(text=text))
    assert set(run.samples["subject"]) == {"ML-DSA-44"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (CLOCKS, 'sweep.clock = "1MHz"', "sweep.clock: give a list"),
        (CLOCKS, "sweep = [1]", "sweep: give a table"),
        (CLOCKS, "sweep.clok = [1]", "sweep.clok: there is no such key; did you mean clock"),
        (CLOCKS, "sweep.seeds = [1, 1]", "sweep.seeds: a value is given twice"),
        (CLOCKS, 'sweep.seeds = [1, "2"]', "sweep.seeds: give a whole number"),
        (CLOCKS, 'sweep.suite = ["pqc"]', "suite: it is given, and swept too"),
        (CLOCKS, f"sweep.seeds = {list(range(1, 202))}", "sweep: at most 200 combinations"),
        (CLOCKS, "sweep.loss = [0, 2]", "sweep.loss: .*not 2"),
        (CLOCKS, "coverage = [0, 7]", "coverage: .*not 7"),
        (CLOCKS, "quick = { devices = 0 }", "quick.devices: "),
        ('"ecc"', '"rsa"', "suite: .*'rsa'"),
        ('step = "board"', 'step = "radio"', "costs: no earlier step is called 'radio'"),
        ('"fast" }', '"tiny" }', "costs: step board has no row with profile=tiny"),
        (', profile = "fast" }', "}", 'costs: .* differ in profile.*profile = "'),
        (', "none"]', "]", 'costs: .* no cost for .*Ed25519 verify.* ends in "host"'),
        (CLOCKS, "", 'costs: .* state a clock, as in clock = "160MHz"'),
        ('"200MHz"]', '"200MHz"]\nattach = 1', "attach: give true or false"),
        ('"100MHz"', '"fast"', "sweep.clock: the clock must be a frequency"),
        ('server_costs = "none"', 'server_costs = "hots"', "server_costs: no costs are called"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_reported_by_key_before_anything_is_simulated(write, old, new, message):
    with pytest.raises(pqrig.InvalidInput, match=f"mine.toml: step.radio.{message}"):
        pqrig.run_experiment(write(old, new), progress=pytest.fail)


def example(page, number):
    manual = (needs.ROOT / "docs" / page).read_text(encoding="utf-8")
    return manual.split("```toml")[number].split("```")[0]


def test_the_manuals_sweep_and_claim_run(write):
    run = pqrig.run_experiment(write(text=example("experiments.md", 2)))
    assert run.tables["compute"].frame.shape == (2, 2)
    run = pqrig.run_experiment(write(text=example("claims.md", 1)))
    assert run.claims["verdict"].tolist() == ["reproduced"]


def test_a_sweep_cannot_choose_what_a_file_may_not(write):
    with pytest.raises(pqrig.InvalidInput, match=r"step\.a\.supply: a file may not choose"):
        pqrig.run_experiment(write(text='[step.a]\nkind = "bench"\nsweep.supply = [3, 5]'))
