"""Every speed target of the kernels, beside its figure. It needs liboqs-python.

Name parts to run only those: `python benchmarks/speed.py table avx2 saber threads flat`.
"""

import sys
import warnings
from functools import cache, partial

import numpy as np
from interleave import mean_seconds, verdict

import pqrig

PEER, BATCH, ROUNDS = "liboqs-python", 256, 21
# By operation, keys, and whether it is a batch. Any other single call with fresh keys: 1.2.
TARGETS = {
    ("encaps", "loaded", False): 2.5,
    ("decaps", "loaded", False): 1.8,
    ("sign", "loaded", False): 1.4,
    ("verify", "loaded", False): 2.5,
    ("encaps", "loaded", True): 4,
    ("decaps", "loaded", True): 4,
    ("sign", "loaded", True): 1.8,
    ("verify", "loaded", True): 4,
    ("keygen", "fresh", True): 3,
    ("encaps", "fresh", True): 3,
    ("verify", "fresh", True): 2,
}
BEST = pqrig.backends("ML-KEM-512")[0]


@cache
def medians():
    """Of one interleaved run, by metric, backend and peer; then by case."""
    backends = [BEST, *{"avx2"} & set(pqrig.backends("Saber"))]
    run = pqrig.peers("ML-KEM-*", "ML-DSA-??", "LightSaber", backend=backends, runs=ROUNDS)
    rows = run.samples.assign(is_batch=run.samples["batch"].notna())
    case = ["subject", "operation", "keys", "is_batch"]
    return {
        key: group.groupby(case, sort=False)["value"].median()
        for key, group in rows.groupby(["metric", "backend", "peer"])
    }


def against_liboqs(backend, target_of):
    times_s, floors_s = medians()["time", backend, ""], medians()["time", f"{backend} floor", ""]
    for case, ratio in medians()["speedup", backend, PEER].items():
        name, operation, keys, is_batch = case
        if target := target_of(operation, keys, is_batch):
            what = f"{backend} {name} {operation} {keys}{' batch' * is_batch}"
            figures = f"{times_s[case] * 1e6:.2f} us, Keccak {floors_s[case] * 1e6:.2f}"
            yield verdict(f"{what:<39}{figures}", ratio, at_least=target)


def table():
    if BEST != "avx512":
        print("these targets are set for a CPU with AVX-512, which this one lacks")
    return against_liboqs(BEST, lambda *case: TARGETS.get(case, 1.2))


def avx2():
    if ("speedup", "avx2", PEER) in medians():
        yield from against_liboqs("avx2", lambda _, keys, batch: int(keys == "loaded" or batch))


def saber():
    for operation in ("keygen", "encaps", "decaps"):
        ours = medians()["time", BEST, ""]["LightSaber", operation, "fresh", False]
        theirs = medians()["time", PEER, ""]["ML-KEM-512", operation, "fresh", False]
        what = f"LightSaber {operation} fresh: time over liboqs's ML-KEM-512"
        yield verdict(what, ours / theirs, at_most=1.2)


def batch_calls(n):
    kem, scheme = pqrig.kem("ML-KEM-768"), pqrig.signature("ML-DSA-44")
    private, signer = kem.generate(), scheme.generate()
    public_keys, _ = kem.generate_many(n)
    _, ciphertexts = private.public_key.encapsulate_many(n)
    messages = np.resize(np.random.default_rng(0).integers(0, 256, (BATCH, 32), np.uint8), (n, 32))
    signatures = np.resize(signer.sign_many(messages[:BATCH]), (n, scheme.sizes.signature))
    return {
        "ML-KEM-768 keygen": partial(kem.generate_many, n),
        "ML-KEM-768 encaps fresh": partial(kem.encapsulate_many, public_keys),
        "ML-KEM-768 encaps loaded": partial(private.public_key.encapsulate_many, n),
        "ML-KEM-768 decaps": partial(private.decapsulate_many, ciphertexts),
        "ML-DSA-44 sign": partial(signer.sign_many, messages),
        "ML-DSA-44 verify": partial(scheme.verify_many, signer.public_key, signatures, messages),
    }


def threads():
    for name, call in batch_calls(10_000).items():
        time_s = mean_seconds({n: partial(call, threads=n) for n in (1, 2)}, rounds=41, trial=1)
        yield verdict(f"{name}: two threads, 10,000 items", time_s[1] / time_s[2], at_least=1.8)


def flat():
    sizes = {n: batch_calls(n) for n in (BATCH, 100_000)}
    for name in sizes[BATCH]:
        calls = {n: some[name] for n, some in sizes.items()}
        time_s = mean_seconds(calls, rounds=11, batch_s=0.1, trial=1)
        growth = time_s[100_000] / 100_000 / (time_s[BATCH] / BATCH)
        yield verdict(f"{name}: time per item, 100,000 over 256", growth, at_most=1.2)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "not compared: no other library")
    if "liboqs" not in pqrig.backends("ML-KEM-512"):
        sys.exit("this needs liboqs-python: see docs/schemes.md")
    parts = {part.__name__: part for part in (table, avx2, saber, threads, flat)}
    verdicts = [is_met for name in sys.argv[1:] or parts for is_met in parts[name]()]
    sys.exit(not all(verdicts))
