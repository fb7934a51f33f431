"""What `pqrig board build` and `pqrig board flash` can make, by name."""

from pathlib import Path

from pqrig.boards.build import bare, idf, toolchains
from pqrig.boards.emulators import esp32c3, xtensa
from pqrig.boards.fpga import design, simulator, vivado
from pqrig.errors import InvalidInput, UnknownName

RAM_PORTS = {"ram:esp32": bare.ESP32, "ram:esp32c3": bare.ESP32C3}
EMULATED = (esp32c3.NAME, xtensa.NAME, simulator.NAME)
NAMES = (*idf.CHIPS, *RAM_PORTS, vivado.NAME, *EMULATED)

_RISCV = ("ram:esp32c3", esp32c3.NAME)


def canonical(target: str) -> str:
    """Takes "ESP32-C3" for esp32c3, and "Genesys 2" for genesys2."""
    name = target.strip().lower().replace("-", "").replace(" ", "")
    if name not in NAMES:
        raise UnknownName(f"no target is called {target!r}: give {', '.join(NAMES)}")
    return name


def build(target: str, *, toolchain: str | None = None) -> Path:
    """The folder in the cache that holds the target's images."""
    target = canonical(target)
    if toolchain and target not in _RISCV:
        raise InvalidInput(f"only {' and '.join(_RISCV)} have a choice of toolchain")
    if target in idf.CHIPS:
        return idf.build(target).folder
    if target == xtensa.NAME:
        return xtensa.build().folder
    if target == vivado.NAME:
        return vivado.build()
    if target == simulator.NAME:
        design.firmware()
        return simulator.program().parent
    return ram_firmware(target, toolchain=toolchain).folder


def export(target: str, project: Path) -> list[str]:
    """Writes the target's project, and returns the command that comes next."""
    target = canonical(target)
    if target == vivado.NAME:
        vivado.export(project)
        return ["vivado", *vivado.ARGUMENTS[:-1], str(project / vivado.ARGUMENTS[-1])]
    if target not in idf.CHIPS:
        raise InvalidInput(f"{target} has no project: give {', '.join(idf.CHIPS)} or {vivado.NAME}")
    idf.export(target, project)
    return ["idf.py", "-C", str(project), "flash"]


def ram_firmware(target: str, *, toolchain: str | None = None) -> bare.Firmware:
    if target in _RISCV:
        return esp32c3.build(toolchain=toolchain)
    return bare.build(bare.ESP32, toolchains.xtensa())
