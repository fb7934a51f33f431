"""The NB-IoT simulation against its targets. Rates are modelled, and speed is CPU time."""

import sys
import time
import warnings

import pqrig
from pqrig.sim.nbiot import rates


def target(what: str, figure: float, is_met: bool) -> bool:
    print(f"{what:<72} {figure:6.2f}  {'met' if is_met else 'MISSED'}", flush=True)
    return is_met


def rate(name: str) -> bool:
    published_bit_s, is_uplink, cell = rates.PUBLISHED[name]
    modelled_bit_s = rates.sustained_bit_s(cell, is_uplink=is_uplink)
    what = f"{name}: within 5% of {published_bit_s / 1000:g} kbit/s"
    return target(what, modelled_bit_s / 1000, abs(modelled_bit_s / published_bit_s - 1) <= 0.05)


def thousand(spread_s: float) -> bool:
    started_s = time.process_time()
    run = pqrig.simulate_nbiot(devices=1000, spread_s=spread_s, costs="paper:fpga", seed=1, jobs=1)
    cpu_s = time.process_time() - started_s
    values = run.samples.groupby("metric")["value"]
    print(f"{values.mean()['success']:.1%} succeed, in a median {values.median()['latency']:.1f} s")
    what = f"1,000 full hybrid handshakes that start within {spread_s:g} s: under 60 s of CPU"
    return target(what, cpu_s, cpu_s < 60)


def main() -> int:
    warnings.simplefilter("ignore", pqrig.Caution)
    met = [*map(rate, rates.PUBLISHED), thousand(1), thousand(3600)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
