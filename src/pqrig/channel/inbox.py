"""The directory that receives files. Everything here blocks.

A file grows as a hidden part, and gets its name only when it is whole and on the disk. A part is
all the state that resuming needs: the file's first bytes, under a name that holds the format's
version and a hash of the sender's key and the file's name. Its contents are never taken on trust.
"""

import errno
import fcntl
import hashlib
import itertools
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pqrig.channel.transfer import MAX_NAME_BYTES
from pqrig.errors import StorageError
from pqrig.paths import StrPath, as_path

PART_VERSION = 1

_MAX_NAMESAKES = 10_000
WRITE_BEHIND_BYTES = 8 * 2**20
_MAX_SUFFIX_CHARS = 16
_NO_SURPRISES = os.O_NOFOLLOW | os.O_NONBLOCK  # neither follow a link nor wait for a pipe
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP)


def prepare(directory: StrPath) -> Path:
    """Create the inbox if need be, and give its absolute path."""
    path = as_path(directory).absolute()
    try:
        missing = [each for each in (path, *path.parents) if not each.exists()]
        path.mkdir(parents=True, exist_ok=True)
        for each in missing:
            _sync_directory(each.parent)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise StorageError(f"cannot use {directory} as the inbox: {cause}") from None
    if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
        raise StorageError(f"cannot use {directory} as the inbox: no permission to write there")
    return path


class Arrival:
    """One file on its way into the inbox. `name` has passed `check_name`."""

    def __init__(self, inbox: Path, sender: bytes, name: str, size_bytes: int) -> None:
        tag = hashlib.sha256(sender + name.encode()).hexdigest()[:32]
        self.part_path = inbox / f".pqrig-v{PART_VERSION}-{tag}.part"
        self.name, self.size_bytes = name, size_bytes
        self.part = self.twin = -1  # descriptors
        self._inbox, self._cached_bytes = inbox, 0

    def claim(self) -> int | None:
        """Lock the part and give its length, or None if it should be tried again."""
        descriptor = os.open(self.part_path, os.O_RDWR | os.O_CREAT | _NO_SURPRISES, 0o666)
        try:
            with suppress(BlockingIOError, FileNotFoundError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                status = os.fstat(descriptor)
                if not os.path.samestat(status, self.part_path.lstat()):
                    return None  # its last holder has just published it
                if status.st_nlink == 1 and stat.S_ISREG(status.st_mode):
                    self.part = descriptor
                    return status.st_size
                self.part_path.unlink()  # a crash in `publish` left it linked to the final file
            return None
        finally:
            if self.part != descriptor:
                os.close(descriptor)

    def namesakes(self) -> list[Path]:
        """The files stored under this name that have this size."""
        found = []
        for path in itertools.takewhile(os.path.lexists, self._final_paths()):
            with suppress(OSError):
                status = path.lstat()
                if stat.S_ISREG(status.st_mode) and status.st_size == self.size_bytes:
                    found.append(path)
        return found

    def open_twin(self, namesakes: list[Path], length: int, digest: bytes) -> Path | None:
        """Open the last one whose first `length` bytes have this SHA-256: it may be the same."""
        for path in reversed(namesakes):
            with suppress(OSError), _opened(path, _NO_SURPRISES) as descriptor:
                if hashlib.sha256(os.pread(descriptor, length, 0)).digest() == digest:
                    self.twin = os.dup(descriptor)
                    return path
        return None

    def sync_twin(self) -> None:
        os.fsync(self.twin)
        _sync_directory(self._inbox)

    def continue_at(self, offset: int) -> None:
        os.ftruncate(self.part, offset)
        os.lseek(self.part, offset, os.SEEK_SET)
        if (needed := self.size_bytes - offset) > shutil.disk_usage(self._inbox).free:
            raise OSError(errno.ENOSPC, f"the disk has no room for {needed:,} more bytes")

    def append(self, pieces: list[bytes]) -> None:
        written = os.writev(self.part, pieces)
        if written < (length := sum(map(len, pieces))):
            rest = memoryview(b"".join(pieces))[written:]
            while rest:
                rest = rest[os.write(self.part, rest) :]
        self._cached_bytes += length
        if self._cached_bytes >= WRITE_BEHIND_BYTES:
            self._cached_bytes = 0
            write_behind(self.part)

    def discard(self) -> None:
        os.ftruncate(self.part, 0)

    def publish(self) -> Path:
        """Give the part the first free name, durably."""
        try:
            os.fsync(self.part)
        except OSError:
            self.discard()  # the cache would go on showing bytes that the disk never took
            raise
        for path in self._final_paths():
            with suppress(FileExistsError):
                self._move_to(path)
                descriptor, self.part = self.part, -1
                os.close(descriptor)
                _sync_directory(self._inbox)
                return path
        raise OSError(errno.EEXIST, f"{_MAX_NAMESAKES:,} files have this name already")

    def close(self) -> None:
        """Keep the part for another try, unless it is empty."""
        if self.twin >= 0:
            os.close(self.twin)
        if self.part >= 0:
            with suppress(OSError):
                if not os.fstat(self.part).st_size:
                    self.part_path.unlink()
            os.close(self.part)

    def _move_to(self, path: Path) -> None:
        try:
            os.link(self.part_path, path)  # unlike a rename, this never replaces
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            with _opened(self._inbox) as directory:  # FAT and some network shares
                fcntl.flock(directory, fcntl.LOCK_EX)
                if os.path.lexists(path):
                    raise FileExistsError(path) from None
                self.part_path.rename(path)
        else:
            self.part_path.unlink()

    def _final_paths(self) -> Iterator[Path]:
        """`a.tar.gz`, `a-2.tar.gz` and so on. None is hidden, so none can pass for a part."""
        name = f"_{self.name}" if self.name.startswith(".") else self.name
        dot = name.find(".", max(1, len(name) - _MAX_SUFFIX_CHARS))
        stem, suffix = (name, "") if dot < 0 else (name[:dot], name[dot:])
        for number in range(1, _MAX_NAMESAKES + 1):
            end = f"-{number}{suffix}" if number > 1 else suffix
            room = MAX_NAME_BYTES - len(end.encode())
            yield self._inbox / (stem.encode()[:room].decode(errors="ignore") + end)


def write_behind(descriptor: int) -> None:
    """Have the disk start on what was written, and let the cache reuse what the disk has taken.

    Little is then left for the sync at the end. It is only a hint, which macOS lacks.
    """
    if hasattr(os, "posix_fadvise"):
        with suppress(OSError):
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def _opened(path: Path, flags: int = os.O_DIRECTORY) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _sync_directory(directory: Path) -> None:
    with _opened(directory) as descriptor:
        os.fsync(descriptor)
