import json

import pytest
from click.testing import CliRunner

import pqrig
from pqrig.cli import main
from pqrig.schemes import binding

OURS = ("ML-KEM-*", "*Saber", "ML-DSA-??", "Falcon-*")


def selftest(*arguments):
    result = CliRunner().invoke(main, ["selftest", *arguments, "--format", "json"])
    return result.exit_code, json.loads(result.stdout)


def test_each_of_our_backends_gives_the_known_answers():
    status, rows = selftest(*OURS)
    ours = [row for row in rows if row["backend"] == "portable"]
    assert status == 0
    assert len(ours) == 13
    assert all(row["status"] == "ok" and "known answer" in row["detail"] for row in ours)


def test_a_backend_that_cannot_run_is_skipped_with_the_reason():
    _, rows = selftest("ML-KEM-768", "HQC-1", "X25519+Saber")
    for name in ("ML-KEM-768", "HQC-1", "X25519+Saber"):
        tested = {r["backend"] for r in rows if r["subject"] == name and r["status"] == "ok"}
        assert tested == set(pqrig.backends(name))
    assert all(row["detail"] for row in rows)


def test_a_board_is_tested_in_both_profiles():
    status, rows = selftest("--board", "virtual")
    assert status == 0
    assert {(row["profile"], row["status"]) for row in rows} == {("fast", "ok"), ("small", "ok")}
    assert len(rows) == 30


def test_an_algorithm_that_the_board_lacks_is_an_error_when_nothing_else_is_asked():
    result = CliRunner().invoke(main, ["selftest", "ECDH-P256", "--board", "virtual"])
    assert result.exit_code == 1
    assert "virtual has no ECDH-P256" in result.stderr


@pytest.mark.parametrize(
    ("name", "kernels", "method", "fault", "cause"),
    [
        ("Saber", binding.KemKernels, "decapsulate", lambda *_: bytes(32), "known answer"),
        ("ML-DSA-44", binding.SignerKernels, "verify", lambda *_: True, "another message"),
        ("ML-DSA-44", binding.SignerKernels, "verify", lambda *_: False, "does not match"),
    ],
)
def test_a_broken_kernel_fails(name, kernels, method, fault, cause, monkeypatch):
    monkeypatch.setattr(kernels, method, fault)
    status, rows = selftest(name)
    (row,) = [row for row in rows if row["backend"] == "portable"]
    assert status == 1
    assert row["status"] == "failed"
    assert cause in row["detail"]
