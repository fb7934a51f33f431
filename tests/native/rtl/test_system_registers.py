import pytest
from support import rtl

pytestmark = pytest.mark.slow

UART, FLUSH, CYCLES_LOW, CYCLES_HIGH, TRIGGER, CLOCK, SIMULATED, DESIGN = range(0, 0x20, 4)
DMA = {0x20: "set_dma_ram_o", 0x24: "set_dma_device_o", 0x28: "set_dma_command_o"}
QUEUE_BYTES = 64


@pytest.fixture
def block():
    return rtl.Block("system_registers", patience=100, ClockHz=12_345_678, DesignHash=0x1234ABCD)


def arrive(block, data):
    for byte in data:
        block["rx_valid_i"], block["rx_data_i"] = 1, byte
        block.tick()
    block["rx_valid_i"] = 0


def is_granted(block, address, *, is_write=False):
    block["req_i"], block["we_i"], block["addr_i"] = 1, is_write, address
    return bool(block["gnt_o"])


def test_it_names_its_clock_and_design_and_all_else_reads_as_zero(block):
    assert block.read(CLOCK, 3) == [12_345_678, 0, 0x1234ABCD]
    assert block.read(0x20, 8) + block.read(0x8000 + CLOCK, 3) == [0] * 11


def test_the_counter_counts_every_cycle(block):
    block.gaps = 0
    began, first = block.cycles, block.read(CYCLES_LOW)
    block.tick(100_000)
    assert block.cycles - began == block.read(CYCLES_LOW) - first
    assert block.read(CYCLES_HIGH) == 0


def test_the_trigger_follows_writes_to_its_own_address_until_a_reset(block):
    levels = []
    for address, word in [(TRIGGER, 1), (CLOCK, 0), (TRIGGER, 2), (0x8010, 1), (TRIGGER, 3)]:
        block.write(address, word)
        levels.append(block["trigger_o"])
    block.reset()
    assert [*levels, block["trigger_o"]] == [1, 1, 0, 0, 1, 0]


def test_the_queue_keeps_order_and_drops_what_it_has_no_room_for(block):
    for size in (1, 31, 32, QUEUE_BYTES, 100):
        arrive(block, range(size))
        assert block["rx_has_room_o"] == (size < QUEUE_BYTES // 2)
        kept = min(size, QUEUE_BYTES)
        assert block.read(UART, kept, step=0) == list(range(kept))
        assert not is_granted(block, UART)
        block["req_i"] = 0


def test_a_read_of_the_uart_stalls_until_a_byte_has_come(block):
    assert not is_granted(block, UART)
    block.tick(50)
    assert (block["gnt_o"], block["rx_is_awaited_o"]) == (0, 1)
    arrive(block, b"\xa5")
    assert (block["gnt_o"], block["rx_is_awaited_o"]) == (1, 0)
    block.tick()
    assert (block["rdata_o"], block["gnt_o"]) == (0xA5, 0)


@pytest.mark.parametrize("is_ready", [False, True])
def test_a_write_and_a_flush_stall_while_the_line_is_busy(block, is_ready):
    block["tx_ready_i"] = is_ready
    assert is_granted(block, FLUSH) == is_ready
    assert not block["tx_valid_o"]
    assert is_granted(block, UART, is_write=True) == is_ready
    assert block["tx_valid_o"]
    assert is_granted(block, CYCLES_LOW)


def test_only_a_write_sets_the_dma_engine(block):
    for address in range(0, 0x40, 4):
        for is_write in (False, True):
            is_granted(block, address, is_write=is_write)
            raised = [name for name in DMA.values() if block[name]]
            assert raised == ([DMA[address]] if is_write and address in DMA else [])
