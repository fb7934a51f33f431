"""The Vivado project for a Genesys 2, and the bitstream if Vivado is installed."""

import shutil
import warnings
from pathlib import Path

from pqrig import cache, tools
from pqrig.boards.build import sources
from pqrig.boards.fpga import design
from pqrig.errors import Caution

NAME = "genesys2"
ARGUMENTS = ("-mode", "batch", "-source", "build.tcl")


def export(project: Path) -> None:
    """Write a project that needs nothing but Vivado."""
    system = design.load()
    sources.require_unused(project)
    shutil.copytree(_board_folder(), project, dirs_exist_ok=True)
    ibex_licence = system.ibex[0].parents[1] / "LICENSE"
    folders = {"ibex": [*system.ibex, *system.headers, ibex_licence], "rtl": system.ours}
    for folder, paths in folders.items():
        (project / folder).mkdir()
        for path in paths:
            shutil.copy(path, project / folder)
    names = [*(f"ibex/{p.name}" for p in system.ibex), *(f"rtl/{p.name}" for p in system.ours)]
    listed = "".join(f"    {name}\n" for name in [*names, f"{NAME}.sv"])
    (project / "design.tcl").write_text(
        f"set design_hash {system.hash}\nset sources {{\n{listed}}}\n"
    )


def build() -> Path:
    """The cached project, with `genesys2.bit` and the reports in it if there is a Vivado."""
    vivado = shutil.which("vivado")
    version = tools.run([vivado, "-version"], purpose="starting Vivado") if vivado else ""
    files = sources.listing(_board_folder(), _board_folder().iterdir())
    key = sources.digest("\n".join([design.load().hash, files, version]))

    def fill(folder: Path) -> None:
        export(folder)
        if vivado:
            command = [vivado, *ARGUMENTS]
            tools.run(command, purpose="Vivado's build", cwd=folder, log=folder / "build.log")

    folder = cache.entry(f"{NAME}-{key}", fill)
    if not vivado:
        warnings.warn(
            "Vivado is not on the PATH, so there is no bitstream: source its settings64.sh and"
            f" build again, or run `vivado {' '.join(ARGUMENTS)}` in a copy of this folder",
            Caution,
            stacklevel=2,
        )
    return folder


def _board_folder() -> Path:
    return sources.shipped() / "rtl" / NAME
