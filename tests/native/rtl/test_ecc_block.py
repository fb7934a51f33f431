"""The ECC block against arithmetic in Python's integers."""

import itertools
import random

import pytest
from support import curve25519_model as model
from support import rtl
from support.curve25519_model import BASE, ORDER, P

pytestmark = pytest.mark.slow

U, V, TWO_D, X, Y, Z = range(6)
TABLE, ELEMENTS = 32, 80
SCALAR, COMMAND = 0x1000, 0x1020
LADDER, COMB, ADD_MULTIPLE, TO_AFFINE, TO_MONTGOMERY = 1, 2, 3, 4, 5
ADD, SUBTRACT, MULTIPLY, POWER, WIPE = 6, 7, 8, 9, 10
# As docs/fpga-ecc.md gives them: the cycles for which each command stalls the bus.
CYCLES = {LADDER: 44564, COMB: 14740, ADD_MULTIPLE: 59079, TO_AFFINE: 6170, TO_MONTGOMERY: 6149}
CYCLES |= {ADD: 8, SUBTRACT: 20, MULTIPLY: 25, POWER: 6132, WIPE: 49}

EDGES = model.edge_elements(limb_bits=17)
SCALARS = [0, 1, 2, ORDER - 1, ORDER, 2**255, 2**256 - 1, 2**256 // 3]


class Ecc:
    """Checks the time of every command that any test runs."""

    def __init__(self, gaps):
        self.bus = rtl.Block("ecc", seed=1, gaps=gaps, patience=100_000)

    def __getitem__(self, index):
        return int.from_bytes(self.bus.read_bytes(32 * index, 32), "little")

    def __setitem__(self, index, value):
        self.bus.write(32 * index, value.to_bytes(32, "little"))

    def start(self, command, scalar=None):
        if scalar is not None:
            self.bus.write(SCALAR, scalar.to_bytes(32, "little"))
        self.bus.write(COMMAND, command)

    def run(self, command, scalar=None):
        self.start(command, scalar)
        gaps, self.bus.gaps, before = self.bus.gaps, 0, self.bus.cycles
        self.bus.write(COMMAND + 4, 0)
        assert self.bus.cycles - before - 1 == CYCLES[command]
        self.bus.gaps = gaps

    def load_table(self):
        for index, value in enumerate(itertools.chain(*model.comb_table()), start=TABLE):
            self[index] = value


@pytest.fixture(params=[0, 0.5], ids=["back to back", "gaps"])
def ecc(request):
    return Ecc(request.param)


@pytest.fixture
def draw(request):
    return random.Random(request.node.name).getrandbits


def test_every_element_keeps_255_bits(ecc, draw):
    values = [draw(256) for _ in range(ELEMENTS)]
    for index, value in enumerate(values):
        ecc[index] = value
    assert [ecc[index] for index in range(ELEMENTS)] == [value % 2**255 for value in values]


def test_other_addresses_and_commands_do_nothing(ecc, draw):
    values = [draw(255) for _ in range(ELEMENTS)]
    for index, value in enumerate(values):
        ecc[index] = value
    for address in (32 * ELEMENTS, 0x0FFC, SCALAR, COMMAND + 4, 0x2000, 0x9020, 0xFFFC):
        ecc.bus.write(address, WIPE)
        assert ecc.bus.read(address) == 0
    for command in (0, WIPE + 1, WIPE + 16, WIPE + 2**31):
        ecc.start(command)
    assert [ecc[index] for index in range(ELEMENTS)] == values


def test_sums_differences_and_products_are_fully_reduced(ecc, draw):
    pairs = [*itertools.product(EDGES, EDGES), *((draw(255), draw(255)) for _ in range(300))]
    # Products that land on an edge need the rarest carries of the reduction.
    pairs += [(a, edge * model.inverse(a) % P) for edge in EDGES for a in (draw(255), 2, P - 3)]
    for a, b in pairs:
        ecc[U], ecc[V] = a, b
        for command, expected in ((ADD, a + b), (SUBTRACT, a - b), (MULTIPLY, a * b)):
            ecc.run(command)
            assert ecc[X] == expected % P, (command, hex(a), hex(b))


def test_the_power_for_square_roots(ecc, draw):
    for a in (0, 1, 2, P - 1, P, P + 18, draw(255)):
        ecc[U] = a
        ecc.run(POWER)
        assert ecc[X] == pow(a, (P - 5) // 8, P)


def test_the_ladder(ecc, draw):
    small_order = [(1 + y) * model.inverse(1 - y) % P for _, y in model.SMALL_ORDER]
    cases = [(scalar, 9) for scalar in SCALARS]
    cases += [(draw(256), u) for u in (*set(small_order), 2, P - 1, P, P + 1, P + 18, draw(255))]
    for scalar, u in cases:
        ecc[U] = u
        ecc.run(LADDER, scalar)
        assert ecc[X] == model.ladder(scalar, u), (hex(scalar), hex(u))


def test_the_comb_on_both_curves(ecc, draw):
    ecc.load_table()
    for scalar in (*SCALARS, draw(256), draw(256)):
        ecc.run(COMB, scalar)
        ecc.run(TO_AFFINE)
        assert (ecc[X], ecc[Y]) == model.multiply(scalar, BASE), hex(scalar)
        ecc.run(COMB, scalar)
        ecc.run(TO_MONTGOMERY)
        assert ecc[X] == model.ladder(scalar, 9), hex(scalar)


def test_adding_a_multiple_of_any_point(ecc, draw):
    ecc.load_table()
    ecc[TWO_D] = 2 * model.D % P
    cases = [(0, 0, BASE), (1, 1, BASE), (1, ORDER - 1, BASE), (2, 2**256 - 1, model.point_at(3))]
    cases += [(draw(256), draw(256), point) for point in (*model.SMALL_ORDER[:3], BASE)]
    for first, second, point in cases:
        ecc[U], ecc[V] = point
        ecc.run(COMB, first)
        ecc.run(ADD_MULTIPLE, second)
        ecc.run(TO_AFFINE)
        expected = model.add(model.multiply(first, BASE), model.multiply(second, point))
        assert (ecc[X], ecc[Y]) == expected


def test_a_write_waits_for_the_running_command(ecc):
    ecc[U] = 9
    ecc.start(LADDER, 12345)
    ecc[U], ecc[V] = 2, 3
    assert ecc[X] == model.ladder(12345, 9)
    ecc.start(MULTIPLY)
    assert ecc[X] == 6


def test_no_secret_outlasts_a_wipe(ecc, draw):
    ecc.load_table()
    for index in range(TABLE):
        ecc[index] = 0
    ecc[U], ecc[V], ecc[TWO_D] = *BASE, 2 * model.D % P
    for command in (LADDER, COMB, ADD_MULTIPLE, TO_AFFINE):
        ecc.run(command, draw(256))
    ecc.run(WIPE)
    assert {ecc[index] for index in range(TABLE) if index != TWO_D} == {0, 1}


def test_a_scalar_serves_one_command(ecc, draw):
    ecc.load_table()
    ecc.run(COMB, draw(256))
    ecc.run(COMB)
    ecc.run(TO_AFFINE)
    assert (ecc[X], ecc[Y]) == model.NEUTRAL


def test_a_reset_abandons_a_command(ecc):
    for cycles in range(100, 125):
        ecc.start(LADDER, 2**256 - 1)
        ecc.bus.tick(cycles)
        ecc.bus.reset()
        ecc[U], ecc[V] = cycles, 3
        ecc.run(MULTIPLY)
        assert ecc[X] == 3 * cycles
