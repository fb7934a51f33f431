"""Loading, summarising and reporting a million rows, against pandas reading their CSV."""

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
        page, paper = Path(directory, "report.html"), Path(directory, "paper")
        jobs = {
            "pandas.read_csv": lambda: pd.read_csv(Path(directory, "samples.csv")),
            "load, summary": lambda: pqrig.load(directory).summary(),
            "load, summary, HTML": lambda: pqrig.report(directory, out=page),
            "load, summary, HTML, LaTeX": lambda: pqrig.report(directory, out=page, latex=paper),
        }
        times_s = np.min([[cpu_s(job) for job in jobs.values()] for _ in range(3)], axis=0)
    print(f"{'':28}CPU time  ratio (target: at most {TARGET:g})")
    for name, time_s in zip(jobs, times_s, strict=True):
        print(f"{name:28}{time_s:6.2f} s  {time_s / times_s[0]:5.2f}")


if __name__ == "__main__":
    main()
