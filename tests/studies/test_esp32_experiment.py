"""experiments/esp32, and the kinds of step that it brought."""

import sys

import pytest
from support import emulators, needs
from support import faulty_board as fault
from support.fake_ppk2 import FakePpk2
from support.metered_board import MeteredBoard

import pqrig

WITHOUT_THE_EMULATOR = "skipped step (optimisations: .*`emu`|barrett: .*`fpga`) extra"


@pytest.fixture
def rig(tmp_path):
    with fault.FaultyBoard(tmp_path) as rig:
        yield rig


@pytest.fixture
def no_emulator(monkeypatch):
    for module in ("unicorn", "pythondata_cpu_ibex"):
        monkeypatch.setitem(sys.modules, module, None)


def interleave(rig, tmp_path, **options):
    path = tmp_path / "endure.toml"
    path.write_text('[step.turns]\nkind = "endurance"\nboard = "virtual"\nrounds = 10')
    return pqrig.run_experiment(path, board=rig.path, **options)


def verdict(run):
    rows = run.samples.query("operation == 'interleave'")
    return dict(zip(rows["metric"], rows["value"], strict=True))


def test_the_schemes_alternate_and_a_sound_board_passes(rig, tmp_path):
    run = interleave(rig, tmp_path)
    assert verdict(run) == {"rounds": 10, "unbroken_rounds": 10, "failed_runs": 0, "ram_growth": 0}
    order = run.samples.query("metric == 'ram'")["subject"].tolist()
    assert order == ["ML-KEM-512", "ML-DSA-44"] * 30


def test_a_reboot_breaks_the_rounds_even_unannounced(rig, tmp_path):
    rig.always("booted", fault.drop)
    rig.on("request", fault.reboot(), skip=3 * 6 + 2)
    with pytest.warns(pqrig.Caution, match="a run failed: reboot"):
        found = verdict(interleave(rig, tmp_path))
    assert (found["unbroken_rounds"], found["failed_runs"]) == (6, 1)


def test_a_stack_that_creeps_shows_as_growth(rig, tmp_path):
    rig.always("reply", lambda r, f: fault.overwrite(18, (4 * r.runs).to_bytes(4))(r, f))
    assert verdict(interleave(rig, tmp_path))["ram_growth"] == 4 * 6 * 5


def test_rounds_before_an_interruption_are_kept_but_not_counted(rig, tmp_path):
    rig.on("reply", fault.unplug, skip=20)
    with pytest.warns(pqrig.Caution), pytest.raises(pqrig.BoardError):
        interleave(rig, tmp_path, out=tmp_path / "run")
    rig.plug_in()
    run = interleave(rig, tmp_path, out=tmp_path / "run", resume=True)
    assert run.samples.query("metric == 'ram'").groupby("attempt").size().tolist() == [21, 60]
    assert (verdict(run)["unbroken_rounds"], verdict(run)["failed_runs"]) == (10, 0)


def test_it_can_be_pointed_at_a_real_board(rig, no_emulator):
    rig.always("description", fault.chip())
    rig.always("reply", fault.counter(0, 2_400_000))
    with pytest.warns(pqrig.Caution, match=WITHOUT_THE_EMULATOR):
        run = pqrig.run_experiment("esp32", quick=True, board=rig.path)
    times = run.tables["speed"].frame["time (s)"].loc["ML-DSA-44", "sign"]
    assert times["quoted"].tolist() == pytest.approx([0.0569])
    assert times["measured"].tolist() == pytest.approx([0.01, 0.01])
    assert "instructions" not in set(run.samples["metric"])
    assert verdict(run)["unbroken_rounds"] == 10


def test_a_meters_energy_stands_beside_the_papers(tmp_path, no_emulator):
    with FakePpk2() as meter, MeteredBoard(tmp_path, meter) as rig:
        wiring = {"meter": meter.address, "marker": "D0", "supply": 3.3, "runs": 1}
        settings = {f"ours.{key}": value for key, value in wiring.items()} | {"rounds": 2}
        with pytest.warns(pqrig.Caution):
            run = pqrig.run_experiment("esp32", quick=True, board=rig.path, settings=settings)
    energy = 1000 * run.tables["energy"].frame["energy (J)"]
    assert energy.shape == (6, 4)
    assert energy.notna().all(axis=None)
    assert abs(energy["measured"].to_numpy() - 1.45).max() < 0.95  # 0.3 W for 2 to 8 ms


def test_the_papers_figures_are_quoted_under_its_own_names_and_its_energy_modelled(no_emulator):
    with pytest.warns(pqrig.Caution, match="`(emu|fpga)` extra"):
        run = pqrig.run_experiment("esp32")
    assert not [name for name in run.samples["subject"] if name.startswith("ML-")]
    energy = (1000 * run.tables["energy"].frame["energy (J)"]).round(2)
    assert energy["quoted"].squeeze().tolist() == [3.23, 4.03, 4.55, 7.66, 18.04, 9.00]
    assert energy["modelled"].squeeze().tolist() == [3.23, 4.03, 4.55, 7.65, 18.08, 9.03]
    assert "ML-KEM" not in repr(run.tables["energy"])


@pytest.mark.slow
def test_on_the_emulator_each_optimisation_is_measured_on_its_own_build():
    emulators.require("emu:esp32c3")
    needs.rtl()
    run = pqrig.run_experiment("esp32", quick=True, seed=1)
    assert not run.meta["skipped"]
    assert set(run.samples["status"]) == {"ok"}
    ours = run.samples.query("target == 'emu:esp32c3'")
    assert set(ours["origin"]) == {"emulated"}
    assert not {"time", "cycles"} & set(ours["metric"])

    study = ours.query("step == 'optimisations'")
    assert study["build"].nunique() == 5
    peak = study.pivot_table("value", ["metric", "subject", "operation"], "without", "max")
    work, stack, count = (peak.loc[name] for name in ("work_area", "stack", "instructions"))
    assert (work["reuse"] > work["nothing"]).all()
    assert stack["scopes"].sum() > stack["nothing"].sum()
    assert (count["Barrett"] != count["nothing"]).all()
    assert (count["reuse"] / count["nothing"]).between(0.98, 1.02).all()  # the same inputs
    assert "no verdict on Barrett" in " ".join(repr(run).split())
    barrett, division = run.tables["barrett"].frame["cycles"]["emulated", "rtl"].to_numpy().T
    assert (division > 1.01 * barrett).all()
