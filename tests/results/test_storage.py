import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.rows import run_of

import pqrig

FORMAT_1 = Path(__file__).parent / "format1"
LABELS = [
    *("NA", "nan", "None", "001", "1e3", "True", "", " padded ", "µ-Ж"),
    *("=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "'", "'=1"),
    *("a,b", 'say "hi"', "two\nlines", "lone\rreturn"),
]


def test_values_round_trip_exactly(tmp_path):
    rng = np.random.default_rng(1)
    values = [*(rng.random(2000) * 10.0 ** rng.integers(-300, 300, 2000)), 5e-324, 2.0**53, 0.0]
    loaded = pqrig.load(run_of(values).save(tmp_path))
    assert loaded.samples["value"].tolist() == values


@pytest.mark.parametrize("labels", [LABELS, ["001", "002"], ["True"], ["NA"], [""]])
def test_labels_stay_text(tmp_path, labels):
    run = run_of([1.0] * len(labels), subject=labels, **{"=note": labels})
    loaded = pqrig.load(run.save(tmp_path))
    assert loaded.samples["subject"].tolist() == loaded.samples["=note"].tolist() == labels
    with (tmp_path / "samples.csv").open(newline="", encoding="utf-8") as file:
        cells = [cell for line in csv.reader(file) for cell in line]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@", "\t", "\r"))]


def test_parameters_keep_their_types(tmp_path):
    run = run_of(
        [1.0, -2.0],
        vehicles=[50, 2**62 + 1],
        loss=[0.0, 1.0],
        jammed=[True, False],
        message_bytes=pd.array([None, 32], dtype="Int64"),
        start_s=[0.5, None],
        annotations=["start_s"],
    )
    run.meta["note"] = {"nested": [1, "two"]}
    loaded = pqrig.load(run.save(tmp_path))
    pd.testing.assert_frame_equal(loaded.samples, run.samples, check_exact=True)
    types = loaded.samples.dtypes[["vehicles", "loss", "jammed", "message_bytes"]]
    assert list(map(str, types)) == ["int64", "float64", "bool", "Int64"]
    assert (loaded.meta, loaded.annotations) == (run.meta, ("start_s",))


def test_whole_numbers_stay_exact_past_what_a_float_holds(tmp_path):
    seeds = pd.array([2**53 + 1, None, -(2**63) + 1], dtype="Int64")
    run_of([1.0, 2.0, 3.0], seed=seeds).save(tmp_path)
    assert pqrig.load(tmp_path).samples["seed"].tolist() == seeds.tolist()


def test_a_run_is_not_overwritten_unless_asked(tmp_path):
    run_of([1.0]).save(tmp_path)
    with pytest.raises(pqrig.StorageError, match="already holds a run"):
        run_of([2.0]).save(tmp_path)
    assert pqrig.load(tmp_path).samples["value"].tolist() == [1.0]
    run_of([2.0]).save(tmp_path, overwrite=True)
    assert pqrig.load(tmp_path).samples["value"].tolist() == [2.0]


def test_format_1_opens_whole():
    run = pqrig.load(FORMAT_1)
    assert run.samples["subject"].tolist() == ["NA", "NA", "=001"]
    assert run.samples["value"].dropna().tolist() == [7.1e-06, 0.1 + 0.2]
    assert run.samples["status"].tolist() == ["ok", 'timeout, after "boot"', "ok"]
    assert run.samples["message_bytes"].tolist() == [pd.NA, pd.NA, 32]
    assert run.samples["clock_hz"].tolist() == [160e6] * 3
    assert (run.meta["seed"], run.annotations) == (7, ("start_s",))


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "run")


def test_a_newer_format_is_refused(stored):
    (stored / "run.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(pqrig.StorageError, match=r"format version 2.*newer pqrig"):
        pqrig.load(stored)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("run.json", "{", ""),
        ("run.json", '"columns"', '"other"'),
        ("samples.csv", "subject", "topic"),
        ("samples.csv", "7.1e-06", "fast"),
        ("samples.csv", "7.1e-06", "7,1e-06"),
        ("samples.csv", "measured", "guessed"),
        ("samples.csv", ",32,", ",3.2,"),
    ],
)
def test_damage_is_reported_with_its_file(stored, name, old, new):
    (stored / name).write_text((stored / name).read_text().replace(old, new, 1))
    with pytest.raises(pqrig.StorageError, match=name):
        pqrig.load(stored)


def test_lost_rows_are_noticed(stored):
    lines = (stored / "samples.csv").read_text().splitlines(keepends=True)
    (stored / "samples.csv").write_text("".join(lines[:-1]))
    with pytest.warns(pqrig.Caution, match="saved with 3 rows, and has 2"):
        pqrig.load(stored)


def test_windows_line_ends_and_a_byte_order_mark_change_nothing(stored):
    text = (stored / "samples.csv").read_text()
    (stored / "samples.csv").write_text(text + "\n", encoding="utf-8-sig", newline="\r\n")
    pd.testing.assert_frame_equal(pqrig.load(stored).samples, pqrig.load(FORMAT_1).samples)


def test_another_directory_is_not_a_run(tmp_path):
    with pytest.raises(pqrig.StorageError, match="not a run directory"):
        pqrig.load(tmp_path)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [({"origin": "guessed"}, "origin must be"), ({"mean": 1}, "cannot be called 'mean'")],
)
def test_a_table_that_would_mislead_is_refused(columns, cause):
    with pytest.raises(pqrig.InvalidInput, match=cause):
        run_of([1.0], **columns)
