"""Runs a few lines of assembly on the simulated system, to time what the link cannot ask for."""

import tempfile
from contextlib import closing
from pathlib import Path
from time import monotonic

from pqrig import tools
from pqrig.boards.build import image, sources, toolchains
from pqrig.boards.child import ChildTransport
from pqrig.boards.fpga import simulator
from pqrig.boards.transport import Transport
from pqrig.errors import BoardError

_SCRIPT = "ENTRY(_start) SECTIONS { .text 0 : { KEEP(*(.text)) } }"
_PATIENCE_S = 20.0


def transform_cycles() -> int:
    """One forward NTT of ML-DSA, with its polynomial already in the block."""
    return int.from_bytes(output(sources.shipped() / "rtl" / "probes" / "ntt.s", 4), "little")


def output(source: Path, size: int, sent: bytes = b"") -> bytes:
    """The first `size` bytes that the program sends."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(assemble(source))
        with closing(ChildTransport([simulator.program(), file.name])) as line:
            line.write(sent)
            return receive(line, size, source.name)


def assemble(source: Path) -> bytes:
    """The program's image, from address 0 on."""
    compiler = toolchains.riscv()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (work / "probe.ld").write_text(_SCRIPT)
        link = compiler.link(["probe.o"], "probe.ld", "probe.elf")
        for command in (*compiler.compile(source, Path("probe.o"), []), link):
            tools.run(command, purpose=f"assembling {source.name}", cwd=work)
        _, segments = image.read_elf((work / "probe.elf").read_bytes())
    return image.flatten(segments)


def receive(line: Transport, size: int, name: str) -> bytes:
    received, deadline = b"", monotonic() + _PATIENCE_S
    while len(received) < size:
        if monotonic() > deadline:
            raise BoardError(f"{name} sent {len(received)} of its {size} bytes")
        received += line.read()
    return received[:size]
