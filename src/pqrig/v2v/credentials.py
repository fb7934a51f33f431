"""The files of vehicles and authorities. ECDSA's certificates are IEEE 1609.2's, in NAME.oer."""

import math
import os
import time
from collections.abc import Iterable
from pathlib import Path

from pqrig.channel.configure import AuthoritiesLike, KeyLike, identity_of, listed
from pqrig.errors import InvalidInput, InvalidKey, StorageError, WrongType
from pqrig.identities import files
from pqrig.identities.files import PublicKeyFile
from pqrig.identities.keys import load_identity, load_trust
from pqrig.paths import StrPath, as_path
from pqrig.protocols.trust import Trust, utc
from pqrig.protocols.v2v import asn1, dot2_certificates
from pqrig.protocols.v2v.dot2_certificates import Certificate
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.pseudonyms import Classical, Pseudonym
from pqrig.protocols.v2v.receiver import Receiver

OER = ".oer"
_ROOT_HOURS = 7 * 365 * 24  # a duration in hours has 16 bits
_BACKDATE_HOURS = 1  # for clocks that run behind


def certify(public_key: StrPath, *, ca: StrPath, days: float = 365) -> Path:
    """Give the ECDSA-P256 key in NAME.pub an IEEE 1609.2 certificate, and return NAME.oer.

    `ca` is another ECDSA-P256 key, CA.key. Its own certificate, CA.oer, is made on first use.
    """
    if not 0 < days <= _ROOT_HOURS / 24 - 1:
        raise InvalidInput(f"days must be above 0 and at most {_ROOT_HOURS // 24 - 1}, not {days}")
    subject, issuer = files.read_one(public_key, PublicKeyFile).identity.key, load_identity(ca).key
    for path, key in ((public_key, subject), (ca, issuer)):
        if key.scheme.name != ECDSA:
            raise InvalidKey(
                f"{path} holds a key of {key.scheme.name}, and IEEE 1609.2 certificates need"
                f" {ECDSA}: post-quantum keys are certified by `pqrig ca issue --role vehicle`"
            )
    if subject == issuer.public_key:
        raise InvalidKey(f"{public_key} is the authority's own key")
    out, root_path = files.beside(public_key, OER), files.beside(ca, OER)
    files.refuse_existing(out)
    start_s = int(time.time()) - 3600 * _BACKDATE_HOURS
    if not root_path.exists():
        own = issuer.public_key
        root = dot2_certificates.issue(own, issuer, None, start_s=start_s, hours=_ROOT_HOURS)
        _write(root_path, root)
    root = _read(root_path)
    if root.public_key != issuer.public_key.to_bytes():
        raise InvalidKey(f"{root_path} certifies another key than the one in {ca}")
    if root.end_s < time.time():
        raise InvalidKey(f"{root_path} ended on {utc(root.end_s)}")
    hours = math.ceil(24 * days) + _BACKDATE_HOURS
    _write(out, dot2_certificates.issue(subject, issuer, root, start_s=start_s, hours=hours))
    return out


def pseudonyms_of(keys: KeyLike | Iterable[KeyLike], hybrid: bool) -> list[Pseudonym]:
    """In hybrid mode, the post-quantum keys and the ECDSA keys pair up in their order."""
    identities, classical = [], []
    for key in listed(keys):
        identity = identity_of(key)
        if identity.key.scheme.name != ECDSA:
            identities.append(identity)
        elif not isinstance(key, str | os.PathLike):
            raise WrongType(f"give an {ECDSA} key as its file, beside which is its certificate")
        elif not (path := files.beside(key, OER)).exists():
            raise InvalidKey(f"{key} needs its certificate, {path}: see `pqrig v2v certify`")
        else:
            classical.append(Classical(identity.key, _read(path)))
    if not identities and not classical:
        raise InvalidInput("give at least one key")
    if hybrid and len(identities) != len(classical):
        raise InvalidInput(
            f"hybrid mode needs an {ECDSA} key for each post-quantum key, not"
            f" {len(classical)} for {len(identities)}"
        )
    if hybrid:
        return list(map(Pseudonym, identities, classical))
    if identities and classical:
        raise InvalidInput(f"post-quantum and {ECDSA} keys go together only in hybrid mode")
    return [Pseudonym(each) for each in identities] + [Pseudonym(None, each) for each in classical]


def receiver_of(trust: AuthoritiesLike) -> Receiver:
    if isinstance(trust, Trust):
        return Receiver(trust)
    paths = list(map(as_path, listed(trust)))
    if not paths:
        raise InvalidInput(f"trust is empty: give an authority's .cert, its {OER}, or both")
    own = [path for path in paths if path.suffix.lower() != OER]
    authorities = [_read(path) for path in paths if path not in own]
    return Receiver(load_trust(*own) if own else None, authorities)


def _read(path: Path) -> Certificate:
    try:
        with path.open("rb") as file:
            return Certificate.read(file.read(asn1.MAX_BYTES))
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    except InvalidInput as error:
        raise InvalidKey(f"{path} is no IEEE 1609.2 certificate: {error}") from None


def _write(path: Path, certificate: Certificate) -> None:
    try:
        with path.open("xb") as file:
            file.write(certificate.encoded)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from None
