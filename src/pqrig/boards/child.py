"""A board that is a child process, with its UART on standard input and output."""

import socket
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from pqrig.boards.transport import READ_WAIT_S, WRITE_WAIT_S
from pqrig.errors import BoardError
from pqrig.paths import StrPath

_CHUNK_BYTES = 1 << 16


class ChildTransport:
    """The child is killed on `close`, on garbage collection and at exit.

    To end with a parent that was itself killed, the child must exit when its input does.
    """

    byte_s = 0.0

    def __init__(self, command: Sequence[StrPath]) -> None:
        self._socket, theirs = socket.socketpair()
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (`_stop` closes it)
        try:
            with theirs:
                # In its own session, so that Ctrl-C in a notebook stops the cell, not the board.
                self._process = subprocess.Popen(
                    command,
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=self._stderr,
                    start_new_session=True,
                )
        except OSError as error:
            self._socket.close()
            self._stderr.close()
            raise BoardError(f"cannot start {command[0]}: {error.strerror}") from error
        self._finalizer = weakref.finalize(self, _stop, self._process, self._socket, self._stderr)

    def read(self) -> bytes:
        self._socket.settimeout(READ_WAIT_S)
        try:
            with suppress(ConnectionError):
                if data := self._socket.recv(_CHUNK_BYTES):
                    return data
        except TimeoutError:
            return b""
        raise self._ended()

    def write(self, data: bytes) -> None:
        self._socket.settimeout(WRITE_WAIT_S)
        unsent = memoryview(data)
        try:
            while unsent:
                unsent = unsent[self._socket.send(unsent) :]
        except ConnectionError:
            raise self._ended() from None

    def close(self) -> None:
        self._finalizer()

    def _ended(self) -> OSError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._stderr.seek(0)
        last_words = self._stderr.read().decode(errors="replace").strip().splitlines()[-1:]
        status = f"its process ended with status {self._process.returncode}"
        return OSError(": ".join([status, *last_words]))


def _stop(process: "subprocess.Popen[bytes]", stream: socket.socket, stderr: IO[bytes]) -> None:
    process.kill()
    process.wait()
    stream.close()
    stderr.close()
