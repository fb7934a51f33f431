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

PLACES = [
    (block, index)
    for block, count in {"ecc": 32, "mlkem": 8, "mldsa": 32}.items()
    for index in range(count)
]
CHALLENGE = ("mldsa", 24)  # NTT(c) of the signature, which is public


@pytest.fixture(scope="module")
def leftovers():
    needs.rtl()
    reader = probe.assemble(Path(__file__).with_name("leftovers.s"))
    command = [simulator.program(), design.firmware().image]

    def after(name, operation):
        with closing(ChildTransport(command)) as line:
            board = Board(Connection(name="rtl", open=lambda: line, startup_s=10))
            assert board.measure(name, operation, backend="accelerated", seed=b"").status == "ok"
            loader.load(line, reader, "rtl")
            line.write(b"?")
            told = probe.receive(line, len(PLACES) + 8, "leftovers.s")
        held = {place for place, flag in zip(PLACES, told[:-8], strict=True) if flag}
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
