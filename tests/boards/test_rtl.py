"""`--board rtl` and its `portable` backend. The host checks every answer against its own."""

import io
import os
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner
from support import emulators, needs
from support.conformance import KemConformance, SignatureConformance
from support.mldsa import accepts, acvp_cases, fields, kat_cases
from support.mlkem import nist_cases

import pqrig
from pqrig.boards.fpga import design, simulator
from pqrig.cli import main
from pqrig.studies import bench_board

pytestmark = pytest.mark.slow


class TestKem(KemConformance):
    thread_calls = 2

    @pytest.fixture(scope="class")
    @staticmethod
    def scheme(rtl_board):
        return rtl_board.kem("ML-KEM-512")


class TestSignatures(SignatureConformance):
    thread_calls = 2

    @pytest.fixture(scope="class")
    @staticmethod
    def scheme(rtl_board):
        return rtl_board.signature("ML-DSA-44")


@pytest.mark.parametrize(("name", "profile"), [("ML-KEM-512", "fast"), ("ML-KEM-768", "small")])
def test_nists_ml_kem_vectors(rtl_board, name, profile):
    scheme = rtl_board.kem(name, profile=profile)
    case = nist_cases("keyGen", name)[0]
    assert scheme.from_seed(case["d"] + case["z"]).to_bytes() == case["dk"]
    case = nist_cases("encapDecap", name, "encapsulation")[0]
    public = scheme.load_public_key(case["ek"])
    assert public.encapsulate(randomness=case["m"]) == (case["k"], case["c"])
    cases = nist_cases("encapDecap", name, "decapsulation")
    for case in {case["reason"]: case for case in cases}.values():  # valid, and modified
        assert scheme.load_private_key(case["dk"]).decapsulate(case["c"]) == case["k"]


def test_nists_ml_dsa_vectors(rtl_board):
    scheme = rtl_board.signature("ML-DSA-44")
    seed, secret = fields(acvp_cases("ML-DSA-keyGen-FIPS204", scheme.name)[0], "seed", "sk")
    assert scheme.from_seed(seed).to_bytes() == secret
    case = min(kat_cases(scheme.name, "sign"), key=lambda case: len(case["msg"]))
    secret, message, context, rnd, signature = fields(case, "skey", "msg", "ctx", "rnd", "sig")
    assert scheme.load_private_key(secret).sign(message, context, randomness=rnd) == signature
    cases = {case["testPassed"]: case for case in kat_cases(scheme.name, "verify")}
    for verdict in ("True", "False"):
        public, *signed = fields(cases[verdict], "pkey", "sig", "msg", "ctx")
        assert str(accepts(scheme.load_public_key(public), *signed)) == verdict


def test_bench_gives_emulated_cycles_that_repeat_exactly(rtl_board):
    line = "bench ML-KEM-512 --operation keygen --board rtl --backend portable,accelerated"
    result = CliRunner().invoke(main, [*line.split(), "--seed", "1", "--format", "csv"])
    assert (result.exit_code, result.stderr) == (0, "")
    rows = pd.read_csv(io.StringIO(result.stdout))
    labels = rows[["origin", "target", "clock_hz", "status"]].drop_duplicates()
    assert labels.to_numpy().tolist() == [["emulated", "rtl", 50e6, "ok"]]
    values = rows.pivot(index=["backend", "sample"], columns="metric", values="value")
    assert values["time"].tolist() == pytest.approx((values["cycles"] / 50e6).tolist())
    assert len(values) == 2 * 3

    again = pqrig.bench("ML-KEM-512", operation="keygen", board=rtl_board, runs=1, seed=1).samples
    assert again.query("metric == 'cycles'")["value"].item() == values["cycles"]["portable", 0]


def test_by_default_only_ml_dsas_signing_gets_more_than_3_runs(rtl_board, monkeypatch):
    monkeypatch.setattr(bench_board, "DEFAULT_RUNS", 4)
    options = {"operation": "sign,verify", "backend": "accelerated", "board": rtl_board, "seed": 1}
    rows = pqrig.bench("ML-DSA-44", **options).samples.query("metric == 'cycles'")
    assert rows["operation"].value_counts().to_dict() == {"sign": 4, "verify": 3}


def test_resting_the_accelerators_clocks_changes_no_count(rtl_board):
    def metrics(board):
        entries = [e for e in board.info.implementations if e.backend == "accelerated"]
        entries = {e.name[:6]: e for e in reversed(entries)}.values()  # each family's smallest
        return [
            board.measure(e.name, operation, backend=e.backend, seed=b"").metrics["cycles"]
            for e in entries
            for operation in e.operations
        ]

    with emulators.board_of(simulator.program(), "--never-rest", design.firmware().image) as board:
        assert metrics(board) == metrics(rtl_board) != []


def test_it_has_no_random_source(rtl_board):
    with pytest.raises(pqrig.Unsupported, match="no true random source"):
        rtl_board.entropy()


def test_the_model_is_built_once(rtl_board, monkeypatch, tmp_path):
    (tmp_path / "c++").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert simulator.program().exists()


def test_a_missing_verilator_is_named(monkeypatch):
    needs.rtl()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(pqrig.Unavailable, match="apt-get install verilator"):
        pqrig.open_board("rtl")
