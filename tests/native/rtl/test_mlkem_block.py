"""Each command of the ML-KEM block against the definitions of FIPS 203."""

import hashlib
import random
from enum import IntEnum

import numpy as np
import pytest
from support import keccak_block as keccak
from support import rtl
from support.fields import decode, encode, fields

pytestmark = pytest.mark.slow

Q = 3329
COMMAND, DATA, STATUS = 0x3_0000, 0x3_0004, 0x3_0008
OUT_OF_RANGE, DIFFERS = 1, 2
Action = IntEnum(
    "Action", "CLEAR FORWARD INVERSE LOAD ADD SUBTRACT MULTIPLY MULTIPLY_ADD EMIT COMPARE", start=0
)
ENCODED, UNIFORM = 0, 1  # and noise is its eta

# Section 4.3: a transform is the residues modulo each X^2 - ROOTS[i].
ROOTS = [pow(17, 2 * int(f"{i:07b}"[::-1], 2) + 1, Q) for i in range(128)]
POWERS = np.array([[pow(root, j, Q) for j in range(128)] for root in ROOTS])


def ntt(f):
    return (POWERS @ f.reshape(128, 2) % Q).ravel()


def ring_product(f, g):
    full = np.append(np.convolve(f, g), 0)
    return (full[:256] - full[256:]) % Q


def pair_product(f, g):
    (f0, f1), (g0, g1) = f.reshape(128, 2).T, g.reshape(128, 2).T
    return np.column_stack([f0 * g0 + f1 * g1 * ROOTS, f0 * g1 + f1 * g0]).ravel() % Q


def compress(f, bits):
    return f if bits == 12 else ((f << bits + 1) + Q) // (2 * Q) % (1 << bits)


def decompress(f, bits):
    return f if bits == 12 else (2 * Q * f + (1 << bits)) >> bits + 1


def uniform(data):
    candidates = decode(data, 12)
    return candidates[candidates < Q][:256]


def noise(data, eta):
    return fields(data[: 64 * eta], 2 * eta) @ np.repeat([1, -1], eta) % Q


def polynomials(count, seed=0):
    """Edge values, then random ones."""
    rng = np.random.default_rng(seed)
    edges = [np.full(256, value) for value in (0, 1, Q - 1)]
    edges += [np.resize([0, 0, Q - 1, Q - 1], 256), rng.choice([0, 1, 1664, 1665, Q - 1], 256)]
    return edges + list(rng.integers(Q, size=(count, 256)))


class Driver:
    def __init__(self, block):
        self.block = block

    def command(self, action, slot, *, factor=0, source=ENCODED, bits=12):
        self.block.write(COMMAND, action | slot << 4 | factor << 7 | source << 10 | bits << 12)

    def feed(self, action, slot, f, *, factor=0, bits=12):
        self.command(action, slot, factor=factor, bits=bits)
        self.block.write(DATA, encode(f, bits), step=0)

    def emit(self, slot, bits=12):
        self.command(Action.EMIT, slot, bits=bits)
        return decode(self.block.read_bytes(DATA, 32 * bits, step=0), bits)

    def expect(self, slot, f):
        np.testing.assert_array_equal(self.emit(slot), f)

    def status(self):
        return self.block.read(STATUS)


@pytest.fixture(params=[0, 0.3, 0.9], ids=["back to back", "gaps", "starved"])
def kem(request):
    return Driver(rtl.Block("lattice", seed=3, gaps=request.param, patience=2000))


def test_slots_are_apart_and_clear_one_at_a_time(kem):
    held = polynomials(8)[-8:]
    for slot, f in enumerate(held):
        kem.feed(Action.LOAD, slot, f)
    for cleared in range(8):
        kem.command(Action.CLEAR, cleared)
        held[cleared] = np.zeros(256)
        for slot, f in enumerate(held):
            kem.expect(slot, f)
    assert kem.status() == 0


def test_transforms(kem):
    for f in polynomials(30):
        kem.feed(Action.LOAD, 5, f)
        kem.command(Action.FORWARD, 5)
        kem.expect(5, ntt(f))
        kem.command(Action.INVERSE, 5)
        kem.expect(5, f)
        kem.command(Action.INVERSE, 5)
        np.testing.assert_array_equal(ntt(kem.emit(5)), f)


def test_sums_and_products(kem):
    for f in polynomials(3, seed=1):
        for g in polynomials(3, seed=2):
            product = pair_product(f, g)
            kem.feed(Action.LOAD, 6, g)
            kem.feed(Action.MULTIPLY, 1, f, factor=6)
            kem.expect(1, product)
            kem.feed(Action.MULTIPLY_ADD, 1, f, factor=6)
            kem.expect(1, 2 * product % Q)
            kem.feed(Action.ADD, 6, f)
            kem.expect(6, (f + g) % Q)
            kem.feed(Action.SUBTRACT, 6, f)
            kem.expect(6, -g % Q)
            kem.feed(Action.MULTIPLY_ADD, 6, f, factor=6)
            kem.expect(6, (-product - g) % Q)


def test_a_product_through_the_transform_is_the_rings(kem):
    f, g = polynomials(2)[-2:]
    kem.feed(Action.LOAD, 0, g)
    kem.command(Action.FORWARD, 0)
    kem.feed(Action.MULTIPLY, 1, ntt(f), factor=0)
    kem.command(Action.INVERSE, 1)
    kem.expect(1, ring_product(f, g))


@pytest.mark.parametrize("bits", range(1, 13))
def test_every_value_compresses_and_decompresses(kem, bits):
    values = np.random.default_rng(bits).permutation(Q)
    for f in np.resize(values, (14, 256)):
        kem.feed(Action.LOAD, 2, f)
        small = compress(f, bits)
        np.testing.assert_array_equal(kem.emit(2, bits), small)
        kem.feed(Action.LOAD, 3, small, bits=bits)
        kem.expect(3, decompress(small, bits))
    assert kem.status() == 0


def test_a_coefficient_out_of_range_is_flagged_until_the_status_is_read(kem):
    largest = np.full(256, Q - 1)
    for index in (0, 1, 2, 129, 254, 255):
        for value, action in [(Q, Action.LOAD), (4095, Action.MULTIPLY_ADD)]:
            f = largest.copy()
            f[index] = value
            kem.feed(action, 0, f)
            kem.feed(Action.LOAD, 0, largest)
            assert [kem.status(), kem.status()] == [OUT_OF_RANGE, 0]


@pytest.mark.parametrize("bits", [4, 11])
def test_a_comparison_sees_any_bit(kem, bits):
    f = polynomials(1)[-1]
    kem.feed(Action.LOAD, 7, f)
    right = int.from_bytes(encode(compress(f, bits), bits), "little")
    for change in [0, *(1 << bit for bit in [*range(0, 256 * bits, 31), 256 * bits - 1]), 0]:
        kem.command(Action.COMPARE, 7, bits=bits)
        kem.block.write(DATA, (right ^ change).to_bytes(32 * bits, "little"), step=0)
        assert kem.status() == (DIFFERS if change else 0)


def test_uniform_sampling(kem):
    seeds = [b"%d" % number for number in range(300)]
    streams = [hashlib.shake_128(seed).digest(840) for seed in seeds]
    assert any((decode(stream[:504], 12) < Q).sum() < 256 for stream in streams), "a fourth block"
    assert {Q - 1, Q} <= set(decode(b"".join(stream[:384] for stream in streams), 12))
    g = polynomials(1)[-1]
    kem.feed(Action.LOAD, 1, g)
    for seed, stream in zip(seeds, streams, strict=True):
        keccak.seed(kem.block, "shake_128", seed)
        kem.command(Action.LOAD, 0, source=UNIFORM)
        keccak.seed(kem.block, "shake_128", seed)  # must wait for the sampler
        kem.command(Action.MULTIPLY_ADD, 0, factor=1, source=UNIFORM)
        kem.expect(0, (pair_product(uniform(stream), g) + uniform(stream)) % Q)
    assert kem.status() == 0


@pytest.mark.parametrize("eta", [2, 3])
def test_noise_sampling_takes_no_more_than_its_bytes(kem, eta):
    for seed in range(20):
        stream = hashlib.shake_256(bytes([seed])).digest(64 * eta + 8)
        keccak.seed(kem.block, "shake_256", bytes([seed]))
        kem.command(Action.LOAD, 4, source=eta, bits=seed % 16)
        assert keccak.squeeze(kem.block, 8) == stream[-8:]
        kem.expect(4, noise(stream, eta))


def test_the_sponge_is_free_during_other_commands(kem):
    f = polynomials(1)[-1]
    kem.feed(Action.LOAD, 0, f)
    kem.command(Action.FORWARD, 0, source=UNIFORM)
    before = kem.block.cycles
    keccak.seed(kem.block, "sha3_256", b"abc")
    assert keccak.squeeze(kem.block, 32) == hashlib.sha3_256(b"abc").digest()
    assert kem.block.cycles - before < 448
    kem.expect(0, ntt(f))


def test_accesses_out_of_turn_neither_hang_nor_change_a_slot(kem):
    f = polynomials(1)[-1]
    kem.feed(Action.LOAD, 0, f)
    kem.block.write(DATA, [0xFFFF_FFFF] * 3, step=0)
    kem.command(Action.FORWARD, 0)
    assert kem.block.read(COMMAND, 8) == [0] * 8
    for unknown in range(len(Action), 16):
        kem.command(unknown, 0)
    kem.expect(0, ntt(f))
    assert kem.block.read(DATA) == kem.status() == 0


def test_a_reset_ends_a_command_that_waits_for_data(kem):
    f = polynomials(1)[-1]
    for action in (Action.LOAD, Action.EMIT):
        kem.command(action, 0)
        kem.block.tick(50)
        kem.block.reset()
        kem.feed(Action.LOAD, 0, f)
        kem.expect(0, f)


def test_no_command_but_uniform_sampling_shows_its_data_in_its_cycles():
    kem = Driver(rtl.Block("lattice", gaps=0))

    def cycles(f):
        ends = [kem.block.cycles]

        def done():
            kem.status()
            ends.append(kem.block.cycles)

        for action in range(Action.LOAD, Action.EMIT):
            kem.feed(action, 0, f)
            done()
        for action in (Action.FORWARD, Action.INVERSE):
            kem.command(action, 0)
            done()
        for eta in (2, 3):
            keccak.seed(kem.block, "shake_256", random.Random(int(f.sum())).randbytes(33))
            kem.command(Action.ADD, 0, source=eta)
            done()
        kem.feed(Action.LOAD, 0, f)
        kem.feed(Action.COMPARE, 0, np.zeros(256, int))
        done()
        kem.emit(0, 10)
        done()
        kem.command(Action.CLEAR, 0)
        done()
        return tuple(np.diff(ends))

    assert len({cycles(f) for f in polynomials(5)}) == 1
