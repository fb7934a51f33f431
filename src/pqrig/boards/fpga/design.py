"""The files of the FPGA system, ours and Ibex's, and the firmware for it."""

import importlib.util
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pqrig.boards.build import bare, sources, toolchains
from pqrig.boards.emulators import study
from pqrig.errors import Unavailable
from pqrig.installed import install_hint

CLOCK_HZ = 50_000_000

_IBEX_MODULES = (
    *("pkg", "alu", "compressed_decoder", "controller", "core", "counter", "cs_registers", "csr"),
    *("decoder", "ex_block", "fetch_fifo", "id_stage", "if_stage", "load_store_unit"),
    *("multdiv_fast", "prefetch_buffer", "register_file_fpga", "wb_stage"),
)
_IBEX_HEADERS = (
    "vendor/lowrisc_ip/ip/prim/rtl/prim_assert*.sv*",
    "vendor/lowrisc_ip/ip/prim/rtl/prim_flop_macros.sv",
    "vendor/lowrisc_ip/dv/sv/dv_utils/dv_fcov_macros.svh",
)


@dataclass(frozen=True, kw_only=True)
class Design:
    """Each list has its packages first. Ibex needs SYNTHESIS defined."""

    ours: list[Path]
    ibex: list[Path]
    headers: list[Path]  # Ibex's

    @property
    def files(self) -> list[Path]:
        return [*self.ibex, *self.ours]

    @property
    def include_flags(self) -> list[str]:
        return [f"-I{folder}" for folder in dict.fromkeys(path.parent for path in self.headers)]

    @property
    def hash(self) -> str:
        """The 32 bits by which the hardware names itself."""
        return sources.digest("".join(path.read_text("utf-8") for path in self.files))[:8]


def load(native: Path | None = None) -> Design:
    """The system, without any board's top level."""
    spec = importlib.util.find_spec("pythondata_cpu_ibex")
    if spec is None or spec.origin is None:
        raise Unavailable(f"the FPGA system {install_hint('fpga')}")
    ibex = Path(spec.origin).with_name("system_verilog")
    rtl = (native or sources.shipped()) / "rtl"
    ours = (path for path in rtl.glob("*/*.sv") if path.parent.name != "genesys2")
    return Design(
        ours=sorted(ours, key=lambda path: (not path.stem.endswith("_pkg"), path)),
        ibex=[ibex / "rtl" / f"ibex_{name}.sv" for name in _IBEX_MODULES],
        headers=[path for pattern in _IBEX_HEADERS for path in sorted(ibex.glob(pattern))],
    )


def firmware(*, switches: Collection[str] = ()) -> bare.Firmware:
    compiler = toolchains.riscv()
    flags = ["-DPQRIG_HAS_ACCELERATORS", *study.flags(switches, compiler)]
    return bare.build(bare.IBEX, compiler, flags=flags)
