"""What the tests of cross-compiled firmware need from the machine."""

import os
import shutil
import subprocess
import tty
from contextlib import contextmanager

from pqrig.boards.board import Board
from pqrig.boards.build import sources
from pqrig.boards.child import ChildTransport
from pqrig.boards.fpga import simulator
from pqrig.boards.transport import Connection
from support import needs


def require(target):
    """Skips, or fails in CI, unless this emulated board or RAM image can be built and run."""
    if target.endswith("esp32c3"):
        needs.extra("unicorn", name="emu")
        needs.extra("ziglang", name="emu")
    elif target != "virtual":
        needs.tool("clang-22", package="clang-22")
        needs.tool("xtensa-lx106-elf-ld", package="gcc-xtensa-lx106")
        needs.tool("qemu-system-xtensa", package="qemu-system-misc")
    return target


def require_riscv_gcc():
    needs.tool("riscv64-unknown-elf-gcc", package="gcc-riscv64-unknown-elf")


def board_of(*command, **options):
    """The board that a program is, on its standard input and output."""
    options = {"name": "test", "startup_s": 10} | options
    return Board(Connection(open=lambda: ChildTransport(command), **options))


def copy_of_native(folder):
    return shutil.copytree(sources.shipped(), folder / "native")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


@contextmanager
def programmed_fpga():
    """The serial port of an FPGA that has just been programmed, so its RAM is empty."""
    leader, follower = os.openpty()
    tty.setraw(follower)
    with subprocess.Popen([simulator.program()], stdin=leader, stdout=leader) as system:
        try:
            yield os.ttyname(follower)
        finally:
            system.kill()
            os.close(leader)
            os.close(follower)
