"""Reads an ELF file, and packs it for a boot loader: Espressif's, or the FPGA system's."""

import operator
import struct
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

CHIP_IDS = {"esp32": 0, "esp32c3": 5}

_PT_LOAD = 1
_SHT_SYMTAB = _STT_FUNC = 2
_MAGIC = 0xE9
_NO_WRITE_PROTECT_PIN = 0xEE
_ANY_REVISION = 0xFFFF
_CHECKSUM_SEED = 0xEF
_PADDING_BYTES = 16


class Segment(NamedTuple):
    address: int
    data: bytes


def read_elf(elf: bytes) -> tuple[int, list[Segment]]:
    """The entry point and the loaded bytes of a 32-bit little-endian program."""
    entry, table, size, count = struct.unpack_from("<24xII10xHH", elf)
    headers = (struct.unpack_from("<III4xI", elf, table + n * size) for n in range(count))
    return entry, [
        Segment(address, elf[offset : offset + length])
        for kind, offset, address, length in headers
        if kind == _PT_LOAD and length
    ]


def read_functions(elf: bytes) -> list[tuple[int, str]]:
    """The address and name of each function, in order."""
    table, size, count = struct.unpack_from("<32xI10xHH", elf)
    sections = [struct.unpack_from("<4xI8xIII", elf, table + n * size) for n in range(count)]
    _, start, length, link = next(section for section in sections if section[0] == _SHT_SYMTAB)
    _, names, _, _ = sections[link]
    return sorted(
        (address, elf[names + name : elf.index(0, names + name)].decode())
        for name, address, info in struct.iter_unpack("<II4xB3x", elf[start : start + length])
        if info % 16 == _STT_FUNC
    )


def pack(chip: str, entry: int, segments: Sequence[Segment]) -> bytes:
    """Follows "Firmware Image Format" in esptool's manual. The flash settings stay zero."""
    image = struct.pack("<BB2xI", _MAGIC, len(segments), entry)
    image += struct.pack("<B3xH3xH5x", _NO_WRITE_PROTECT_PIN, CHIP_IDS[chip], _ANY_REVISION)
    checksum = _CHECKSUM_SEED
    for address, data in segments:
        image += struct.pack("<II", address, len(data)) + data
        checksum = reduce(operator.xor, data, checksum)
    return image + bytes(-(len(image) + 1) % _PADDING_BYTES) + bytes([checksum])


def flatten(segments: Sequence[Segment]) -> bytes:
    """The contents of memory from address 0 on."""
    memory = b""
    for address, data in sorted(segments):
        memory = memory.ljust(address, b"\0") + data
    return memory
