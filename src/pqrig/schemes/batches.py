"""The batch calls of every backend: their checks, and a loop of single calls to do the work.

A backend with something better gives a subclass of `KemLoop` or `SignatureLoop` from its scheme's
`_batches`. The schemes import this module on first use, since it needs NumPy.
"""

import operator
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqrig.errors import (
    InvalidCiphertext,
    InvalidInput,
    InvalidKey,
    InvalidSignature,
    Unsupported,
    WrongType,
)
from pqrig.schemes.base import AnyScheme, BytesLike, Key
from pqrig.schemes.kems import Encapsulations, Kem, KemPrivateKey, KemPublicKey, KeyPairs
from pqrig.schemes.rows import MAX_ITEMS, Bytes, Rows, as_item, as_list, as_rows, stack
from pqrig.schemes.signatures import SignatureScheme, SigningKey, VerifyingKey, checked_context

MAX_THREADS = 256

Mask = NDArray[np.bool_]
# One key for all items, encoded keys, or key objects and encoded keys in any mixture.
VerifyingKeys = VerifyingKey | Rows | list[VerifyingKey | bytes]


class KemLoop:
    def __init__(self, kem: Kem) -> None:
        self._kem = kem

    def generate_many(self, n: int, seeds: Any, threads: int) -> KeyPairs:
        kem, n = self._kem, _number(n, "n", 0, MAX_ITEMS)
        seeds = _chosen(kem, seeds, "seeds", n, kem.sizes.seed)
        return KeyPairs(*self._generate(n, seeds, _threads(threads)))

    def encapsulate_many(
        self, key: KemPublicKey, n: int, randomness: Any, threads: int
    ) -> Encapsulations:
        kem, n = self._kem, _number(n, "n", 0, MAX_ITEMS)
        randomness = _chosen(kem, randomness, "randomness", n, kem.sizes.randomness)
        secrets, ciphertexts = self._encapsulate(key, n, randomness, _threads(threads))
        return Encapsulations(secrets, ciphertexts, np.ones(n, np.bool_))

    def encapsulate_each(self, public_keys: Any, randomness: Any, threads: int) -> Encapsulations:
        kem = self._kem
        keys = _public_keys(kem, public_keys)
        if isinstance(keys, list):
            keys = as_rows([key if type(key) is bytes else key.to_bytes() for key in keys], "keys")
        randomness = _chosen(kem, randomness, "randomness", len(keys), kem.sizes.randomness)
        secrets, ciphertexts, valid = self._encapsulate_each(keys, randomness, _threads(threads))
        if _randomise_invalid(secrets, valid):
            ciphertexts[~valid] = 0
        return Encapsulations(secrets, ciphertexts, valid)

    def decapsulate_many(self, key: KemPrivateKey, ciphertexts: Any, threads: int) -> Bytes:
        what, width = f"the {self._kem.name} ciphertexts", self._kem.sizes.ciphertext
        rows = as_rows(ciphertexts, what, width, InvalidCiphertext)
        secrets, valid = self._decapsulate(key, rows, _threads(threads))
        _randomise_invalid(secrets, valid)
        return secrets

    def _generate(self, n: int, seeds: Bytes | None, threads: int) -> tuple[Bytes, Bytes]:
        kem, public, private = self._kem, [], []
        for seed in _each(seeds, n):
            key = kem.generate() if seed is None else kem.from_seed(seed)
            public.append(key.public_key.to_bytes())
            private.append(key.to_bytes())
        if not kem._fixed_length_keys:
            return stack(public, None), stack(private, None)
        return stack(public, kem.sizes.public_key), stack(private, kem.sizes.private_key)

    def _encapsulate(
        self, key: KemPublicKey, n: int, randomness: Bytes | None, threads: int
    ) -> tuple[Bytes, Bytes]:
        return self._stacked([key.encapsulate(randomness=r) for r in _each(randomness, n)])

    def _encapsulate_each(
        self, keys: Rows, randomness: Bytes | None, threads: int
    ) -> tuple[Bytes, Bytes, Mask]:
        kem, valid = self._kem, np.zeros(len(keys), np.bool_)
        pairs = [(bytes(kem.sizes.secret), bytes(kem.sizes.ciphertext))] * len(keys)
        for i, (key, r) in enumerate(zip(keys, _each(randomness, len(keys)), strict=True)):
            with suppress(InvalidKey):
                pairs[i] = kem.load_public_key(key).encapsulate(randomness=r)
                valid[i] = True
        return *self._stacked(pairs), valid

    def _decapsulate(
        self, key: KemPrivateKey, ciphertexts: Rows, threads: int
    ) -> tuple[Bytes, Mask]:
        width, valid = self._kem.sizes.secret, np.zeros(len(ciphertexts), np.bool_)
        secrets = [bytes(width)] * len(ciphertexts)
        for i, ciphertext in enumerate(ciphertexts):
            with suppress(InvalidCiphertext):
                secrets[i] = key.decapsulate(ciphertext)
                valid[i] = True
        return stack(secrets, width), valid

    def _stacked(self, pairs: list[tuple[bytes, bytes]]) -> tuple[Bytes, Bytes]:
        sizes = self._kem.sizes
        secrets = stack([secret for secret, _ in pairs], sizes.secret)
        return secrets, stack([ciphertext for _, ciphertext in pairs], sizes.ciphertext)


class SignatureLoop:
    def __init__(self, scheme: SignatureScheme) -> None:
        self._scheme = scheme

    def sign_many(
        self, key: SigningKey, messages: Any, context: BytesLike, randomness: Any, threads: int
    ) -> NDArray[Any]:
        scheme, rows = self._scheme, as_rows(messages, "the messages")
        randomness = _chosen(scheme, randomness, "randomness", len(rows), scheme.sizes.randomness)
        context = checked_context(scheme, context)
        return self._sign(key, rows, context, randomness, _threads(threads))

    def verify_many(
        self, public_keys: Any, signatures: Any, messages: Any, context: BytesLike, threads: int
    ) -> Mask:
        scheme, threads = self._scheme, _threads(threads)
        width = scheme.sizes.signature if scheme.sizes.signature_is_fixed else None
        signed = as_rows(signatures, f"the {scheme.name} signatures", width)
        bodies, context = as_rows(messages, "the messages"), checked_context(scheme, context)
        _check_count(len(bodies), "messages", len(signed))
        keys: VerifyingKeys
        if _is_one_key(public_keys):
            key = _public_key(scheme, public_keys)
            keys = scheme.load_public_key(key) if type(key) is bytes else key
        else:
            keys = _public_keys(scheme, public_keys)
            _check_count(len(keys), "public keys", len(signed))
        return self._verify(keys, signed, bodies, context, threads)

    def _sign(
        self,
        key: SigningKey,
        messages: Rows,
        context: bytes,
        randomness: Bytes | None,
        threads: int,
    ) -> NDArray[Any]:
        sizes = self._scheme.sizes
        pairs = zip(messages, _each(randomness, len(messages)), strict=True)
        signatures = [key.sign(message, context, randomness=r) for message, r in pairs]
        return stack(signatures, sizes.signature if sizes.signature_is_fixed else None)

    def _verify(
        self, keys: VerifyingKeys, signatures: Rows, messages: Rows, context: bytes, threads: int
    ) -> Mask:
        valid = np.zeros(len(signatures), np.bool_)
        each = repeat(keys) if isinstance(keys, VerifyingKey) else keys
        for i, (key, signature, message) in enumerate(
            zip(each, signatures, messages, strict=False)
        ):
            with suppress(InvalidKey, InvalidSignature):
                loaded = self._scheme.load_public_key(key) if isinstance(key, bytes) else key
                loaded.verify(signature, message, context)
                valid[i] = True
        return valid


def _number(value: Any, name: str, least: int, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise WrongType(f"{name} must be a whole number, not {type(value).__name__}") from None
    if not least <= number <= most:
        raise InvalidInput(f"{name} must be from {least} to {most:,}, not {number:,}")
    return number


def _threads(value: Any) -> int:
    return _number(value, "threads", 1, MAX_THREADS)


def _check_count(count: int, what: str, signatures: int) -> None:
    if count != signatures:
        raise InvalidInput(f"there are {count} {what} for {signatures} signatures")


def _chosen(scheme: AnyScheme, given: Any, name: str, n: int, width: int | None) -> Bytes | None:
    """The caller's seeds or randomness, if any: a row for each item."""
    if given is None:
        return None
    if width is None:
        raise Unsupported(f"{scheme.name} on {scheme.backend} takes no {name}")
    table, fits = as_rows(given, f"the {scheme.name} {name}").of_width(width)
    if len(table) != n or not fits.all():
        raise InvalidInput(f"the {scheme.name} {name} must be {n} rows of {width} bytes")
    return table


def _each(table: Bytes | None, n: int) -> Iterable[bytes | None]:
    return repeat(None, n) if table is None else Rows(table)


def _is_one_key(keys: Any) -> bool:
    if isinstance(keys, np.ndarray):
        return keys.ndim == 1 and keys.dtype == np.uint8
    return isinstance(keys, Key | bytes | bytearray | memoryview)


def _public_key(scheme: AnyScheme, key: Any) -> Any:
    """The object, if it is a key on this backend; otherwise its encoding."""
    if not isinstance(key, Key):
        return as_item(key, "a public key")
    owner = key.scheme
    if key._is_private or owner.name != scheme.name:
        raise WrongType(f"expected a public key of {scheme.name}, not {key!r}")
    return (
        key if type(owner) is type(scheme) and owner.backend == scheme.backend else key.to_bytes()
    )


def _public_keys(scheme: AnyScheme, keys: Any) -> Rows | list[Any]:
    what = f"the {scheme.name} public keys"
    if not isinstance(keys, np.ndarray) or keys.dtype == object:
        keys = as_list(keys, what)
        if any(issubclass(kind, Key) for kind in set(map(type, keys))):
            return [_public_key(scheme, key) for key in keys]
    width = scheme.sizes.public_key if scheme._fixed_length_keys else None
    return as_rows(keys, what, width, InvalidKey)


def _randomise_invalid(secrets: Bytes, valid: Mask) -> bool:
    """A caller who overlooks a bad item then holds a secret that nobody shares or can guess."""
    invalid = len(valid) - np.count_nonzero(valid)
    if invalid:
        drawn = np.frombuffer(os.urandom(invalid * secrets.shape[1]), np.uint8)
        secrets[~valid] = drawn.reshape(invalid, -1)
    return bool(invalid)
