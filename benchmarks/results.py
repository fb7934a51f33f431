"""Loading and summarising a million rows, against pandas reading their CSV."""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import pqrig

ROWS = 1_000_000
TARGET = 5.0


def made_up_run() -> pqrig.Run:
    rng = np.random.default_rng(1)
    columns = {
        "subject": rng.choice([f"scheme-{i}" for i in range(10)], ROWS),
        "operation": rng.choice(["keygen", "encaps", "decaps"], ROWS),
        "backend": rng.choice(["avx2", "portable"], ROWS),
        "keys": rng.choice(["fresh", "loaded"], ROWS),
        "value": rng.lognormal(-11, 0.3, ROWS),
        "block": np.arange(ROWS) // 1200,
    }
    shared = {"target": "host", "metric": "time", "unit": "s", "origin": "modelled"}
    return pqrig.Run(pd.DataFrame(columns | shared))


def cpu_s(work) -> float:
    start_s = time.process_time()
    work()
    return time.process_time() - start_s


def main() -> None:
    warnings.simplefilter("ignore", pqrig.Caution)
    with tempfile.TemporaryDirectory() as directory:
        made_up_run().save(directory)
        jobs = (
            lambda: pd.read_csv(Path(directory, "samples.csv")),
            lambda: pqrig.load(directory).summary(),
        )
        theirs_s, ours_s = np.min([[cpu_s(job) for job in jobs] for _ in range(3)], axis=0)
    print("read_csv  load + summary  ratio  target")
    print(f"{theirs_s:6.2f} s  {ours_s:12.2f} s  {ours_s / theirs_s:5.2f}  at most {TARGET:g}")


if __name__ == "__main__":
    main()
