"""A verdict on real times is asserted only where chance or a busy machine cannot turn it."""

import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support import emulators, faulty_board
from support.faulty_board import FaultyBoard

import pqrig
from pqrig.cli import main
from pqrig.schemes.providers import native
from pqrig.studies.leakage import classes, course, subjects


def values(run):
    return dict(zip(run.samples["metric"], run.samples["value"], strict=True))


@pytest.fixture
def clock(monkeypatch):
    """A clock that advances by 1 µs for each reading, and by what is added to `extra_ns`."""

    class Clock:
        extra_ns, ticks = 0, itertools.count(0, 1000)

        def perf_counter_ns(self):
            return next(self.ticks) + self.extra_ns

    monkeypatch.setattr(subjects, "time", clock := Clock())
    return clock


def test_the_control_is_detected_and_identical_classes_are_not():
    leaky = pqrig.leakage_timing(control=True, runs=50_000)
    assert leaky.meta["detected"]
    assert values(leaky)["difference"] > 0
    assert set(leaky.samples["origin"]) == {"measured"}
    same = pqrig.leakage_timing(control=True, vary="nothing", runs=20_000)
    assert "not detected in 20,000 runs" in same.meta["description"]
    assert "secure" not in repr(same)


@pytest.mark.parametrize("vary", ["key", "message", "rejection", "nothing"])
def test_a_kem_that_leaks_its_secret_is_caught(vary, clock, monkeypatch):
    honest = native._KemPrivateKey._decapsulate
    valid = classes.make(kem := pqrig.kem("ML-KEM-512"), "decaps", "message", 1)
    private = kem.load_private_key(valid(True, 0).key)
    accepted = {private.decapsulate(valid(False, n).data) for n in range(1024)}

    def leaky(key, ciphertext):
        secret = honest(key, ciphertext)
        clock.extra_ns += 50 * (secret in accepted) if vary == "rejection" else secret[0]
        return secret

    monkeypatch.setattr(native._KemPrivateKey, "_decapsulate", leaky)
    run = pqrig.leakage_timing("ML-KEM-512", vary=vary, runs=640, seed=1)
    assert run.meta["detected"] == (vary != "nothing")
    if vary == "rejection":
        assert values(run)["difference"] == pytest.approx(50e-9)


def test_a_drift_is_no_leak(clock):
    clock.ticks = (n * n for n in itertools.count())
    assert not pqrig.leakage_timing(control=True, runs=6400, seed=1).meta["detected"]


@pytest.mark.parametrize("name", ["ML-KEM-512", "ML-KEM-1024", "LightSaber", "FireSaber"])
def test_decapsulation_keys_differ_in_their_secrets_alone(name):
    kem = pqrig.kem(name)
    inputs = classes.make(kem, "decaps", "key", 1)
    cases = [inputs(True, 5), *(inputs(False, n) for n in range(8))]
    keys = [kem.load_private_key(case.key) for case in cases]
    assert inputs(True, 6) == cases[0]
    assert len({case.data for case in cases}) == len({key.public_key for key in keys}) == 1
    assert len({case.key[:32] for case in cases}) == len({case.key[-32:] for case in cases}) == 9


@pytest.mark.parametrize("name", ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"])
def test_signatures_of_both_classes_differ_in_their_responses_alone(name):
    scheme = pqrig.signature(name)
    inputs = classes.make(scheme, "sign", "key", 1)
    cases = [inputs(True, 0), *(inputs(False, n) for n in range(40))]
    keys = [classes.load(scheme, "sign", case.key) for case in cases]
    signatures = [key.sign(cases[0].data, randomness=cases[0].randomness) for key in keys]
    scheme.load_private_key(cases[0].key).public_key.verify(signatures[0], cases[0].data)
    assert len({(case.key[:128], case.key[-1664:], case.randomness) for case in cases}) == 1
    assert len({(each[:32], each[-61:]) for each in signatures}) == 1
    assert len(set(signatures)) == 41


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("saber", {"operation": "KeyGen"}, "Saber keygen key"),
        ("ML-KEM-512", {"operation": "encaps"}, "ML-KEM-512 encaps message"),
        ("ML-KEM-512", {"batch": 3}, "ML-KEM-512 decaps key"),
        ("ML-KEM-768", {"backend": "cryptography"}, "ML-KEM-768 decaps message"),
        ("ML-DSA-44", {"batch": 2}, "ML-DSA-44 sign key"),
        ("X25519+Saber", {"vary": "rejection"}, "X25519+Saber decaps rejection"),
        ("X25519", {}, "X25519 decaps key"),
        ("Falcon-512", {}, "Falcon-512 sign key"),
        ("ML-DSA-44", {"board": "virtual", "profile": "small"}, "ML-DSA-44 sign key"),
        ("Ed25519", {"board": "virtual"}, "Ed25519 sign key"),
        ("Saber", {"board": "virtual", "operation": "keygen"}, "Saber keygen key"),
        ("Saber", {"board": "virtual", "operation": "encaps"}, "Saber encaps message"),
    ],
)
def test_rows_say_what_was_tested(name, options, expected):
    rows = pqrig.leakage_timing(name, runs=17, **options).samples
    assert set(rows["subject"] + " " + rows["operation"] + " " + rows["vary"]) == {expected}
    assert rows["metric"].tolist() == ["t_max", "t_max", "difference", "resolution"]
    assert set(rows["runs"]) == {17}
    assert set(rows["target"]) == {options.get("board", "host")}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "name an algorithm"),
        ("Kyber512", "use ML-KEM-512"),
        ("ML-KEM-512 --operation keygen", "differ in secrets alone"),
        ("X25519+Saber --operation keygen", "differ in secrets alone"),
        ("ML-DSA-44 --backend cryptography", "differ in secrets alone"),
        ("ML-DSA-44 --operation verify", "no secret"),
        ("ML-KEM-512 --operation sign", "has no 'sign'"),
        ("ML-DSA-44 --vary message", "cannot vary the message alone: give key"),
        ("Saber --vary all", "one of key, message"),
        ("RSA-2048-OAEP --vary rejection", "refuses a damaged ciphertext openly"),
        ("Saber --runs 15", "from 16 to"),
        ("Saber --batch 1025", "from 1 to 1,024"),
        ("Saber --batch 2 --board virtual", "no batch"),
        ("Saber --profile small", "only a board"),
        ("Falcon-512 --board virtual", "only verify"),
        ("Saber --plot figure.doc", "kind of image"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_run(arguments, cause, tmp_path):
    words = ["leakage", "timing", *arguments.split(), "--out", str(tmp_path / "run")]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1
    assert not (tmp_path / "run").exists()


def test_the_command_fails_if_its_control_goes_undetected(clock, tmp_path):
    words = f"leakage timing --control --runs 64 --format json --plot {tmp_path}/t.png"
    result = CliRunner().invoke(main, words.split(), catch_exceptions=False)
    assert result.exit_code == 1
    assert "control went undetected" in result.stderr
    assert json.loads(result.stdout)[0]["detected"] is False
    assert (tmp_path / "t.png").exists()


def test_an_interrupted_test_resumes_to_the_same_result(tmp_path, clock, monkeypatch):
    def leaky(key, ciphertext):
        clock.extra_ns += key.to_bytes()[0]

    def interrupt(done, runs):
        if done == 128:
            raise KeyboardInterrupt

    monkeypatch.setattr(native._KemPrivateKey, "_decapsulate", leaky)
    monkeypatch.setattr(course, "_SAVE_EVERY_S", -1)
    with pytest.raises(KeyboardInterrupt), pytest.warns(pqrig.Caution, match="--resume"):
        pqrig.leakage_timing("Saber", runs=300, out=tmp_path, progress=interrupt)
    seen, options = [], {"runs": 300, "out": tmp_path, "resume": True}
    resumed = pqrig.leakage_timing("Saber", progress=lambda n, _: seen.append(n), **options)
    whole = pqrig.leakage_timing("Saber", runs=300, seed=resumed.meta["seed"])
    assert seen == [192, 256, 300]
    assert resumed.samples.equals(whole.samples)
    assert pqrig.leakage_timing("Saber", **options).samples.equals(whole.samples)
    assert repr(pqrig.load(tmp_path)) == repr(whole)


def test_saved_sums_of_format_1_go_on_and_newer_ones_are_refused(tmp_path):
    """The sample holds 128 runs of the control."""

    def interrupt(done, runs):
        raise KeyboardInterrupt

    options, seen = {"control": True, "runs": 200, "out": tmp_path}, []
    with pytest.raises(KeyboardInterrupt), pytest.warns(pqrig.Caution, match="--resume"):
        pqrig.leakage_timing(**options, progress=interrupt)
    np.savez(tmp_path / ".progress.npz", format=2)
    with pytest.raises(pqrig.StorageError, match="newer pqrig"):
        pqrig.leakage_timing(**options, resume=True)
    shutil.copy(Path(__file__).with_name("progress1.npz"), tmp_path / ".progress.npz")
    run = pqrig.leakage_timing(**options, resume=True, progress=lambda n, _: seen.append(n))
    assert (seen, run.meta["leakage"]["counts"]) == ([192, 200], [100, 100])


def test_a_failed_run_is_repeated_and_never_left_out(tmp_path):
    with FaultyBoard(tmp_path) as rig, pqrig.open_board(rig.path) as board:
        rig.on("reply", faulty_board.counter(5, 5), skip=3, times=2)
        run = pqrig.leakage_timing(control=True, board=board, runs=16)
        assert (run.meta["leakage"]["counts"], rig.runs) == ([8, 8], 18)
        rig.always("reply", faulty_board.counter(5, 5))
        with pytest.raises(pqrig.BoardError, match="failed 3 times"):
            pqrig.leakage_timing(control=True, board=board)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["emu:esp32c3", "emu:xtensa"])
def test_on_an_emulator_only_the_control_has_a_count_that_varies(target):
    with pqrig.open_board(emulators.require(target)) as board:
        assert pqrig.leakage_timing(control=True, board=board).meta["detected"]
        cases = [("X25519", "fast"), ("Ed25519", "fast")]
        cases += itertools.product(["ML-KEM-512", "LightSaber", "ML-DSA-44"], ["fast", "small"])
        for name, profile in cases:
            run = pqrig.leakage_timing(name, board=board, profile=profile, runs=16)
            assert "Every run took equally long" in run.meta["description"], (name, profile)
            assert set(run.samples["origin"]) == {"emulated"}
