"""The C tests, under ASan and UBSan with every coefficient bound asserted, and on Arm."""

import platform

import pytest
from support import cbuild
from support.cbuild import ARM, FAMILIES, HARNESS, SANITIZED

pytestmark = pytest.mark.slow

UNIT_TESTS = [
    path
    for family in ("keccak", *FAMILIES)
    for path in sorted(cbuild.TESTS.glob(f"{family}/test_*.c"))
]


@pytest.mark.parametrize("main", UNIT_TESTS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_unit(main):
    if main.stem.endswith("_avx2") and not cbuild.cpu_has("avx2"):
        pytest.skip("needs a CPU with AVX2")
    cbuild.run(SANITIZED.program(main, main.parent.name))


@pytest.mark.parametrize(
    ("family", "vector"),
    [
        (family, vector)
        for family in ("keccak", "mlkem", "saber", "mldsa")
        for vector in ("avx2", "avx512", "neon")
        if (family, vector) != ("saber", "neon")
    ],
)
def test_each_vector_step_equals_the_portable_one(family, vector):
    build, emulator = SANITIZED, []
    if vector == "neon" and platform.machine() == "x86_64":
        build, emulator = ARM, cbuild.qemu_aarch64()
    if vector not in build.vectors(family):
        pytest.skip(f"needs a CPU with {vector}")
    main = cbuild.TESTS / family / "vector_steps.c"
    cbuild.run(*emulator, build.program(main, family, f"-DVECTOR={vector}"))


@pytest.mark.parametrize("family", FAMILIES)
def test_backends_and_profiles_agree(family):
    cbuild.run(SANITIZED.program(HARNESS / f"agree_{FAMILIES[family]}.c", family))


@pytest.mark.parametrize("family", ["mlkem", "saber", "mldsa"])
def test_batches_equal_single_calls(family):
    cbuild.run(SANITIZED.program(HARNESS / f"batch_{FAMILIES[family]}.c", family))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="runs natively above")
@pytest.mark.parametrize("family", FAMILIES)
def test_backends_and_profiles_agree_on_arm(family):
    cbuild.run(*cbuild.qemu_aarch64(), ARM.program(HARNESS / f"agree_{FAMILIES[family]}.c", family))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="runs natively above")
@pytest.mark.parametrize("family", ["mlkem", "mldsa"])
def test_batches_equal_single_calls_on_arm(family):
    cbuild.run(*cbuild.qemu_aarch64(), ARM.program(HARNESS / f"batch_{FAMILIES[family]}.c", family))


@pytest.mark.parametrize(
    ("statement", "report"),
    [
        ("char *p = malloc(count); p[count] = 1; puts(p);", "heap-buffer-overflow"),
        ('printf("%d", count + 0x7FFFFFFF);', "signed integer overflow"),
    ],
)
def test_the_sanitizers_catch_a_deliberate_fault(statement, report, tmp_path):
    main = tmp_path / "fault.c"
    main.write_text(f'#include "check.h"\nvolatile int count = 4;\nint main(void) {{{statement}}}')
    with pytest.raises(AssertionError, match=report):
        cbuild.run(SANITIZED.program(main, "keccak", "-w"))
