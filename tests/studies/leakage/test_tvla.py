import tracemalloc

import numpy as np
import pytest
from scipy import stats

import pqrig


def by_scipy(traces, is_fixed, order):
    classes = [traces[is_fixed].astype(float), traces[~is_fixed].astype(float)]
    if order == 2:
        classes = [(each - each.mean(axis=0)) ** 2 for each in classes]
    return stats.ttest_ind(*classes, equal_var=False).statistic


def of(traces, is_fixed, chunk=None):
    test = pqrig.Tvla()
    for first in range(0, len(traces), chunk or len(traces)):
        part = slice(first, chunk and first + chunk)
        test.add(traces[part], fixed=is_fixed[part])
    return test


@pytest.mark.parametrize("chunk", [1, 7, None])
@pytest.mark.parametrize(
    "make",
    [
        lambda noise: noise,
        lambda noise: 1e6 + 1e-2 * noise,
        lambda noise: 1e-9 * np.exp(2 * noise),
        lambda noise: (40 * noise).clip(-128, 127).astype(np.int8),
        lambda noise: (128 + 30 * noise).clip(0, 255).astype(np.uint8),
        lambda noise: noise.astype(">f4"),
        lambda noise: np.vstack([noise[:1] + 1e4, noise[1:]]),
    ],
    ids=["plain", "offset", "skewed", "int8", "uint8", "big-endian", "first outlier"],
)
def test_t_is_scipys_however_the_traces_come(make, chunk):
    rng = np.random.default_rng(1)
    is_fixed = rng.random(300) < 0.4
    traces = make(rng.normal(size=(300, 20)) * (1 + is_fixed[:, None] / 2) + is_fixed[:, None])
    test = of(traces, is_fixed, chunk)
    assert test.counts == (is_fixed.sum(), (~is_fixed).sum())
    for order in (1, 2):
        np.testing.assert_allclose(test.t(order), by_scipy(traces, is_fixed, order), rtol=1e-6)


def test_long_traces_agree_too():
    rng = np.random.default_rng(2)
    traces, is_fixed = rng.normal(size=(50, 20_000)), np.arange(50) % 2 == 0
    for order in (1, 2):
        expected = by_scipy(traces, is_fixed, order)
        np.testing.assert_allclose(of(traces, is_fixed).t(order), expected, atol=1e-9)


def test_identical_classes_pass_the_usual_threshold_but_not_the_corrected_one():
    rng = np.random.default_rng(3)
    test = of(rng.standard_normal((40, 100_000), np.float32), np.arange(40) % 2 == 0)
    assert 4.5 < max(abs(test.t(order)).max() for order in (1, 2)) < test.threshold
    assert test.threshold == pytest.approx(stats.t.isf(1e-5 / (2 * 2 * 100_000), 19))


@pytest.mark.parametrize(("count", "orders"), [(16, (1,)), (99, (1,)), (100, (1, 2))])
def test_sign_masks_raise_no_false_alarm_at_the_second_order(count, orders):
    fixed, random = 32 * (np.random.default_rng(6).random((2, count, 20_000)) < 0.25)
    run = pqrig.leakage_power(fixed=fixed, random=random)
    first, second = run.samples.itertuples()
    assert (second.value > first.threshold) == (count == 16)
    assert not run.meta["detected"]
    assert tuple(run.samples.dropna(subset="detected")["order"]) == orders
    assert ("second order is not judged" in run.meta["description"]) == (orders == (1,))
    assert len(pqrig.plot_leakage(run).axes) == 1 + len(orders)


def test_a_masked_secret_shows_at_the_second_order_alone():
    rng = np.random.default_rng(4)
    is_fixed = np.arange(2000) % 2 == 0
    secret, mask = np.where(is_fixed, 0, rng.integers(256, size=2000)), rng.integers(256, size=2000)
    power = np.bitwise_count(mask) + np.bitwise_count(mask ^ secret) + rng.normal(size=2000)
    test = of(power[:, None], is_fixed)
    assert abs(test.t(1)[0]) < test.threshold < test.t(2)[0]


def test_samples_that_never_vary():
    test = pqrig.Tvla()
    test.add([[0.1, 0.1, 0.3]] * 7, fixed=True)
    test.add([[0.1, 0.3, 0.1]] * 3, fixed=False)
    assert test.t(1).tolist() == [0, -1e6, 1e6]
    assert test.t(2).tolist() == [0, 0, 0]


def test_rounding_is_no_difference_between_two_even_splits():
    """Their squares have no spread, so any difference at all would give the largest t."""
    rng, test = np.random.default_rng(7), pqrig.Tvla()
    for is_fixed in (True, False):
        for block in np.split(rng.permuted(np.tile([[0], [32]], (50, 2000)), axis=0), 25):
            test.add(block, fixed=is_fixed)
    assert abs(test.t(2)).max() == 0


def test_memory_does_not_grow_with_the_traces(tmp_path):
    traces = np.random.default_rng(5).integers(256, size=(2000, 4000), dtype=np.uint8)
    for name in ("fixed", "random"):
        np.save(tmp_path / name, traces)
    test = pqrig.leakage_power
    tracemalloc.start()
    run = test(fixed=tmp_path / "fixed.npy", random=tmp_path / "random.npy")
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert run.meta["leakage"]["counts"] == [2000, 2000]
    assert peak_bytes < traces.nbytes


@pytest.mark.parametrize(
    ("traces", "fixed", "cause"),
    [
        ([[1, 2, 3]], True, "has 3 samples, and the others 2"),
        ([[1, 2], [3]], True, "differ in length"),
        ([[1, 2], [3, np.nan]], True, "missing"),
        ([[1, 1e200]], True, "beyond"),
        ([["a", "b"]], True, "real numbers"),
        ([[1j, 2]], True, "real numbers"),
        (np.zeros((2, 2, 2)), True, "rows of 1 to"),
        (np.broadcast_to(np.int8(0), (1, 30_000_001)), True, "rows of 1 to 30,000,000"),
        ([[1, 2]], [True, False], "1 such values"),
        ([[1, 2]], "fixed", "True, False"),
        ([[1, 2]], 2, "True, False"),
    ],
)
def test_bad_traces_are_refused_and_change_nothing(traces, fixed, cause):
    test = of(np.arange(8.0).reshape(4, 2) ** 2, np.array([1, 0, 1, 0]))
    before = test.t().tolist()
    with pytest.raises(pqrig.Error, match=cause):
        test.add(traces, fixed=fixed)
    assert (test.counts, test.t().tolist()) == ((2, 2), before)


def test_t_needs_both_classes_and_a_known_order():
    with pytest.raises(pqrig.InvalidInput, match="4 fixed and 0 random"):
        of(np.eye(4), np.ones(4)).t()
    with pytest.raises(pqrig.InvalidInput, match="1 or 2"):
        of(np.eye(4), np.arange(4) % 2).t(3)
