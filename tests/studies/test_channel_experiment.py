import subprocess
import sys

import pytest

import pqrig
from pqrig.studies import experiment_file
from pqrig.studies.channel_plan import algorithms, parse_modes

pytestmark = pytest.mark.filterwarnings("ignore::pqrig.Caution")


def test_the_full_grid_has_every_kem_of_the_paper_in_both_modes():
    steps = experiment_file.read("channel", quick=False, settings={}).steps
    cases = {
        (kem, mode)
        for step in steps
        if step.kind == "channel" and "transfer" in step.options["operation"]
        for kem in algorithms(step.options["kem"], "kem")
        for mode in parse_modes(step.options["mode"])
        if mode != "psk"
    }
    assert len(cases) == 9 * 2


@pytest.mark.slow
def test_the_papers_figures_stand_beside_ours_under_their_own_names():
    run = pqrig.run_experiment("channel", quick=True)
    rows = run.samples
    failed = rows.status[rows.value.isna() & (rows["mode"] != "tls")]
    assert failed.str.startswith("not installed").all()
    quoted = rows[rows.origin == "quoted"]
    assert set(quoted.step) == {step for step in rows.step if step.startswith("paper")}
    assert "goodput" not in set(quoted.metric)
    assert not any(table.frame.empty for table in run.tables.values())
    cells = run.tables["goodput"].frame.loc["ML-KEM-512", "standalone"].dropna()
    assert cells["expansion (ratio)"].item() == (313 * 800 + 5 * 64) / 10_000


def test_an_algorithm_that_is_not_installed_does_not_fail_the_command(tmp_path):
    path = tmp_path / "bike.toml"
    path.write_text(
        'format = 1\ntitle = "BIKE"\n[step.bike]\nkind = "channel"\nkem = "BIKE-L1"\n'
        'mode = "hybrid"\noperation = "handshake"\nruns = 1\n'
    )
    without_liboqs = "import sys; sys.modules['oqs'] = None; from pqrig.cli import main; main()"
    command = [sys.executable, "-c", without_liboqs, "run", path, "--format", "csv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "not installed: BIKE-L1" in done.stdout
