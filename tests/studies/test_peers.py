"""`pqrig peers`, and `pqrig bench --batch`."""

import io
import itertools
import time

import pandas as pd
import pytest
from click.testing import CliRunner
from support import needs

import pqrig
from pqrig.cli import main
from pqrig.sim.costs import Work
from pqrig.studies import keccak_floor, peer_calls, sim_costs

pytestmark = pytest.mark.filterwarnings("ignore::pqrig.Caution")


def cases_of(rows):
    return set(rows[["operation", "keys", "batch"]].fillna(0).itertuples(index=False, name=None))


def test_bench_measures_each_batch_call():
    command = ["bench", "ML-KEM-512", "ML-DSA-44", "--batch", "1,9", "--runs", "2", "--format=csv"]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output
    rows = pd.read_csv(io.StringIO(result.stdout))
    calls = [("keygen", "fresh"), ("decaps", "loaded"), ("sign", "loaded")]
    calls += itertools.product(("encaps", "verify"), ("fresh", "loaded"))
    assert cases_of(rows) == {(*call, size) for call in calls for size in (1, 9)}
    assert len(rows) == 2 * 14


def test_a_batch_row_is_the_time_of_one_item(monkeypatch):
    ticks = itertools.count(step=8000)
    monkeypatch.setattr(time, "perf_counter_ns", lambda: next(ticks))
    run = pqrig.bench("LightSaber", operation="decaps", batch=[2, 8], runs=2)
    assert run.samples.groupby("batch")["value"].max().to_dict() == {2: 4e-6, 8: 1e-6}


def test_a_wrong_item_fails_its_batch(monkeypatch):
    real = pqrig.KemPrivateKey.decapsulate_many

    def spoilt(key, ciphertexts):
        secrets = real(key, ciphertexts)
        secrets[-1, 0] ^= 1
        return secrets

    monkeypatch.setattr(pqrig.KemPrivateKey, "decapsulate_many", spoilt)
    run = pqrig.bench("ML-KEM-512", operation="decaps", batch=9, runs=2)
    assert set(run.samples["status"]) == {"CheckFailed: the two shared secrets differ"}


def test_the_time_per_item_of_a_batch_is_no_cost_for_the_simulator():
    run = pqrig.bench("ML-KEM-512", operation="decaps", batch=8, runs=2)
    with pytest.raises(pqrig.InvalidInput, match="has no cost"):
        sim_costs.CostSources().resolve(run, [Work("ML-KEM-512", "decaps", "loaded")], "unit")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"batch": 0}, "batch must be from 1"),
        ({"batch": 8, "board": "virtual"}, "one operation at a time"),
        ({"batch": 8, "operation": "decaps", "keys": "fresh"}, "cannot decaps in batches"),
        ({"batch": 1000, "message_bytes": 2**24}, "at most 256 MiB"),
    ],
)
def test_bench_refuses(options, words):
    with pytest.raises(pqrig.InvalidInput, match=words):
        pqrig.bench("ML-KEM-512", **options)


@pytest.mark.parametrize(
    ("name", "backend", "peer"),
    [
        ("ML-KEM-768", "cryptography", "cryptography"),
        ("ML-KEM-512", "liboqs", "liboqs-python"),
        ("ML-DSA-44", "liboqs", "liboqs-python"),
    ],
)
def test_each_ratio_is_the_peers_time_over_ours_in_that_round(name, backend, peer, tmp_path):
    needs.backend(name, backend)
    pqrig.peers(name, batch=8, runs=2, out=tmp_path)
    run = pqrig.load(tmp_path)
    rows = run.samples.fillna({"batch": 0})
    case = ["operation", "keys", "sample"]
    times = rows[rows["metric"] == "time"].set_index([*case, "backend", "batch"])["value"]
    ratios = rows[rows["peer"] == peer]
    assert len(cases_of(ratios)) == (9 if "KEM" in name else 8)
    for row in ratios.to_dict("records"):
        turn = tuple(row[column] for column in case)
        ours = times[*turn, row["backend"], row["batch"]]
        assert row["value"] == pytest.approx(times[*turn, peer, 0] / ours)
    floors = rows[rows["backend"].str.endswith(" floor")]
    assert (set(floors["origin"]), cases_of(floors)) == ({"modelled"}, cases_of(ratios))
    assert peer in repr(run.tables["speedup"])


def test_falcon_is_set_beside_pqclean():
    needs.backend("Falcon-512", "pqclean")
    result = CliRunner().invoke(main, ["peers", "Falcon-512", "--operation=verify", "--runs=2"])
    assert result.exit_code == 0, result.output
    assert "pqcrypto" in result.stdout.partition("How many times as fast")[2]
    assert "±" in result.stdout


def test_a_peer_that_gives_other_secrets_is_not_timed(monkeypatch):
    def task(scheme, operation, items, is_fresh):
        return peer_calls.Task(lambda _: bytes(32), [items], len(items))

    wrong = peer_calls.Peer("cryptography", "cryptography", task)
    monkeypatch.setattr("pqrig.studies.peers.PEERS", [wrong])
    with pytest.raises(pqrig.CheckFailed, match="disagree on ML-KEM-768 decaps"):
        pqrig.peers("ML-KEM-768", operation="decaps", runs=1)


def test_a_batch_that_refuses_good_signatures_is_not_timed(monkeypatch):
    real = pqrig.SignatureScheme.verify_many
    monkeypatch.setattr(pqrig.SignatureScheme, "verify_many", lambda *given: ~real(*given))
    with pytest.raises(pqrig.CheckFailed, match="disagree on ML-DSA-44 verify"):
        pqrig.peers("ML-DSA-44", operation="verify", batch=2, runs=1)


def test_peers_says_what_it_cannot_compare():
    with pytest.warns(pqrig.Caution, match="no other library has LightSaber"):
        run = pqrig.peers("LightSaber", operation="encaps", runs=1)
    assert set(run.samples["metric"]) == {"time"}
    with pytest.raises(pqrig.Unsupported, match="not pqrig's own code"):
        pqrig.peers("X25519")


def test_the_floor_counts_the_standards_permutations():
    """ML-KEM-768: G, nine entries of three blocks, six of noise, and 1,184 bytes hashed."""
    sizes = pqrig.kem("ML-KEM-768").sizes
    count = keccak_floor.permutations("ML-KEM-768", sizes, "keygen", True)
    assert count == (1 + 27 + 6 + 9, 1 + 3 + 9, 0)
    assert [count.least_s(1, 0.25, 0.125, batch) for batch in (1, 256)] == [13, 43 / 4]


def test_the_floor_takes_mldsas_matrix_at_the_sliced_speed():
    """ML-DSA-87: 56 entries of five blocks; then the key, mu, the challenge and the commitment."""
    sizes = pqrig.signature("ML-DSA-87").sizes
    count = keccak_floor.permutations("ML-DSA-87", sizes, "verify", True)
    assert count.least_s(1, 0.25, 0.125, 256) == 280 / 8 + (20 + 1 + 1 + 9) / 4
