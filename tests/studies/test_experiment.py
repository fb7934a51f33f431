"""The runner, on small experiment files."""

import io

import pandas as pd
import pytest
from click.testing import CliRunner
from support import needs

import pqrig
from pqrig.cli import main
from pqrig.studies import experiment_kinds

FILE = """
title = "Saber <b>here</b>"

[step.theirs]
kind = "quoted"
source = "Someone 2020"
labels = { target = "m4", counterpart = "Saber" }
columns = ["subject", "operation", "time (ms)", "mean_current (mA)"]
rows = [["Saber-r2", "keygen", 11.2, 50], ["Saber-r2", "encaps", 13.7, ""]]

[step.joules]
kind = "energy_model"
of = { step = "theirs" }
supply_v = 3

[step.first]
kind = "bench"
names = "Saber"
board = "virtual"
operation = "keygen"
profile = ["fast", "small"]
runs = 6
precision = "90%"
quick = { runs = 2, precision = false }

[step.second]
kind = "bench"
names = ["Saber"]
board = "virtual"
operation = "encaps"
runs = 4

[table.ram]
steps = ["first", "second"]
metrics = "ram"
baseline = { profile = "fast" }
statistic = "max"

[table.time]
metrics = ["time"]
"""

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def write(tmp_path):
    def write(old="", new="", text=FILE):
        assert old in text
        path = tmp_path / "mine.toml"
        path.write_text(text.replace(old, new, 1), encoding="utf-8")
        return path

    return write


def quick(path, **options):
    return pqrig.run_experiment(path, quick=True, **options)


def counts(run):
    ram = run.samples.query("metric == 'ram'")
    return ram.groupby(["step", "profile"]).size().to_dict()


def invoke(*arguments):
    return CliRunner().invoke(main, ["run", *map(str, arguments)], catch_exceptions=False)


def interrupt_at(share):
    def progress(done, total):
        if done / total >= share:
            raise KeyboardInterrupt

    return progress


def test_steps_are_joined_with_their_origins_and_saved_with_their_tables(write, tmp_path):
    run = quick(write(), out=tmp_path / "run", seed=3)
    assert counts(run) == {("first", "fast"): 2, ("first", "small"): 2, ("second", "fast"): 4}
    theirs = run.samples.query("target == 'm4'")
    assert theirs[["step", "origin", "metric", "unit"]].to_numpy().tolist() == [
        ["theirs", "quoted", "time", "s"],
        ["theirs", "quoted", "mean_current", "A"],
        ["theirs", "quoted", "time", "s"],
        ["joules", "modelled", "energy", "J"],
    ]
    assert theirs["value"].tolist() == [0.0112, 0.05, 0.0137, pytest.approx(3 * 0.05 * 0.0112)]
    assert run.meta["steps"]["second"]["seed"] == run.meta["seed"] == 3
    stored = pqrig.load(tmp_path / "run")
    pd.testing.assert_frame_equal(stored.samples, run.samples)
    assert repr(stored) == repr(run)
    assert "with Saber-r2 for Saber" in repr(run)
    assert "quick run" in repr(run)
    assert "&lt;b&gt;here" in run._repr_html_()
    assert len(pqrig.load(tmp_path / "run" / "steps" / "second").samples) == 4 * 5


@pytest.mark.parametrize(
    ("settings", "first", "second"),
    [({"runs": 1}, 1, 1), ({"second.Runs": 3, "runs": 1}, 1, 3)],
)
def test_settings_replace_a_key_everywhere_or_in_one_step(write, settings, first, second):
    found = counts(quick(write(), settings=settings))
    assert (found["first", "fast"], found["second", "fast"]) == (first, second)


def test_a_setting_leaves_alone_the_steps_that_do_not_give_its_key(write):
    path = write('names = ["Saber"]\nboard = "virtual"', 'names = ["X25519"]')
    with pqrig.open_board("virtual") as board:
        run = quick(path, board=board)
        assert board.measure("Saber", "keygen").status == "ok"
    assert set(run.samples.query("step == 'second'")["target"]) == {"host"}


def test_a_file_as_people_save_and_type_it_means_the_same(write):
    typed = "\ufeff" + FILE.replace("\n", "\r\n").replace("supply_v", "Supply-V")
    typed = typed.replace('kind = "bench"', 'Kind = "Bench"').replace("[step.", "[Step.")
    assert quick(write(text=typed)).meta["plan"] == quick(write()).meta["plan"]


def test_an_interrupted_experiment_keeps_its_rows_and_repeats_none(write, tmp_path):
    out = tmp_path / "run"
    with pytest.warns(pqrig.Caution, match="--resume"), pytest.raises(KeyboardInterrupt) as caught:
        quick(write(), out=out, progress=interrupt_at(0.7))
    with pytest.warns(pqrig.Caution, match="unfinished"):
        before = pqrig.load(out)
    assert counts(before) == counts(caught.value.run)
    assert counts(before)["second", "fast"] == 2
    for options, message in [
        ({}, "already holds a run"),
        ({"resume": True, "seed": before.meta["seed"] + 1}, "seed was"),
        ({"resume": True, "settings": {"first.runs": 3}}, "step.first.runs was 2 and is now 3"),
    ]:
        with pytest.raises(pqrig.StorageError, match=message):
            quick(write(), out=out, **options)
    after = quick(write('statistic = "max"', 'statistic = "p95"'), out=out, resume=True)
    assert counts(after)["second", "fast"] == 4
    pd.testing.assert_frame_equal(after.samples[: len(before.samples)], before.samples)


def test_a_mistake_that_shows_late_can_be_mended_and_resumed(write, tmp_path):
    out = tmp_path / "run"
    with pytest.raises(pqrig.UnknownName, match=r"mine.toml: step.first.board: no board is called"):
        quick(write(), out=out, board="virtaul")
    with pytest.raises(pqrig.UnknownName, match=r"step.second.board: no board") as caught:
        quick(write(), out=out, settings={"second.board": "virtaul"})
    kept = caught.value.run.samples
    pd.testing.assert_frame_equal(quick(write(), out=out, resume=True).samples[: len(kept)], kept)


def test_a_new_kind_is_one_function_and_a_missing_extra_skips_only_its_step(
    write, monkeypatch, tmp_path
):
    def simulate(*, costs: pqrig.Run, loss: float = 0.0, seed: int | None = None) -> pqrig.Run:
        if loss and missing:
            raise pqrig.Unavailable("it needs the `sumo` extra")
        return pqrig.Run(costs.samples[:1].assign(origin="modelled", value=seed))

    missing = True
    monkeypatch.setitem(experiment_kinds.KINDS, "sim", experiment_kinds.Kind(simulate))
    more = "".join(
        f'[step.{name}]\nkind = "sim"\ncosts = {{ step = "{costs}" }}\nloss = {loss}\n'
        for name, costs, loss in [("a", "first", 0.5), ("b", "a", 0), ("c", "first", 0)]
    )
    with pytest.warns(pqrig.Caution, match="skipped step [ab]: it needs the `sumo` extra"):
        run = quick(write(text=FILE + more), seed=7, out=tmp_path / "run")
    assert list(run.meta["skipped"]) == ["a", "b"]
    assert run.samples.query("step == 'c'")["value"].tolist() == [7]
    assert "Step a was skipped: it needs the `sumo` extra" in repr(run)
    missing = False
    run = quick(write(text=FILE + more), out=tmp_path / "run", resume=True)
    assert (run.meta["skipped"], run.samples.query("step == 'b'")["value"].tolist()) == ({}, [7])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title", "titel", "titel: there is no such key; did you mean title"),
        ("title", "format = 2\ntitle", "format: this pqrig reads only format 1"),
        ("runs = 4", "runs = 4\nRuns = 5", "step.second.Runs: it is given twice"),
        ("runs = 4", "run = 4", "step.second.run: there is no such key; did you mean runs"),
        ("runs = 4", 'runs = "4"', "step.second.runs: give a whole number, not '4'"),
        ("runs = 4", "runs = true", "step.second.runs: give a whole number"),
        ("runs = 4", "runs = 2026-01-01", "step.second.runs: give a whole number"),
        ("runs = 4", "runs = 0", "step.second.runs: runs must be from 1"),
        ("runs = 4", "runs = ", r"not valid TOML: .*line 31"),
        ("runs = 4", 'out = "elsewhere"', "step.second.out: there is no such key"),
        ("runs = 4", "runs = " + "[" * 5000, "not valid TOML"),
        ("runs = 4", "#" * 2**20, "at most 1,048,576 bytes"),
        ("runs = 2", "runs = -2", "step.first.quick.runs: runs must be"),
        ('["Saber"]', '["Kyber512"]', "step.second.names: .* use ML-KEM-512"),
        ('"encaps"\n', '"wrap"\n', "step.second.operation: .* among keygen"),
        ('"small"]', '"tiny"]', "step.first.profile: .* among fast, small"),
        ('"energy_model"', '"energy"', "step.joules.kind: give one of bench, .*not 'energy'"),
        ("supply_v = 3", "", "step.joules.supply_v: it is missing; give a number"),
        ("supply_v = 3", "supply_v = nan", "step.joules.supply_v: give a number"),
        ("supply_v = 3", "supply_v = -3", "step.joules.supply_v must be above zero"),
        ('{ step = "theirs" }', '"theirs"', "step.joules.of: give an earlier step"),
        ('step = "theirs"', 'step = "first"', "step.joules.of: no earlier step is called 'first'"),
        ("mean_current (mA)", "ram (kB)", "step.joules.of: no sample .* mean_current"),
        ("11.2, 50", "11.2", "step.theirs.rows: row 1 has 3 cells, not 4"),
        ("11.2", '"11,2"', r"step.theirs.rows: 'time \(ms\)' of row 1 must be a number"),
        ('"subject"', '"scheme"', "step.theirs.columns: .* give the subject"),
        ('target = "m4"', 'origin = "measured"', "pqrig fills in 'origin' itself"),
        ("[step.second]", '[step."../second"]', "step: a name has 1 to 64 letters"),
        ("[step.second]", "[step.FIRST]", "step.FIRST: .* letter case"),
        ('"first", "second"', '"frist"', "table.ram.steps: no step is called 'frist'"),
        ('"max"', '"most"', "table.ram.statistic: give mean or median or p95 or max"),
        (FILE, "", "step: it is missing"),
        (FILE, '[step]\nkind = "bench"', r"step.kind: put it under .*\[step.first\]"),
        (FILE, '[[step]]\nkind = "bench"', "step: give named sections"),
    ],
    ids=lambda text: text[:30].strip(),
)
def test_a_mistake_is_reported_by_key_before_anything_is_measured(write, old, new, message):
    with pytest.raises(pqrig.Error, match=f"mine.toml: .*{message}") as caught:
        pqrig.run_experiment(write(old, new), progress=pytest.fail)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("place", ["", "quick.", "sweep.", "quick.sweep."])
@pytest.mark.parametrize(
    ("kind", "key", "value"),
    [
        ("bench", "meter", '"ppk2:absent"'),
        ("bench", "power", "true"),
        ("bench", "supply", "5"),
        ("bench", "board", '"spy:///absent?file=written"'),
        ("endurance", "board", '"ram:esp32c3@/absent"'),
        ("channel", "address", '"absent"'),
        *(("channel", key, '"absent"') for key in ("key", "trust", "video")),
        ("v2v", "pcap", '"written"'),
    ],
)
def test_a_file_chooses_no_instrument_port_server_or_file(tmp_path, kind, place, key, value):
    """The second step has no kind, so that nothing runs even if the first is let through."""
    value = f"[{value}]" if "sweep" in place else value
    path = tmp_path / "theirs.toml"
    path.write_text(f'[step.a]\nkind = "{kind}"\n{place}{key.title()} = {value}\n[step.b]')
    with pytest.raises(pqrig.InvalidInput, match=f"{key}: a file may .* --set a.{key}="):
        pqrig.run_experiment(path, progress=pytest.fail)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{ profile =", "{ profil =", "table.ram.baseline: no step gave a column 'profil'"),
        ('metrics = "ram"', 'metrics = "rom"', "table.ram: no row has these"),
    ],
)
def test_a_table_that_finds_nothing_is_a_warning_and_costs_no_row(write, old, new, message):
    with pytest.warns(pqrig.Caution, match=message):
        run = quick(write(old, new))
    assert len(counts(run)) == 3
    assert "Saber" in repr(run)


def test_the_command_prints_tables_or_rows_and_takes_settings(write, tmp_path):
    result = invoke(write(), "--quick", "--plot", tmp_path / "plot.svg")
    assert result.exit_code == 0
    assert "peak ram (B) and the change from profile=fast" in result.stdout
    assert (tmp_path / "plot.svg").exists()
    settings = [
        "--set",
        "runs=1",
        "--set",
        "first.profile=small",
        "--set",
        "operation=keygen,decaps",
    ]
    rows = pd.read_csv(io.StringIO(invoke(write(), "--quick", *settings, "--format", "csv").stdout))
    assert rows.query("step == 'first' and metric == 'ram'")["operation"].tolist() == [
        "keygen",
        "decaps",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["esp23"], "no experiment is called 'esp23'"),
        (["esp32", "--resume"], "give --out"),
        (["esp32", "--set", "runs"], "give KEY=VALUE"),
        (["esp32", "--set", "rnus=3"], "cannot set rnus: no step of this experiment takes it"),
        (["esp32", "--set", "our.runs=3"], "cannot set our.runs: the steps are paper,"),
        (["ESP32", "--set", "runs=many"], "cannot set runs: step.ours.runs: give a whole number"),
    ],
)
def test_a_mistake_on_the_command_line_gets_a_message(arguments, message):
    result = invoke(*arguments)
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr.splitlines()[-1]


def test_the_manuals_example_runs(write):
    manual = (needs.ROOT / "docs" / "experiments.md").read_text(encoding="utf-8")
    run = quick(write(text=manual.split("```toml")[1].split("```")[0]))
    assert run.tables["memory"].frame["ram (B)", "quoted"].squeeze().tolist() == [
        10240,
        13312,
        14336,
    ]
