"""The Keccak block against hashlib."""

import hashlib
import random

import pytest
from support import keccak_block as keccak
from support import rtl

pytestmark = pytest.mark.slow

RATES = {"shake_128": 168, "shake_256": 136, "sha3_256": 136, "sha3_512": 72}


@pytest.fixture(params=[0, 0.5], ids=["back to back", "gaps"])
def block(request):
    return rtl.Block("lattice", seed=1, gaps=request.param, patience=1000)


def digest(mode, data):
    """For SHAKE, enough to cross two ends of a block."""
    state = hashlib.new(mode, data)
    return state.digest(400) if mode.startswith("shake") else state.digest()


def check(block, mode, *pieces):
    expected = digest(mode, b"".join(pieces))
    keccak.seed(block, mode, *pieces)
    assert keccak.squeeze(block, len(expected)) == expected, [len(piece) for piece in pieces]


@pytest.mark.parametrize("mode", RATES)
def test_every_length_up_to_two_blocks(block, mode):
    data = random.Random(1).randbytes(2 * RATES[mode] + 5)
    for size in range(len(data)):
        check(block, mode, data[:size])


@pytest.mark.parametrize("mode", RATES)
def test_input_comes_in_pieces_of_any_length(block, mode):
    rng = random.Random(2)
    for _ in range(20):
        check(block, mode, *(rng.randbytes(rng.randrange(12)) for _ in range(80)))
    check(block, mode, b"\xff", b"\xff" * 1000)
    check(block, mode, bytes(1000))


@pytest.mark.parametrize("finishes", [False, True])
def test_a_start_ends_whatever_was_under_way(block, finishes):
    for delay in range(60):
        block.write(keccak.START, keccak.MODES["sha3_512"])
        keccak.absorb(block, b"\xff" * 75)
        if finishes:
            block.write(keccak.FINISH, 0)
        block.tick(delay)
        check(block, "shake_256", b"next")


def test_accesses_out_of_turn_neither_hang_nor_change_the_hash(block):
    block.write(keccak.START, keccak.MODES["shake_128"])
    keccak.absorb(block, b"early")
    assert block.read(keccak.START, 8) == [0] * 8
    block.write(keccak.FINISH + 4, [1] * 8)
    block.write(keccak.FINISH, 0)
    keccak.absorb(block, b"late" * 50)
    block.write(keccak.FINISH, 0)
    assert keccak.squeeze(block, 400) == digest("shake_128", b"early")


def test_a_block_costs_its_words_and_24_rounds():
    block = rtl.Block("lattice", gaps=0)

    def cycles(blocks_in, blocks_out):
        before = block.cycles
        keccak.seed(block, "shake_128", bytes(168 * blocks_in))
        keccak.squeeze(block, 168 * blocks_out)
        return block.cycles - before

    assert cycles(2, 1) - cycles(1, 1) == cycles(1, 2) - cycles(1, 1) == 42 + 24
