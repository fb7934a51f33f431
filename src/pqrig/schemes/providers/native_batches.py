"""Batches on our own kernels: one C call each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqrig.schemes.batches import KemLoop, Mask, SignatureLoop, VerifyingKeys
from pqrig.schemes.rows import Bytes, Rows, as_rows, stack
from pqrig.schemes.signatures import context_prefix

_NO_KEYS = Rows(np.empty((0, 0), np.uint8))


def _table(count: int, width: int) -> Bytes:
    return np.empty((count, width), np.uint8)


class KemBatches(KemLoop):
    _kem: Any

    def _generate(self, n: int, seeds: Bytes | None, threads: int) -> tuple[Bytes, Bytes]:
        sizes = self._kem.sizes
        public, private = _table(n, sizes.public_key), _table(n, sizes.private_key)
        self._kem._kernels.generate_many(n, threads, public, private, seeds)
        return public, private

    def _encapsulate(
        self, key: Any, n: int, randomness: Bytes | None, threads: int
    ) -> tuple[Bytes, Bytes]:
        sizes = self._kem.sizes
        out = _table(n, sizes.secret), _table(n, sizes.ciphertext)
        self._kem._kernels.encapsulate_many(n, threads, None, *out, key._load(), None, randomness)
        return out

    def _encapsulate_each(
        self, keys: Rows, randomness: Bytes | None, threads: int
    ) -> tuple[Bytes, Bytes, Mask]:
        sizes, n = self._kem.sizes, len(keys)
        table, fits = keys.of_width(sizes.public_key)
        statuses, out = (
            np.empty(n, np.uint8),
            (_table(n, sizes.secret), _table(n, sizes.ciphertext)),
        )
        self._kem._kernels.encapsulate_many(n, threads, statuses, *out, None, table, randomness)
        return *out, fits & (statuses == 0)

    def _decapsulate(self, key: Any, ciphertexts: Rows, threads: int) -> tuple[Bytes, Mask]:
        sizes, n = self._kem.sizes, len(ciphertexts)
        table, fits = ciphertexts.of_width(sizes.ciphertext)
        secrets = _table(n, sizes.secret)
        self._kem._kernels.decapsulate_many(n, threads, secrets, key._load(), table)
        return secrets, fits


class SignatureBatches(SignatureLoop):
    _scheme: Any

    def _sign(
        self, key: Any, messages: Rows, context: bytes, randomness: Bytes | None, threads: int
    ) -> NDArray[Any]:
        sizes, n = self._scheme.sizes, len(messages)
        table, lengths = _table(n, sizes.signature), np.empty(n, np.uintp)
        prefix = context_prefix(sizes, context)
        kernels = self._scheme._kernels
        kernels.sign_many(n, threads, table, lengths, key._load(), prefix, messages, randomness)
        if sizes.signature_is_fixed:
            return table
        return stack([row[:end].tobytes() for row, end in zip(table, lengths, strict=True)], None)

    def _verify(
        self, keys: VerifyingKeys, signatures: Rows, messages: Rows, context: bytes, threads: int
    ) -> Mask:
        given: Any = keys
        if isinstance(keys, Rows):
            loaded, encoded = None, keys
        elif isinstance(keys, list):
            loaded = [None if type(key) is bytes else key._load() for key in given]
            encoded = _NO_KEYS
            if bytes in map(type, keys):
                encoded = as_rows([key if type(key) is bytes else b"" for key in keys], "keys")
        else:
            loaded, encoded = given._load(), _NO_KEYS
        statuses = np.empty(len(signatures), np.uint8)
        prefix = context_prefix(self._scheme.sizes, context)
        self._scheme._kernels.verify_many(
            len(signatures), threads, statuses, loaded, encoded, signatures, prefix, messages
        )
        valid: Mask = statuses == 0
        return valid
