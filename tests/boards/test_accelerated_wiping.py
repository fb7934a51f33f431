"""What an operation leaves in the accelerators, as the next image through the boot loader sees it.

Loading resets the blocks, which clears none of their memories.
"""

import hashlib
from contextlib import closing
from pathlib import Path

import pytest
from support import needs

from pqrig.boards.board import Board
from pqrig.boards.child import ChildTransport
from pqrig.boards.fpga import design, loader, probe, simulator
from pqrig.boards.transport import Connection

pytestmark = pytest.mark.slow

READER = Path(__file__).with_name("leftovers.s")
PLACES = [
    (block, index)
    for block, count in {"ecc": 32, "mlkem": 8, "mldsa": 32}.items()
    for index in range(count)
]
CHALLENGE = ("mldsa", 24)  # NTT(c) of the signature, which is public


def flagged(flags):
    return {place for place, flag in zip(PLACES, flags, strict=True) if flag}


@pytest.fixture(scope="module")
def leftovers():
    needs.rtl()
    reader = probe.assemble(READER)
    command = [simulator.program(), design.firmware().image]

    def after(name, operation):
        with closing(ChildTransport(command)) as line:
            board = Board(Connection(name="rtl", open=lambda: line, startup_s=10))
            assert board.measure(name, operation, backend="accelerated", seed=b"").status == "ok"
            loader.load(line, reader, "rtl")
            line.write(b"?")
            told = probe.receive(line, len(PLACES) + 8, READER.name)
        held = flagged(told[:-8])
        return held if told[-8:] == hashlib.shake_128().digest(8) else held | {("keccak", 0)}

    return after


@pytest.mark.parametrize(
    ("name", "operation"),
    [
        *(("X25519", operation) for operation in ("keygen", "decaps")),
        ("Ed25519", "sign"),
        *(("ML-KEM-1024", operation) for operation in ("keygen", "encaps", "decaps")),
        *(("ML-DSA-87", operation) for operation in ("keygen", "sign")),
    ],
)
def test_no_secret_outlasts_its_operation(leftovers, name, operation):
    assert leftovers(name, operation) - {CHALLENGE} == set()


@pytest.mark.parametrize(
    ("name", "blocks"), [("Ed25519", {"ecc"}), ("ML-DSA-44", {"keccak", "mldsa"})]
)
def test_what_verification_need_not_wipe_is_seen(leftovers, name, blocks):
    assert {block for block, _ in leftovers(name, "verify")} == blocks


def test_a_polynomial_left_in_the_ml_kem_block_is_seen(tmp_path):
    """No operation leaves one, so the reader first loads slot 7 itself."""
    needs.rtl()
    load = "li a0, 0x20030000\nli a1, 0xC073\nsw a1, 0(a0)\n" + "sw a1, 4(a0)\n" * 96
    (tmp_path / "left.s").write_text(READER.read_text().replace("_start:\n", f"_start:\n{load}"))
    assert flagged(probe.output(tmp_path / "left.s", len(PLACES), b"?")) == {("mlkem", 7)}
