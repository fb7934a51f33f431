"""ML-DSA on the FPGA system's accelerators, through the serial link.

The host checks every answer of a board against its own kernels, and raises if they differ.
"""

import random
from statistics import mean

import pytest
from support import mldsa, unchecked
from support.conformance import SignatureConformance
from support.mldsa import SECRETS_AT, SHAPES, accepts, fields

import pqrig
from pqrig.boards import attempts, jobs

pytestmark = pytest.mark.slow

NO_CONTEXT = b"\0\0"


@pytest.fixture(params=SHAPES)
def name(request):
    return request.param


@pytest.fixture
def scheme(rtl_board, name):
    return rtl_board.signature(name, backend="accelerated")


@pytest.fixture
def entry(rtl_board):
    return rtl_board.implementation("ML-DSA-44", backend="accelerated")


class TestConformance(SignatureConformance):
    thread_calls = 2

    @pytest.fixture(scope="class")
    @staticmethod
    def scheme(rtl_board):
        return rtl_board.signature("ML-DSA-44", backend="accelerated")


def test_nist_vectors(scheme, name):
    def shortest_first(operation):
        return sorted(mldsa.kat_cases(name, operation), key=lambda case: len(case["msg"]))

    for case in mldsa.acvp_cases("ML-DSA-keyGen-FIPS204", name)[:2]:
        seed, public, secret = fields(case, "seed", "pk", "sk")
        key = scheme.from_seed(seed)
        assert (key.public_key.to_bytes(), key.to_bytes()) == (public, secret)
    for case in shortest_first("sign")[:2]:
        secret, message, context, rnd, signature = fields(case, "skey", "msg", "ctx", "rnd", "sig")
        assert scheme.load_private_key(secret).sign(message, context, randomness=rnd) == signature
    by_reason = {case["reason"]: case for case in reversed(shortest_first("verify"))}
    assert {case["testPassed"] for case in by_reason.values()} == {"True", "False"}
    for case in by_reason.values():
        public, *signed = fields(case, "pkey", "sig", "msg", "ctx")
        assert str(accepts(scheme.load_public_key(public), *signed)) == case["testPassed"]


def test_the_bound_on_z_is_exact(scheme, name):
    shape, encoded = SHAPES[name], bytes(scheme.sizes.public_key)
    bound = shape.gamma1 - shape.beta
    for column, value in [(0, bound - 1), (0, -bound), (shape.columns - 1, bound)]:
        signature = mldsa.signature_with_response(shape, encoded, b"m", column, value)
        assert accepts(scheme.load_public_key(encoded), signature, b"m") == (abs(value) < bound)


@pytest.mark.parametrize("name", ["ML-DSA-44", "ML-DSA-65"])
def test_the_board_itself_refuses_secrets_out_of_range(rtl_board, name):
    entry, shape = rtl_board.implementation(name, backend="accelerated"), SHAPES[name]
    key = pqrig.signature(name).from_seed(bytes(32)).to_bytes()
    for index in (0, 256 * (shape.columns + shape.k) - 1):
        bad = mldsa.with_secret_field(key, shape, index, 2 * shape.eta + 1)
        answer = unchecked.run(rtl_board, entry, "sign", bad, bytes(32), NO_CONTEXT, b"m")
        assert answer.status == unchecked.BAD_COEFFICIENT


def with_large_t0(rows):
    """An ML-DSA-44 key with the largest coefficients, of either sign, in its last rows of t0."""
    key = pqrig.signature("ML-DSA-44").from_seed(bytes(32)).to_bytes()
    large = random.Random(0).choices([0, 2**13 - 1], k=256 * rows)
    return key[: SECRETS_AT + 8 * 96] + mldsa.packed([2**12] * 256 * (4 - rows) + large, 13)


# Each message was chosen because an attempt fails this test and no other: the second by one hint.
@pytest.mark.parametrize(
    ("rows", "message"), [(2, b"94"), (3, b"39")], ids=["size of c t0", "weight of the hint"]
)
def test_the_rare_rejections_agree_with_the_portable_backend(rtl_board, entry, rows, message):
    inputs = (with_large_t0(rows), bytes(32), NO_CONTEXT, message)
    with pqrig.open_board("virtual") as virtual:
        expected = unchecked.run(virtual, virtual.implementation(entry.name), "sign", *inputs)
    assert (expected.status, len(expected.output)) == (0, 2420)
    assert unchecked.run(rtl_board, entry, "sign", *inputs) == expected


def test_the_three_operations_fit_1_500_000_cycles(rtl_board, entry):
    """The mean of a few signatures is scaled to the 4.25 attempts of FIPS 204, table 1."""

    def measure(operation, seed=b""):
        job = jobs.sample(pqrig.signature(entry.name), operation, seed, 32)
        return rtl_board._measure(entry, job).metrics["cycles"], job

    signings = [measure("sign", bytes([seed])) for seed in range(4)]
    per_attempt = mean(cycles / attempts.count(*job.inputs, job.output) for cycles, job in signings)
    assert measure("keygen")[0] + 4.25 * per_attempt + measure("verify")[0] <= 1_500_000
