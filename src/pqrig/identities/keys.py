"""Makes identities, and loads them and whom they trust."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace

from pqrig.errors import Caution, InvalidInput, InvalidKey
from pqrig.identities import files
from pqrig.identities.files import CERT, CRL, KEY, PUB, PublicKeyFile
from pqrig.paths import StrPath, as_path
from pqrig.protocols.certificates import MAX_CHAIN, Certificate, RevocationList, SchemeLookup
from pqrig.protocols.channel.settings import Settings
from pqrig.protocols.identity import (
    DEFAULT_KEM,
    DEFAULT_SIGNATURE,
    Identity,
    checked_name,
    digest_of,
)
from pqrig.protocols.trust import Trust
from pqrig.schemes import registry


def keygen(
    out: StrPath | None = None,
    *,
    name: str | None = None,
    kem: str = DEFAULT_KEM,
    signature: str = DEFAULT_SIGNATURE,
) -> Identity:
    """A new identity. With `out`, it is saved as OUT.key and OUT.pub, and named after them."""
    if name is None:
        if out is None:
            raise InvalidInput("give `out`, to save the keys, or at least a `name`")
        name = files.beside(out, "").name
    checked_name(name)
    if out is not None:
        files.refuse_existing(*(files.beside(out, suffix) for suffix in (KEY, PUB, CERT)))
    identity = Identity(name, registry.signature(signature).generate(), registry.kem(kem).name)
    Settings(identity=identity, trust=Trust())  # refuses a pair too large for a handshake
    if out is not None:
        public = PublicKeyFile(identity.public, identity.kem)
        files.create({files.beside(out, KEY): [identity], files.beside(out, PUB): [public]})
    return identity


def load_identity(path: StrPath, *, certificate: StrPath | None = None) -> Identity:
    """Read NAME.key, with `certificate` or else with NAME.cert if that lies beside it."""
    identity = files.read_one(path, Identity)
    if os.name == "posix" and (mode := as_path(path).stat().st_mode) & 0o077:
        complaint = f"others can read or change {path} (mode {mode & 0o777:o}): chmod 600 it"
        warnings.warn(complaint, Caution, stacklevel=2)
    if certificate is None:
        certificate = files.beside(path, CERT)
        if not certificate.exists():
            return identity
    chain = files.read_all(certificate, Certificate)
    chain.sort(key=lambda each: each.digest != identity.public.digest)
    if chain[0].digest != identity.public.digest:
        raise InvalidKey(f"{certificate} certifies another key than the one in {path}")
    chain[1:] = [each for each in chain[1:] if not each.is_root]
    if len(chain) > MAX_CHAIN or any(not chain[0].names_issuer(each) for each in chain[1:]):
        raise InvalidKey(f"{certificate} must hold one certificate, and at most its issuer's")
    return replace(identity, chain=tuple(chain))


def load_trust(*paths: StrPath) -> Trust:
    """Read public keys, authorities' certificates and revocation lists.

    NAME.crl is read too if it lies beside an authority's NAME.cert.
    """
    return trust_in(paths, registry.signature)


def trust_in(paths: Iterable[StrPath], schemes: SchemeLookup) -> Trust:
    """`schemes` gives the backend that verifies certificates and their owners' signatures."""
    trust, roots, listed = Trust(schemes=schemes), {}, set()
    for path in paths:
        items = files.read(path)
        revocations = files.beside(path, CRL)
        if any(isinstance(item, Certificate) for item in items) and revocations.exists():
            items += files.read_all(revocations, RevocationList)
        for item in items:
            if isinstance(item, Identity):
                raise InvalidKey(f"{path} holds a private key: trust the matching .pub or .cert")
            try:
                trust.add(item.identity if isinstance(item, PublicKeyFile) else item)
            except InvalidInput as error:
                raise InvalidKey(f"cannot trust {path}: {error}") from None
            if isinstance(item, RevocationList):
                listed.add(digest_of(item.issuer))
            elif isinstance(item, Certificate) and item.is_root:
                roots[item.digest] = item.subject, revocations
    for digest, (name, revocations) in roots.items():
        if digest not in listed:
            complaint = f"nothing is revoked without the list of {name}: keep it as {revocations}"
            warnings.warn(complaint, Caution, stacklevel=3)
    return trust
