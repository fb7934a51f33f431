"""ML-KEM on our own backends, against NIST's vectors and two independent libraries."""

import hashlib
import random

import pytest
from Crypto.PublicKey import MLKEM
from cryptography.hazmat.primitives.asymmetric import mlkem
from support import needs
from support.mlkem import nist_cases, with_coefficient, with_flipped_bit

import pqrig

Q = 3329
RANKS = {"ML-KEM-512": 2, "ML-KEM-768": 3, "ML-KEM-1024": 4}
POLY_BYTES = 384
CRYPTOGRAPHY_KEYS = {
    "ML-KEM-768": (mlkem.MLKEM768PrivateKey, mlkem.MLKEM768PublicKey),
    "ML-KEM-1024": (mlkem.MLKEM1024PrivateKey, mlkem.MLKEM1024PublicKey),
}

DIGEST_RUNS = 1000
DIGESTS = {
    "ML-KEM-512": "08772a6c3ef69cbc3a1606e73982ac9a97f5e23d740b70dea4c07fa318d8bd11",
    "ML-KEM-768": "3465a2900e88bab8112a8cb023c210f010a228a37420f729274741411e6f1293",
    "ML-KEM-1024": "d070c2dec9f4addeb6206374198b266bc3fb9b3addd07c64df4b712e9939baa3",
}


@pytest.fixture(params=RANKS)
def name(request):
    return request.param


@pytest.fixture(params=["portable", "avx2", "avx512", "neon"])
def kem(request, name):
    return pqrig.kem(name, backend=needs.backend(name, request.param))


@pytest.fixture
def rng(name):
    return random.Random(name)


def pycryptodome_key(name, **parts):
    return MLKEM.construct(param_set=MLKEM.ParamSet(name), **parts)


def test_nist_key_generation(kem):
    for case in nist_cases("keyGen", kem.name):
        private = kem.from_seed(case["d"] + case["z"])
        assert (private.public_key.to_bytes(), private.to_bytes()) == (case["ek"], case["dk"])


def test_nist_encapsulation(kem):
    for case in nist_cases("encapDecap", kem.name, "encapsulation"):
        public = kem.load_public_key(case["ek"])
        assert public.encapsulate(randomness=case["m"]) == (case["k"], case["c"])
        assert kem.load_private_key(case["dk"]).decapsulate(case["c"]) == case["k"]


def test_nist_decapsulation(kem):
    for case in nist_cases("encapDecap", kem.name, "decapsulation"):
        private = kem.load_private_key(case["dk"])
        assert private.public_key.to_bytes() == case["ek"]
        assert private.decapsulate(case["c"]) == case["k"]


@pytest.mark.parametrize(
    ("function", "field"), [("encapsulationKeyCheck", "ek"), ("decapsulationKeyCheck", "dk")]
)
def test_nist_key_checks(kem, function, field):
    load = kem.load_public_key if field == "ek" else kem.load_private_key
    for case in nist_cases("encapDecap", kem.name, function):
        if case["testPassed"]:
            assert load(case[field]).to_bytes() == case[field]
        else:
            with pytest.raises(pqrig.InvalidKey):
                load(case[field])


def test_the_modulus_check_covers_every_coefficient(kem, rng):
    public = kem.from_seed(rng.randbytes(64)).public_key.to_bytes()
    for index in range(256 * RANKS[kem.name]):
        kem.load_public_key(with_coefficient(public, index, Q - 1))
        for value in (Q, 0xFFF):
            with pytest.raises(pqrig.InvalidKey, match="coefficient"):
                kem.load_public_key(with_coefficient(public, index, value))


def test_a_private_key_is_range_checked_in_both_its_vectors(kem, rng):
    private = kem.from_seed(rng.randbytes(64)).to_bytes()
    for index in range(2 * 256 * RANKS[kem.name]):
        with pytest.raises(pqrig.InvalidKey, match="coefficient"):
            kem.load_private_key(with_coefficient(private, index, Q))


def test_a_private_key_must_hold_the_hash_of_its_public_key(kem, rng):
    private = kem.from_seed(rng.randbytes(64)).to_bytes()
    rho = 2 * POLY_BYTES * RANKS[kem.name]
    for byte in range(rho, rho + 64):  # rho, then the hash itself
        with pytest.raises(pqrig.InvalidKey, match="inconsistent"):
            kem.load_private_key(with_flipped_bit(private, 8 * byte))


def test_a_change_to_any_byte_of_a_ciphertext_is_rejected_implicitly(kem, rng):
    seed = rng.randbytes(64)
    private = kem.from_seed(seed)
    _, ciphertext = private.public_key.encapsulate(randomness=rng.randbytes(32))
    changed = [with_flipped_bit(ciphertext, 8 * i + i % 8) for i in range(len(ciphertext))]
    for wrong in [*changed, bytes(len(ciphertext)), b"\xff" * len(ciphertext)]:
        assert private.decapsulate(wrong) == hashlib.shake_256(seed[32:] + wrong).digest(32)


@pytest.mark.parametrize("name", CRYPTOGRAPHY_KEYS)
def test_agrees_with_cryptography(kem, rng):
    private_type, public_type = CRYPTOGRAPHY_KEYS[kem.name]
    for _ in range(50):
        seed = rng.randbytes(64)
        ours, theirs = kem.from_seed(seed), private_type.from_seed_bytes(seed)
        public = theirs.public_key().public_bytes_raw()
        assert ours.public_key.to_bytes() == public

        secret, ciphertext = kem.load_public_key(public).encapsulate(randomness=rng.randbytes(32))
        assert theirs.decapsulate(ciphertext) == secret
        secret, ciphertext = public_type.from_public_bytes(public).encapsulate()
        assert ours.decapsulate(ciphertext) == secret


def test_agrees_with_pycryptodome(kem, rng):
    # Outside HPKE, pycryptodome offers the two operations only under these private names.
    for _ in range(50):
        seed, randomness = rng.randbytes(64), rng.randbytes(32)
        ours, theirs = kem.from_seed(seed), pycryptodome_key(kem.name, seed=seed)
        assert (ours.public_key.to_bytes(), ours.to_bytes()) == (theirs.ek, theirs.expanded_dk)

        secret, ciphertext = kem.load_public_key(theirs.ek).encapsulate(randomness=randomness)
        assert theirs._decaps(ciphertext) == secret
        secret, ciphertext = theirs._encaps(rng.randbytes(32))
        assert kem.load_private_key(theirs.expanded_dk).decapsulate(ciphertext) == secret


@pytest.mark.parametrize("value", [0, Q // 2, Q - 1])
def test_keys_with_extreme_coefficients_agree_with_pycryptodome(kem, rng, value):
    t = (value | value << 12).to_bytes(3, "little") * (128 * RANKS[kem.name])
    public, randomness = t + rng.randbytes(32), rng.randbytes(32)
    expected = pycryptodome_key(kem.name, ek=public)._encaps(randomness)
    assert kem.load_public_key(public).encapsulate(randomness=randomness) == expected


def digest_of_runs(name, outputs):
    """One hash of `outputs(seed, randomness, junk ciphertext)` over many inputs. That many
    matrices include dozens of entries that need a fourth block of SHAKE128."""
    junk_bytes = pqrig.kem(name).sizes.ciphertext
    digest = hashlib.sha256()
    for run in range(DIGEST_RUNS):
        inputs = hashlib.shake_128(f"{name} {run}".encode()).digest(96 + junk_bytes)
        digest.update(b"".join(outputs(inputs[:64], inputs[64:96], inputs[96:])))
    return digest.hexdigest()


def test_the_digest_of_many_runs(kem):
    def outputs(seed, randomness, junk):
        private = kem.from_seed(seed)
        secret, ciphertext = private.public_key.encapsulate(randomness=randomness)
        assert private.decapsulate(ciphertext) == secret
        rejected = kem.load_private_key(private.to_bytes()).decapsulate(junk)
        return private.public_key.to_bytes(), private.to_bytes(), secret, ciphertext, rejected

    assert digest_of_runs(kem.name, outputs) == DIGESTS[kem.name]


def test_pycryptodome_gives_the_same_digest(name):
    def outputs(seed, randomness, junk):
        key = pycryptodome_key(name, seed=seed)
        return key.ek, key.expanded_dk, *key._encaps(randomness), key._decaps(junk)

    assert digest_of_runs(name, outputs) == DIGESTS[name]
