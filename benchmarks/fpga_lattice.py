"""The cycles of ML-KEM and ML-DSA on the FPGA system's accelerators, for docs/fpga-accelerators.md.

    python benchmarks/fpga_lattice.py [NAME]...

The cycles are exact, so the machine need not be quiet.
"""

import sys
from statistics import linear_regression, mean

import pqrig
from pqrig.boards import attempts, jobs

KEMS = ("ML-KEM-512", "ML-KEM-768", "ML-KEM-1024")
MEAN_ATTEMPTS = {"ML-DSA-44": 4.25, "ML-DSA-65": 5.1, "ML-DSA-87": 3.85}  # FIPS 204, table 1
SEEDS = [bytes([number]) for number in range(12)]
MESSAGE_BYTES = 32


def mean_cycles(board, name: str, operation: str) -> float:
    def cycles(seed: bytes) -> float:
        options = {"backend": "accelerated", "seed": seed, "message_bytes": MESSAGE_BYTES}
        return board.measure(name, operation, **options).metrics["cycles"]

    if operation != "sign":
        return mean(map(cycles, SEEDS[:3]))
    # Nearly all the spread comes from the number of attempts, whose mean the standard gives.
    signings = [jobs.sample(pqrig.signature(name), "sign", seed, MESSAGE_BYTES) for seed in SEEDS]
    counts = [attempts.count(*job.inputs, job.output) for job in signings]
    slope, intercept = linear_regression(counts, [cycles(seed) for seed in SEEDS])
    print(f"{name} signs in {intercept:,.0f} + {slope:,.0f} cycles for each attempt")
    return intercept + slope * MEAN_ATTEMPTS[name]


def main(names: list[str]) -> None:
    with pqrig.open_board("rtl") as board:
        print(f"Mean cycles, emulated: {board.info.chip}; {board.info.compiler}")
        for name in names:
            entry = board.implementation(name, backend="accelerated")
            means = {step: mean_cycles(board, entry.name, step) for step in entry.operations}
            parts = ", ".join(f"{step} {cycles:,.0f}" for step, cycles in means.items())
            print(f"{entry.name}: {parts}; in all {sum(means.values()):,.0f}")


if __name__ == "__main__":
    main(sys.argv[1:] or [*KEMS, *MEAN_ATTEMPTS])
