"""Commands, replies and binary blocks over PyVISA. Every read is bounded in size and time."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import ModuleType
from typing import Any

from pqrig.errors import InvalidInput, MeterError
from pqrig.installed import import_extra

_LINE_BYTES = 512
_BLOCK_PREFIX_BYTES = 32  # Siglent's "C1:WF DAT2,"
_HOST_AND_PORT = re.compile(r"([\w.-]+):(\d+)")
_RESOURCE = re.compile(r"(TCPIP|USB|GPIB)\d*(::[^\s:?*]+)+", re.IGNORECASE)  # no wildcards
# Maker, model, serial number and firmware (IEEE 488.2, 10.14), perhaps glued to stale bytes.
_IDENTITY = re.compile(r"[A-Za-z][ -+\--~]{2,63},[ -+\--~]{2,64}(,[ -+\--~]{1,64}){2}$")
_FROM_MAKER = re.compile(r"(rigol|keysight|agilent|siglent).*", re.IGNORECASE)
_NUMBER = re.compile(  # short enough to be finite
    r"([-+]?\d{1,40}(?:\.\d*)?(?:[eE][-+]?\d{1,2})?)([GMKkmun]?)(?:[VAsS]|Sa/s|pts)?"
)
_PREFIXES = {"": 1, "G": 1e9, "M": 1e6, "K": 1e3, "k": 1e3, "m": 1e-3, "u": 1e-6, "n": 1e-9}


class BadReply(MeterError):
    """A reply was late, short or malformed. Asking again on a new connection may succeed."""


def resource_name(address: str) -> str:
    """The VISA name of exactly one instrument."""
    if shorthand := _HOST_AND_PORT.fullmatch(address):
        return f"TCPIP::{shorthand[1]}::{shorthand[2]}::SOCKET"
    if not _RESOURCE.fullmatch(address) or address.split("::")[1].upper() in ("INSTR", "SOCKET"):
        raise InvalidInput(
            f"{address!r} is not the address of one meter: give HOST:PORT, a VISA name such as"
            " TCPIP::HOST::INSTR, or ppk2:/dev/ttyACM0"
        )
    return address


@cache
def _library(visa: ModuleType) -> Any:
    """A vendor's VISA, or else PyVISA-py. Looking for one takes most of a second each time."""
    return visa.ResourceManager().visalib


class Link:
    """A connection that drops itself at any fault, so that no late reply answers a later query."""

    def __init__(self, address: str, timeout_s: float) -> None:
        self._name = resource_name(address)
        self._visa = import_extra("pyvisa", extra="scope", purpose="capture from an oscilloscope")
        self._resource: Any = None
        self.address = address
        self.timeout_s = timeout_s
        self.identity = ""

    def connect(self) -> None:
        if self._resource is not None:
            return
        timeout_ms = max(1, round(1000 * self.timeout_s))
        try:
            self._resource = self._visa.ResourceManager(_library(self._visa)).open_resource(
                self._name,
                open_timeout=timeout_ms,
                timeout=timeout_ms,
                read_termination="\n",
                write_termination="\n",
            )
        except Exception as error:  # PyVISA-py raises the bare class
            reason = " ".join(str(error).split())
            raise MeterError(f"cannot open the scope at {self.address}: {reason}") from error
        identity = self._skip_stale_replies()
        if self.identity not in ("", identity):
            self.close()
            raise MeterError(f"{self.address} was {self.identity}, and is now {identity}")
        self.identity = identity

    def close(self) -> None:
        resource, self._resource = self._resource, None
        if resource is not None:
            with suppress(self._visa.Error, OSError):
                resource.close()

    def write(self, *commands: str) -> None:
        self.connect()
        for command in commands:
            with self._guarded(command):
                self._resource.write(command)

    def word(self, query: str) -> str:
        """The reply, without the name of the command that some scopes put before it."""
        self.write(query)
        with self._guarded(query):
            # A block may leave a second newline behind.
            words = (self._line() or self._line()).split()
        if not words:
            raise self.bad_reply(query, "an empty line")
        return words[-1]

    def number(self, query: str) -> float:
        reply = self.word(query)
        if not (match := _NUMBER.fullmatch(reply)):
            raise self.bad_reply(query, f"{reply[:40]!r}, which is no number")
        return float(match[1]) * _PREFIXES[match[2]]

    def block(self, query: str, sizes: range, *, newlines: int = 1) -> bytes:
        """A definite-length block (IEEE 488.2, 8.7.9) of one of these sizes, read by its count.

        Only the newlines that follow show that no byte was lost or gained on the way.
        """
        self.write(query)
        with self._guarded(query):
            size = self._block_size(query)
            if size not in sizes:
                raise self.bad_reply(query, f"a block of {size:,} bytes, not {sizes.start:,}")
            self._resource.read_termination = None
            data: bytes = self._resource.read_bytes(size + newlines)
            self._resource.read_termination = "\n"
        if data[size:] != b"\n" * newlines:
            raise self.bad_reply(query, "a block that is longer than it says")
        return data[:size]

    def bad_reply(self, query: str, what: str) -> BadReply:
        self.close()
        return BadReply(f"the scope at {self.address} answered {query} with {what}")

    def _block_size(self, query: str) -> int:
        read = self._resource.read_bytes
        if any(read(1) == b"#" for _ in range(_BLOCK_PREFIX_BYTES)):
            width = read(1)
            if width in b"123456789" and (size := read(int(width))).isdigit():
                return int(size)
        raise self.bad_reply(query, "something other than a block")

    def _line(self) -> str:
        """The end of the next line, which is all of it unless it is stale or binary."""
        deadline = time.monotonic() + self.timeout_s
        line = b""
        while not line.endswith(b"\n"):
            if time.monotonic() > deadline:
                raise TimeoutError("its reply does not end")
            line += self._resource.read_bytes(4096, break_on_termchar=True)
            line = line[-_LINE_BYTES:]
        return line.decode("latin-1").strip()

    def _skip_stale_replies(self) -> str:
        """An earlier program may have left any reply unread, even one to the same question."""
        deadline = time.monotonic() + self.timeout_s
        with self._guarded("*IDN?"):
            self._resource.write("*IDN?")
            identity = ""
            while time.monotonic() < deadline:
                line = self._line()
                if identity and re.fullmatch(r"(\*OPC )?\+?1", line):
                    return identity
                if found := _IDENTITY.search(line):
                    if not identity:
                        self._resource.write("*OPC?")
                    identity = (_FROM_MAKER.search(found[0]) or found)[0]
        raise self.bad_reply("*IDN?", f"{self.timeout_s:g} s of other data")

    @contextmanager
    def _guarded(self, command: str) -> Iterator[None]:
        try:
            yield
        except MeterError:
            raise
        except Exception as error:  # each of PyVISA's transports has exceptions of its own
            self.close()
            if getattr(error, "abbreviation", "") == "VI_ERROR_TMO":
                raise BadReply(
                    f"the scope at {self.address} gave no whole answer to {command}"
                    f" within {self.timeout_s:g} s"
                ) from error
            raise BadReply(f"cannot reach the scope at {self.address}: {error}") from error
        except BaseException:  # an interrupted reply would be taken for the next
            self.close()
            raise
