"""No branch, index or division depends on a secret, and none is left in a work area."""

import platform
import re
import subprocess

import pytest
from support import cbuild, needs
from support.cbuild import FAMILIES, HARNESS, Build

pytestmark = pytest.mark.slow

# Valgrind 3.19 cannot read Clang's DWARF 5.
TAINTED = [
    Build(compiler, (level, "-gdwarf-4", "-DPQRIG_VALGRIND"))
    for compiler in ("gcc", "clang")
    for level in ("-O3", "-Os")
]
TAINT_PROGRAMS = {family: HARNESS / f"taint_{kind}.c" for family, kind in FAMILIES.items()}
TAINT_PROGRAMS["curve25519"] = cbuild.TESTS / "curve25519" / "taint.c"
RV32 = ("-ffreestanding", "-march=rv32imc", "-mabi=ilp32")
DISASSEMBLED = [
    *TAINTED,
    *(Build("riscv64-unknown-elf-gcc", (level, *RV32)) for level in ("-O2", "-Os")),
    *[cbuild.ARM] * (platform.machine() == "x86_64"),
]

# Integer division on x86, Arm and RISC-V, or a call to a library routine for it.
DIVISION = re.compile(r"\t(i?div[bwlq]?|[su]div|(div|rem)u?w?)\s|\b__u?(div|mod|divmod)[sdt]i\d")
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
