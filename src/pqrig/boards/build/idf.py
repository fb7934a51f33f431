"""Exports the ESP-IDF project, or builds it with the user's `idf.py`."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from pqrig import cache, tools
from pqrig.boards.build import sources
from pqrig.errors import Unavailable

CHIPS = ("esp32", "esp32s3", "esp32c3", "esp32c6")

_PORT = "idf"
_MANIFEST = "flasher_args.json"
_ELF = "pqrig.elf"


@dataclass(frozen=True)
class FlashImages:
    """The bootloader, the partition table and the application."""

    folder: Path

    def files(self) -> dict[str, Path]:
        """By their offsets in flash."""
        return {at: self.folder / name for at, name in self._manifest("flash_files").items()}

    def settings(self) -> dict[str, str]:
        return self._manifest("flash_settings")

    def _manifest(self, key: str) -> dict[str, str]:
        return dict(json.loads((self.folder / _MANIFEST).read_text())[key])


def export(chip: str, project: Path) -> None:
    """Write a project that needs nothing but ESP-IDF."""
    sources.require_unused(project)
    native = sources.shipped()
    shutil.copytree(native / "firmware/ports" / _PORT, project, dirs_exist_ok=True)
    for name in (*sources.families(native), "firmware/core"):
        shutil.copytree(native / name, project / "native" / name)
    shutil.copy(native / "sources.cmake", project / "native")
    sources.write_header(project / "main/build.h", {"SOURCE_HASH": sources.source_hash(native)})
    with (project / "sdkconfig.defaults").open("a") as defaults:
        defaults.write(f'CONFIG_IDF_TARGET="{chip}"\n')


def build(chip: str) -> FlashImages:
    """The cached build, made first if need be."""
    idf_py, native = _command(), sources.shipped()
    version = tools.run([*idf_py, "--version"], purpose="starting idf.py")
    files = sources.listing(native, sources.firmware(native, [_PORT]))
    key = sources.digest("\n".join([version, sources.source_hash(native), files]))

    def fill(folder: Path) -> None:
        project = folder / "project"
        export(chip, project)
        tools.run(
            [*idf_py, "build"],
            purpose=f"ESP-IDF's build for {chip}",
            cwd=project,
            environment=os.environ | {"IDF_TARGET": chip},
            log=folder / "build.log",
        )
        built = FlashImages(project / "build")
        for path in (*built.files().values(), built.folder / _MANIFEST, built.folder / _ELF):
            kept = folder / path.relative_to(built.folder)
            kept.parent.mkdir(parents=True, exist_ok=True)
            path.rename(kept)
        shutil.rmtree(project)

    return FlashImages(cache.entry(f"idf-{chip}-{key}", fill))


def _command() -> list[str | Path]:
    """ESP-IDF's own Python, since the one on the PATH may be pqrig's."""
    root, environment = os.environ.get("IDF_PATH"), os.environ.get("IDF_PYTHON_ENV_PATH")
    if root and environment:
        return [Path(environment, "bin", "python"), Path(root, "tools", "idf.py")]
    raise Unavailable(
        "this target needs ESP-IDF 5.4 or later: install it and run `. export.sh` in its folder;"
        " ram:esp32 and ram:esp32c3 need none"
    )
