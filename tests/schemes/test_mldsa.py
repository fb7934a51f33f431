"""ML-DSA on our own backends: published vectors, bad input, and an independent library."""

import hashlib
import random

import pytest
from cryptography.hazmat.primitives.asymmetric import mldsa
from support import needs
from support.mldsa import (
    SECRETS_AT,
    SHAPES,
    accepts,
    acvp_cases,
    fields,
    hint,
    kat_cases,
    signature_with_response,
    with_secret_field,
)

import pqrig
from pqrig.schemes import binding

DETERMINISTIC = bytes(32)


@pytest.fixture(params=SHAPES)
def name(request):
    return request.param


@pytest.fixture(params=["portable", "avx2", "avx512", "neon"])
def scheme(request, name):
    return pqrig.signature(name, backend=needs.backend(name, request.param))


@pytest.fixture
def shape(name):
    return SHAPES[name]


@pytest.fixture
def private(scheme):
    return scheme.from_seed(bytes(range(32)))


def test_key_generation_vectors(scheme):
    cases = acvp_cases("ML-DSA-keyGen-FIPS204", scheme.name)
    assert len(cases) == 25
    for case in cases:
        seed, public, secret = fields(case, "seed", "pk", "sk")
        key = scheme.from_seed(seed)
        assert (key.public_key.to_bytes(), key.to_bytes()) == (public, secret)
        assert scheme.load_private_key(secret).public_key.to_bytes() == public


def test_signing_vectors(scheme):
    cases = kat_cases(scheme.name, "sign")
    assert len(cases) == 30
    for case in cases:
        secret, message, context, rnd, signature = fields(case, "skey", "msg", "ctx", "rnd", "sig")
        assert scheme.load_private_key(secret).sign(message, context, randomness=rnd) == signature


def test_verification_vectors(scheme):
    cases = kat_cases(scheme.name, "verify")
    assert len(cases) == 15
    for case in cases:
        public, *signed = fields(case, "pkey", "sig", "msg", "ctx")
        assert str(accepts(scheme.load_public_key(public), *signed)) == case["testPassed"]


def test_internal_signing_vectors(scheme):
    kernels = binding.find_signer(scheme.name, scheme.backend)
    cases = acvp_cases("ML-DSA-sigGen-FIPS204-internal", scheme.name)
    assert len(cases) == 20
    for case in cases:
        secret, message, signature = fields(case, "sk", "message", "signature")
        rnd = DETERMINISTIC if case["deterministic"] else bytes.fromhex(case["rnd"])
        assert kernels.sign(kernels.load_private(secret)[0], b"", message, rnd) == signature


def test_internal_verification_vectors(scheme):
    kernels = binding.find_signer(scheme.name, scheme.backend)
    cases = acvp_cases("ML-DSA-sigVer-FIPS204-internal", scheme.name)
    assert len(cases) == 15
    for case in cases:
        public, message, signature = fields(case, "pk", "message", "signature")
        try:
            verdict = kernels.verify(kernels.load_public(public), signature, b"", message)
        except pqrig.InvalidSignature:
            verdict = False
        assert verdict == case["testPassed"], case["reason"]


# Recorded from a build that passed all the vectors.
DIGESTS = {
    "ML-DSA-44": "015dd9ad88d7864a07fab8e2a2d83d07c70123b5273d4e32",
    "ML-DSA-65": "dc004c97ecde260ef5f57fb6986864dd8c1d738b23ec6a72",
    "ML-DSA-87": "b404929e05b6f1f4b76673cda3a47fdcc1d2ce3b7448be50",
}


def test_digest_of_seeded_runs(scheme):
    digest = hashlib.shake_128()
    for run in range(500):
        stream = hashlib.shake_128(run.to_bytes(2, "little")).digest(64 + run)
        seed, rnd, message = stream[:32], stream[32:64], stream[64:]
        key, context = scheme.from_seed(seed), message[: run % 256]
        signature = key.sign(message, context, randomness=rnd)
        key.public_key.verify(signature, message, context)
        digest.update(key.public_key.to_bytes() + key.to_bytes() + signature)
    assert digest.hexdigest(24) == DIGESTS[scheme.name]


def test_agrees_with_cryptography_in_both_directions(scheme):
    rng = random.Random(204)
    peer_type = getattr(mldsa, f"MLDSA{scheme.name[-2:]}PrivateKey")
    for _ in range(50):
        seed = rng.randbytes(32)
        message, context = rng.randbytes(rng.randrange(400)), rng.randbytes(rng.randrange(256))
        ours, peer = scheme.from_seed(seed), peer_type.from_seed_bytes(seed)
        assert ours.public_key.to_bytes() == peer.public_key().public_bytes_raw()
        signature = ours.sign(message, context, randomness=rng.randbytes(32))
        peer.public_key().verify(signature, message, context)
        ours.public_key.verify(peer.sign(message, context), message, context)


def test_signing_is_hedged_unless_randomness_is_given(private):
    signatures = [
        private.sign(b"m"),
        private.sign(b"m"),
        private.sign(b"m", randomness=DETERMINISTIC),
    ]
    assert len(set(signatures)) == 3
    assert signatures[2] == private.sign(b"m", randomness=DETERMINISTIC)
    assert all(accepts(private.public_key, signature, b"m") for signature in signatures)


def test_a_signature_holds_only_in_its_context(private):
    pairs = [(b"ab", b""), (b"b", b"a"), (b"", b"ab"), (b"ab", b"\0"), (b"ab", bytes(255))]
    for signed in pairs:
        signature = private.sign(*signed, randomness=DETERMINISTIC)
        assert [p for p in pairs if accepts(private.public_key, signature, *p)] == [signed]


def test_a_change_to_any_part_of_a_signature_is_refused(private):
    signature = private.sign(b"m", randomness=DETERMINISTIC)
    for at in [*range(64), *range(64, len(signature), 29), *range(-88, 0)]:
        changed = bytearray(signature)
        changed[at] ^= 1 << at % 8
        assert not accepts(private.public_key, changed, b"m")


def test_secret_coefficients_out_of_range_are_refused(scheme, shape, private):
    s2_at, end = 256 * shape.columns, 256 * (shape.columns + shape.k)
    for index in (0, 133, s2_at - 1, s2_at, end - 1):
        for field in range(2 * shape.eta + 1, 1 << shape.s_bits):
            with pytest.raises(pqrig.InvalidKey, match="coefficient out of range"):
                scheme.load_private_key(with_secret_field(private.to_bytes(), shape, index, field))


@pytest.mark.parametrize("part", ["rho", "tr", "end of tr", "t0", "end of t0"])
def test_a_key_with_a_changed_part_is_inconsistent(scheme, shape, private, part):
    key = bytearray(private.to_bytes())
    t0_at = SECRETS_AT + 32 * shape.s_bits * (shape.columns + shape.k)
    key[{"rho": 0, "tr": 64, "end of tr": 127, "t0": t0_at, "end of t0": -1}[part]] ^= 1
    with pytest.raises(pqrig.InvalidKey, match="inconsistent"):
        scheme.load_private_key(key)


def test_a_key_with_another_secret_coefficient_is_inconsistent(scheme, shape, private):
    key = private.to_bytes()
    for index in (0, 256 * (shape.columns + shape.k) - 1):
        for changed in {with_secret_field(key, shape, index, field) for field in (0, 1)} - {key}:
            with pytest.raises(pqrig.InvalidKey, match="inconsistent"):
                scheme.load_private_key(changed)


def test_only_the_one_encoding_of_a_hint_is_well_formed(shape, private):
    body = private.sign(b"m", randomness=DETERMINISTIC)[: -shape.omega - shape.k]
    full = list(range(shape.omega))
    cases = [
        ("does not match", [], [0]),
        ("does not match", [0, 255], [2]),
        ("does not match", [7, 7], [1, 2]),  # one position in two rows
        ("does not match", full, [shape.omega]),
        ("malformed", [7, 7], [2]),
        ("malformed", [8, 7], [2]),
        ("malformed", [1, 8, 7], [1] * (shape.k - 1) + [3]),
        ("malformed", [7], [0]),  # padding that is not zero
        ("malformed", full, [shape.omega - 1]),
        ("malformed", [7, 8], [2, 1, 2]),
        ("malformed", full, [shape.omega + 1]),
        ("malformed", full, [shape.omega] * (shape.k - 1) + [255]),
    ]
    for cause, positions, ends in cases:
        with pytest.raises(pqrig.InvalidSignature, match=cause):
            private.public_key.verify(body + hint(shape, positions, ends), b"m")


@pytest.mark.parametrize("sign", [1, -1])
def test_the_bound_on_z_is_exact(scheme, shape, sign):
    encoded = bytes(scheme.sizes.public_key)
    public = scheme.load_public_key(encoded)
    bound = shape.gamma1 - shape.beta
    for column in (0, shape.columns - 1):
        for size in (bound - 1, bound):
            signature = signature_with_response(shape, encoded, b"m", column, sign * size)
            assert accepts(public, signature, b"m") == (size < bound)
