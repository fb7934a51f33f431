"""A server's or a device's folder: its own keys, those that it trusts, and its state."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pqrig.errors import InvalidKey, StorageError
from pqrig.identities.files import CERT, CRL, KEY
from pqrig.identities.keys import load_identity, trust_in
from pqrig.paths import StrPath, as_path
from pqrig.protocols.certificates import SchemeLookup
from pqrig.protocols.identity import Identity
from pqrig.protocols.nbiot.database import Database
from pqrig.protocols.nbiot.memory import STATE_SLOTS, Flash
from pqrig.protocols.nbiot.proofs import Credentials
from pqrig.protocols.trust import Trust
from pqrig.schemes import registry

TRUST = "trust"
DATABASE = "server.sqlite"
_MAX_SLOT_BYTES = 64 * 1024


def server_folder(given: StrPath) -> Path:
    folder = _existing(given, "pqrig nbiot init")
    if any((folder / slot).exists() for slot in STATE_SLOTS):
        raise StorageError(f"{folder} is a device's folder, and a server's is needed")
    if not listing(folder, KEY) and not (folder / DATABASE).exists():
        raise StorageError(f"{folder} holds no server's keys: `pqrig nbiot init` makes them")
    return folder


def device_folder(given: StrPath) -> Path:
    folder = _existing(given, "pqrig nbiot enrol")
    if (folder / DATABASE).exists():
        raise StorageError(f"{folder} is a server's folder: `pqrig nbiot enrol` makes a device's")
    return folder


def _existing(given: StrPath, maker: str) -> Path:
    if not (folder := as_path(given)).is_dir():
        raise StorageError(f"there is no folder {folder}: `{maker}` makes one")
    return folder.absolute()


def listing(folder: Path, *suffixes: str) -> list[Path]:
    """Hidden files are left out: editors and other systems put their own there."""
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in suffixes)


def read_credentials(folder: Path) -> Credentials:
    found: dict[str, Identity] = {}
    for path in listing(folder, KEY):
        identity = load_identity(path)
        if (scheme := identity.key.scheme.name) in found:
            raise InvalidKey(f"{folder} holds two {scheme} keys: move the old one away")
        found[scheme] = identity
    return tuple(found.values())


def read_trust(folder: Path, schemes: SchemeLookup = registry.signature) -> Trust:
    return trust_in(listing(folder / TRUST, CERT, CRL), schemes)


def require_roots(folder: Path) -> None:
    if not listing(folder / TRUST, CERT):
        raise InvalidKey(f"nobody is trusted: put each root's .cert and .crl in {folder / TRUST}")


def key_stamps(folder: Path) -> list[tuple[Path, int, int]]:
    """They change when a key, a certificate or a list does."""
    paths = listing(folder, KEY, CERT) + listing(folder / TRUST, CERT, CRL)
    with explained(folder):
        return [(path, path.stat().st_ctime_ns, path.stat().st_size) for path in paths]


def open_database(folder: Path) -> Database:
    """SQLite gives its journal the mode of this file, which holds every device's key."""
    path = folder / DATABASE
    with explained(path):
        if not path.exists():  # closing an open database's file would drop this process's locks
            path.touch(mode=0o600)
    return Database(path)


class FolderFlash(Flash):
    """A file for each slot, overwritten in place as flash is."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def read(self, slot: str) -> bytes:
        if not (path := self._folder / slot).exists():
            return b""
        with explained(path), path.open("rb") as file:
            return file.read(_MAX_SLOT_BYTES)

    def write(self, slot: str, data: bytes) -> None:
        path = self._folder / slot
        with explained(path):
            is_new = not path.exists()
            path.touch(mode=0o600)
            with path.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if is_new and os.name == "posix":
                descriptor = os.open(self._folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot use {error.filename or path}: {error.strerror}") from None
