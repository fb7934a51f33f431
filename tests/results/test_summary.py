import numpy as np
import pytest
from scipy import stats
from support.rows import run_of

import pqrig

pytestmark = pytest.mark.filterwarnings("ignore::pqrig.Caution", "error::RuntimeWarning")


def only_case(run, **options):
    (case,) = run.summary(**options).to_dict("records")
    return case


def students_interval(values):
    return stats.t.interval(0.95, len(values) - 1, np.mean(values), stats.sem(values))


def test_statistics_agree_with_numpy_and_scipy():
    values = np.random.default_rng(1).lognormal(-11, 0.3, 50)
    expected = [np.median(values), values.mean(), np.percentile(values, 95)]
    expected += students_interval(values)
    for base_units, unit, size in ((True, "s", 1), (False, "µs", 1e-6)):
        case = only_case(run_of(values), base_units=base_units)
        figures = [case[name] * size for name in ("median", "mean", "p95", "ci_low", "ci_high")]
        assert figures == pytest.approx(expected, rel=1e-9)
        assert (case["n"], case["unit"]) == (50, unit)


def test_the_interval_of_rows_in_blocks_is_that_of_the_block_means():
    rng = np.random.default_rng(2)
    values = 10 + rng.normal(size=(8, 1)) + rng.normal(0, 0.01, (8, 20))
    case = only_case(run_of(values.ravel(), block=np.arange(160) // 20))
    assert (case["ci_low"], case["ci_high"]) == pytest.approx(students_interval(values.mean(1)))


def test_ten_successes_are_not_certainty():
    case = only_case(run_of([1] * 10, metric="success", unit="ratio"))
    wilson = stats.binomtest(10, 10).proportion_ci(method="wilson")
    assert (case["ci_low"], case["ci_high"]) == pytest.approx(tuple(wilson))


def test_thirty_signatures_are_too_few_and_three_thousand_are_not(recwarn):
    seconds = 1e-3 + 2e-3 * np.random.default_rng(3).geometric(1 / 4.25, 3000)
    case = only_case(run_of(seconds))
    assert case["median"] < case["mean"] < case["p95"]
    assert not recwarn
    with pytest.warns(pqrig.Caution, match=r"too few runs.*±\d\d% with n=30"):
        run_of(seconds[:30]).summary()


def test_one_timing_warns_but_one_exact_or_quoted_figure_does_not(recwarn):
    run_of([4096], metric="stack", unit="B").summary()
    run_of([1.0], origin="quoted").summary()
    assert not recwarn
    with pytest.warns(pqrig.Caution, match="no interval with n=1"):
        run_of([1.0]).summary()


@pytest.mark.parametrize(
    ("column", "one", "other"),
    [
        ("origin", "measured", "emulated"),
        ("target", "esp32", "esp32c3"),
        ("device", "Xeon", "EPYC"),
        ("clock_hz", 80e6, 160e6),
        ("clock_hz", 80e6, None),
        ("build", "gcc 12", "gcc 13"),
        ("vehicles", 50, 100),
    ],
)
def test_joined_runs_are_not_pooled_where_they_differ(tmp_path, column, one, other):
    runs = [
        run_of([cycles] * 2, metric="cycles", unit="cycles", **{column: label})
        for cycles, label in ((4.0e6, one), (5.4e6, other))
    ]
    joined = pqrig.load(pqrig.Run.concat(runs).save(tmp_path))
    assert joined.summary()["mean"].tolist() == [4.0e6, 5.4e6]
    assert ("80 MHz" if column == "clock_hz" else str(one)) in repr(joined)


def test_joining_keeps_whole_numbers_and_descriptions():
    first, second = run_of([1.0], vehicles=50), run_of([2.0], loss=1.0)
    first.meta["seed"] = 1
    joined = pqrig.Run.concat([first, second])
    assert list(map(str, joined.samples.dtypes[["vehicles", "loss"]])) == ["Int64", "float64"]
    assert joined.meta == {"runs": [{"seed": 1}, {}]}


def test_annotations_do_not_split_a_case():
    assert len(run_of([1.0, 2.0], start_s=[0.0, 0.5]).summary()) == 2
    assert only_case(run_of([1.0, 2.0], start_s=[0.0, 0.5], annotations=["start_s"]))["n"] == 2


def test_failed_rows_are_counted_and_never_averaged():
    run = run_of([1.0, 99.0, 99.0, 99.0, 3.0], status=["ok", "crash", "timeout", "timeout", "ok"])
    assert run.samples["value"].isna().sum() == 3
    case = only_case(run)
    assert (case["n"], case["failed"], case["mean"]) == (2, 3, 2.0)
    assert case["cause"] == "timeout (and 1 more)"


def test_cases_stay_apart_however_many_labels_there_are():
    labels = {f"flag{number}": ["a", "b", "c", "c"] for number in range(40)}
    run = run_of([1.0, 2.0, 3.0, 4.0], subject=["A", "A", "A", "B"], **labels)
    assert run.summary(base_units=True)["mean"].tolist() == [1, 2, 3, 4]
