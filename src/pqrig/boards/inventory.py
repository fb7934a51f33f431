"""The boards that this computer could open now. Listing them opens and builds nothing."""

from collections.abc import Callable
from dataclasses import dataclass

from serial.tools import list_ports

from pqrig.boards.build import toolchains
from pqrig.boards.emulators import esp32c3, xtensa
from pqrig.boards.fpga import simulator
from pqrig.errors import Error

# A USB id names the bridge, and not the board behind it.
_BRIDGES = {
    (0x303A, 0x1001): "Espressif's own USB port",
    (0x10C4, 0xEA60): "CP210x bridge",
    (0x1A86, 0x7523): "CH340 bridge",
    (0x1A86, 0x55D3): "CH343 bridge",
    (0x1A86, 0x55D4): "CH9102 bridge",
    **{(0x0403, product): "FTDI bridge" for product in (0x6001, 0x6010, 0x6014, 0x6015)},
}


@dataclass(frozen=True)
class Candidate:
    board: str
    kind: str
    description: str
    status: str


def candidates() -> list[Candidate]:
    return [
        _emulated("virtual", "the firmware on this computer"),
        _emulated(esp32c3.NAME, "ESP32-C3 image, Unicorn", esp32c3.command, toolchains.riscv),
        _emulated(xtensa.NAME, "ESP32 instruction set, QEMU", xtensa.qemu, toolchains.xtensa),
        _emulated(simulator.NAME, "FPGA system, Verilator", simulator.require, toolchains.riscv),
        *_usb_ports(),
    ]


def _emulated(name: str, description: str, *needs: Callable[[], object]) -> Candidate:
    try:
        for find in needs:
            find()
    except Error as error:
        return Candidate(name, "emulated", description, str(error).removeprefix(f"{name} "))
    return Candidate(name, "emulated", description, "ready")


def _usb_ports() -> list[Candidate]:
    """A PC also lists dozens of built-in ports, with nothing behind them."""
    found = []
    for port in sorted(list_ports.comports()):
        if port.vid is not None and port.pid is not None:
            what = _BRIDGES.get((port.vid, port.pid), port.description)
            description = f"{what} ({port.vid:04x}:{port.pid:04x})"
            found.append(Candidate(port.device, "serial port", description, "not opened"))
    return found
