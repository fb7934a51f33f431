"""What the manual assumes that its reader has: files of their own, a board and instruments."""

import gzip
import re
import shutil
from contextlib import ExitStack, contextmanager

import pqrig
from pqrig.boards import virtual
from pqrig.boards.build import image
from pqrig.boards.emulators import esp32c3
from support import captures, faulty_board, manual
from support.emulators import programmed_fpga
from support.fake_ppk2 import FakePpk2
from support.fake_scopes import Rigol
from support.faulty_board import FaultyBoard
from support.metered_board import CLOCK_HZ, MeteredBoard
from support.rom_loader import RomLoader
from support.v2v_formats import Signer, write_pcap

BOARD, SCOPE, PPK2 = "/dev/ttyUSB0", "192.0.2.7:5555", "ppk2:/dev/ttyACM0"


def _zero(path):
    rows = (f"{1e-5 * index:.5f},{volts}" for index, volts in enumerate(captures.zero()["CH1"]))
    path.write_text("\n".join(["Time (s),CH1 (V)", *rows]))


def _film(path):
    from support import video  # it needs an extra

    video.make_clip(path, frames=10)


def _city(path):
    car = '<vehicle id="a" x="{}" y="1200" speed="10"/>'
    steps = (f'<timestep time="{t}">{car.format(800 + 10 * t)}</timestep>' for t in range(20))
    path.write_bytes(gzip.compress(f"<fcd-export>{''.join(steps)}</fcd-export>".encode()))


def _identity(path):
    pqrig.keygen(path.with_suffix(""))


FILES = {
    "README.md": lambda path: shutil.copy(manual.README, path),
    "report.pdf": lambda path: path.write_bytes(bytes(100_000)),
    "data.csv": lambda path: path.write_text("x,y\n1,2\n"),
    "scope.csv": lambda path: captures.capture().write(path),
    "zero.csv": _zero,
    "values.csv": lambda path: path.write_text("41.7\n42.1\n41.9\n"),
    "film.mp4": _film,
    "city.xml.gz": _city,
    "drive.pcapng": lambda path: write_pcap(path, [Signer().frame(attach=True)]),
    "unit.hex": lambda path: path.write_text(Signer().frame().hex()),
    **dict.fromkeys(("alice.key", "alice.pub", "bob.key", "bob.pub"), _identity),
}


def provide_files(example, folder):
    """Make those that the example names and no earlier one has left."""
    for name, make in FILES.items():
        if re.search(rf"(?<![\w/]){re.escape(name)}", example) and not (folder / name).exists():
            make(folder / name)


@contextmanager
def plugged_in(example, folder):
    """The example, with a stand-in's address in place of each board's and instrument's."""
    with ExitStack() as stack:
        meter = None
        for address, kind in ((SCOPE, Rigol), (PPK2, FakePpk2)):
            if address in example:
                meter = stack.enter_context(kind())
                example = example.replace(address, meter.address)
        if BOARD in example:
            example = example.replace(BOARD, _board(example, meter, folder, stack))
        elif isinstance(meter, Rigol):  # the device runs by itself
            meter.on_ready = lambda: meter.pulse(2e-3, 0.09)
        yield example


def _board(example, meter, folder, stack):
    def emulate(loader):
        segments = [image.Segment(*item) for item in loader.segments.items()]
        (folder / "ram.bin").write_bytes(image.pack("esp32c3", loader.entry, segments))
        return [*esp32c3.command(), folder / "ram.bin"]

    if "flash genesys2" in example:
        return stack.enter_context(programmed_fpga())
    if re.search(r"accelerated|run fpga", example):
        return "rtl"
    if "ram:esp32c3" in example:
        return stack.enter_context(RomLoader("esp32c3", emulate)).port
    if "flash esp32" in example:
        return stack.enter_context(RomLoader("esp32", lambda _: [virtual.program()])).port
    if meter:
        return stack.enter_context(MeteredBoard(folder, meter)).path
    board = stack.enter_context(FaultyBoard(folder))
    board.always("description", faulty_board.chip(clock_hz=CLOCK_HZ))
    return board.path
