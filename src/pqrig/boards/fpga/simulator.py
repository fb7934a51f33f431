"""`rtl`: the FPGA system, cycle for cycle, as a program that Verilator makes of its sources."""

import os
import shutil
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pqrig import cache, tools
from pqrig.boards.build import sources
from pqrig.boards.child import ChildTransport
from pqrig.boards.fpga import design
from pqrig.boards.transport import Connection
from pqrig.errors import Unavailable

NAME = "rtl"

_PROGRAM = "pqrig-rtl"
_UART_DIVIDER = 4  # cycles per bit; the least that the receiver can sample
_OLDEST_VERILATOR = 5
_VERILATOR_OPTIONS = (
    *("--cc", "-O3", "--x-assign", "fast", "--x-initial", "fast", "--inline-mult", "0"),
    *("-Wno-fatal", "-Wno-lint", "-DSYNTHESIS", "--top-module", "system"),
    *("-GSimulated=1'b1", f"-GUartDivider={_UART_DIVIDER}", f"-GClockHz={design.CLOCK_HZ}"),
)
_OPTIMISATION = "-O2"


def connection(*, switches: Collection[str] = ()) -> Connection:
    command = [program(), design.firmware(switches=switches).image]
    return Connection(name=NAME, open=lambda: ChildTransport(command))


def require() -> tuple[str, str]:
    """Verilator and a C++ compiler, once it is known that all else is there too."""
    design.load()
    verilator, compiler = shutil.which("verilator"), shutil.which("c++")
    if not (verilator and compiler):
        raise Unavailable(
            f"{NAME} needs Verilator and a C++ compiler: run `sudo apt-get install verilator g++`"
        )
    return verilator, compiler


def program() -> Path:
    """The cached simulator, built first if need be. It takes a firmware image as its argument."""
    verilator, compiler = require()
    version = _ask(verilator, "--version").split()[1]
    if int(version.partition(".")[0]) < _OLDEST_VERILATOR:
        raise Unavailable(f"{NAME} needs Verilator {_OLDEST_VERILATOR} or later, not {version}")
    system = design.load()
    main = sources.shipped() / "rtl" / "simulator" / "main.cc"
    recipe = [system.hash, main.read_text("utf-8"), version, *_VERILATOR_OPTIONS, _OPTIMISATION]

    def fill(folder: Path) -> None:
        work = folder / "objects"
        work.mkdir()
        options = [*_VERILATOR_OPTIONS, f"-GDesignHash=32'h{system.hash}", *system.include_flags]
        _run([verilator, *options, "--Mdir", ".", *system.files], "translating the RTL", work)
        runtime = Path(_ask(verilator, "--getenv", "VERILATOR_ROOT"), "include")
        _compile(compiler, main, runtime, work)
        (work / _PROGRAM).rename(folder / _PROGRAM)
        shutil.rmtree(work)

    return cache.entry(f"verilated-{sources.digest(' '.join(recipe))}", fill) / _PROGRAM


def _compile(compiler: str, main: Path, runtime: Path, work: Path) -> None:
    """As two files, since most of the time goes on headers, and only the model must be fast."""
    generated = sorted(path.relative_to(work) for path in work.glob("*.cpp"))
    slow = [path for path in generated if path.stem.endswith("__Slow")]
    slow += [runtime / f"verilated{part}.cpp" for part in ("", "_dpi", "_threads")]
    fast = [path for path in generated if path not in slow]
    options = [
        "-w",
        f"-DUART_DIVIDER={_UART_DIVIDER}",
        "-I.",
        f"-I{runtime}",
        f"-I{runtime}/vltstd",
    ]

    def make(name: str, files: Sequence[Path], level: str) -> str:
        (work / f"{name}.cc").write_text("".join(f'#include "{path}"\n' for path in files))
        _run([compiler, level, *options, "-c", f"{name}.cc"], "compiling the model", work)
        return f"{name}.o"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(
            pool.map(make, ("fast", "slow"), ([*fast, main], slow), (_OPTIMISATION, "-O0"))
        )
    _run([compiler, *objects, "-pthread", "-o", _PROGRAM], "linking the model", work)


def _ask(*command: str) -> str:
    return tools.run(command, purpose=f"asking {command[0]} about itself").strip()


def _run(command: tools.Command, purpose: str, work: Path) -> None:
    tools.run(command, purpose=purpose, cwd=work, log=work / "build.log")
