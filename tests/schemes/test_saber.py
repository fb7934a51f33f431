"""Saber against its official vectors, and against a model of the round-3 specification."""

import json
import random
from dataclasses import dataclass
from hashlib import sha3_256, sha3_512, shake_128

import numpy as np
import pytest
from support import needs

import pqrig


def pack(values, bits):
    fields = np.ravel(values)[:, None] >> np.arange(bits) & 1
    return np.packbits(fields, bitorder="little").tobytes()


def bit_fields(data, bits):
    stream = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    return stream.astype(np.int64).reshape(-1, 256, bits)


def unpack(data, bits):
    return bit_fields(data, bits) @ (1 << np.arange(bits))


def inner(left, right):
    """The inner product of two vectors over Z[x]/(x^256 + 1)."""
    full = np.append(sum(map(np.convolve, left, right)), 0)
    return full[:256] - full[256:]


def h(data):
    return sha3_256(data).digest()


@dataclass(frozen=True)
class Model:
    rank: int
    mu: int
    t_bits: int
    h2: int

    def matrix(self, seed):
        stream = shake_128(seed).digest(416 * self.rank**2)
        return unpack(stream, 13).reshape(self.rank, self.rank, 256)

    def secret(self, seed):
        coins = bit_fields(shake_128(seed).digest(32 * self.mu * self.rank), self.mu)
        return coins @ np.repeat([1, -1], self.mu // 2)

    def keys(self, a, s, z):
        matrix_seed = shake_128(a).digest(32)
        b = [inner(column, s) + 4 >> 3 for column in self.matrix(matrix_seed).swapaxes(0, 1)]
        public = pack(b, 10) + matrix_seed
        return public, pack(s, 13) + public + h(public) + z

    def encrypt(self, public, message):
        """The prekey and the ciphertext."""
        derived = sha3_512(message + h(public)).digest()
        s = self.secret(derived[32:])
        b = [inner(row, s) + 4 >> 3 for row in self.matrix(public[-32:])]
        v = inner(unpack(public[:-32], 10), s) + 4 - 512 * unpack(message, 1)
        return derived[:32], pack(b, 10) + pack(v >> 10 - self.t_bits, self.t_bits)

    def encapsulate(self, public, randomness):
        prekey, ciphertext = self.encrypt(public, h(randomness))
        return h(prekey + h(ciphertext)), ciphertext

    def decapsulate(self, private, ciphertext):
        s, public = unpack(private[: 416 * self.rank], 13), private[416 * self.rank : -64]
        b = unpack(ciphertext[: 320 * self.rank], 10)
        c = unpack(ciphertext[320 * self.rank :], self.t_bits)
        message = pack(inner(b, s) + self.h2 - (c << 10 - self.t_bits) >> 9, 1)
        prekey, expected = self.encrypt(public, message)
        return h((prekey if expected == ciphertext else private[-32:]) + h(ciphertext))


MODELS = {
    "LightSaber": Model(rank=2, mu=10, t_bits=3, h2=196),
    "Saber": Model(rank=3, mu=8, t_bits=4, h2=228),
    "FireSaber": Model(rank=4, mu=6, t_bits=6, h2=252),
}


@pytest.fixture(params=MODELS)
def name(request):
    return request.param


@pytest.fixture(params=["portable", "avx2", "avx512"])
def kem(request, name):
    return pqrig.kem(name, backend=needs.backend(name, request.param))


@pytest.fixture
def model(name):
    return MODELS[name]


@pytest.fixture
def rng(name):
    return random.Random(name)


def flip(data, index, bit=0):
    changed = bytearray(data)
    changed[index] ^= 1 << bit
    return bytes(changed)


def test_official_vectors(kem):
    cases = json.loads(needs.data(f"vectors/saber-{kem.name.lower()}.json").read_text())["cases"]
    assert len(cases) == 100
    for case in cases:
        given = {key: bytes.fromhex(text) for key, text in case.items() if isinstance(text, str)}
        generated = kem.from_seed(given["seed_a"] + given["seed_s"] + given["z"])
        assert generated.to_bytes() == given["sk"]
        for private in generated, kem.load_private_key(given["sk"]):
            public = private.public_key
            assert public.to_bytes() == given["pk"]
            sent = public.encapsulate(randomness=given["encaps_random"])
            assert sent == (given["ss"], given["ct"])
            assert private.decapsulate(given["ct"]) == given["ss"]
            assert private.decapsulate(flip(given["ct"], case["reject_byte"])) == given["reject_ss"]


def test_seeded_keys_and_ciphertexts_equal_the_model(kem, model, rng):
    for _ in range(10):
        a, e, z, randomness = (rng.randbytes(32) for _ in range(4))
        public, private = model.keys(a, model.secret(e), z)
        generated = kem.from_seed(a + e + z)
        assert (generated.public_key.to_bytes(), generated.to_bytes()) == (public, private)

        secret, ciphertext = model.encapsulate(public, randomness)
        assert generated.decapsulate(ciphertext) == secret
        assert kem.load_private_key(private).decapsulate(ciphertext) == secret

        sent = kem.load_public_key(public).encapsulate(randomness=randomness)
        assert sent == (secret, ciphertext)
        assert model.decapsulate(private, sent.ciphertext) == secret


def test_any_bytes_are_a_public_key_or_a_ciphertext(kem, model, rng):
    private = kem.from_seed(rng.randbytes(96))
    most_negative = pack(np.full(2048, 512), 10)
    for data in bytes(2048), b"\xff" * 2048, most_negative, rng.randbytes(2048):
        public, ciphertext = data[: kem.sizes.public_key], data[: kem.sizes.ciphertext]
        sent = kem.load_public_key(public).encapsulate(randomness=data[:32])
        assert sent == model.encapsulate(public, data[:32])
        assert private.decapsulate(ciphertext) == model.decapsulate(private.to_bytes(), ciphertext)


def test_a_change_to_any_byte_of_a_ciphertext_is_rejected(kem, rng):
    seed = rng.randbytes(96)
    private = kem.from_seed(seed)
    ciphertext = private.public_key.encapsulate(randomness=rng.randbytes(32)).ciphertext
    for index in range(len(ciphertext)):
        changed = flip(ciphertext, index, rng.randrange(8))
        assert private.decapsulate(changed) == h(seed[64:] + h(changed))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_secret_may_reach_its_limit(kem, model, rng, sign):
    s = model.secret(rng.randbytes(32))
    s[:, ::16] = sign * model.mu // 2
    public, private = model.keys(rng.randbytes(32), s, rng.randbytes(32))
    secret, ciphertext = model.encapsulate(public, rng.randbytes(32))
    assert kem.load_private_key(private).decapsulate(ciphertext) == secret


@pytest.mark.parametrize("position", [0, 255, 256, -1])
def test_a_secret_past_its_limit_is_refused(kem, model, rng, position):
    s = model.secret(rng.randbytes(32))
    for value in model.mu // 2 + 1, -model.mu // 2 - 1, 16, 256, 4095, -4096:
        s.flat[position] = value
        _, private = model.keys(bytes(32), s, bytes(32))
        with pytest.raises(pqrig.InvalidKey, match="coefficient out of range"):
            kem.load_private_key(private)


def test_a_private_key_whose_hash_does_not_match_is_refused(kem, model, rng):
    private = kem.from_seed(rng.randbytes(96)).to_bytes()
    ends_of_public_key, ends_of_hash = (416 * model.rank, -65), (-64, -33)
    for index in *ends_of_public_key, *ends_of_hash:
        with pytest.raises(pqrig.InvalidKey, match="inconsistent"):
            kem.load_private_key(flip(private, index))
