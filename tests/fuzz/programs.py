"""Builds and runs the C targets, under ASan and UBSan and with every coefficient bound asserted."""

from collections import Counter
from pathlib import Path

from support import cbuild

HERE = Path(__file__).parent / "c"
CORE = cbuild.NATIVE / "firmware" / "core"
NAMES = (*cbuild.FAMILIES, "curve25519", "fields", "firmware")


def build(name, how=cbuild.SANITIZED):
    if name == "firmware":
        return firmware(CORE.glob("*.c"), how)
    if name == "fields":  # the rest of its file needs all the kernels, and is dropped
        calls = how.compile(cbuild.NATIVE / "binding" / "calls.c", "-ffunction-sections")
        return how.link(name, how.compile(HERE / "fields.c"), calls, "-Wl,--gc-sections")
    return how.program(HERE / f"{cbuild.FAMILIES.get(name, name)}.c", name)


def firmware(core, how=cbuild.SANITIZED):
    sources = [HERE / "firmware.c", HERE / "stand_ins.c", *sorted(core)]
    return how.link("firmware", *map(how.compile, sources))


def run(program, *, seed, inputs, first=0):
    """How many inputs had each outcome. Fails with the program's own report."""
    rows = (line.split("\t") for line in cbuild.run(program, seed, first, inputs).splitlines())
    return Counter({outcome: int(count) for count, outcome in rows})
