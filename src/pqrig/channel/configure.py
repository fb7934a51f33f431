"""Turns the arguments that every channel call shares into `Settings`."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pqrig.errors import InvalidInput, Unavailable, UnknownName, Unsupported, WrongType
from pqrig.identities import files
from pqrig.identities.files import PublicKeyFile
from pqrig.identities.keys import load_identity, load_trust
from pqrig.paths import StrPath
from pqrig.protocols.channel.settings import Settings, Suite
from pqrig.protocols.identity import Identity, PublicIdentity
from pqrig.protocols.trust import Trust
from pqrig.schemes import names
from pqrig.schemes.kems import Kem

KeyLike = StrPath | Identity
_Trusted = StrPath | Identity | PublicIdentity
TrustLike = Trust | _Trusted | Iterable[_Trusted]
KemLike = str | Kem
AuthoritiesLike = Trust | StrPath | Iterable[StrPath]


def client_settings(
    key: KeyLike,
    trust: TrustLike,
    kem: KemLike | None = None,
    mode: str = "hybrid",
    peer: str | None = None,
) -> Settings:
    """Without `kem`, a client uses the one that its own key names."""
    identity = identity_of(key)
    suite = _suite(kem or identity.kem, mode)
    return Settings(identity=identity, trust=_trust(trust)[0], suites=(suite,), peer_name=peer)


def server_settings(
    key: KeyLike,
    trust: TrustLike,
    kem: KemLike | Iterable[KemLike] | None = None,
    mode: str | Iterable[str] = "hybrid",
    peer: str | None = None,
) -> Settings:
    """A server accepts each KEM in each mode. Without `kem`, it accepts the one that its own key
    names, and the post-quantum ones that the keys it trusts name.
    """
    identity, (trusted, their_kems) = identity_of(key), _trust(trust)
    modes = listed(mode)
    if not modes:
        raise InvalidInput("give at least one mode")
    suites = [_suite(each, one) for each in listed(kem or identity.kem) for one in modes]
    for name in () if kem else their_kems:
        # What cannot be used here is left out, and that peer is told what we do accept.
        with suppress(Unavailable, UnknownName, Unsupported):
            theirs = tuple(Suite.of(name, one) for one in modes)
            if names.find(name, "kem").level is not None:
                suites += Settings(identity=identity, trust=trusted, suites=theirs).suites
    distinct = tuple({str(suite): suite for suite in reversed(suites)}.values())[::-1]
    return Settings(identity=identity, trust=trusted, suites=distinct, peer_name=peer)


def listed(value: object) -> list[Any]:
    """One thing, or several."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [value]


def _suite(kem: KemLike, mode: str) -> Suite:
    if not isinstance(kem, KemLike):
        raise WrongType(f"a KEM is given by its name or as a Kem, not as {type(kem).__name__}")
    return Suite.of(kem, mode)


def identity_of(key: KeyLike) -> Identity:
    if isinstance(key, Identity):
        return key
    if isinstance(key, str | os.PathLike):
        return load_identity(key)
    raise WrongType(f"key must be a .key file or an Identity, not {type(key).__name__}")


def authorities_of(trust: AuthoritiesLike) -> Trust:
    if isinstance(trust, Trust):
        return trust
    if not (paths := listed(trust)):
        raise InvalidInput("trust is empty: give the authority's .cert")
    return load_trust(*paths)


def _trust(trust: TrustLike) -> tuple[Trust, list[str]]:
    """Whom to trust, and the KEMs that their keys name."""
    if isinstance(trust, Trust):
        return trust, []
    items: list[_Trusted] = listed(trust)
    if not items:
        raise InvalidInput("trust is empty: give the peer's .pub file, or an authority's .cert")
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    trusted = load_trust(*paths)
    kems = [
        each.kem for path in paths for each in files.read(path) if isinstance(each, PublicKeyFile)
    ]
    for item in items:
        if isinstance(item, Identity):
            trusted.add(item.public)
            kems.append(item.kem)
        elif isinstance(item, PublicIdentity):
            trusted.add(item)
        elif item not in paths:
            raise WrongType(f"trust takes files and identities, not {type(item).__name__}")
    return trusted, list(dict.fromkeys(kems))
