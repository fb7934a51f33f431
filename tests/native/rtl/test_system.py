"""The core, RAM, DMA engine and bus together, under small programs of the tests' own."""

import random
import struct
import subprocess

import pytest
from support import needs

from pqrig.boards.fpga import probe, simulator

pytestmark = pytest.mark.slow

FETCH_FAULT, LOAD_FAULT, STORE_FAULT = 1, 5, 7  # RISC-V's mcause
# s0 points at the system's registers. `say` sends a0, and an exception sends its cause.
PRELUDE = """
    .option norelax
    .option norvc
    csrr a0, mcause
    jal say
1:  lw a0, 0(s0)
    j 1b
say:
    .rept 4
    sw a0, 0(s0)
    srli a0, a0, 8
    .endr
    ret
    .macro dma ram, device, command
    li t0, \\ram
    sw t0, 0x20(s0)
    li t0, \\device
    sw t0, 0x24(s0)
    li t0, \\command
    sw t0, 0x28(s0)
    .endm
    .org 0x80
    .globl _start
_start:
    li s0, 0x20000000
"""


@pytest.fixture
def output_of(tmp_path):
    needs.rtl()

    def run(program, size, sent=b""):
        (tmp_path / "program.s").write_text(f"{PRELUDE}{program}\n1: lw a0, 0(s0)\nj 1b\n")
        return probe.output(tmp_path / "program.s", size, sent)

    return run


def words(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def timed(code):
    return f"lw s1, 8(s0)\n{code}\nlw a0, 8(s0)\nsub a0, a0, s1\njal say\n"


def test_instructions_take_the_cycles_that_ibex_documents(output_of):
    """From "Pipeline Details" in its manual: one cycle each, and these stalls."""
    stalls = {"add a1, a1, a2": 0, "lw a1, 0(zero)": 1, "mul a1, a2, a2": 2, "mulh a1, a2, a2": 3}
    stalls |= {"divu a1, a2, zero": 1, "divu a1, a2, a2": 36}
    program = "li a2, 3329\n" + timed("") + "".join(timed(f"{code}\n" * 10) for code in stalls)
    empty, *counts = words(output_of(program, 4 + 4 * len(stalls)))
    assert [(count - empty) / 10 - 1 for count in counts] == list(stalls.values())


def test_ram_takes_bytes_and_halves_at_any_alignment_up_to_its_last(output_of):
    program = """
        li s1, 0x3FFF8
        li t0, 0x11223344
        sw t0, 0(s1)
        sw t0, 4(s1)
        li t0, 0xAABB
        sh t0, 3(s1)
        sb t0, 7(s1)
        lw a0, 0(s1)
        jal say
        lw a0, 4(s1)
        jal say
    """
    assert output_of(program, 8) == bytes.fromhex("443322bb aa3322bb")


@pytest.mark.parametrize(
    ("access", "address", "cause"),
    [
        ("lw a0, 0(t0)", 0x40000, LOAD_FAULT),
        ("sw a0, 0(t0)", 0x20050000, STORE_FAULT),
        ("lw a0, 0(t0)", 0x20080000, LOAD_FAULT),
        ("sb a0, 0(t0)", 0x20000000, STORE_FAULT),  # and the UART sends nothing
        ("jr t0", 0x40080, FETCH_FAULT),
    ],
)
def test_no_address_and_part_of_a_devices_word_are_bus_errors(output_of, access, address, cause):
    assert words(output_of(f"li t0, {address}\n{access}", 4)) == [cause]


def test_the_cores_next_load_waits_for_the_dma_engine(output_of):
    """It fills RAM from the clock's register, at a word a cycle."""
    fills = [f"dma 0x10000, 0x20000014, {count} << 3 | 3" for count in (10, 210)]
    last = "li t0, 0x10000 + 4 * 209\nlw a0, 0(t0)\njal say\n"
    short, long, word = words(output_of("".join(map(timed, fills)) + last, 12))
    assert (long - short, word) == (200, 50_000_000)


def test_a_device_that_stalls_the_dma_engine_loses_nothing(output_of):
    """The UART is one: a word from it waits for the host, and a word to it for the line."""
    data = random.Random(1).randbytes(300)
    program = "dma 0x10001, 0x20000000, 300 << 3 | 3\ndma 0x10001, 0x20000000, 300 << 3 | 2"
    assert output_of(program, 300, data) == data


def test_the_probe_times_a_whole_transform():
    """One butterfly a cycle needs 1,024."""
    needs.rtl()
    assert 1024 < probe.transform_cycles() <= 1300


def test_the_simulator_ends_with_its_input():
    needs.rtl()
    done = subprocess.run([simulator.program()], stdin=subprocess.DEVNULL, timeout=60)
    assert done.returncode == 0
