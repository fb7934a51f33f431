import io
import json
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from click.testing import CliRunner

import pqrig
from pqrig.cli import main


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_table_is_a_summary_and_the_plot_is_saved(tmp_path):
    result = invoke("bench", "X25519", "--runs", 3, "--plot", tmp_path / "new" / "plot.png")
    assert result.exit_code == 0
    assert "measured on host" in result.stdout
    assert result.stdout.count("decaps") == 2
    assert (tmp_path / "new" / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("output_format", ["csv", "json"])
def test_csv_and_json_print_the_rows_and_nothing_else(tmp_path, output_format):
    arguments = ["Ed25519", "X25519", "--runs", 2, "--message-bytes", "1, 2", "--out", tmp_path]
    text = invoke("bench", *arguments, "--format", output_format).stdout
    if output_format == "csv":
        printed = pd.read_csv(io.StringIO(text), converters={"value": float})
    else:
        printed = pd.DataFrame(json.loads(text, parse_constant=pytest.fail))
    assert printed["value"].tolist() == pqrig.load(tmp_path).samples["value"].tolist()
    assert set(printed["message_bytes"].dropna()) == {1, 2}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ML-KEM-769"], "did you mean ML-KEM-768"),
        (["X25519", "--resume"], "give --out"),
        (["X25519", "--plot", "plot.txt"], "use .png"),
        (["X25519", "--message-bytes", "1,x"], "not a valid integer"),
    ],
)
def test_a_mistake_gets_a_message_and_no_table(arguments, cause):
    result = invoke("bench", *arguments)
    assert result.exit_code != 0
    assert cause in result.stderr.splitlines()[-1]
    assert not result.stdout


def test_failed_samples_fail_the_command(monkeypatch):
    monkeypatch.setattr(type(pqrig.kem("X25519").generate()), "decapsulate", lambda *_: b"")
    result = invoke("bench", "X25519", "--runs", 2)
    assert result.exit_code == 1
    assert "secrets differ" in " ".join(result.stdout.split())


@pytest.mark.filterwarnings("ignore::pqrig.Caution")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_benchmark_resumes_with_all_its_rows(tmp_path, ending):
    arguments = ["bench", "X25519", "--operation", "encaps", "--runs", "1500", "--out", tmp_path]
    file = tmp_path / "samples.csv"
    with subprocess.Popen([sys.executable, "-m", "pqrig", *arguments]) as process:
        while process.poll() is None and not (file.exists() and file.stat().st_size > 5000):
            time.sleep(0.005)
        process.send_signal(ending)
    before = pqrig.load(tmp_path).samples
    assert 0 < len(before) < 3000
    assert invoke(*arguments, "--resume").exit_code == 0
    after = pqrig.load(tmp_path).samples
    pd.testing.assert_frame_equal(after[: len(before)], before)
    assert after.groupby("keys")["sample"].agg(list).tolist() == [list(range(1500))] * 2


def test_help_loads_neither_pandas_nor_a_provider():
    command = [sys.executable, "-c", _HELP_THEN_MODULES]
    printed = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "bench" in printed.stdout
    heavy = {"pandas", "numpy", "matplotlib", "cryptography", "nacl", "oqs", "pqcrypto"}
    assert not (heavy | {"pqrig.schemes.providers"}) & set(printed.stderr.split())
    assert "pqrig.cli.bench" in printed.stderr.split()


_HELP_THEN_MODULES = """
import sys
from pqrig.cli import main
main(["--help"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""
