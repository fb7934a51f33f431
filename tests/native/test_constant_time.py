"""No branch, index or division depends on a secret, and none is left in a work area."""

import os
import platform
import re
import subprocess

import pytest
from support import cbuild, emulators, needs
from support.cbuild import FAMILIES, HARNESS, Build

from pqrig.boards.build import sources, toolchains

pytestmark = pytest.mark.slow

LEVELS = ("-O3", "-O2", "-O1", "-Os")
RARE = ("gcc-O1", "clang-O1", "clang-O2")  # left to `make constant-time`, to keep CI short
# Valgrind 3.19 cannot read Clang's DWARF 5.
TAINTED = [
    Build(compiler, (level, "-gdwarf-4", "-DPQRIG_VALGRIND"))
    for compiler in ("gcc", "clang")
    for level in LEVELS
    if os.environ.get("PQRIG_ALL_BUILDS") or compiler + level not in RARE
]
TAINT_PROGRAMS = {family: HARNESS / f"taint_{kind}.c" for family, kind in FAMILIES.items()}
TAINT_PROGRAMS["curve25519"] = cbuild.TESTS / "curve25519" / "taint.c"
RV32 = ("-ffreestanding", "-march=rv32imc", "-mabi=ilp32")
DISASSEMBLED = [
    *TAINTED,
    *(Build("riscv64-unknown-elf-gcc", (level, *RV32)) for level in LEVELS),
    *[cbuild.ARM] * (platform.machine() == "x86_64"),
]

# The firmware's other compilers. zig maps the levels to modes of its own, so it has only ours.
CROSS = [*(f"xtensa{level}" for level in LEVELS), "zig-O2"]

# Integer division on x86, Arm, RISC-V and Xtensa, or a call to a library routine for it.
DIVISION = re.compile(
    r"\t(i?div[bwlq]?|[su]div|(div|rem)u?w?|(quo|rem)[su])\s|\b__u?(div|mod|divmod)[sdt]i\d"
)
# In LLVM's IR, what Xtensa computes with a branch.
CARRY = re.compile(r"= (add|sub|icmp)( \w+)* i64")
# Instructions that take addresses from a vector register.
GATHER = re.compile(r"\tvp?(gather|scatter)")


def valgrind(build, family, leak):
    tool = needs.tool("valgrind", package="valgrind")
    program = build.program(TAINT_PROGRAMS[family], family)
    command = [tool, "--quiet", "--error-exitcode=99", program, leak]
    return subprocess.run(command, capture_output=True, text=True)


def instructions(pattern, build, source):
    objdump = cbuild.run(build.compiler, "-print-prog-name=objdump").strip()
    listing = cbuild.run(objdump, "-dr", "--no-show-raw-insn", build.compile(source))
    return [f"{source.name}: {line}" for line in listing.splitlines() if pattern.search(line)]


def divisions(build, source):
    return instructions(DIVISION, build, source)


def cross_matches(pattern, build, paths, folder, *flags):
    """Those of these sources whose assembly has the pattern."""
    name, _, level = build.partition("-")
    emulators.require("emu:xtensa" if name == "xtensa" else "emu:esp32c3")
    toolchain = toolchains.xtensa() if name == "xtensa" else toolchains.riscv("zig")
    options = ["-std=c11", "-ffreestanding", f"-{level}", f"-I{cbuild.NATIVE}", *flags]
    assembly = folder / "unit.s"

    def matches(source):
        command, *_ = toolchain.compile(source, assembly, options)
        command = ["-S" if word == "-c" else word for word in command]
        cbuild.run("env", f"ZIG_GLOBAL_CACHE_DIR={folder}", *command)
        return pattern.search(assembly.read_text())

    return set(filter(matches, paths))


@pytest.mark.parametrize("build", TAINTED, ids=str)
@pytest.mark.parametrize("family", TAINT_PROGRAMS)
def test_no_branch_index_or_residue_depends_on_a_secret(family, build):
    done = valgrind(build, family, "none")
    assert done.returncode == 0, done.stderr[:8000]


@pytest.mark.parametrize(
    ("leak", "report"),
    [
        ("branch", "Conditional jump or move depends on uninitialised"),
        ("index", "Use of uninitialised value of size"),
        ("residue", "Uninitialised byte(s) found during client check"),
    ],
)
@pytest.mark.parametrize("family", TAINT_PROGRAMS)
def test_valgrind_catches_a_deliberate_leak(family, leak, report):
    done = valgrind(TAINTED[0], family, leak)
    assert done.returncode == 99
    assert report in done.stderr


@pytest.mark.parametrize("build", DISASSEMBLED, ids=str)
@pytest.mark.parametrize("family", TAINT_PROGRAMS)
def test_the_kernels_never_divide(family, build):
    """Simpler and stricter than telling secret operands from public ones."""
    assert [line for source in build.sources(family) for line in divisions(build, source)] == []


@pytest.mark.parametrize("build", DISASSEMBLED, ids=str)
@pytest.mark.parametrize("word", ["int", "unsigned long long"])
def test_the_disassembly_shows_a_deliberate_division(build, word, tmp_path):
    source = tmp_path / "leak.c"
    source.write_text(f"{word} reduce({word} secret, {word} q) {{ return secret % q; }}")
    assert divisions(build, source)


@pytest.mark.parametrize("build", CROSS)
def test_the_firmwares_kernels_never_divide(build, tmp_path):
    kernels = sources.kernels(cbuild.NATIVE)
    assert cross_matches(DIVISION, build, kernels, tmp_path) == set()


@pytest.mark.parametrize("build", CROSS)
def test_a_cross_compilers_deliberate_division_shows(build, tmp_path):
    leaks = {tmp_path / "narrow.c": "int", tmp_path / "wide.c": "unsigned long long"}
    for source, word in leaks.items():
        source.write_text(f"{word} reduce({word} secret, {word} q) {{ return secret % q; }}")
    assert cross_matches(DIVISION, build, leaks, tmp_path) == set(leaks)


def test_no_carry_on_xtensa_depends_on_a_secret(tmp_path):
    """SHA-512 counts its message's length in 64 bits, which also shows that the check can fail."""
    kernels = [path for path in sources.kernels(cbuild.NATIVE) if path.parent.name != "falcon"]
    found = cross_matches(CARRY, "xtensa-O2", kernels, tmp_path, "-emit-llvm")
    assert {path.name for path in found} == {"sha512.c"}


def test_the_disassembly_shows_the_division_that_only_os_emits(tmp_path):
    """As in KyberSlash, a constant divisor is safe only while it is optimised."""
    source = tmp_path / "leak.c"
    source.write_text("unsigned compress(unsigned t) { return (2 * t + 1664) / 3329 & 1; }")
    assert divisions(Build("gcc", ("-Os",)), source)


@pytest.mark.parametrize("build", TAINTED, ids=str)
@pytest.mark.parametrize("family", ["keccak", "mlkem", "saber", "mldsa"])
def test_no_branch_or_index_of_an_avx512_step_depends_on_a_secret(family, build):
    """The program also checks that it sees a deliberate branch and index."""
    if not cbuild.cpu_has("avx512"):
        pytest.skip("needs a CPU with AVX-512")
    cbuild.run(build.program(HARNESS / "single_step.c", family))
    assert [
        line for path in build.sources(family) for line in instructions(GATHER, build, path)
    ] == []


def test_the_disassembly_shows_a_deliberate_gather(tmp_path):
    if not cbuild.cpu_has("avx512"):
        pytest.skip("needs a CPU with AVX-512")
    source = tmp_path / "leak_avx512.c"
    source.write_text(
        "#include <immintrin.h>\n"
        "__m512i look_up(__m512i secret, int *t) { return _mm512_i32gather_epi32(secret, t, 4); }"
    )
    assert instructions(GATHER, TAINTED[0], source)
