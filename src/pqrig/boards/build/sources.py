"""The C files that firmware is built from, and their hashes."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

from pqrig.errors import InvalidInput
from pqrig.installed import data_dir


def shipped() -> Path:
    """The `native` tree in the wheel."""
    return data_dir() / "native"


def families(native: Path) -> list[str]:
    """The folders that sources.cmake lists."""
    (names,) = re.findall(r"foreach\(family ([^)]+)\)", (native / "sources.cmake").read_text())
    return str(names).split()


def kernels(native: Path) -> list[Path]:
    """What sources.cmake calls the portable sources."""
    return [path for name in families(native) for path in sorted(native.glob(f"{name}/*.c"))]


def firmware(native: Path, folders: Iterable[str]) -> list[Path]:
    """Every file of the core, and of these folders under firmware/ports."""
    roots = [native / "firmware/core", *(native / "firmware/ports" / name for name in folders)]
    return [path for root in roots for path in sorted(root.rglob("*")) if path.is_file()]


def source_hash(native: Path) -> str:
    """The kernels' hash, equal to the one that CMakeLists.txt gives the wheel."""
    paths = (path for path in native.rglob("*.[ch]") if native / "firmware" not in path.parents)
    return digest(listing(native, paths))


def listing(native: Path, paths: Iterable[Path]) -> str:
    """The files' names and contents, in the format of `sha256sum`."""
    named = {path.relative_to(native).as_posix(): path for path in paths}
    return "".join(
        f"{hashlib.sha256(named[name].read_bytes()).hexdigest()}  {name}\n"
        for name in sorted(named)
    )


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def write_header(path: Path, texts: dict[str, str]) -> None:
    """Tells the firmware what to report of its build."""
    path.write_text("".join(f"#define PQRIG_{k} {json.dumps(v)}\n" for k, v in texts.items()))


def require_unused(project: Path) -> None:
    """An exported project overwrites nothing."""
    if project.exists() and (not project.is_dir() or any(project.iterdir())):
        raise InvalidInput(f"{project} is in use: give a new or empty folder")
