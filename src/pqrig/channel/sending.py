"""The client's side of the `files` service."""

import asyncio
import hashlib
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pqrig.channel.addresses import AddressLike, parse_address
from pqrig.channel.background import first_of, run_blocking
from pqrig.channel.configure import KemLike, KeyLike, TrustLike, client_settings, listed
from pqrig.channel.services import next_message, open_service, who
from pqrig.channel.text import harmless
from pqrig.channel.transfer import (
    DIGEST_BYTES,
    MAX_CONTROL_BYTES,
    MAX_PIECE_BYTES,
    SERVICE,
    TIMEOUT_S,
    WORKING,
    Disk,
    Kind,
    check_name,
    check_timeout,
    pulsing,
)
from pqrig.errors import InvalidInput, StorageError
from pqrig.net.connection import Connection
from pqrig.paths import StrPath, as_path
from pqrig.protocols.channel.settings import Mode, Settings
from pqrig.protocols.endpoint import ProtocolError, Reason

if TYPE_CHECKING:
    from _hashlib import HASH

_STANDALONE_PIECE_BYTES = 4096  # a full piece could take a slow KEM longer than the timeout
_CLOSE_TIMEOUT_S = 5


@dataclass(frozen=True)
class SentFile:
    """A file that the receiver has on its disk, under the name `stored_as`.

    `sent_bytes` is less than `size_bytes` if the receiver had some or all of it already.
    """

    path: Path
    stored_as: str
    size_bytes: int
    sent_bytes: int
    sha256: str


OnProgress = Callable[[Path, int, int], object]
OnFile = Callable[[SentFile], object]


def send(
    files: StrPath | Iterable[StrPath],
    address: AddressLike,
    *,
    key: KeyLike,
    trust: TrustLike,
    kem: KemLike | None = None,
    mode: str = "hybrid",
    peer: str | None = None,
    timeout_s: float = TIMEOUT_S,
    on_progress: OnProgress | None = None,
    on_file: OnFile | None = None,
) -> list[SentFile]:
    """Send files to a server, and return once it has stored and confirmed every one.

    The first failure raises, and the same call then continues where this one stopped.
    `on_progress(path, done_bytes, size_bytes)` and `on_file(sent)` run in a background thread.
    """
    check_timeout(timeout_s)
    address, paths = parse_address(address), [_checked_path(each) for each in listed(files)]
    if not paths:
        raise InvalidInput("there is no file to send")
    settings = client_settings(key, trust, kem, mode, peer)
    return run_blocking(send_files(paths, address, settings, timeout_s, on_progress, on_file))


async def send_files(
    paths: list[Path],
    address: AddressLike,
    settings: Settings,
    timeout_s: float = TIMEOUT_S,
    on_progress: OnProgress | None = None,
    on_file: OnFile | None = None,
) -> list[SentFile]:
    connection = await open_service(address, settings, SERVICE)
    try:
        with closing(Disk()) as disk:
            sent = await _Session(connection, disk, on_progress, on_file).run(paths, timeout_s)
        with suppress(ProtocolError):  # every file is confirmed, so nothing can be lost now
            await connection.close(timeout_s=_CLOSE_TIMEOUT_S)
        return sent
    finally:
        connection.abort()


class _Source:
    """A file being sent. Everything here blocks."""

    def __init__(self, path: Path) -> None:
        self.path, self.descriptor = path, -1

    def open(self) -> None:
        self.descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        self._status = os.fstat(self.descriptor)
        self.size_bytes = self._status.st_size
        if stat.S_ISDIR(self._status.st_mode):
            raise self.fault("it is a directory; name its files, or pack it into an archive")
        if not stat.S_ISREG(self._status.st_mode):
            raise self.fault("it is not a regular file")

    def read(self, buffer: memoryview, offset: int) -> memoryview:
        data = buffer[: os.preadv(self.descriptor, [buffer[: self.size_bytes - offset]], offset)]
        if not data:
            raise self.fault("it changed while it was being sent")
        return data

    def check_unchanged(self) -> None:
        """Otherwise the receiver could store a mixture of two versions."""
        before, now = self._status, os.fstat(self.descriptor)
        is_same = (now.st_mtime_ns, now.st_ctime_ns) == (before.st_mtime_ns, before.st_ctime_ns)
        if not is_same or os.pread(self.descriptor, 1, self.size_bytes):
            raise self.fault("it changed while it was being sent")

    def fault(self, cause: str | None) -> StorageError:
        return StorageError(f"cannot send {harmless(str(self.path))}: {cause}")

    def close(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)


def _checked_path(file: StrPath) -> Path:
    """So that a slip in the last name shows before the first file is sent."""
    with closing(_Source(as_path(file))) as source:
        try:
            source.open()
        except OSError as error:
            raise source.fault(error.strerror) from None
    check_name(source.path.name)
    return source.path


class _Refused(Exception):
    """With the receiver's cause."""


class _Session:
    def __init__(
        self,
        connection: Connection,
        disk: Disk,
        on_progress: OnProgress | None,
        on_file: OnFile | None,
    ) -> None:
        self._connection, self._disk = connection, disk
        self._on_progress, self._on_file = on_progress or (lambda *_: None), on_file
        self._answers: asyncio.Queue[bytes] = asyncio.Queue(1)
        self._sent: list[SentFile] = []

    async def run(self, paths: list[Path], timeout_s: float) -> list[SentFile]:
        """Listening goes on beside sending, to hear of a full disk or to miss the pulse."""
        self._connection.limit_receiving(MAX_CONTROL_BYTES)
        try:
            await first_of(self._listen(timeout_s), self._all(paths))
        except (_Refused, ProtocolError) as error:
            if len(self._sent) == len(paths):  # all are confirmed, so nothing is lost
                return self._sent
            name = paths[len(self._sent)].name
            if isinstance(error, ProtocolError):
                complaint = f"{name} was not confirmed: {error}. Send it again to continue"
                raise ProtocolError(error.reason, complaint) from None
            raise StorageError(f"{who(self._connection)} could not store {name}: {error}") from None
        return self._sent

    async def _listen(self, timeout_s: float) -> None:
        """Pass answers on until one is a refusal."""
        while not Kind.REFUSED.starts(message := await next_message(self._connection, timeout_s)):
            if message != WORKING:
                await self._answers.put(message)
        with Kind.REFUSED.reader(message) as reader:
            raise _Refused(harmless(reader.text(2)))

    async def _all(self, paths: list[Path]) -> None:
        for path in paths:
            source = _Source(path)
            try:
                await self._disk.run(source.open)
                sent = await self._one(source)
            except OSError as error:
                raise source.fault(error.strerror) from None
            finally:
                self._disk.run(source.close)
            self._sent.append(sent)
            if self._on_file:
                self._on_file(sent)

    async def _one(self, source: _Source) -> SentFile:
        size_bytes, connection = source.size_bytes, self._connection
        await connection.send(
            Kind.OFFER.writer().uint(size_bytes, 8).text(source.path.name, 2).finish()
        )
        checked, digest = 0, hashlib.sha256()
        while Kind.CHECK.starts(answer := await self._answers.get()):
            with Kind.CHECK.reader(answer) as reader:
                checked = min(reader.uint(8), size_bytes)
            with pulsing(connection):
                digest = await self._disk.hash_start(source.descriptor, checked)
            if checked == size_bytes:
                await self._disk.run(source.check_unchanged)
            await connection.send(Kind.DIGEST.writer().raw(digest.digest()).finish())
        offset = checked
        if Kind.GO.starts(answer):
            with Kind.GO.reader(answer) as reader:
                offset, piece_bytes = reader.uint(8), reader.uint(4)
            if offset not in (0, checked) or not 0 < piece_bytes <= MAX_PIECE_BYTES:
                raise ProtocolError(Reason.MALFORMED, "the peer asks for impossible pieces")
            digest = digest if offset else hashlib.sha256()
            await self._send_pieces(source, offset, piece_bytes, digest)
            await self._disk.run(source.check_unchanged)
            await connection.send(Kind.DIGEST.writer().raw(digest.digest()).finish())
            checked, answer = size_bytes, await self._answers.get()
        with Kind.STORED.reader(answer) as reader:
            confirmed, stored_as = reader.raw(DIGEST_BYTES), harmless(reader.text(2))
        if checked != size_bytes or confirmed != digest.digest():
            raise ProtocolError(Reason.UNEXPECTED, "the peer confirmed other contents")
        return SentFile(source.path, stored_as, size_bytes, size_bytes - offset, confirmed.hex())

    async def _send_pieces(
        self, source: _Source, offset: int, piece_bytes: int, digest: "HASH"
    ) -> None:
        """This loop serves nobody else, so it reads too: each piece then stays in the cache."""
        if self._connection.suite.mode is Mode.STANDALONE:
            piece_bytes = min(piece_bytes, _STANDALONE_PIECE_BYTES)
        buffer = memoryview(bytearray(min(piece_bytes, source.size_bytes)))
        self._on_progress(source.path, offset, source.size_bytes)
        while offset < source.size_bytes:
            piece = source.read(buffer, offset)
            digest.update(piece)
            await self._connection.send(piece)
            offset += len(piece)
            self._on_progress(source.path, offset, source.size_bytes)
