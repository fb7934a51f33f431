"""ML-KEM on the FPGA system's accelerators, through the serial link.

The host checks every answer of a board against its own kernels, and raises if they differ.
"""

import hashlib
import random

import pytest
from support import unchecked
from support.conformance import KemConformance
from support.mlkem import nist_cases, with_coefficient, with_flipped_bit
from support.unchecked import BAD_COEFFICIENT, INCONSISTENT_KEY

import pqrig
from pqrig.boards import jobs

pytestmark = pytest.mark.slow

Q = 3329
NAMES = ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"]


def assembled(s, t, rho, z):
    return s + t + rho + hashlib.sha3_256(t + rho).digest() + z


def parts(private):
    data = private.to_bytes()
    vector = (len(data) - 96) // 2
    return data[:vector], data[vector : 2 * vector], data[-96:-64], data[-32:]


def scaled(vector, factor):
    number, shifts = int.from_bytes(vector, "little"), range(0, 8 * len(vector), 12)
    fields = ((number >> shift & 0xFFF) * factor % Q << shift for shift in shifts)
    return sum(fields).to_bytes(len(vector), "little")


class TestConformance(KemConformance):
    thread_calls = 2

    @pytest.fixture(scope="class")
    @staticmethod
    def scheme(rtl_board):
        return rtl_board.kem("ML-KEM-512", backend="accelerated")


@pytest.mark.parametrize("name", NAMES)
def test_nist_vectors(rtl_board, name):
    scheme = rtl_board.kem(name, backend="accelerated")
    for case in nist_cases("keyGen", name)[:2]:
        private = scheme.from_seed(case["d"] + case["z"])
        assert (private.public_key.to_bytes(), private.to_bytes()) == (case["ek"], case["dk"])
    for case in nist_cases("encapDecap", name, "encapsulation")[:2]:
        public = scheme.load_public_key(case["ek"])
        assert public.encapsulate(randomness=case["m"]) == (case["k"], case["c"])
    cases = nist_cases("encapDecap", name, "decapsulation")
    for case in {case["reason"]: case for case in cases}.values():  # valid, and modified
        assert scheme.load_private_key(case["dk"]).decapsulate(case["c"]) == case["k"]


@pytest.mark.parametrize(
    ("name", "backend"), [*((name, "accelerated") for name in NAMES), ("ML-KEM-512", "portable")]
)
def test_decapsulation_takes_the_same_cycles_for_any_secret_or_ciphertext(rtl_board, name, backend):
    entry = rtl_board.implementation(name, backend=backend)

    def cycles(private, ciphertext):
        return rtl_board._measure(entry, jobs.decaps(private, ciphertext)).metrics["cycles"]

    host, rng = pqrig.kem(name), random.Random(name)
    s, t, rho, _ = parts(host.from_seed(rng.randbytes(64)))
    size = host.sizes.ciphertext
    counts = set()
    # Any multiple of s and t is a key pair under the same rho.
    for factor, bit in [(1, 0), (-1, 4 * size), (0, 8 * size - 1)]:
        key = assembled(scaled(s, factor), scaled(t, factor), rho, rng.randbytes(32))
        private = host.load_private_key(key)
        secret, valid = private.public_key.encapsulate(randomness=rng.randbytes(32))
        assert private.decapsulate(valid) == secret
        counts |= {cycles(private, valid), cycles(private, with_flipped_bit(valid, bit))}
    for ciphertext in (bytes(size), b"\xff" * size, rng.randbytes(size)):
        other_s, other_t, _, z = parts(host.from_seed(rng.randbytes(64)))
        counts.add(cycles(host.load_private_key(assembled(other_s, other_t, rho, z)), ciphertext))
    assert len(counts) == 1

    # The same count does see the one leak that there is: rejection sampling from the public seed.
    others = (host.from_seed(rng.randbytes(64)) for _ in range(5))
    assert any(cycles(private, bytes(size)) not in counts for private in others)


def test_the_board_itself_refuses_bad_keys(rtl_board):
    """The host's key objects would refuse them first, so these requests are made by hand."""
    entry = rtl_board.implementation("ML-KEM-512", backend="accelerated")
    private = pqrig.kem(entry.name).from_seed(bytes(64))
    s, t, rho, z = parts(private)

    def status(operation, key):
        other = bytes(32 if operation == "encaps" else 768)
        return unchecked.run(rtl_board, entry, operation, key, other).status

    for index in (0, 511):
        bad_s, bad_t = with_coefficient(s, index, Q), with_coefficient(t, index, Q)
        assert status("encaps", bad_t + rho) == BAD_COEFFICIENT
        assert status("decaps", assembled(bad_s, t, rho, z)) == BAD_COEFFICIENT
        assert status("decaps", assembled(s, bad_t, rho, z)) == BAD_COEFFICIENT
    key = private.to_bytes()
    for byte in (-65, -64, -33):  # in rho, and at each end of the hash
        assert status("decaps", with_flipped_bit(key, 8 * (len(key) + byte))) == INCONSISTENT_KEY
    assert status("decaps", key) == status("encaps", t + rho) == 0


def test_the_three_operations_fit_100_000_cycles(rtl_board):
    results = [
        rtl_board.measure("ML-KEM-512", operation, backend="accelerated", seed=b"")
        for operation in ("keygen", "encaps", "decaps")
    ]
    assert sum(result.metrics["cycles"] for result in results) <= 100_000
