import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats
from support import emulators, needs
from support.fake_scopes import Rigol
from support.metered_board import MeteredBoard, nothing

import pqrig
from pqrig.boards import attempts, jobs
from pqrig.boards.emulators import probe
from pqrig.cli import main
from pqrig.studies.leakage import captures, classes

LEAKY_SAMPLE = 12


@pytest.fixture
def arrays():
    fixed, random = np.random.default_rng(1).normal(size=(2, 20, 30))
    fixed[:, LEAKY_SAMPLE] += 5
    return fixed, random


def peaks(run, order=1):
    rows = run.samples[run.samples["order"] == order]
    return dict(zip(rows["function"], rows["value"], strict=True))


def largest_t(arrays):
    return pytest.approx(abs(stats.ttest_ind(*arrays, equal_var=False).statistic).max())


def trace(values, interval_s=1e-6, origin="modelled", **more):
    channels = {"CH1": values, **more}
    return pqrig.Trace.from_arrays(channels, units="V", interval_s=interval_s, origin=origin)


def test_npy_files_by_class_or_with_labels(arrays, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    order = np.random.default_rng(2).permutation(40)
    np.save("fixed", arrays[0])
    np.save("random", np.asfortranarray(arrays[1]))
    np.save("both", np.vstack(arrays)[order])
    np.save("labels", (order < 20)[:, None])
    ways = ["--fixed fixed.npy --random random.npy", "--traces both.npy --labels labels.npy"]
    for out, way in enumerate(ways):
        words = f"leakage power AES {way} --origin modelled --out {out}"
        result = CliRunner().invoke(main, words.split(), catch_exceptions=False)
        assert result.exit_code == 0
        assert "Leakage detected in 40 runs, at the first order" in result.stdout
        run = pqrig.load(str(out))
        assert peaks(run) == {"": largest_t(arrays)}
        assert (set(run.samples["subject"]), set(run.samples["origin"])) == ({"AES"}, {"modelled"})
        assert np.load(f"{out}/t.npy")[0].argmax() == LEAKY_SAMPLE
    assert len(pqrig.plot_leakage(run).axes) == 2  # too few runs for the second order


def test_numbered_files_meet_their_labels_in_the_order_of_their_numbers(arrays, tmp_path):
    for n, row in enumerate(np.vstack(arrays)):
        np.save(tmp_path / f"trace{n}", row)
    run = pqrig.leakage_power(traces=tmp_path, labels=np.arange(40) < 20)
    assert peaks(run) == {"": largest_t(arrays)}


def test_trace_files_are_lined_up_by_their_marker(arrays, tmp_path):
    for name, rows in zip(["fixed [1]", "random"], arrays, strict=True):
        for n, row in enumerate(rows):
            padding = (8 + n % 5, 9)
            marker = np.pad(np.full(30, 3.3), padding)
            marker[2] = 3.3 * (n == 4)  # a glitch
            trace(np.pad(row, padding), CH2=marker).save(tmp_path / name / f"{n}.pqtrace")
    files = {"fixed": tmp_path / "fixed [1]", "random": f"{tmp_path}/random/*.pqtrace"}
    run = pqrig.leakage_power(**files, marker="CH2")
    assert peaks(run) == {"": largest_t(arrays)}
    assert set(run.samples["origin"]) == {"modelled"}
    with pytest.raises(pqrig.TraceError, match=r"0\.pqtrace: choose one of CH1, CH2"):
        pqrig.leakage_power(**files)


def test_each_segment_of_a_capture_is_a_trace(arrays):
    fixed, random = (
        pqrig.Trace.from_arrays(
            {"I": rows.ravel()}, units="A", interval_s=1e-6, segment_starts=range(0, 600, 30)
        )
        for rows in arrays
    )
    assert peaks(pqrig.leakage_power(fixed=fixed, random=random)) == {"": largest_t(arrays)}


def test_the_verdict_says_what_was_cut_off_and_what_is_doubtful(arrays):
    fixed, random = arrays
    with pytest.warns(pqrig.Caution, match="differ much in size"):
        run = pqrig.leakage_power(fixed=fixed, random=[random[:4], random[4:8, :10]])
    assert not run.meta["detected"]
    assert "Only the first 10 samples were tested" in run.meta["description"]
    assert "differ much in size" in run.meta["description"]


ROWS = np.eye(4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fixed": ROWS}, "either --fixed and --random"),
        ({"fixed": ROWS, "random": ROWS, "control": True}, "--control does not apply"),
        ({"fixed": ROWS, "random": ROWS, "marker": "CH2"}, "no channel or marker"),
        ({"fixed": ROWS, "random": ROWS, "origin": "guessed"}, "origin must be"),
        ({"fixed": ROWS, "random": ROWS[0]}, "at least 8 traces"),
        ({"fixed": ROWS, "random": ROWS[:0]}, "at least 8 traces"),
        ({"fixed": ROWS, "random": [[1, 2]]}, "not int"),
        ({"fixed": ROWS, "random": "absent"}, "no trace file in absent"),
        ({"fixed": "good.npy", "random": "g*.npy"}, "given twice"),
        ({"fixed": ROWS, "random": "cut.npy"}, "cut.npy: it is not a whole .npy"),
        ({"fixed": ROWS, "random": "objects.npy"}, "not a whole .npy file of numbers"),
        ({"fixed": ROWS, "random": "holed.npy"}, "holed.npy: a trace has a sample that is missing"),
        ({"fixed": ROWS, "random": trace(ROWS[0])}, "is modelled, and the traces before it meas"),
        ({"fixed": trace(ROWS[0]), "random": trace(ROWS[0], 2e-6)}, "V every 2 µs"),
        ({"traces": ROWS, "labels": [0, 1, 0]}, "4 traces and 3 labels"),
        ({"traces": ROWS, "labels": [0, 1, 0, 1, 0]}, "4 traces and 5 labels"),
        ({"traces": ROWS, "labels": [1, 2, 1, 2]}, "1 for each fixed trace"),
        ({"traces": ROWS, "labels": "absent.npy"}, "labels in absent.npy: No such file"),
        ({"name": "Saber", "board": "virtual"}, "give a --meter"),
        ({"name": "Saber", "noise": -1}, "the noise"),
        ({"name": "Saber", "marker": "CH2"}, "--marker does not apply to traces from the model"),
    ],
)
def test_a_mistake_is_named(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("good", ROWS)
    np.save("objects", np.array([{}, {}]))
    np.save("holed", np.vstack([ROWS, np.full(4, np.nan)]))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "good.npy").read_bytes()[:-1])
    with pytest.raises(pqrig.Error, match=cause):
        pqrig.leakage_power(**options)


class LeakyBoard(MeteredBoard):
    """Its current follows the first byte of its reply, which in the control is the secret's."""

    def __init__(self, directory, scope):
        super().__init__(directory, scope)
        self._rules.pop()
        self.always("reply", LeakyBoard._leak)

    def _leak(self, frame):
        pulse = self.pulses.get(self.runs, self._instrument.pulse)
        pulse(2e-4, 0.05 + 0.005 * frame.body[-96].bit_count())
        return frame.encode()


def test_a_meter_detects_the_control_and_a_missed_trigger_is_taken_again(tmp_path, monkeypatch):
    needs.extra("pyvisa_py", name="scope")
    monkeypatch.setattr(captures, "_TRIGGER_WAIT_S", 0.3)
    with Rigol(points=300) as scope, LeakyBoard(tmp_path, scope) as rig:
        options = {"control": True, "meter": scope.address, "marker": "CH2", "runs": 32, "seed": 1}
        rig.pulses[3] = nothing
        run = pqrig.leakage_power(board=rig.path, **options)
        assert (run.meta["detected"], run.meta["leakage"]["samples"]) == (True, 100)
        assert rig.runs > 32 == sum(run.meta["leakage"]["counts"])
        assert set(run.samples["origin"]) == {"measured"}
        rig.pulses = dict.fromkeys(range(1000), nothing)
        with pytest.raises(pqrig.MeterError, match=r"no trace in 3 attempts: .* no rise"):
            pqrig.leakage_power(board=rig.path, **options)
        with pytest.raises(pqrig.Unsupported, match="emulated"):
            pqrig.leakage_power(board="virtual", **options)


@pytest.mark.slow
class TestTheModel:
    @pytest.fixture(autouse=True)
    def _emulator(self):
        emulators.require("emu:esp32c3")

    def test_each_control_shows_in_its_own_function_and_order(self):
        run = pqrig.leakage_power(control=True, seed=1)
        found = run.samples[run.samples["detected"] & (run.samples["function"] != "")]
        assert set(zip(found["function"], found["order"], strict=True)) == {
            ("control_unmasked", 1),
            ("control_unmasked", 2),
            ("control_masked", 2),
        }
        # A random byte weighs 4 with a variance of 2, zero weighs 0, and each has noise of 1.
        assert peaks(run)[""] == pytest.approx(4 / np.sqrt((2 + 1 + 1) / 2000), rel=0.08)
        assert set(run.samples["origin"]) == {"modelled"}

    def test_identical_classes_are_not_detected(self):
        run = pqrig.leakage_power(control=True, vary="nothing", runs=1000, seed=1)
        assert 2 < peaks(run)[""] < run.samples["threshold"][0]

    def test_our_unmasked_kernels_leak_but_not_where_all_is_public(self):
        run = pqrig.leakage_power("ML-KEM-512", runs=48, seed=1)
        threshold, found = run.samples["threshold"][0], peaks(run)
        assert found["pqrig_mlkem_decapsulate"] > threshold
        assert found["pqrig_keccak_permute"] > threshold
        outline = run.meta["leakage"]["outlines"][0]  # the second tenth expands the matrix
        assert max(outline[80:160]) < threshold

    def test_there_is_a_sample_for_each_instruction(self):
        with probe.open_probe() as opened:
            counted = opened.board.measure("ML-KEM-512", "keygen").metrics["instructions"]
            places, weights = opened.read()
        assert counted <= len(places) < counted + 50
        assert (weights.min(), weights.max()) == (0, 32)

    @pytest.mark.parametrize("profile", ["fast", "small"])
    def test_ml_dsas_mask_steers_only_the_public_challenge_and_hint(self, profile):
        key = pqrig.signature("ML-DSA-44").from_seed(bytes(32))
        signings = (jobs.sign(key, b"", b"", bytes([n]) * 32) for n in range(24))
        counts = []
        with probe.open_probe() as opened:
            signer = opened.board.signature("ML-DSA-44", profile=profile)
            remote = signer.load_private_key(key.to_bytes())
            for job in signings:
                if attempts.count(*job.inputs, job.output) == 1:
                    remote.sign(b"", randomness=job.inputs[1])
                    names, codes = opened.functions(opened.read()[0])
                    counts.append(np.bincount(codes, minlength=len(names)))
        varying = {names[code] for code in np.flatnonzero(np.ptp(counts, axis=0))}
        public = ("sample_challenge", "spread_challenge", "encode_hint")
        assert varying == {f"pqrig_mldsa_{name}" for name in public}

    def test_a_run_that_takes_another_branch_is_named(self, monkeypatch):
        monkeypatch.setattr(classes, "_SABER", ("ML-KEM-512",))
        monkeypatch.setattr(classes, "_SEED_BYTES", 0)  # so that the public matrix varies
        with pytest.raises(pqrig.CheckFailed, match=r"a branch in \w*mlkem\w* depends"):
            pqrig.leakage_power("ML-KEM-512", operation="keygen")
