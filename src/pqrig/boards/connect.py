"""Finds the board that a name, path or URL means."""

import os
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import serial

from pqrig.boards import ram, serial_port, virtual
from pqrig.boards.board import Board
from pqrig.boards.emulators import esp32c3, xtensa
from pqrig.boards.fpga import simulator
from pqrig.boards.transport import Connection
from pqrig.errors import InvalidInput, UnknownName, Unsupported, WrongType
from pqrig.paths import StrPath

# The boards that need no hardware. Any other name is a serial port.
NAMED_BOARDS: dict[str, Callable[[], Connection]] = {
    "virtual": virtual.connection,
    esp32c3.NAME: esp32c3.connection,
    xtensa.NAME: xtensa.connection,
    simulator.NAME: simulator.connection,
}


def open_board(
    spec: StrPath | serial.Serial,
    *,
    baud: int = serial_port.DEFAULT_BAUD,
    dtr: bool = False,
) -> Board:
    """Connect to a board. Use the result in a `with` statement, or close it.

    `spec` is a board that needs no hardware, such as "virtual"; a device, such as "/dev/ttyUSB0";
    a pyserial URL; or an open pyserial port, which the board takes over with its settings.
    "ram:esp32c3@/dev/ttyUSB0" first loads the firmware into that chip's RAM.
    `dtr=True` keeps DTR asserted, for USB devices that send nothing without it.
    """
    if isinstance(spec, serial.SerialBase):
        return Board(_serial_connection(spec, dtr))
    if not isinstance(spec, str | os.PathLike):
        raise WrongType(f"a board is given by name, path or URL, not as {type(spec).__name__}")
    if not isinstance(baud, int) or not 0 < baud < 2**31:
        raise InvalidInput(f"the baud rate must be a positive whole number, not {baud!r}")
    name = os.fspath(spec).strip()
    if named := NAMED_BOARDS.get(name.lower()):
        return Board(named())
    if name.lower().startswith(ram.PREFIX):
        if dtr:
            raise InvalidInput("dtr=True does not apply to a ram: board, whose lines esptool sets")
        return Board(ram.connection(*ram.parse(name), baud))
    if not name or ("/" not in name and not Path(name).exists()):
        raise UnknownName(
            f"no board is called {name!r}: give {', '.join(NAMED_BOARDS)}, a device such as"
            " /dev/ttyUSB0, or a pyserial URL"
        )
    return Board(_serial_connection(serial_port.unopened(name, baud), dtr))


def open_study_board(name: str, switches: Collection[str]) -> Board:
    """An emulated board built with some of `emulators.study.SWITCHES`, for experiments/esp32.

    Its `info.flags` name them, and its `info.firmware_hash` is its own.
    """
    emulators: dict[str, Callable[..., Connection]] = {
        esp32c3.NAME: esp32c3.connection,
        xtensa.NAME: xtensa.connection,
        simulator.NAME: simulator.connection,
    }
    if name not in emulators:
        raise Unsupported(f"{name} has no study builds: give {' or '.join(emulators)}")
    return Board(emulators[name](switches=switches))


def _serial_connection(port: serial.Serial, dtr: bool) -> Connection:
    return Connection(name=str(port.port), open=partial(serial_port.SerialTransport, port, dtr=dtr))
