"""The side study of checkE and CDT."""

import ast
import inspect
import math

import numpy as np
import pytest

import pqrig
from pqrig.studies import samplers


def every_field(bits):
    """A source that holds each number of so many bits once."""
    data = sum(value << bits * value for value in range(2**bits)).to_bytes(
        bits * 2**bits // 8, "little"
    )
    return lambda count: data[:count]


@pytest.mark.parametrize("sampler", [samplers.binomial_noise, samplers.cdt_noise])
def test_both_noise_samplers_give_exactly_the_binomial_distribution(sampler):
    assert list(np.bincount(sampler(every_field(6), 64) + 3)) == [1, 6, 15, 20, 15, 6, 1]


def test_rejection_is_uniform_and_a_table_is_not():
    assert list(samplers.rejection_uniform(every_field(12), 3328)) == list(range(3328))
    data = np.arange(2**16, dtype="<u2").tobytes()
    counts = np.bincount(samplers.cdt_uniform(lambda _: data, 2**16))
    assert (len(counts), set(counts)) == (3329, {19, 20})
    assert np.abs(counts / 2**16 - 1 / 3329).sum() / 2 == pytest.approx(0.011, abs=0.0005)


def test_the_attempts_follow_from_the_exact_distribution_of_the_sum():
    sums = np.array([1.0])
    for _ in range(512):
        sums = np.convolve(sums, np.array([20, 30, 12, 2]) / 64)
    samples = samplers.samplers(bounds=480, runs=10, seed=1).samples
    means = samples.groupby(["subject", "operation", "metric"])["value"].mean()
    checked, plain = means["checkE 480", "error vector"], means["no check", "error vector"]
    assert checked["attempts"] == pytest.approx(1 / sums[:481].sum(), rel=0.1)
    assert (plain["attempts"], plain["random_bytes"]) == (1, 384)
    assert checked["error_variance"] < 0.97 < plain["error_variance"]
    assert 0.98 < checked["decryption_noise"] < plain["decryption_noise"]
    rejection = means["rejection", "matrix polynomial", "random_bytes"]
    assert math.isclose(rejection, 384 * 4096 / 3329, rel_tol=0.01)
    assert set(samples[samples["origin"] == "modelled"]["metric"]) == {"decryption_noise"}


def test_it_is_a_step_of_an_experiment_and_resumes(tmp_path):
    path = tmp_path / "experiment.toml"
    path.write_text('title = "t"\n[step.side]\nkind = "samplers"\nbounds = [480]\nruns = 2\n')
    assert "checkE 480" in set(pqrig.run_experiment(path).samples["subject"])
    first = samplers.samplers(bounds=[], runs=2, out=tmp_path / "run")
    again = samplers.samplers(bounds=[], runs=2, out=tmp_path / "run", resume=True)
    assert again.samples.equals(first.samples)


@pytest.mark.parametrize("options", [{"bounds": 439}, {"runs": 0}])
def test_what_would_never_finish_or_start_is_refused(options):
    with pytest.raises(pqrig.InvalidInput):
        samplers.samplers(**options)


def test_it_cannot_reach_a_kem():
    nodes = list(ast.walk(ast.parse(inspect.getsource(samplers))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    ours = {".".join(name.split(".")[:2]) for name in modules if name.startswith("pqrig")}
    assert ours == {"pqrig.errors", "pqrig.paths", "pqrig.results"}
