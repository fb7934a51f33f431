"""Reads and writes the four kinds of file: NAME.key, NAME.pub, NAME.cert and NAME.crl."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pqrig.errors import (
    Error,
    InvalidInput,
    InvalidKey,
    StorageError,
    Unavailable,
    Unsupported,
)
from pqrig.identities import armour
from pqrig.identities.armour import Kind
from pqrig.paths import StrPath, as_path
from pqrig.protocols.certificates import (
    Certificate,
    RevocationList,
    read_algorithm,
    read_version,
)
from pqrig.protocols.identity import Identity, PublicIdentity, digest_of, fingerprint
from pqrig.protocols.trust import utc
from pqrig.schemes import registry
from pqrig.schemes.signatures import SigningKey
from pqrig.wire import Reader, Writer

_KEY_VERSION = 1
KEY, PUB, CERT, CRL = ".key", ".pub", ".cert", ".crl"


@dataclass(frozen=True)
class PublicKeyFile:
    identity: PublicIdentity
    kem: str


Item = Identity | PublicKeyFile | Certificate | RevocationList
ItemT = TypeVar("ItemT", bound=Item)

KINDS = {
    Identity: Kind.PRIVATE_KEY,
    PublicKeyFile: Kind.PUBLIC_KEY,
    Certificate: Kind.CERTIFICATE,
    RevocationList: Kind.REVOCATION_LIST,
}


def beside(path: StrPath, suffix: str) -> Path:
    """From alice, alice.key or alice.pub to alice.cert. Any other dot is part of the name."""
    path = as_path(path)
    if path.name in ("", ".."):
        raise InvalidInput(f"{path} is a directory: give a name inside it, such as alice")
    stem = path.stem if path.suffix.lower() in (KEY, PUB, CERT, CRL) else path.name
    return path.with_name(stem + suffix)


def read(path: StrPath) -> list[Item]:
    file = as_path(path)
    try:
        return [_decode(kind, body) for kind, body in armour.read(file)]
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    except Unavailable as error:
        raise Unavailable(f"cannot use {path}: {error}") from None
    except Error as error:
        raise InvalidKey(f"cannot use {path}: {error}") from None


def read_all(path: StrPath, wanted: type[ItemT]) -> list[ItemT]:
    """The items of this kind, each once: a reply may quote what it repeats."""
    items = read(path)
    if found := [item for item in items if isinstance(item, wanted)]:
        return list(dict.fromkeys(found))
    raise InvalidKey(f"{path} holds a {KINDS[type(items[0])].value}, not a {KINDS[wanted].value}")


def read_one(path: StrPath, wanted: type[ItemT]) -> ItemT:
    found = read_all(path, wanted)
    if len(found) > 1:
        raise InvalidKey(f"{path} holds {len(found)} {KINDS[wanted].value}s, and one is needed")
    return found[0]


def refuse_existing(*paths: Path) -> None:
    for path in paths:
        if os.path.lexists(path):
            raise StorageError(f"{path} exists, and is never overwritten: choose another name")


def create(contents: Mapping[Path, list[Item]]) -> None:
    """Write all of these files or none, and overwrite nothing."""
    refuse_existing(*contents)
    created = []
    try:
        for path, items in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            mode = 0o600 if any(isinstance(item, Identity) for item in items) else 0o644
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
            created.append(path)
            _write(descriptor, items)
    except BaseException as error:
        for unfinished in created:
            unfinished.unlink()
        if isinstance(error, OSError):
            raise StorageError(f"cannot write {path}: {error.strerror}") from None
        raise


def replace(path: Path, item: RevocationList) -> None:
    """Readers see the old file or the new one, whatever happens meanwhile."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".pqrig-") as folder:
            draft = Path(folder, path.name)
            _write(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o644), [item])
            draft.replace(path)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from None


def _write(descriptor: int, items: list[Item]) -> None:
    with os.fdopen(descriptor, "wb") as file:
        file.write("".join(map(_encode, items)).encode())
        file.flush()
        os.fsync(descriptor)


def _encode(item: Item) -> str:
    match item:
        case Identity():
            _check_loadable(item.key)
            body = _key_body(item.name, item.kem, item.key.scheme.name, item.key.to_bytes())
            remark = f"The private key of {item.name}. Never send this file to anyone."
        case PublicKeyFile(identity=owner):
            body = _key_body(owner.name, item.kem, owner.key.scheme.name, owner.key.to_bytes())
            remark = f"The public key of {owner.name}. `pqrig ca show` gives its fingerprint."
        case Certificate():
            body = item.to_bytes()
            remark = f"The certificate of {item.subject}, valid to {utc(item.not_after_s)}."
        case RevocationList():
            body = item.to_bytes()
            remark = f"Revocations by the key {fingerprint(digest_of(item.issuer))}."
    return armour.encode(KINDS[type(item)], body, remark)


def _check_loadable(key: SigningKey) -> None:
    try:
        _ = key.scheme.load_private_key(key.to_bytes()).public_key
    except Unsupported:
        raise Unsupported(
            f"a key file cannot hold {key.scheme.name}: its private key does not give back its"
            " public key. Choose another signature scheme"
        ) from None


def _key_body(name: str, kem: str, algorithm: str, key: bytes) -> bytes:
    writer = Writer().uint(_KEY_VERSION, 1).text(name, 1).text(kem, 1).text(algorithm, 1)
    return writer.block(key, 4).finish()


def _decode(kind: Kind, body: bytes) -> Item:
    if kind is Kind.CERTIFICATE:
        return Certificate.from_bytes(body)
    if kind is Kind.REVOCATION_LIST:
        return RevocationList.from_bytes(body)
    reader = Reader(body, f"the {kind.value}")
    read_version(reader, f"the {kind.value}", _KEY_VERSION)
    name, kem = reader.text(1), read_algorithm(reader)
    scheme, key = registry.signature(read_algorithm(reader)), reader.block(4)
    reader.finish()
    if kind is Kind.PRIVATE_KEY:
        return Identity(name, scheme.load_private_key(key), kem)
    return PublicKeyFile(PublicIdentity(name, scheme.load_public_key(key)), kem)
