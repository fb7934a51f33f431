"""`pqrig demo`, as a newcomer who has installed no extra meets it."""

import subprocess
import sys

import pqrig

WITHOUT_EXTRAS = """
import sys
for module in ("unicorn", "ziglang", "pycrate_asn1dir", "pycrate_asn1rt", "oqs", "pqcrypto", "av"):
    sys.modules[module] = None
from pqrig.cli import main
main(["demo"])
"""


def test_the_tour_names_what_it_skips_and_leaves_a_report(tmp_path):
    (tmp_path / "runs" / "demo-1").mkdir(parents=True)
    command = [sys.executable, "-c", WITHOUT_EXTRAS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    emulator, ecdsa = (line for line in done.stdout.splitlines() if line.startswith("Skipped"))
    assert "[emu]" in emulator
    assert "[v2x]" in ecdsa
    assert "neon" not in done.stderr
    assert "avx2" not in done.stderr

    folder = tmp_path / "runs" / "demo-2"
    runs = {path.name: pqrig.load(path).samples for path in folder.iterdir() if path.is_dir()}
    assert set(runs) == {"host", "board", "channel", "v2x", "v2v", "nbiot"}
    assert {"portable", "cryptography"} <= set(runs["host"]["backend"])
    assert "runs/demo-2/report.html" in done.stdout
    page = (folder / "report.html").read_text()
    for rows in runs.values():
        for text in (page, done.stdout):
            assert rows["target"][0] in text
            assert rows["origin"][0] in text
