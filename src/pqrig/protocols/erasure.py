"""A systematic Reed-Solomon erasure code over GF(2^8), with the polynomial 0x11D.

Parity comes from the Cauchy matrix 1 / (x + y), with x = 255 - row and y = column. Scaling its rows
and columns keeps every square part invertible, and makes the first row and column all ones: one
parity shard is then a plain XOR, and the parity of a single shard is a copy.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

_POWERS = [1]
while len(_POWERS) < 255:
    _POWERS.append(_POWERS[-1] << 1 ^ 0x11D * (_POWERS[-1] >> 7))
_LOGS = {power: log for log, power in enumerate(_POWERS)}


def parity(shards: Sequence[bytes], count: int) -> list[bytes]:
    """`count` more shards. All are equally long, and there are at most 256 together."""
    return [_sum(zip(_row(row, len(shards)), shards, strict=True)) for row in range(count)]


def recover(shards: Mapping[int, bytes], needed: int) -> list[bytes]:
    """The original shards, from any `needed` by position. Parity follows the originals."""
    lost = [position for position in range(needed) if position not in shards]
    if not lost:
        return [shards[position] for position in range(needed)]
    # An equation is the factors of the lost shards, and then the sum that they make up.
    equations = []
    for position, shard in shards.items():
        if position >= needed:
            row = _row(position - needed, needed)
            known = [(row[i], each) for i, each in shards.items() if i < needed]
            equations.append(bytes([row[i] for i in lost]) + _sum([(1, shard), *known]))
    # Gauss-Jordan. No pivot is zero, as no square part of the matrix is singular.
    for i in range(len(lost)):
        pivot = _scaled(_POWERS[-_LOGS[equations[i][i]]], equations[i])
        equations = [
            pivot if i == j else _sum([(1, each), (each[i], pivot)])
            for j, each in enumerate(equations)
        ]
    found = {position: each[len(lost) :] for position, each in zip(lost, equations, strict=True)}
    return [found.get(position) or shards[position] for position in range(needed)]


@cache
def _row(row: int, columns: int) -> bytes:
    x = 255 - row
    logs = (_LOGS[x] + _LOGS[255 ^ y] - _LOGS[255] - _LOGS[x ^ y] for y in range(columns))
    return bytes(_POWERS[log % 255] for log in logs)


@cache
def _products(factor: int) -> bytes:
    return bytes(
        factor and each and _POWERS[(_LOGS[factor] + _LOGS[each]) % 255] for each in range(256)
    )


def _scaled(factor: int, shard: bytes) -> bytes:
    return shard if factor == 1 else shard.translate(_products(factor))


def _sum(terms: Iterable[tuple[int, bytes]]) -> bytes:
    total = 0
    for factor, shard in terms:
        total ^= int.from_bytes(_scaled(factor, shard))
    return total.to_bytes(len(shard))
