"""What the fuzzers found, each as the smallest input that shows it."""

import json
import shutil
from pathlib import Path

import pytest
from support import needs
from support.fake_scopes import Siglent
from support.nbiot import Cell

import pqrig
from pqrig.protocols.nbiot import memory

STORED_RUN = Path(__file__).parents[1] / "results" / "format1"


@pytest.fixture
def run_with(tmp_path):
    def load(**changes):
        folder = shutil.copytree(STORED_RUN, tmp_path / "run")
        document = json.loads((folder / "run.json").read_text())
        (folder / "run.json").write_text(json.dumps(document | changes))
        return pqrig.load(folder)

    return load


def test_an_annotation_that_is_no_name(run_with):
    with pytest.raises(pqrig.StorageError, match=r"run\.json.*annotation"):
        run_with(annotations=[["start_s"]])


@pytest.mark.parametrize(
    "setting", [{"title": 1}, {"rows": [[]]}, {"where": {"metric": {}}}, {"statistic": "mode"}]
)
def test_a_stored_table_with_a_setting_of_the_wrong_type(run_with, setting):
    run = run_with(meta={"tables": {"times": {"title": "Times"} | setting}})
    with pytest.raises(pqrig.InvalidInput, match="tables are not an experiment's"):
        repr(run)


def test_a_device_that_has_stored_an_empty_chain():
    cell = Cell("ecc")
    cell.flash.write(memory.CHAINS_SLOT, memory._wrap(b"\0"))
    with pytest.raises(pqrig.InvalidInput, match="a stored chain is empty"):
        cell.boot_device()


def test_a_scope_that_answers_with_a_number_too_large_for_a_float():
    needs.extra("pyvisa_py", name="scope")

    class Boastful(Siglent):
        commands = ((r":WAV:MAXP\?", lambda _: "9" * 400), *Siglent.commands)

    with Boastful() as scope, pqrig.open_meter(scope.address, marker="CH2") as meter:
        meter.arm()
        scope.pulse(2e-3, 0.09)
        with pytest.raises(pqrig.MeterError, match="which is no number"):
            meter.fetch()


@pytest.mark.filterwarnings("error")
def test_a_whole_number_just_too_large_for_its_column(tmp_path):
    samples = shutil.copytree(STORED_RUN, tmp_path / "run") / "samples.csv"
    samples.write_text(samples.read_text().replace("esp32c3,1,", f"esp32c3,{2**63},"))
    with pytest.raises(pqrig.StorageError, match=r"samples\.csv"):
        pqrig.load(samples.parent)


def test_a_trace_whose_only_full_row_lies_among_empty_lines(tmp_path):
    (path := tmp_path / "trace.csv").write_text(
        "#Sample rate: 1000.04Hz"
        + "\n" * 40
        + "#Channel"
        + "\n" * 40
        + "Time (s)0Channel 1 (V)0Math 1 (A)"
        + "\n" * 40
        + "0.00700.0107500"
        + "\n" * 40
    )
    with pytest.raises(pqrig.TraceError, match="no table"):
        pqrig.read_trace(path)
