"""The emulated ESP32-C3 with a model of its power: native/firmware/emulator/probe.h."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pqrig.boards.board import Board
from pqrig.boards.build import image
from pqrig.boards.child import ChildTransport
from pqrig.boards.emulators import esp32c3
from pqrig.boards.transport import Connection

_CODE_START = 0x40380000


class Probe:
    def __init__(self, board: Board, file: Path, elf: bytes) -> None:
        self.board, self._file = board, file
        starts, self._names = zip(*image.read_functions(elf), strict=True)
        self._starts = np.array(starts) - _CODE_START

    def read(self) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
        """The place in the code, and the Hamming weight, of each instruction of the last run."""
        words = np.fromfile(self._file, np.uint32)
        return words >> np.uint32(8), words.astype(np.uint8)

    def functions(self, places: NDArray[np.uint32]) -> tuple[list[str], NDArray[np.intp]]:
        """Every function's name, and which of them has each place. An inlined one is its caller."""
        # A compiler names its specialised copies such as `absorb.constprop.0`.
        names, codes = np.unique([n.partition(".")[0] for n in self._names], return_inverse=True)
        return names.tolist(), codes[np.searchsorted(self._starts, places, "right") - 1]


@contextmanager
def open_probe() -> Iterator[Probe]:
    emulator, firmware = esp32c3.command(), esp32c3.build()
    with tempfile.TemporaryDirectory(prefix="pqrig-") as folder:
        file = Path(folder, "trace")
        connection = Connection(
            name=esp32c3.NAME,
            open=lambda: ChildTransport([*emulator, firmware.image, "probe", file]),
            relabel=esp32c3.relabel,
        )
        with Board(connection) as board:
            yield Probe(board, file, firmware.elf.read_bytes())
