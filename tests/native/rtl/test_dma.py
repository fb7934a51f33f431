import itertools
import random

import pytest
from support import rtl

pytestmark = pytest.mark.slow

TO_RAM, FIXED_DEVICE, FIXED_RAM = 1, 2, 4
DEVICE = 0x30040


class Rig:
    """The engine between a RAM, and a device that stalls and whose data lasts for one cycle."""

    def __init__(self, seed, stalls):
        self.block = rtl.Block("dma", seed=seed)
        self.random = random.Random(seed)
        self.stalls = stalls
        self.ram = bytearray(self.random.randbytes(256))

    def run(self, address, words, mode):
        """The device's transfers as (address, bytes), and the cycles taken."""
        block, seen = self.block, []
        for port, value in {"ram": address, "device": DEVICE, "command": words << 3 | mode}.items():
            block["setting_i"], block[f"set_{port}_i"] = value, 1
            block.tick()
            block[f"set_{port}_i"] = 0
        began = block.cycles
        while block["busy_o"]:
            assert block.cycles - began < 1000
            block["device_gnt_i"] = self.random.random() >= self.stalls
            offered, fetched = self.random.getrandbits(32), self._serve_ram()
            if block["device_req_o"] and block["device_gnt_i"]:
                assert block["device_we_o"] == (not mode & TO_RAM)
                word = block["device_wdata_o"] if block["device_we_o"] else offered
                seen.append((4 * block["device_addr_o"], word.to_bytes(4, "little")))
            block.tick()
            block["device_rdata_i"], block["ram_rdata_i"] = offered, fetched
        assert not block["ram_req_o"]
        assert not block["device_req_o"]
        return seen, block.cycles - began

    def _serve_ram(self):
        block = self.block
        if not block["ram_req_o"]:
            return block["ram_rdata_i"]
        start = 4 * block["ram_addr_o"]
        old = int.from_bytes(self.ram[start : start + 4], "little")
        for lane, byte in enumerate(block["ram_wdata_o"].to_bytes(4, "little")):
            if block["ram_we_o"] >> lane & 1:
                self.ram[start + lane] = byte
        return old


@pytest.mark.parametrize("stalls", [0, 0.5, 0.9])
@pytest.mark.parametrize("mode", range(4))
def test_moves_exactly_the_bytes_asked_for_at_any_alignment(mode, stalls):
    rig = Rig(mode, stalls)
    for start, words in itertools.product(range(16, 20), [0, 1, 2, 3, 17]):
        expected = bytearray(rig.ram)
        seen, cycles = rig.run(start, words, mode)
        step = 0 if mode & FIXED_DEVICE else 4
        assert [address for address, _ in seen] == [DEVICE + step * n for n in range(words)]
        moved = b"".join(data for _, data in seen)
        if mode & TO_RAM:
            expected[start : start + 4 * words] = moved
        assert rig.ram == expected
        assert moved == rig.ram[start : start + 4 * words]
        if not stalls:
            assert cycles == (words + 1 + (start % 4 > 0) if words else 0)


def test_a_fixed_ram_address_repeats_one_word_or_keeps_the_last():
    rig = Rig(1, 0.3)
    seen, _ = rig.run(8, 5, FIXED_RAM)
    assert [data for _, data in seen] == [rig.ram[8:12]] * 5
    before = bytes(rig.ram)
    seen, _ = rig.run(8, 5, FIXED_RAM | TO_RAM)
    assert rig.ram == before[:8] + seen[-1][1] + before[12:]
