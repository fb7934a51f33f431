"""A certificate authority that lives in three files: NAME.key, NAME.cert and NAME.crl."""

import secrets
import time
import warnings
from typing import Self

from filelock import FileLock

from pqrig.errors import Caution, InvalidInput, InvalidKey, StorageError, UnknownName
from pqrig.identities import files
from pqrig.identities.files import CERT, CRL, KEY, PublicKeyFile
from pqrig.identities.keys import load_identity
from pqrig.paths import StrPath, as_path
from pqrig.protocols.certificates import Certificate, RevocationList, Role
from pqrig.protocols.identity import (
    DEFAULT_SIGNATURE,
    Identity,
    PublicIdentity,
    checked_name,
    digest_of,
)
from pqrig.protocols.trust import utc
from pqrig.schemes import registry

_DAY_S = 86_400
_BACKDATE_S = 3600  # for clocks that run behind
_LAST_S = 2**32 - 1


class Authority:
    """Issues and revokes certificates. `Authority("lab.key")` opens one; `create` makes one."""

    def __init__(self, path: StrPath) -> None:
        if not (file := as_path(path)).is_file() or file.suffix == CERT:
            path = files.beside(path, KEY)
        self._identity = load_identity(path)
        self.revocation_path = files.beside(path, CRL)
        chain = self._identity.chain
        if not chain or chain[0].role is not Role.AUTHORITY:
            raise InvalidKey(
                f"{path} is not an authority's key: {files.beside(path, CERT)} must be the"
                " certificate from `pqrig ca create`, or one issued with the role authority"
            )
        self.certificate = chain[0]

    @classmethod
    def create(
        cls,
        out: StrPath,
        *,
        name: str | None = None,
        signature: str = DEFAULT_SIGNATURE,
        days: float = 3650,
    ) -> Self:
        """A new root, saved as OUT.key, OUT.cert and an empty OUT.crl."""
        name = checked_name(files.beside(out, "").name if name is None else name)
        identity = Identity(name, registry.signature(signature).generate())
        root = _certify(identity, identity.public, Role.AUTHORITY, _expiry_s(days))
        revocations = RevocationList.issue(identity.key, (), issued_s=int(time.time()))
        files.create(
            {
                files.beside(out, KEY): [identity],
                files.beside(out, CERT): [root],
                files.beside(out, CRL): [revocations],
            }
        )
        return cls(files.beside(out, KEY))

    def issue(
        self,
        public_key: StrPath,
        *,
        out: StrPath | None = None,
        name: str | None = None,
        role: str = "peer",
        days: float = 365,
    ) -> Certificate:
        """Certify the key in NAME.pub, and write NAME.cert, or OUT.cert.

        `name` replaces the name that the key's owner chose. The certificate ends with the
        authority's own at the latest.
        """
        own, subject = self.certificate, files.read_one(public_key, PublicKeyFile).identity
        if name is not None:
            subject = PublicIdentity(name, subject.key)
        if (chosen := Role.__members__.get(role.strip().upper())) is None:
            roles = ", ".join(Role.__members__).lower()
            raise UnknownName(f"no role is called {role!r}; choose from {roles}")
        if chosen is Role.AUTHORITY and not own.is_root:
            raise InvalidInput(f"only a root can certify an authority, and {own.subject} is none")
        if own.not_after_s < time.time():
            raise InvalidKey(f"the certificate of {own.subject} ended on {utc(own.not_after_s)}")
        expiry_s = min(_expiry_s(days), own.not_after_s)
        certificate = _certify(self._identity, subject, chosen, expiry_s)
        chain: list[files.Item] = [certificate] if own.is_root else [certificate, own]
        files.create({files.beside(public_key if out is None else out, CERT): chain})
        return certificate

    def revoke(self, *certificates: StrPath | Certificate | int) -> RevocationList:
        """Add certificates, given as files, objects or serial numbers, to NAME.crl."""
        serials = {self._serial_of(each) for each in certificates}
        path, key = self.revocation_path, self._identity.key
        try:
            with FileLock(path.with_name(f".{path.name}.lock")):
                revocations = RevocationList.issue(
                    key, serials | self._revoked(), issued_s=int(time.time())
                )
                files.replace(path, revocations)
        except OSError as error:
            raise StorageError(f"cannot write {path}: {error.strerror}") from None
        return revocations

    def _revoked(self) -> frozenset[int]:
        path = self.revocation_path
        if not path.exists():
            if self.certificate.is_root:
                warnings.warn(f"{path} is missing, so a new list begins", Caution, stacklevel=3)
            return frozenset()
        current = files.read_one(path, RevocationList)
        if digest_of(current.issuer) != self.certificate.digest:
            raise InvalidKey(f"{path} is another authority's list")
        return current.serials

    def _serial_of(self, given: StrPath | Certificate | int) -> int:
        if isinstance(given, int):
            if not 0 <= given < 2**32:
                raise InvalidInput(f"a serial number is from 0 to {2**32 - 1}, not {given}")
            return given
        leaf = given if isinstance(given, Certificate) else files.read_all(given, Certificate)[0]
        if leaf.is_root:
            raise InvalidInput(f"{leaf.subject} is a root: it cannot be revoked, only distrusted")
        if not leaf.names_issuer(self.certificate):
            issuer = self.certificate.subject
            raise InvalidInput(f"the certificate of {leaf.subject} was not issued by {issuer}")
        leaf.verify(self._identity.public.key)
        return leaf.serial

    def __repr__(self) -> str:
        return f"<Authority {self.certificate.subject}: {self.certificate.fingerprint}>"


def _expiry_s(days: float) -> int:
    if not 0 < days <= (_LAST_S - time.time()) / _DAY_S:
        raise InvalidInput(f"days must be above zero and end before 2106, unlike {days:g}")
    return int(time.time() + days * _DAY_S)


def _certify(issuer: Identity, subject: PublicIdentity, role: Role, expiry_s: int) -> Certificate:
    return Certificate.issue(
        issuer.key,
        subject.key,
        subject=subject.name,
        role=role,
        serial=secrets.randbits(32),
        not_before_s=int(time.time()) - _BACKDATE_S,
        not_after_s=expiry_s,
    )
