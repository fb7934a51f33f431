"""Makes a server's folder and its devices', with the calls behind `pqrig keygen` and `pqrig ca`."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pqrig.errors import InvalidInput, StorageError
from pqrig.identities import files
from pqrig.identities.authority import Authority
from pqrig.identities.files import CERT, CRL, KEY, PUB
from pqrig.identities.keys import keygen
from pqrig.nbiot import folders
from pqrig.nbiot.folders import TRUST, FolderFlash, explained
from pqrig.paths import StrPath, as_path
from pqrig.protocols.certificates import Certificate, RevocationList
from pqrig.protocols.identity import checked_name
from pqrig.protocols.nbiot.database import Enrolment
from pqrig.protocols.nbiot.memory import provision
from pqrig.protocols.nbiot.settings import SUITES

AUTHORITY = "authority"
_ISSUED = "issued"
_SCHEMES = tuple(name.lower() for name in SUITES["hybrid"].signatures)
_DAYS = 3650


@dataclass(frozen=True, kw_only=True)
class Enrolled:
    """`handle` stands for the name on the wire. `counter` is the highest that was authenticated."""

    name: str
    handle: bytes
    counter: int
    is_revoked: bool


def init(folder: StrPath, *, name: str = "server", days: float = _DAYS) -> Path:
    """Make a server's folder, which serves every suite, with two chains of root, issuer and server.

    The roots' and issuers' keys are in its subfolder `authority`, which a server never reads.
    """
    checked_name(name)
    with _new_folder(folder) as made:
        (made / TRUST).mkdir()
        for scheme in _SCHEMES:
            root_path, issuer_path = (
                made / AUTHORITY / f"{n}-{scheme}" for n in ("root", "issuer")
            )
            root = Authority.create(root_path, name="root", signature=scheme, days=days)
            _certify(root, issuer_path, "issuer", "authority", days)
            issuer = Authority(issuer_path)
            _certify(issuer, made / scheme, name, "server", days)
            issuer.revoke()  # of nothing, which makes its list
            for path in files.beside(root_path, CERT), root.revocation_path, issuer.revocation_path:
                shutil.copy(path, made / TRUST)
        folders.open_database(made).close()
    return made


def enrol(
    folder: StrPath,
    name: str,
    *,
    out: StrPath | None = None,
    authority: StrPath | None = None,
    days: float = _DAYS,
) -> Path:
    """Add a device to the server in `folder`, and make the device's own: `out`, or else `name`.

    It gets a pre-shared key and, if the server's `authority` folder is at hand, certificates too.
    A running server knows it at once.
    """
    home, new = folders.server_folder(folder), Enrolment.draw(checked_name(name))
    if out is None and (Path(name).name != name or name.startswith((".", "~"))):
        raise InvalidInput(f"{name!r} cannot name a folder: say where the device's goes, with out")
    folders.require_roots(home)
    issuers = _issuers(home, authority)
    with (
        closing(folders.open_database(home)) as database,
        _new_folder(name if out is None else out) as made,
    ):
        database.refuse_enrolled(name)
        shutil.copytree(home / TRUST, made / TRUST)
        for scheme, issuer in issuers.items():
            issued = _certify(issuer, made / scheme, name, "device", days)
            files.create({_records(issuer) / f"{issued.id.hex()}{CERT}": [issued]})
        provision(FolderFlash(made), new.handle, new.psk, time.time_ns())
        database.add(new)
    return made


def revoke(folder: StrPath, name: str, *, authority: StrPath | None = None) -> int:
    """Shut a device out: a running server refuses its next datagram.

    If the `authority` folder is at hand, the certificates that `enrol` issued to this name are
    revoked too. Gives their number.
    """
    home, count = folders.server_folder(folder), 0
    issuers = _issuers(home, authority)
    with closing(folders.open_database(home)) as database:
        database.revoke(name)
    for issuer in issuers.values():
        issued = (files.read_one(p, Certificate) for p in folders.listing(_records(issuer), CERT))
        if own := [each for each in issued if each.subject == name]:
            issuer.revoke(*own)
            _publish(issuer, home)
            count += len(own)
    return count


def devices(folder: StrPath) -> list[Enrolled]:
    """Those that the server in `folder` knows, by name."""
    with closing(folders.open_database(folders.server_folder(folder))) as database:
        return [
            Enrolled(name=d.name, handle=d.handle, counter=d.counter, is_revoked=d.is_revoked)
            for d in database.devices()
        ]


@contextmanager
def _new_folder(given: StrPath) -> Iterator[Path]:
    """Only its owner can enter it. It is removed unless the work finishes."""
    folder = as_path(given)
    if os.path.lexists(folder):
        raise StorageError(f"{folder} exists, and is never overwritten: choose another folder")
    with explained(folder):
        folder.mkdir(mode=0o700, parents=True)
        try:
            yield folder
        except BaseException:
            shutil.rmtree(folder)
            raise


def _certify(issuer: Authority, out: Path, name: str, role: str, days: float) -> Certificate:
    keygen(out, name=name, signature=issuer.certificate.algorithm)
    return issuer.issue(files.beside(out, PUB), role=role, days=days)


def _issuers(home: Path, authority: StrPath | None) -> dict[str, Authority]:
    folder = home / AUTHORITY if authority is None else as_path(authority)
    if authority is None and not folder.exists():
        return {}
    return {scheme: Authority(folder / f"issuer-{scheme}{KEY}") for scheme in _SCHEMES}


def _records(issuer: Authority) -> Path:
    return issuer.revocation_path.parent / _ISSUED / issuer.certificate.algorithm.lower()


def _publish(issuer: Authority, home: Path) -> None:
    latest = files.read_one(issuer.revocation_path, RevocationList)
    files.replace(home / TRUST / f"{issuer.revocation_path.stem}{CRL}", latest)
