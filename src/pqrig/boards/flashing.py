"""Puts the firmware on a real chip, and checks that it answers."""

import time
from contextlib import closing
from pathlib import Path

from pqrig.boards import esptool, ram, serial_port, targets
from pqrig.boards.board import Board
from pqrig.boards.build import idf
from pqrig.boards.connect import open_board
from pqrig.boards.fpga import design, loader, vivado
from pqrig.boards.info import BoardInfo
from pqrig.errors import BoardError, InvalidInput

_FLASHING_BAUD = 460800
_REAPPEARING_S = 5.0


def flash(target: str, port: str, *, baud: int | None = None) -> BoardInfo:
    """An image in RAM goes on to talk at `baud`. For one in flash it is only the upload's speed."""
    target = targets.canonical(target)
    if target in targets.EMULATED:
        raise InvalidInput(f"{target} needs no flashing: use `pqrig bench --board {target}`")
    if target == vivado.NAME:
        return _load_fpga(port, baud or serial_port.DEFAULT_BAUD)
    esptool.require()
    if target in targets.RAM_PORTS:
        return _load_ram(target, port, baud or serial_port.DEFAULT_BAUD)
    is_device = "://" not in port
    if is_device:  # says what is wrong with the port before a build that takes minutes
        serial_port.SerialTransport(serial_port.unopened(port, serial_port.DEFAULT_BAUD)).close()
    esptool.write_flash(target, port, baud or _FLASHING_BAUD, idf.build(target))
    # A chip's own USB port vanishes while the chip restarts.
    deadline = time.monotonic() + _REAPPEARING_S
    while is_device and not Path(port).exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    try:
        return _greet(port, serial_port.DEFAULT_BAUD)
    except BoardError as error:
        raise BoardError(
            f"the firmware was written, but does not answer yet: tap the board's EN button, and"
            f" try `pqrig board info {port}`"
        ) from error


def _load_ram(target: str, port: str, baud: int) -> BoardInfo:
    Board(ram.connection(target, port, baud)).close()
    try:
        return _greet(port, baud)
    except BoardError as error:
        raise BoardError(
            f"the image ran, but reopening {port} reset the chip and erased it: use"
            f" `--board {target}@{port}`, which loads it and keeps the port open"
        ) from error


def _load_fpga(port: str, baud: int) -> BoardInfo:
    image = design.firmware().image.read_bytes()
    with closing(serial_port.SerialTransport(serial_port.unopened(port, baud))) as line:
        loader.load(line, image, port)
    info = _greet(port, baud)
    if not info.chip.endswith(ours := design.load().hash):
        raise BoardError(
            f"the firmware was loaded, but it is made for design {ours} and {port} has"
            f" {info.chip.rpartition(', ')[2]}: program the FPGA with the bitstream of"
            f" `pqrig board build {vivado.NAME}`, and flash again"
        )
    return info


def _greet(port: str, baud: int) -> BoardInfo:
    with open_board(port, baud=baud) as board:
        return board.info
