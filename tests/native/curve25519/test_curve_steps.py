"""The portable curve's inner steps against Python's integers, with every bound asserted."""

import ctypes
import hashlib
import itertools
import random

import pytest
from support import cbuild
from support import curve25519_model as model
from support.curve25519_model import BASE, ORDER, P

pytestmark = pytest.mark.slow

Limbs = ctypes.c_uint32 * 10
LARGEST = [2**26 - 1] * 9 + [2**21 + 63]  # that field.h allows
SCALARS = [0, 1, 2, 7, 2**64 - 1, ORDER - 1, ORDER, 2**255 // 3, 2**255 - 1]


@pytest.fixture(scope="module")
def lib():
    checks = ("-DPQRIG_DEBUG", "-fsanitize=undefined", "-fno-sanitize-recover=all")
    build = cbuild.Build("gcc", ("-O1", "-fPIC", "-shared", *checks))
    return ctypes.CDLL(build.program(cbuild.TESTS / "curve25519" / "probe.c", "curve25519"))


@pytest.fixture
def work(lib):
    return ctypes.create_string_buffer(ctypes.c_size_t.in_dll(lib, "probe_work_bytes").value)


@pytest.fixture
def draw(request):
    return random.Random(request.node.name).getrandbits


def numbers(*values):
    data = b"".join(value.to_bytes(32, "little") for value in values)
    return ctypes.create_string_buffer(data, len(data))


def values_of(buffer):
    data = bytes(buffer)
    return tuple(int.from_bytes(data[i : i + 32], "little") for i in range(0, len(data), 32))


def value_of(limbs):
    return sum(limb << 26 * i for i, limb in enumerate(limbs))


def test_the_constants(lib):
    def table(name, count):
        return values_of((ctypes.c_char * (32 * count)).in_dll(lib, f"pqrig_edwards_{name}"))

    assert table("d", 1) + table("two_d", 1) == (model.D, 2 * model.D % P)
    assert table("root", 1)[0] ** 2 % P == P - 1
    assert set(table("small_order", 5)) == {y for _, y in model.SMALL_ORDER}
    assert table("comb", 48) == tuple(itertools.chain(*model.comb_table()))


def test_field_arithmetic_at_the_edges(lib, draw):
    elements = [Limbs(*LARGEST), Limbs(*[0] * 9, LARGEST[-1])]
    elements += [Limbs(*(limb * draw(1) for limb in LARGEST)) for _ in range(20)]
    for value in (*model.edge_elements(limb_bits=26), *(draw(256) for _ in range(20))):
        elements.append(Limbs())
        lib.pqrig_field_load(elements[-1], numbers(value))
        assert value_of(elements[-1]) == value % 2**255

    def result(name, *arguments):
        out, stored = Limbs(), numbers(0)
        getattr(lib, f"pqrig_field_{name}")(out, *arguments)
        assert all(limb <= bound for limb, bound in zip(out, LARGEST, strict=True))
        lib.pqrig_field_store(stored, out)
        return values_of(stored)[0]

    for a in elements:
        x = value_of(a)
        assert result("square", a) == x * x % P
        assert result("scale", a, 2**20 - 1) == x * (2**20 - 1) % P
        assert result("invert", a, (Limbs * 4)()) == model.inverse(x)
        for b in elements:
            y = value_of(b)
            found = [result(name, a, b) for name in ("add", "subtract", "multiply")]
            assert found == [(x + y) % P, (x - y) % P, x * y % P], (hex(x), hex(y))


def test_arithmetic_modulo_the_order(lib, work, draw):
    edges = [*SCALARS, ORDER + 1, 2**252, 15 * ORDER, 2**256 - 1, draw(256), draw(256)]
    out = numbers(0)
    for a, b in itertools.product(edges, edges):
        lib.pqrig_scalar_reduce(out, numbers(a, b), work)
        assert values_of(out) == ((a + (b << 256)) % ORDER,)
        for c in (0, -a * b % ORDER, (-a * b - 1) % ORDER, 2**256 - 1):
            lib.pqrig_scalar_multiply_add(out, numbers(a), numbers(b), numbers(c), work)
            assert values_of(out) == ((a * b + c) % ORDER,)
    lib.pqrig_scalar_is_reduced.restype = ctypes.c_bool
    assert all(lib.pqrig_scalar_is_reduced(numbers(a), work) == (a < ORDER) for a in edges)


def test_scalar_multiplications(lib, work, draw):
    for scalar in (*SCALARS, draw(255)):
        point, u = numbers(0, 0), numbers(0)
        lib.pqrig_curve25519_base_point(point, numbers(scalar), work)
        assert values_of(point) == model.multiply(scalar, BASE)
        lib.pqrig_curve25519_base_u(u, numbers(scalar), work)
        assert values_of(u) == (model.ladder(scalar, 9),)

        start, other, s = draw(255), model.point_at(3), draw(255)
        u, point = numbers(start), numbers(*other)
        lib.pqrig_curve25519_ladder(u, numbers(scalar), work)
        assert values_of(u) == (model.ladder(scalar, start),)
        lib.pqrig_curve25519_combine(point, numbers(s), numbers(scalar), work)
        assert values_of(point) == model.add(model.multiply(s, BASE), model.multiply(scalar, other))


def test_sha512_at_every_length_and_split(lib, work):
    rng, digest = random.Random(512), ctypes.create_string_buffer(64)
    for length in (*range(390), 10_000):
        message, split = rng.randbytes(length), rng.randint(0, length)
        lib.pqrig_sha512_start(work)
        for part in (message[:split], message[split:]):
            lib.pqrig_sha512_absorb(work, part, ctypes.c_size_t(len(part)))
        lib.pqrig_sha512_finish(digest, work)
        assert digest.raw == hashlib.sha512(message).digest()
