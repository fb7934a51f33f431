"""The leakage tests on our own kernels, and the cost of the statistics.

python benchmarks/leakage.py timing [BACKEND]...    by default, the one that pqrig would choose
python benchmarks/leakage.py power
python benchmarks/leakage.py memory                 writes 1 GB to the temporary directory

The exit status is 1 if any verdict is not the expected one, or memory passes its target.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import pqrig

KEMS = ("ML-KEM-512", "ML-KEM-768", "ML-KEM-1024", "LightSaber", "Saber", "FireSaber")
SIGNERS = ("ML-DSA-44", "ML-DSA-65", "ML-DSA-87")
MILLION = 1_000_000
BATCH = 8  # fills the widest Keccak
TRACES, SAMPLES, TARGET_MB = 100_000, 10_000, 500


def show(test, expected: bool, name: str | None = None, **options) -> bool:
    run = test(name, seed=1, **options)
    rows, (runs, threshold, *peaks) = run.samples, run.meta["leakage"]["history"][-1]
    words = rows.reindex(columns=["subject", "operation", "backend", "vary", "batch"]).iloc[0]
    line = f"{' '.join(map(str, words.dropna())):42} {runs:9,} runs"
    line += f"  t_max {peaks[0]:7.2f} {peaks[1]:7.2f}  threshold {threshold:5.2f}"
    for seconds in rows["value"][rows["metric"] == "resolution"]:
        line += f"  resolution {seconds * 1e9:5.2f} ns"
    is_right = run.meta["detected"] == expected
    verdict = "detected" if run.meta["detected"] else "not detected"
    print(line, verdict, "" if is_right else "UNEXPECTED", sep="  ", flush=True)
    return is_right


def timing(*backends: str) -> bool:
    test = pqrig.leakage_timing
    verdicts = [show(test, True, control=True, runs=10_000)]
    verdicts.append(show(test, False, control=True, vary="nothing", runs=MILLION))
    for backend in backends or ["auto"]:
        cases = [(name, {"runs": MILLION}) for name in KEMS]
        for name in ("ML-KEM-768", "Saber"):
            cases += [(name, {"runs": MILLION, "vary": v}) for v in ("message", "rejection")]
            cases.append((name, {"runs": MILLION // BATCH, "batch": BATCH}))
        cases += [(name, {"runs": 50_000}) for name in SIGNERS]
        verdicts += [show(test, False, name, backend=backend, **each) for name, each in cases]
    return all(verdicts)


def power() -> bool:
    test = pqrig.leakage_power
    verdicts = [show(test, True, control=True), show(test, False, control=True, vary="nothing")]
    verdicts += [show(test, True, name) for name in ("ML-KEM-512", "LightSaber")]
    verdicts.append(show(test, True, "ML-DSA-44", runs=64))
    return all([*verdicts, show(test, False, "ML-KEM-512", vary="nothing")])


def memory() -> bool:
    """The command itself, on 8-bit samples with one that differs by a twentieth of the noise."""
    rng = np.random.default_rng(1)
    labels = rng.permutation(TRACES) % 2
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "labels.npy"), labels)
        with Path(folder, "traces.npy").open("wb") as file:
            header = {"descr": "|i1", "fortran_order": False, "shape": (TRACES, SAMPLES)}
            np.lib.format.write_array_header_1_0(file, header)
            for part in np.split(labels, 200):
                rows = rng.integers(-35, 35, (len(part), SAMPLES), np.int8)
                rows[:, SAMPLES // 2] += part.astype(np.int8)
                file.write(rows.tobytes())
        options = "--traces traces.npy --labels labels.npy --origin modelled --out run"
        command = [sys.executable, "-m", "pqrig", "leakage", "power", *options.split()]
        subprocess.run(command, cwd=folder, check=True)
        threshold = pqrig.load(Path(folder, "run")).samples["threshold"][0]
        leaks = np.flatnonzero((abs(np.load(Path(folder, "run", "t.npy"))) > threshold).any(axis=0))
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_mb = used.ru_maxrss * 1024 / 1e6
    print(f"\n{TRACES:,} traces of {SAMPLES:,} samples: {used.ru_utime + used.ru_stime:.1f} CPU-s")
    print(f"peak memory {peak_mb:.0f} MB, target under {TARGET_MB}; leaks at {leaks.tolist()}")
    return peak_mb < TARGET_MB and leaks.tolist() == [SAMPLES // 2]


if __name__ == "__main__":
    parts = {"timing": timing, "power": power, "memory": memory}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    sys.exit(not parts[sys.argv[1]](*sys.argv[2:]))
