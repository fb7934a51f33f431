"""Each command of the ML-DSA block against the definitions of FIPS 204."""

import hashlib
from enum import IntEnum

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import keccak_block as keccak
from support import rtl
from support.fields import decode, encode

pytestmark = pytest.mark.slow

Q = 8380417
COMMAND, DATA, STATUS, LIMIT = 0x0, 0x4, 0x8, 0xC
Action = IntEnum(
    "Action",
    "CLEAR FORWARD INVERSE LOAD ADD SUBTRACT MULTIPLY MULTIPLY_ADD EMIT USE_HINT MAKE_HINT",
    start=0,
)
Source = IntEnum("Source", "BUS SPONGE OTHER OWN", start=0)
Format = IntEnum("Format", "WHOLE ETA2 ETA4 T0 T1 Z18 Z20 HIGH44 HIGH16 BIT TERNARY", start=0)
BITS = dict(zip(Format, [24, 3, 4, 13, 10, 18, 20, 6, 4, 1, 8], strict=True))
UPPER_BOUNDS = {
    Format.ETA2: 2,
    Format.ETA4: 4,
    Format.T0: 2**12,
    Format.Z18: 2**17,
    Format.Z20: 2**19,
    Format.TERNARY: 1,
}
GAMMA2 = {Format.HIGH44: (Q - 1) // 88, Format.HIGH16: (Q - 1) // 32}

# Section 7.5: a transform is the values at these roots.
ROOTS = [pow(1753, 2 * int(f"{i:08b}"[::-1], 2) + 1, Q) for i in range(256)]
POWERS = np.array([[pow(root, j, Q) for j in range(256)] for root in ROOTS])


def ntt(f):
    return POWERS @ f % Q


def centred(f, modulus):
    return modulus // 2 - (modulus // 2 - f) % modulus


def decompose(f, gamma2):
    low = centred(f, 2 * gamma2)
    wraps = f - low == Q - 1
    return np.where(wraps, 0, (f - low) // (2 * gamma2)), low - wraps


def use_hint(hint, f, gamma2):
    high, low = decompose(f, gamma2)
    return (high + hint * np.where(low > 0, 1, -1)) % ((Q - 1) // (2 * gamma2))


def polynomials(count, seed=0):
    """Edge values, then random ones."""
    rng = np.random.default_rng(seed)
    edges = [np.full(256, value) for value in (0, 1, Q - 1)]
    edges += [np.resize([0, Q - 1], 256), rng.choice([0, 1, Q // 2, Q // 2 + 1, Q - 1], 256)]
    return edges + list(rng.integers(Q, size=(count, 256)))


def around_multiples(step):
    """Polynomials with every value next to a multiple of the step, and random ones between."""
    rng = np.random.default_rng(step)
    values = (np.arange(0, Q, step)[:, None] + np.arange(-1, 3)).ravel() % Q
    filling = rng.integers(Q, size=512 - len(values) % 256)
    return rng.permutation(np.append(values, filling)).reshape(-1, 256)


class Driver:
    def __init__(self, block):
        self.block = block

    def command(self, action, slot, other=0, *, source=Source.BUS, form=Format.WHOLE, checks=False):
        operands = slot << 4 | other % 16 << 9
        self.block.write(COMMAND, action | operands | source << 13 | form << 15 | checks << 19)

    def feed(self, action, slot, fields, other=0, *, form=Format.WHOLE, checks=False):
        self.command(action, slot, other, form=form, checks=checks)
        self.block.write(DATA, encode(fields, BITS[form]), step=0)

    def load(self, slot, fields, **options):
        self.feed(Action.LOAD, slot, fields, **options)

    def drain(self, action, slot, other=0, *, form=Format.WHOLE):
        self.command(action, slot, other, form=form)
        bits = 1 if action == Action.MAKE_HINT else BITS[form]
        return decode(self.block.read_bytes(DATA, 32 * bits, step=0), bits)

    def emit(self, slot, form=Format.WHOLE):
        return self.drain(Action.EMIT, slot, form=form)

    def expect(self, slot, f):
        assert_array_equal(self.emit(slot), f % Q)

    def status(self):
        return self.block.read(STATUS)


@pytest.fixture(params=[0, 0.3, 0.9], ids=["back to back", "gaps", "starved"])
def dsa(request):
    return Driver(rtl.Block("lattice", seed=4, gaps=request.param, patience=2000))


@pytest.fixture
def steady():
    return Driver(rtl.Block("lattice", gaps=0, patience=2000))


def test_slots_are_apart_and_a_command_changes_only_its_own(dsa):
    held = polynomials(32)[-32:]
    for slot, f in enumerate(held):
        dsa.load(slot, f)
    dsa.command(Action.CLEAR, 3, 20)
    dsa.command(Action.FORWARD, 31, 15)
    dsa.command(Action.ADD, 0, 16, source=Source.OTHER)
    dsa.drain(Action.MAKE_HINT, 1, 17, form=Format.HIGH16)
    held[3] = held[20] = np.zeros(256)
    held[31], held[0] = ntt(held[31]), held[0] + held[16]
    for slot in set(range(32)) - {15}:
        dsa.expect(slot, held[slot])
    assert dsa.status() == 0


@pytest.mark.parametrize(("slot", "other"), [(5, 25), (18, 2)])
def test_transforms(dsa, slot, other):
    for f in polynomials(5):
        dsa.load(slot, f)
        dsa.command(Action.FORWARD, slot, other)
        dsa.expect(slot, ntt(f))
        dsa.command(Action.INVERSE, slot, other)
        dsa.expect(slot, f)
        dsa.command(Action.INVERSE, slot, other)
        assert_array_equal(ntt(dsa.emit(slot)), f)


@pytest.mark.parametrize("action", [Action.FORWARD, Action.INVERSE])
def test_a_transform_fits_1300_cycles(steady, action):
    before = steady.block.cycles
    steady.command(action, 0)
    steady.status()
    assert 1024 < steady.block.cycles - before <= 1300


@pytest.mark.parametrize(("slot", "other"), [(6, 17), (30, 0)])
def test_sums_and_products_from_each_source(dsa, slot, other):
    effects = {
        Action.LOAD: lambda own, stream, factor: stream,
        Action.ADD: lambda own, stream, factor: own + stream,
        Action.SUBTRACT: lambda own, stream, factor: own - stream,
        Action.MULTIPLY: lambda own, stream, factor: stream * factor,
        Action.MULTIPLY_ADD: lambda own, stream, factor: own + stream * factor,
    }
    rng = np.random.default_rng(slot)
    edges = np.array(np.meshgrid(*[[0, 1, 2, Q // 2, Q - 2, Q - 1]] * 3)).reshape(3, -1)
    own, fed, factor = np.hstack([edges, rng.integers(Q, size=(3, 256 - 6**3))])
    dsa.load(other, factor)
    for action, effect in effects.items():
        for source, stream in [(Source.BUS, fed), (Source.OTHER, factor), (Source.OWN, own)]:
            dsa.load(slot, own)
            if source == Source.BUS:
                dsa.feed(action, slot, fed, other)
            else:
                dsa.command(action, slot, other, source=source)
            dsa.expect(slot, effect(own, stream, factor))


def test_products_next_to_a_multiple_of_q_are_reduced(steady):
    """There an estimate of the quotient that is slightly wrong shows."""
    rng = np.random.default_rng(5)
    for least in [1, Q - 2**16] * 20:
        f, product = rng.integers(least, Q, 256), rng.choice([1, 2, Q - 2, Q - 1], 256)
        steady.load(16, product * [pow(int(value), -1, Q) for value in f] % Q)
        steady.feed(Action.MULTIPLY, 0, f, 16)
        steady.expect(0, product)


def test_a_product_through_the_transform_is_the_rings(dsa):
    f, g = polynomials(2)[-2:]
    full = np.append(np.convolve(f, g), 0)
    for slot, operand in [(0, f), (16, g)]:
        dsa.load(slot, operand)
        dsa.command(Action.FORWARD, slot, 9)
    dsa.command(Action.MULTIPLY, 0, 16, source=Source.OWN)
    dsa.command(Action.INVERSE, 0, 9)
    dsa.expect(0, full[:256] - full[256:])


@pytest.mark.parametrize("form", UPPER_BOUNDS, ids=lambda form: form.name)
def test_centred_fields_decode_and_encode(dsa, form):
    fields = np.random.default_rng(form).integers(1 << BITS[form], size=256)
    fields[:5] = [0, (1 << BITS[form]) - 1, *(UPPER_BOUNDS[form] + np.arange(-1, 2))]
    dsa.load(2, fields, form=form)
    dsa.expect(2, UPPER_BOUNDS[form] - fields)
    if form != Format.T0:  # which encodes a part of the coefficient, as below
        assert_array_equal(dsa.emit(2, form), fields)


def test_power2round(dsa):
    for f in around_multiples(2**12)[:: 1 if dsa.block.gaps == 0 else 8]:
        low = centred(f, 2**13)
        dsa.load(0, f)
        assert_array_equal(dsa.emit(0, Format.T0), 2**12 - low)
        assert_array_equal(dsa.emit(0, Format.T1), (f - low) >> 13)
        dsa.load(1, (f - low) >> 13, form=Format.T1)
        dsa.expect(1, f - low)


@pytest.mark.parametrize("form", GAMMA2, ids=lambda form: form.name)
def test_high_bits_and_hints(dsa, form):
    gamma2, rng = GAMMA2[form], np.random.default_rng(form)
    for f in around_multiples(gamma2):
        high, _ = decompose(f, gamma2)
        dsa.load(16, f)
        assert_array_equal(dsa.emit(16, form), high)
        some = rng.integers(2, size=256)
        for hint in (some, 1 - some):
            dsa.load(7, hint, form=Format.BIT)
            used = dsa.drain(Action.USE_HINT, 16, 7, form=form)
            assert_array_equal(used, use_hint(hint, f, gamma2))
        for change in (np.full(256, 1), np.full(256, -1), rng.integers(-gamma2, gamma2, 256)):
            dsa.load(7, change % Q)
            made = dsa.drain(Action.MAKE_HINT, 16, 7, form=form)
            assert_array_equal(made, decompose((f + change) % Q, gamma2)[0] != high)


@pytest.mark.parametrize("form", [Format.WHOLE, *GAMMA2], ids=lambda form: form.name)
def test_a_check_flags_the_limit_and_no_less_until_the_status_is_read(steady, form):
    gamma2 = GAMMA2.get(form)
    limit = (gamma2 or 2**19) - 120
    steady.block.write(LIMIT, limit)
    bases = [0, 2 * gamma2, Q - 1 - 2 * gamma2] if gamma2 else [0]
    inside = np.resize(np.add.outer(bases, [1 - limit, -1, 0, limit - 1]), 256) % Q
    outside = [*np.add.outer(bases, [-limit, limit]).ravel(), bases[-1] + (gamma2 or Q // 2)]

    def check(f, *, checks=True):
        steady.load(0, f)
        steady.command(Action.LOAD, 0, source=Source.OWN, form=form, checks=checks)

    check(inside)
    assert steady.status() == 0
    for value in outside:
        for index in (0, 130, 255):
            f = inside.copy()
            f[index] = value % Q
            check(f, checks=False)
            assert steady.status() == 0
            check(f)
            check(inside)
            assert [steady.status(), steady.status()] == [1, 0]


def test_uniform_sampling(dsa):
    # Candidates of exactly q - 1 and q are too rare to meet by chance: a search found these two.
    seeds = [b"57752", b"52358", *(b"%d" % number for number in range(20))]
    streams = [decode(hashlib.shake_128(seed).digest(840), 24) % 2**23 for seed in seeds]
    assert Q - 1 in streams[0][:256]
    assert Q in streams[1][:256]
    g = polynomials(1)[-1]
    dsa.load(1, g)
    for seed, candidates in zip(seeds, streams, strict=True):
        f = candidates[candidates < Q][:256]
        keccak.seed(dsa.block, "shake_128", seed)
        dsa.command(Action.LOAD, 16, source=Source.SPONGE)
        keccak.seed(dsa.block, "shake_128", seed)  # must wait for the sampler
        dsa.command(Action.MULTIPLY_ADD, 16, 1, source=Source.SPONGE)
        dsa.expect(16, f * g + f)


@pytest.mark.parametrize("form", [Format.ETA2, Format.ETA4], ids=lambda form: form.name)
def test_secret_sampling(dsa, form):
    for seed in range(10):
        b = decode(hashlib.shake_256(bytes([seed])).digest(544), 4)
        keccak.seed(dsa.block, "shake_256", bytes([seed]))
        dsa.command(Action.LOAD, 4, source=Source.SPONGE, form=form)
        dsa.expect(4, (2 - b[b < 15] % 5 if form == Format.ETA2 else 4 - b[b < 9])[:256])


@pytest.mark.parametrize("form", [Format.Z18, Format.Z20], ids=lambda form: form.name)
def test_mask_sampling_takes_no_more_than_its_bytes(dsa, form):
    stream = hashlib.shake_256(b"mask").digest(32 * BITS[form] + 8)
    keccak.seed(dsa.block, "shake_256", b"mask")
    dsa.command(Action.LOAD, 4, source=Source.SPONGE, form=form)
    assert keccak.squeeze(dsa.block, 8) == stream[-8:]
    dsa.expect(4, UPPER_BOUNDS[form] - decode(stream[:-8], BITS[form]))


def test_the_sponge_is_free_during_other_commands(dsa):
    f = polynomials(1)[-1]
    dsa.load(0, f)
    dsa.command(Action.FORWARD, 0, source=Source.SPONGE)
    before = dsa.block.cycles
    keccak.seed(dsa.block, "sha3_256", b"abc")
    assert keccak.squeeze(dsa.block, 32) == hashlib.sha3_256(b"abc").digest()
    assert dsa.block.cycles - before < 1024
    dsa.expect(0, ntt(f))


def test_accesses_out_of_turn_neither_hang_nor_change_a_slot(dsa):
    f = polynomials(1)[-1]
    dsa.load(0, f)
    dsa.block.write(DATA, [0xFFFF_FFFF] * 3, step=0)
    dsa.command(Action.FORWARD, 0)
    assert dsa.block.read(COMMAND, 8) == [0] * 8
    for unknown in range(len(Action), 16):
        dsa.command(unknown, 0)
    dsa.command(Action.LOAD, 0, source=Source.OWN)
    dsa.block.write(DATA, 0xFFFF_FFFF)
    dsa.expect(0, ntt(f))
    assert dsa.block.read(DATA) == dsa.status() == 0


def test_a_reset_ends_a_command_that_waits_for_data(dsa):
    f = polynomials(1)[-1]
    for action in (Action.LOAD, Action.EMIT):
        dsa.command(action, 0)
        dsa.block.tick(50)
        dsa.block.reset()
        dsa.load(0, f)
        dsa.expect(0, f)


def test_no_command_but_rejection_sampling_shows_its_data_in_its_cycles(steady):
    def cycles(f):
        ends = [steady.block.cycles]

        def done():
            steady.status()
            ends.append(steady.block.cycles)

        steady.block.write(LIMIT, 2)
        steady.load(16, f)
        for action in range(Action.LOAD, Action.EMIT):
            steady.feed(action, 0, f, 16, checks=True)
            done()
        for action in (Action.EMIT, Action.USE_HINT, Action.MAKE_HINT):
            steady.drain(action, 0, 16, form=Format.HIGH44)
            done()
        keccak.seed(steady.block, "shake_256", f.tobytes()[:66])
        steady.command(Action.ADD, 0, source=Source.SPONGE, form=Format.Z18)
        done()
        for action in (Action.FORWARD, Action.INVERSE, Action.CLEAR):
            steady.command(action, 0)
            done()
        return tuple(np.diff(ends))

    assert len({cycles(f) for f in polynomials(3)}) == 1
