"""What a test needs from the machine.

For a user, a missing tool or extra is a skip that says what to install. CI installs them all, so
there it is a failure. Only liboqs and CPU features may be absent from CI.
"""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

import pqrig

ROOT = Path(__file__).resolve().parents[2]


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}", pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def tool(program, *, package):
    """The path of a system program that the Debian `package` provides."""
    return shutil.which(program) or missing(f"needs {program}: apt-get install {package}")


def extra(module, *, name):
    """Require a module of the extra `name`, without importing it."""
    if importlib.util.find_spec(module) is None:
        missing(f"needs {module}: pip install '.[{name}]'")


def rtl():
    """Require all that `--board rtl` is built with."""
    extra("pythondata_cpu_ibex", name="fpga")
    tool("verilator", package="verilator")
    tool("riscv64-unknown-elf-gcc", package="gcc-riscv64-unknown-elf")


def data(relative):
    """A path among other people's test files, which are never copied into this project."""
    path = Path(os.environ.get("PQRIG_TEST_DATA", ROOT.parent / "shared" / "data")) / relative
    if not path.exists():
        pytest.skip(f"needs {relative} in PQRIG_TEST_DATA", allow_module_level=True)
    return path


def backend(name, backend):
    """The backend's name, once it is known to run this algorithm here."""
    if backend not in pqrig.backends(name):
        reason = f"needs the {backend} backend; `pqrig list` says what is missing"
        if backend in ("liboqs", "avx2", "avx512", "neon"):
            pytest.skip(reason)
        missing(reason)
    return backend
