"""Run fuzz targets for long, and print how their inputs fared. It stops at the first finding."""

import argparse
import os
import resource
import tempfile
from pathlib import Path

from fuzz import programs, rounds
from fuzz.targets import TARGETS

C_TARGETS = {f"c-{name}": name for name in programs.NAMES}
C_INPUTS, PYTHON_INPUTS = 1_000_000, 100_000
MEMORY_BYTES = 2 << 30


def run(name, folder, options):
    where = {"seed": options.seed, "first": options.first}
    if name in C_TARGETS:
        program = programs.build(C_TARGETS[name])
        return programs.run(program, inputs=options.inputs or C_INPUTS, **where)
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, hard))  # ASan could not live with it
    try:
        return rounds.run(TARGETS[name], folder, inputs=options.inputs or PYTHON_INPUTS, **where)
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def main():
    names = [*C_TARGETS, *TARGETS]
    parser = argparse.ArgumentParser("fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the input or round to start at")
    parser.add_argument("--inputs", type=int, help="for each target")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(names):
        parser.error(f"no target is called {min(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("PQRIG_CACHE_DIR", scratch)
        for name in options.targets:
            began_s = sum(os.times()[:4])
            tally = run(name, Path(tempfile.mkdtemp(dir=scratch)), options)
            spent_s, parsed = sum(os.times()[:4]) - began_s, rounds.share_parsed(tally)
            print(f"{name}: {tally.total():,} inputs, {parsed:.0%} parsed, {spent_s:.0f} CPU s")
            for outcome, count in sorted(tally.items()):
                print(f"{count:12,}  {outcome}", flush=True)


main()
