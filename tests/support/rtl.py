"""Builds one block of native/rtl with Verilator, and drives it from Python.

    block = rtl.Block("dma", seed=1)
    block.write(0x10, [1, 2, 3])      # words or bytes; step=0 keeps the address fixed
    block.read(0x10, 3)               # or read_bytes
    block["start_i"] = 1              # any port, of any width
    block.tick(5)

A module lives in a file of its own name, and a package in a file named `*_pkg.sv`.
"""

import ctypes
import functools
import hashlib
import os
import re
import shutil
import struct
import weakref
from pathlib import Path

from filelock import FileLock

from support import needs
from support.cbuild import NATIVE, TESTS, run

RTL = NATIVE / "rtl"
_BUS = {"req_i", "we_i", "addr_i", "wdata_i", "gnt_o", "rdata_o"}
_PORT = re.compile(r"VL_(?:IN|OUT)(8|16|64|W|)\(&(\w+),(\d+),(\d+)")


class Block:
    """A block just out of reset, whose other inputs are 0.

    `gaps` is the share of cycles in which the bus master rests, as drawn from `seed`; with 0,
    transfers come back to back. Further keywords set the module's parameters.
    """

    def __init__(self, top, *, seed=0, gaps=0.3, patience=1_000_000, **parameters):
        self._library, self._ports = _build(top, tuple(parameters.items()))
        self._bench = ctypes.c_void_p(self._library.bench_open(seed))
        weakref.finalize(self, self._library.bench_close, self._bench)
        self.gaps = gaps
        self.patience = patience
        for name in self._ports:
            if name.endswith("_i"):
                self[name] = 0
        if "rst_ni" in self._ports:
            self.reset()

    @property
    def cycles(self):
        return self._library.bench_cycles(self._bench)

    def reset(self):
        for level in (1, 0):
            self["rst_ni"] = level
            self._library.bench_settle(self._bench)
        self.tick(2)
        self["rst_ni"] = 1

    def tick(self, cycles=1):
        self._library.bench_tick(self._bench, ctypes.c_uint64(cycles))

    def write(self, address, words, *, step=4):
        """Write one word, a sequence of them, or bytes as little-endian words."""
        if isinstance(words, bytes | bytearray):
            words = struct.unpack(f"<{len(words) // 4}I", words)
        words = [words] if isinstance(words, int) else [int(word) for word in words]
        self._transfer(True, address, step, (ctypes.c_uint32 * len(words))(*words))

    def read(self, address, count=None, *, step=4):
        """One word, or a list of `count` words."""
        words = (ctypes.c_uint32 * (1 if count is None else count))()
        self._transfer(False, address, step, words)
        return words[0] if count is None else list(words)

    def read_bytes(self, address, size, *, step=4):
        words = self.read(address, -(-size // 4), step=step)
        return struct.pack(f"<{len(words)}I", *words)[:size]

    def __getitem__(self, name):
        self._library.bench_settle(self._bench)
        address, size, _ = self._port(name)
        return int.from_bytes(ctypes.string_at(address, size), "little")

    def __setitem__(self, name, value):
        address, size, bits = self._port(name)
        assert 0 <= value < 1 << bits, f"{name} has {bits} bits"
        ctypes.memmove(address, int(value).to_bytes(size, "little"), size)

    def _port(self, name):
        index, size, bits = self._ports[name]
        return self._library.bench_port(self._bench, index), size, bits

    def _transfer(self, is_write, address, step, words):
        moved = self._library.bench_transfer(
            self._bench,
            is_write,
            address,
            step,
            words,
            ctypes.c_size_t(len(words)),
            round(100 * self.gaps),
            ctypes.c_uint64(self.patience),
        )
        assert moved == len(words), f"word {moved} at {address + moved * step:#x} was never granted"


@functools.cache
def _build(top, parameters):
    verilator = needs.tool("verilator", package="verilator")
    include = Path(run(verilator, "--getenv", "VERILATOR_ROOT").strip(), "include")
    cache = Path(os.environ["PQRIG_CACHE_DIR"], "rtl-tests")
    folder = cache / f"{top}-{hashlib.sha256(repr(parameters).encode()).hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "block.so").exists():
            _verilate(verilator, top, parameters, folder)
            _compile(folder, include, _runtime(cache, include))
    library = ctypes.CDLL(str(folder / "block.so"))
    library.bench_open.restype = library.bench_port.restype = ctypes.c_void_p
    library.bench_cycles.restype = ctypes.c_uint64
    return library, _ports(folder)


def _verilate(verilator, top, parameters, folder):
    (source,) = RTL.rglob(f"{top}.sv")
    folders = sorted({path.parent for path in RTL.rglob("*.sv")})
    run(
        *(verilator, "--cc", "--assert", "-Wno-fatal", "-O3", "--prefix", "Vblock"),
        *("--x-assign", "unique", "--x-initial", "unique", "--Mdir", folder, "--top-module", top),
        *(f"-G{name}={value}" for name, value in parameters),
        *(word for path in folders for word in ("-y", path)),
        *sorted(RTL.rglob("*_pkg.sv")),
        source,
    )


def _ports(folder):
    """Each port's position, size in bytes and width in bits."""
    ports = {}
    for kind, name, high, low in _PORT.findall((folder / "Vblock.h").read_text()):
        bits = int(high) - int(low) + 1
        size = -(-bits // 32) * 4 if kind == "W" else int(kind or 32) // 8
        ports[name] = (len(ports), size, bits)
    return ports


def _compile(folder, include, runtime):
    ports = _ports(folder)
    (folder / "ports.h").write_text("".join(f"PORT({name})\n" for name in ports))
    defines = ["-DHAS_CLOCK"] * ("clk_i" in ports)
    if ports.keys() >= _BUS:
        defines.append(f"-DADDRESS_MASK={(1 << ports['addr_i'][2]) - 4}u")
    sources = [*sorted(folder.glob("*.cpp")), TESTS / "rtl" / "bench.cc"]
    _object(folder / "block.o", sources, include, "-O1", *defines)
    run("g++", "-shared", folder / "block.o", runtime, "-pthread", "-o", folder / "block.so")


def _runtime(cache, include):
    """Verilator's own library, which takes longer to compile than most blocks."""
    path = cache / "runtime.o"
    with FileLock(f"{path}.lock"):
        if not path.exists():
            _object(path, [include / "verilated.cpp", include / "verilated_threads.cpp"], include)
    return path


def _object(path, sources, include, *flags):
    """Compile the sources as one file, since most of the time goes on their headers."""
    whole = path.with_suffix(".cc")
    whole.write_text("".join(f'#include "{source}"\n' for source in sources))
    run(
        *filter(None, [shutil.which("ccache")]),
        *(needs.tool("g++", package="g++"), "-fPIC", "-w", *flags),
        *(f"-I{folder}" for folder in (path.parent, include, include / "vltstd")),
        *("-c", whole, "-o", path),
    )
