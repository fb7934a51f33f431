"""The host's side of native/rtl/system/boot_loader.sv."""

import zlib
from time import monotonic

from cobs import cobs

from pqrig.boards.transport import Transport
from pqrig.errors import BoardError

MAGIC = b"\x00\xffload\x00"
ACK, NAK = b"\x06", b"\x15"

_TRIES = 3
_PROBE_S = 4.0
_DRAIN_S = 2.0  # the rest of the longest reply
_UPLOAD_S = 20.0  # a simulated system may still be working through the whole image


def encode(image: bytes) -> bytes:
    return MAGIC + bytes(cobs.encode(image + zlib.crc32(image).to_bytes(4, "little"))) + b"\0"


def load(line: Transport, image: bytes, name: str) -> None:
    """Stops whatever runs on the system, and starts this image."""
    try:
        _stop(line, name)
        for _ in range(_TRIES):
            line.write(encode(image))
            if _answer(line, _UPLOAD_S) == ACK:
                return
    except OSError as error:
        raise BoardError(f"{name} was unplugged or has stopped ({error})") from error
    raise BoardError(f"the image reached {name} damaged {_TRIES} times: check the cable")


def _stop(line: Transport, name: str) -> None:
    """An empty upload, whose refusal shows that a boot loader is there."""
    line.write(MAGIC)
    deadline = monotonic() + _DRAIN_S
    while line.read() and monotonic() < deadline:
        pass
    line.write(b"\0")
    if _answer(line, _PROBE_S) != NAK:
        raise BoardError(
            f"no boot loader answers on {name}: program the FPGA with the bitstream of"
            " `pqrig board build genesys2` first, and use the board's UART port, not its JTAG port"
        )


def _answer(line: Transport, wait_s: float) -> bytes:
    deadline = monotonic() + wait_s
    while monotonic() < deadline:
        if data := line.read():
            return data[:1]
    return b""
