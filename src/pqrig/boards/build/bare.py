"""Builds the images that run without an operating system: for emulators, and for a chip's RAM."""

import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pqrig import cache, tools
from pqrig.boards.build import image, sources
from pqrig.boards.build.toolchains import Toolchain

_OPTIONS = ("-std=c11", "-ffreestanding", "-ffunction-sections", "-fdata-sections")
_WARNINGS = ("-Wall", "-Wextra", "-Wvla")


@dataclass(frozen=True, kw_only=True)
class Port:
    """The C and assembly of some folders under native/firmware/ports, and one `memory.ld`."""

    name: str
    folders: tuple[str, ...]
    # Makes the image of an entry point and segments, if a chip can load one.
    pack: Callable[[int, Sequence[image.Segment]], bytes] | None = None


ESP32C3 = Port(name="esp32c3", folders=("esp32c3",), pack=partial(image.pack, "esp32c3"))
ESP32 = Port(name="esp32", folders=("xtensa", "esp32"), pack=partial(image.pack, "esp32"))
QEMU_XTENSA = Port(name="qemu-xtensa", folders=("xtensa", "qemu_xtensa"))
IBEX = Port(name="ibex", folders=("ibex",), pack=lambda _, segments: image.flatten(segments))


@dataclass(frozen=True)
class Firmware:
    folder: Path

    @property
    def elf(self) -> Path:
        return self.folder / "firmware.elf"

    @property
    def image(self) -> Path:
        """What esptool or the FPGA's boot loader takes. Other ports have none."""
        return self.folder / "firmware.bin"


def build(
    port: Port,
    toolchain: Toolchain,
    *,
    flags: Sequence[str] = (),
    native: Path | None = None,
    check: Callable[[Firmware], None] = lambda firmware: None,
) -> Firmware:
    """The cached build, made first if need be. One for which `check` raises is not kept."""
    native = native or sources.shipped()
    files = sources.firmware(native, ("bare", *port.folders))
    identity = {
        "COMPILER": toolchain.name,
        "FLAGS": " ".join([*toolchain.flags, *flags]),
        "SOURCE_HASH": sources.source_hash(native),
    }
    recipe = [*identity.values(), *_OPTIONS, sources.listing(native, files)]
    identity["FIRMWARE_HASH"] = sources.digest("\n".join(recipe))

    def fill(folder: Path) -> None:
        work = folder / "objects"
        work.mkdir()
        sources.write_header(work / "build.h", identity)
        units = {_object_name("kernel", path): path for path in sources.kernels(native)}
        units |= {_object_name("port", p): p for p in files if p.suffix in (".c", ".s")}
        options = [*_OPTIONS, *_WARNINGS, *flags, f"-I{native}", "-I."]
        _compile(toolchain, units, options, work)
        _link(toolchain, list(units), files, work)
        firmware = Firmware(folder)
        (work / firmware.elf.name).rename(firmware.elf)
        shutil.rmtree(work)
        if port.pack:
            firmware.image.write_bytes(port.pack(*image.read_elf(firmware.elf.read_bytes())))
        check(firmware)

    return Firmware(cache.entry(f"{port.name}-{identity['FIRMWARE_HASH']}", fill))


def _object_name(role: str, source: Path) -> str:
    """sections.ld tells the kernels' static data by these names."""
    return f"{role}-{source.parent.name}-{source.stem}.o"


def _compile(toolchain: Toolchain, units: dict[str, Path], options: list[str], work: Path) -> None:
    def make(name: str) -> None:
        for command in toolchain.compile(units[name], Path(name), options):
            _run(command, f"compiling {units[name].name} with {toolchain.name}", work)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(make, units))


def _link(toolchain: Toolchain, objects: list[str], files: list[Path], work: Path) -> None:
    scripts = {path.name: path.read_text() for path in files if path.suffix == ".ld"}
    (work / "image.ld").write_text(scripts["memory.ld"] + scripts["sections.ld"])
    _run(toolchain.link(objects, "image.ld", "firmware.elf"), "linking the firmware", work)


def _run(command: tools.Command, purpose: str, work: Path) -> None:
    zig_caches = {
        "ZIG_GLOBAL_CACHE_DIR": str(work / "zig"),
        "ZIG_LOCAL_CACHE_DIR": str(work / "zig"),
    }
    environment = os.environ | zig_caches
    tools.run(command, purpose=purpose, cwd=work, environment=environment, log=work / "build.log")
