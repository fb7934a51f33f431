import io
import json
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from support.rows import run_of

import pqrig
from pqrig.cli import main

SPREAD = np.array([0.9, 1.0, 1.1, 0.95, 1.05])


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def joined(*runs):
    return pqrig.Run.concat(runs)


def test_the_interval_is_fiellers():
    rng = np.random.default_rng(1)
    bottom, top = rng.normal(2, 0.5, 12), rng.normal(5, 2, 12)
    (row,) = pqrig.compare(run_of(bottom), run_of(top)).frame.to_dict("records")
    a, b = top.mean(), bottom.mean()
    da, db = (stats.t.ppf(0.975, 11) * stats.sem(side) for side in (top, bottom))
    ends = sorted(np.roots([b**2 - db**2, -2 * a * b, a**2 - da**2]))
    assert [row["ratio_low"], row["ratio"], row["ratio_high"]] == pytest.approx(
        [ends[0], a / b, ends[1]]
    )


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_intervals_cover_the_true_ratio_when_blocks_drift(statistic):
    rng = np.random.default_rng(2)
    trials, blocks, size = 300, 20, 5
    labels = {
        "trial": np.repeat(range(trials), blocks * size),
        "block": np.repeat(range(trials * blocks), size),
    }

    def side(scale):
        drift = np.repeat(rng.normal(0, 0.1, trials * blocks), size)
        return run_of(scale * np.exp(drift + rng.normal(0, 0.1, len(drift))), **labels)

    frame = pqrig.compare(side(1), side(3), statistic=statistic).frame
    assert len(frame) == trials
    assert 0.92 <= ((frame["ratio_low"] < 3) & (frame["ratio_high"] > 3)).mean() <= 0.99


def test_a_divisor_that_may_be_zero_gives_no_upper_end():
    comparison = pqrig.compare(run_of([0.1, 2.0]), run_of(SPREAD))
    assert comparison.frame["ratio_high"].tolist() == [np.inf]
    assert "or more" in repr(comparison)
    assert pqrig.compare(run_of([0.0, 0.0]), run_of(SPREAD)).frame["ratio"].isna().all()


def test_a_single_measurement_is_not_taken_as_exact():
    frame = pqrig.compare(run_of([2.0]), run_of(SPREAD)).frame
    assert frame["ratio"].tolist() == [0.5]
    assert frame[["ratio_low", "ratio_high"]].isna().all(axis=None)


def test_a_quoted_figure_adds_nothing_to_the_interval():
    with pytest.warns(pqrig.Caution, match="origins differ.*measured against quoted"):
        comparison = pqrig.compare(run_of([2.0], origin="quoted"), run_of(SPREAD))
    ends = stats.t.interval(0.95, 4, 1, stats.sem(SPREAD))
    assert comparison.frame.loc[0, ["ratio_low", "ratio_high"]].tolist() == pytest.approx(
        [end / 2 for end in ends]
    )
    assert "no known spread" in repr(comparison)


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("clock_hz", (160e6, 240e6), "clocks differ.*240 MHz against 160 MHz"),
        ("clock_hz", (None, 240e6), "clocks differ.*240 MHz against unknown"),
        ("build", ("-O2", "-Os"), "builds differ.*-Os against -O2"),
        ("device", ("C3", "S3"), "devices differ"),
        ("origin", ("measured", "emulated"), "origins differ"),
    ],
)
def test_what_makes_a_ratio_unfair_is_said(column, values, message):
    with pytest.warns(pqrig.Caution, match=message):
        frame = pqrig.compare(*(run_of(SPREAD, **{column: each}) for each in values)).frame
    assert frame[["ratio", "differs"]].values.tolist() == [[1, column]]


def test_like_runs_get_no_warning_and_failures_get_one():
    with warnings.catch_warnings(action="error"):
        pqrig.compare(run_of(SPREAD, clock_hz=1e6), run_of(SPREAD, clock_hz=1e6))
    with pytest.warns(pqrig.Caution, match="leave out samples that failed"):
        pqrig.compare(run_of(SPREAD), run_of(SPREAD, status=["ok"] * 4 + ["timeout"]))


def test_each_case_meets_its_like_in_any_order():
    def run(scale, order):
        cases = [("encaps", "fresh", 4), ("encaps", "loaded", 1), ("decaps", "fresh", 7)][::order]
        return joined(*(run_of(scale * n * SPREAD, operation=o, keys=k) for o, k, n in cases))

    after = joined(run(2, -1), run_of(SPREAD, operation="keygen", keys="fresh"))
    comparison = pqrig.compare({"before": run(1, 1), "after": after})
    assert comparison.frame["ratio"].tolist() == pytest.approx([2, 2, 2])
    assert "1 case of after has no like case" in repr(comparison)


def test_a_key_names_its_own_case_whatever_the_order_of_rows():
    run = joined(
        run_of(1 * SPREAD, subject="A", backend="x"),
        run_of(2 * SPREAD, subject="B", backend="x"),
        run_of(3 * SPREAD, subject="A", backend="y"),
        run_of(8 * SPREAD, subject="B", backend="y"),
    )
    frame = pqrig.compare({"r": run}, baseline="backend=x").frame
    assert frame[["key", "baseline_key"]].values.tolist() == [
        ["r/A/encaps/y/time", "r/A/encaps/x/time"],
        ["r/B/encaps/y/time", "r/B/encaps/x/time"],
    ]
    assert frame["ratio"].tolist() == pytest.approx([3, 4])


@pytest.mark.parametrize("baseline", ["x25519", "subject=X25519", {"subject": "X25519"}])
def test_a_scheme_may_be_the_baseline(baseline):
    run = joined(run_of(SPREAD), run_of(4 * SPREAD, subject="X25519", backend="pynacl"))
    assert pqrig.compare(run, baseline=baseline).frame["ratio"].tolist() == pytest.approx([0.25])


def test_a_label_that_two_runs_differ_in_throughout_is_what_is_compared():
    comparison = pqrig.compare(run_of(SPREAD, profile="fast"), run_of(2 * SPREAD, profile="small"))
    assert comparison.frame["ratio"].tolist() == pytest.approx([2])
    assert "small, portable, host, measured; against run1, profile=fast" in " ".join(
        repr(comparison).split()
    )


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        ({"metric": "cycles", "unit": "cycles"}, {}, "metric is time in the baseline.*cycles"),
        ({"operation": "sign"}, {}, "operation is encaps"),
        ({}, {"baseline": "nobody"}, "runs are run1 and run2"),
        ({}, {"baseline": "backend=neon"}, "there are portable"),
        ({}, {"baseline": "colour=red"}, "cannot be chosen by 'colour'"),
        ({}, {"statistic": "mode"}, "mean or the median"),
        ({}, {"where": {"colour": "red"}}, "no run has a column 'colour'"),
        ({}, {"where": {"subject": "Saber"}}, "no row has subject=Saber"),
    ],
)
def test_a_mistake_is_named(other, options, message):
    with pytest.raises(pqrig.InvalidInput, match=message):
        pqrig.compare(run_of(SPREAD), run_of(SPREAD, **other), **options)


def test_the_command_prints_ratios_and_warns_apart(tmp_path):
    run_of(SPREAD, subject="=A1", build="-O2").save(tmp_path / "old")
    run_of(2 * SPREAD, subject="=A1", build="-O3").save(tmp_path / "new")
    arguments = ["compare", tmp_path / "old", tmp_path / "new"]
    result = invoke(*arguments, "--plot", tmp_path / "ratios.svg")
    assert "1.74 to 2.30" in result.stdout
    assert "Warning: builds differ" in result.stderr
    assert (tmp_path / "ratios.svg").exists()
    printed = pd.read_csv(io.StringIO(invoke(*arguments, "--format", "csv").stdout))
    assert printed[["subject", "build", "ratio"]].values.tolist() == [["'=A1", "'-O3", 2]]
    (row,) = json.loads(invoke(*arguments, "--baseline", "new", "--format", "json").stdout)
    assert (row["run"], row["ratio"]) == ("old", 0.5)


@pytest.mark.parametrize("command", ["compare", "report"])
def test_a_newer_format_is_refused_in_one_line(tmp_path, command):
    (tmp_path / "run.json").write_text('{"format": 2}')
    result = invoke(command, tmp_path)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, "install a newer pqrig" in line) == (1, True)


def test_a_stored_run_compares_as_it_did_in_memory(tmp_path):
    labels = {"subject": ["z", "'z", "a", "z"] * 5, "loss": [0.1, None, None, 0.0] * 5}
    run = run_of(np.arange(1.0, 21), **labels)
    run.save(tmp_path)
    stored, kept = (pqrig.compare({"r": each}, baseline="a").frame for each in (tmp_path, run))
    pd.testing.assert_frame_equal(stored, kept)
    assert stored["ratio"].tolist() == pytest.approx([12 / 11, 9 / 11, 10 / 11])


def test_a_stack_without_its_work_area_is_not_passed_off_as_smaller():
    ours = run_of([1000, 9000], metric=["stack", "work_area"], unit="B")
    with pytest.warns(pqrig.Caution, match="leaves out its work area"):
        pqrig.compare(run_of([5000], metric="stack", unit="B"), ours, where={"metric": "stack"})


def test_a_busy_machine_is_named_wherever_its_means_are_shown():
    quiet = run_of(SPREAD)
    steps = {"calm": {"cpu_share": 0.99}, "loud": {"cpu_share": 0.2}}
    runs = {"quiet": quiet, "loud": pqrig.Run(quiet.samples, {"steps": steps})}
    with pytest.warns(pqrig.Caution, match="in loud the machine was busy.* 20% "):
        pqrig.compare(runs)
    assert pqrig.compare(runs, statistic="median").cautions == []
    assert (
        pqrig.report(runs).html.count("machine was busy") == 2
    )  # above its tables, and in methods


def test_a_ratio_of_the_medians_of_shares_has_a_warning():
    runs = [run_of([1, 1, 1, last], metric="delivery", unit="ratio") for last in (0, 1)]
    with pytest.warns(pqrig.Caution, match="median of delivery is 0 or 1"):
        pqrig.compare(runs, statistic="median")
