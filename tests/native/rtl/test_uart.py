import random

import pytest
from support import rtl

pytestmark = pytest.mark.slow

DIVIDER = 434  # the Genesys 2's. The simulator's 4 carries every test of `--board rtl`.
EDGES = [0x00, 0xFF, 0x55, 0xAA, 0x01, 0x80]


def frame(byte, stop=1):
    return [0, *(byte >> bit & 1 for bit in range(8)), stop]


def received(levels, cycles_per_bit=DIVIDER):
    """What the receiver makes of these levels, between stretches of an idle line."""
    block, found = rtl.Block("uart_rx"), []
    levels = [1, *levels, *[1] * 11]
    for cycle in range(int(len(levels) * cycles_per_bit)):
        block["rx_i"] = levels[int(cycle / cycles_per_bit)]
        block.tick()
        if block["valid_o"]:
            found.append(block["data_o"])
    return found


@pytest.mark.parametrize("clock_ratio", [0.96, 1, 1.04])
def test_the_receiver_takes_bytes_back_to_back_from_a_clock_that_is_off(clock_ratio):
    levels = [level for byte in EDGES for level in frame(byte)]
    assert received(levels, DIVIDER * clock_ratio) == EDGES


def test_a_byte_without_its_stop_bit_and_a_break_are_dropped():
    assert received([*frame(0x41, stop=0), *[0] * 15, 1, *frame(0x42)]) == [0x42]


def test_a_glitch_is_no_start_bit():
    def stretched(levels):
        return [level for level in levels for _ in range(4)]

    levels = [1] * 4 + [0] + stretched([1] * 12 + frame(0x42) + [1])
    assert received(levels, DIVIDER / 4) == [0x42]


def test_the_transmitter_holds_each_bit_for_the_divider_and_ignores_offers_meanwhile():
    block, noise = rtl.Block("uart_tx"), random.Random(1)
    for byte in EDGES:
        block["valid_i"] = 0
        block.tick(noise.randrange(3))
        assert (block["ready_o"], block["tx_o"]) == (1, 1)
        block["valid_i"], block["data_i"] = 1, byte
        block.tick()
        for level in frame(byte):
            block["data_i"] = noise.getrandbits(8)
            for cycles in (DIVIDER - 1, 1):  # looks at the bit's first cycle, and at its last
                assert (block["ready_o"], block["tx_o"]) == (0, level)
                block.tick(cycles)
