"""The least time that an operation's Keccak permutations can take, whatever the rest costs.

The counts follow from FIPS 203 and 204 and Saber's specification, for a 32-byte message and the
usual number of blocks in each rejection sampler.
"""

from typing import NamedTuple

from pqrig.schemes.kems import KemSizes
from pqrig.schemes.signatures import SignatureSizes

_RATE, _SHAKE128_RATE = 136, 168
_MLKEM = {"ML-KEM-512": (2, 2), "ML-KEM-768": (3, 1), "ML-KEM-1024": (4, 1)}  # k, blocks for eta1
_SABER = {"LightSaber": (2, 10), "Saber": (3, 8), "FireSaber": (4, 6)}  # l, mu
# k, l, the mean blocks of a secret polynomial, the bits of w1, and the mean number of attempts.
_MLDSA = {
    "ML-DSA-44": (4, 4, 1.5, 6, 4.25),
    "ML-DSA-65": (6, 5, 2, 4, 5.1),
    "ML-DSA-87": (8, 7, 1.5, 4, 3.85),
}


class Permutations(NamedTuple):
    total: float
    serial: float  # in the longest chain, where each needs the one before
    sliceable: float = 0  # those of the total that make ML-DSA's matrix

    def least_s(self, one_s: float, each_of_many_s: float, sliced_s: float, batch: int) -> float:
        """For one item, from a permutation's time: alone, in a full set of ways, and sliced."""
        all_s = (self.total - self.sliceable) * each_of_many_s + self.sliceable * sliced_s
        return max(self.serial * one_s / batch, all_s)


def permutations(
    name: str, sizes: KemSizes | SignatureSizes, operation: str, is_fresh: bool
) -> Permutations | None:
    """None for a scheme whose time is not mostly Keccak's."""
    key_hash = _absorbed(sizes.public_key)
    if isinstance(sizes, KemSizes):
        count = _mlkem if name in _MLKEM else _saber
        return count(name, key_hash, sizes.ciphertext, operation, is_fresh)
    return _mldsa(name, key_hash, operation, is_fresh) if name in _MLDSA else None


def _absorbed(length: int) -> int:
    return length // _RATE + 1


def _mlkem(name: str, key_hash: int, ciphertext: int, operation: str, fresh: bool) -> Permutations:
    k, wide = _MLKEM[name]
    loading, encrypting = (key_hash + 3 * k * k) * fresh, 1 + k * wide + k + 1
    if operation == "keygen":
        return Permutations(1 + 2 * k * wide + loading, 1 + 3 + key_hash)
    if operation == "encaps":
        return Permutations(loading + encrypting, key_hash * fresh + 1 + wide)
    rejection = _absorbed(32 + ciphertext)
    return Permutations(loading + encrypting + rejection, max(key_hash * fresh, rejection))


def _saber(name: str, key_hash: int, ciphertext: int, operation: str, fresh: bool) -> Permutations:
    rank, mu = _SABER[name]
    matrix, noise = (-(-32 * bits // _SHAKE128_RATE) for bits in (13 * rank * rank, mu * rank))
    loading, ending = (key_hash + matrix) * fresh, _absorbed(ciphertext) + 1
    if operation == "keygen":
        return Permutations(1 + noise + loading, 1 + matrix + key_hash)
    if operation == "encaps":
        serial = max(matrix * fresh, max(key_hash * fresh, 1) + 1 + noise) + ending
        return Permutations(loading + 2 + noise + ending, serial)
    return Permutations(loading + 1 + noise + ending, max(matrix * fresh + 1, ending))


def _mldsa(name: str, key_hash: int, operation: str, fresh: bool) -> Permutations:
    rows, columns, secret, w1_bits, attempts = _MLDSA[name]
    matrix, commitment = 5 * rows * columns * fresh, _absorbed(64 + 32 * w1_bits * rows)
    if operation == "keygen":
        total = 1 + (rows + columns) * secret + matrix + key_hash
        return Permutations(total, 1 + 5 + key_hash, matrix)
    if operation == "sign":  # attempts do not depend on each other
        total = matrix + 2 + attempts * (5 * columns + commitment + 1)
        return Permutations(total, 8 + commitment, matrix)
    serial = key_hash * fresh + 1 + commitment
    return Permutations(matrix + serial + 1, serial, matrix)
