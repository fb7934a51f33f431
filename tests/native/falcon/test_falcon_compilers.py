"""No compiler may fuse, reorder or widen Falcon's floating-point operations."""

import json
import platform
import re
import shlex
import sys
from pathlib import Path

import pytest
from support import cbuild, needs
from support.cbuild import HARNESS, NATIVE, Build

import pqrig._kernels

FUSED = re.compile(r"\t(v?fn?m(add|sub)\w*|fn?ml[as]|fcmla)\s")
DIVISION_OR_ROOT = re.compile(r"\t(v?(div|sqrt)[sp][sd]|fdiv|fsqrt)\s")
FLOAT_HELPER = re.compile(r"__\w+[sd]f\w*")  # such as __muldf3, which stands in for an FPU
HOST = NATIVE / "falcon" / "host"
FINGERPRINT = cbuild.TESTS / "falcon" / "fingerprint.c"
IS_X86 = platform.machine() == "x86_64"

CROSS = "aarch64-linux-gnu-gcc"
PACKAGES = {"gcc": "gcc", "clang": "clang", CROSS: "gcc-aarch64-linux-gnu"}
RECKLESS = "-Ofast -ffast-math -fassociative-math -freciprocal-math -ffp-contract=fast"
CFLAGS = {"gcc": f"{RECKLESS} -march=native -flto", "clang": f"{RECKLESS} -march=native"}
if IS_X86:
    CFLAGS[CROSS] = f"{RECKLESS} -march=armv8.3-a"

# With the x86 ones, GCC 12.2 ignores -ffp-contract=off unless falcon_product stops it.
EAGER_VECTORISERS = [
    Build("gcc", flags)
    for flags in (
        [("-O2", "-march=haswell"), ("-O3", "-march=bdver2")]
        if IS_X86
        else [("-O2", "-march=armv8.3-a")]
    )
]


def disassembly(compiler, binary):
    objdump = cbuild.run(compiler, "-print-prog-name=objdump").strip()
    return cbuild.run(objdump, "-d", "--no-show-raw-insn", binary)


class UsersBuild:
    """Falcon and Keccak, compiled by the commands that our CMakeLists.txt makes of these CFLAGS."""

    def __init__(self, compiler, cflags, folder):
        self.compiler = needs.tool(compiler, package=PACKAGES[compiler])
        self._cflags, self._folder = cflags, folder
        options = {
            "CMAKE_C_COMPILER": self.compiler,
            "CMAKE_C_FLAGS": cflags,
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
            "Python_EXECUTABLE": sys.executable,
        }
        cmake = Path(sys.executable).with_name("cmake")
        cbuild.run(
            cmake, f"-S{needs.ROOT}", f"-B{folder}", *(f"-D{k}={v}" for k, v in options.items())
        )
        self._commands = {
            Path(entry["file"]): shlex.split(entry["command"].partition(" -o ")[0])
            for entry in json.loads((folder / "compile_commands.json").read_text())
            if re.search(r"kernels\.dir/native/(falcon|keccak)/", entry["command"])
        }
        self._commands[FINGERPRINT] = [*self._commands[HOST / "sign.c"], f"-I{HARNESS}"]
        self._objects = {source: self._compile(source) for source in self._commands}

    def _compile(self, source, *flags):
        output = self._folder / f"{source.parent.name}-{source.stem}{''.join(flags)}.o"
        cbuild.run(*self._commands[source], *flags, "-c", source, "-o", output)
        return output

    def program(self, *overrides):
        """`overrides` come after our own flags, for the file that builds the tree."""
        objects = self._objects | {HOST / "load.c": self._compile(HOST / "load.c", *overrides)}
        output = self._folder / "fingerprint"
        cbuild.run(self.compiler, *self._cflags.split(), *objects.values(), "-lm", "-o", output)
        return output

    def fingerprints(self, program):
        emulator = []
        if self.compiler.endswith(CROSS):
            qemu = needs.tool("qemu-aarch64", package="qemu-user")
            emulator = [qemu, "-L", "/usr/aarch64-linux-gnu"]
        return set(cbuild.run(*emulator, program).split())


@pytest.fixture(scope="module")
def careful_fingerprint():
    lines = cbuild.run(cbuild.OPTIMISED.program(FINGERPRINT, "falcon")).split()
    assert len(set(lines)) == 1
    return lines[0]


@pytest.mark.slow
@pytest.mark.parametrize("compiler", CFLAGS)
def test_no_cflags_change_a_bit(compiler, careful_fingerprint, tmp_path):
    if IS_X86 and not cbuild.cpu_has("avx2"):
        pytest.skip("needs a CPU that could fuse")
    build = UsersBuild(compiler, CFLAGS[compiler], tmp_path)
    program = build.program()
    assert not FUSED.search(disassembly(compiler, program))
    assert build.fingerprints(program) == {careful_fingerprint}

    control = build.program("-ffp-contract=fast", "-fno-lto")
    assert FUSED.search(disassembly(compiler, control))
    assert careful_fingerprint not in build.fingerprints(control)


@pytest.mark.slow
@pytest.mark.parametrize("build", EAGER_VECTORISERS, ids=lambda build: " ".join(build.flags))
def test_the_vectoriser_fuses_no_complex_product(build):
    for name in ("sign.c", "load.c", "ntru.c", "portable.c"):
        assert not FUSED.search(disassembly(build.compiler, build.compile(HOST / name))), name


@pytest.mark.slow
def test_nothing_is_fused_in_the_installed_kernels():
    assert not FUSED.search(disassembly("gcc", pqrig._kernels.__file__))


@pytest.mark.parametrize(
    "flag",
    ["-ffast-math", "-Ofast", "-funsafe-math-optimizations", "-fsingle-precision-constant"]
    + ["-mfpmath=387"] * IS_X86,
)
def test_the_source_refuses_inexact_arithmetic(flag):
    """For flags that the build cannot undo, and for other build systems."""
    with pytest.raises(AssertionError, match="Falcon needs exact IEEE 754 arithmetic"):
        Build("gcc", (flag,)).compile(HOST / "sign.c")


@pytest.mark.slow
def test_signing_takes_no_quotient_or_root_as_loading_does():
    """Their time depends on the operands on many CPUs, which Valgrind does not report."""
    build = cbuild.OPTIMISED
    dividing = {
        source.name
        for source in build.sources("falcon")
        if DIVISION_OR_ROOT.search(disassembly(build.compiler, build.compile(source)))
    }
    assert "load.c" in dividing
    assert dividing <= {"load.c", "generate.c", "ntru.c", "bezout.c", "bigpoly.c"}


@pytest.mark.slow
def test_verification_has_no_floating_point(tmp_path):
    build = Build(
        "riscv64-unknown-elf-gcc", ("-O2", "-ffreestanding", "-march=rv32imc", "-mabi=ilp32")
    )

    def helpers(source):
        return FLOAT_HELPER.findall(cbuild.run("nm", "--undefined-only", build.compile(source)))

    assert NATIVE / "falcon" / "verify.c" in build.sources("falcon")
    assert [name for source in build.sources("falcon") for name in helpers(source)] == []
    control = tmp_path / "control.c"
    control.write_text("int scale(int a) { return a * 1.17; }")
    assert helpers(control)
