"""Builds and runs C test programs against the kernels."""

import hashlib
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

import pqrig
from support import needs

NATIVE = needs.ROOT / "native"
TESTS = needs.ROOT / "tests" / "native"
HARNESS = TESTS / "harness"
FAMILIES = {"mlkem": "kem", "saber": "kem", "mldsa": "signer", "falcon": "signer"}

_WARNINGS = ("-Wall", "-Wextra", "-Wvla", "-Werror")
_AVX2 = ("-mavx2", "-mbmi", "-mbmi2", "-mpopcnt")
_AVX512 = (*_AVX2, *(f"-mavx512{x}" for x in ("f", "bw", "dq", "vl", "vbmi", "vbmi2", "bitalg")))
_VECTOR_FLAGS = {"avx2": _AVX2, "avx512": _AVX512, "neon": ()}
_PACKAGES = {
    "gcc": "gcc",
    "clang": "clang",
    "aarch64-linux-gnu-gcc": "gcc-aarch64-linux-gnu",
    "riscv64-unknown-elf-gcc": "gcc-riscv64-unknown-elf",
}


def cpu_has(vector):
    """Whether this machine runs the vector backend of that name."""
    return vector in pqrig.backends("ML-KEM-768")


def run(*command):
    """The standard output of a command that must succeed."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout}{done.stderr[-8000:]}"
    return done.stdout


def qemu_aarch64():
    """The command that runs an `ARM` program on the CPU of a Raspberry Pi 3: plain ARMv8-A."""
    return [needs.tool("qemu-aarch64", package="qemu-user"), "-cpu", "cortex-a53"]


@contextmanager
def cached(name):
    """A path in the test run's cache, locked against the other workers."""
    path = Path(os.environ["PQRIG_CACHE_DIR"], "c-tests", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        yield path


@dataclass(frozen=True)
class Build:
    """A compiler and its flags. Objects and programs are built once in each test run."""

    compiler: str
    flags: tuple[str, ...]

    def __str__(self):
        return f"{self.compiler}{self.flags[0]}"

    def vectors(self, family):
        """The family's vector backends that this build's programs can run."""
        names = [
            name for name in _VECTOR_FLAGS if self.compiler in ("gcc", "clang") and cpu_has(name)
        ]
        if self.compiler == ARM.compiler:
            names = ["neon"]
        return [name for name in names if any((NATIVE / family).glob(f"*/*_{name}.c"))]

    def sources(self, family):
        """The family's files and Keccak's, as native/sources.cmake finds them."""
        patterns = ["*.c"]
        if "-ffreestanding" not in self.flags:
            patterns.append("host/*.c")
        patterns += [f"*/*_{name}.c" for name in self.vectors(family)]
        folders = dict.fromkeys(["common", "keccak", family])
        return [path for name in folders for p in patterns for path in (NATIVE / name).glob(p)]

    def compile(self, source, *flags):
        """The object file of one source."""
        vector = _VECTOR_FLAGS.get(source.stem.rpartition("_")[2], ())
        common = ("-std=gnu11", "-ffp-contract=off", "-fno-math-errno", *_WARNINGS)
        paths = (f"-I{NATIVE}", f"-I{HARNESS}")
        return self._make(f"{source.stem}.o", *common, *paths, *vector, *flags, "-c", source)

    def program(self, main, family, *flags):
        """`main`, compiled with `flags` and linked with a family.

        The family comes from an archive, so `main` may include one of its files to reach the static
        functions, or replace one.
        """
        names = ["portable", *self.vectors(family)]
        if main.stem.startswith("taint_"):  # Valgrind has no AVX-512
            names = [name for name in names if name != "avx512"]
        backends = ",".join(f"pqrig_{family}_{name}" for name in names)
        defines = [f"-DFAMILY={family}", f"-DFAMILY_{family}", f"-DBACKENDS={{{backends}}}"]
        defines += [f"-DWITH_{name.upper()}" for name in self.vectors(family)]
        objects = [self.compile(source) for source in self.sources(family)]
        with cached(f"{_digest(objects)}.a") as archive:
            if not archive.exists():
                run("ar", "rcs", archive, *objects)
        if main.parent == HARNESS:
            return self._make(main.stem, self.compile(main, *defines, *flags), *objects, "-lm")
        return self._make(main.stem, self.compile(main, *defines, *flags), archive, "-lm")

    def link(self, name, *objects):
        """A program of these objects alone."""
        return self._make(name, *objects)

    def _make(self, name, *arguments):
        with cached(f"{_digest((self, arguments))}-{name}") as output:
            if not output.exists():
                compiler = needs.tool(self.compiler, package=_PACKAGES[self.compiler])
                run(compiler, *self.flags, *arguments, "-o", output)
        return output


def _digest(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


OPTIMISED = Build("gcc", ("-O2",))
ARM = Build("aarch64-linux-gnu-gcc", ("-O3", "-static"))
SANITIZED = Build(
    "gcc",
    ("-O1", "-g1", "-DPQRIG_DEBUG", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
)
