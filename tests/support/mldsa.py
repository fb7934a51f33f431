"""NIST's ML-DSA vectors, and keys and signatures at the edge of what is valid."""

import hashlib
import json
from typing import NamedTuple

import numpy as np

import pqrig
from support import needs

Q = 8380417
SECRETS_AT = 128  # after rho, K and tr


class Shape(NamedTuple):
    """FIPS 204, table 1."""

    k: int
    columns: int
    eta: int
    beta: int
    z_bits: int
    w1_values: int
    omega: int
    c_tilde_bytes: int

    @property
    def s_bits(self):
        return (2 * self.eta).bit_length()

    @property
    def gamma1(self):
        return 1 << (self.z_bits - 1)


SHAPES = {
    "ML-DSA-44": Shape(4, 4, 2, 78, 18, 44, 80, 32),
    "ML-DSA-65": Shape(6, 5, 4, 196, 20, 16, 55, 48),
    "ML-DSA-87": Shape(8, 7, 2, 120, 20, 16, 75, 64),
}


def acvp_cases(file, name):
    """The cases of one parameter set, each with its group's fields."""
    groups = json.loads(needs.data(f"vectors/{file}.json").read_text())["testGroups"]
    return [g | case for g in groups if g["parameterSet"] == name for case in g["tests"]]


def kat_cases(name, operation):
    text = needs.data(f"vectors/ml_dsa_{name[-2:]}_{operation}.acvp.kat").read_text()
    return [
        dict(map(str.strip, line.split("=")) for line in block.splitlines())
        for block in text.strip().split("\n\n")
    ]


def fields(case, *keys):
    return [bytes.fromhex(case[key]) for key in keys]


def accepts(public, signature, message, context=b""):
    try:
        public.verify(signature, message, context)
    except pqrig.InvalidSignature:
        return False
    return True


def with_secret_field(key, shape, index, field):
    shift = 8 * SECRETS_AT + index * shape.s_bits
    number = int.from_bytes(key, "little") & ~(((1 << shape.s_bits) - 1) << shift)
    return (number | field << shift).to_bytes(len(key), "little")


def hint(shape, positions, ends):
    return bytes(positions).ljust(shape.omega, b"\0") + bytes(ends + ends[-1:] * shape.k)[: shape.k]


def packed(values, bits):
    number = sum(int(value) << bits * i for i, value in enumerate(values))
    return number.to_bytes(len(values) * bits // 8, "little")


def matrix_entry(rho, row, column):
    """An entry of A as a ring element: algorithm 30, and the inverse NTT by its definition."""
    stream = hashlib.shake_128(rho + bytes([column, row])).digest(1200)
    candidates = (int.from_bytes(stream[i : i + 3], "little") % 2**23 for i in range(0, 1200, 3))
    entry = np.array([value for value in candidates if value < Q][:256])
    powers = np.array([pow(1753, -e, Q) for e in range(512)])
    roots = np.array([2 * int(f"{i:08b}"[::-1], 2) + 1 for i in range(256)])
    return powers[np.outer(np.arange(256), roots) % 512] @ entry % Q * pow(256, -1, Q) % Q


def signature_with_response(shape, public_key, message, column, value):
    """A signature whose z is `value` in one place and zero elsewhere, for a key with t1 = 0.

    With such a key the commitment is A z whatever the challenge, so only the bound can refuse it.
    """
    step = (Q - 1) // shape.w1_values
    w = np.concatenate([matrix_entry(public_key[:32], i, column) for i in range(shape.k)])
    w1 = (w * value % Q + step // 2 - 1) // step % shape.w1_values
    mu = hashlib.shake_256(hashlib.shake_256(public_key).digest(64) + b"\0\0" + message).digest(64)
    commitment = mu + packed(w1, (shape.w1_values - 1).bit_length())
    z = np.zeros(256 * shape.columns, dtype=int)
    z[256 * column] = value
    c_tilde = hashlib.shake_256(commitment).digest(shape.c_tilde_bytes)
    return c_tilde + packed(shape.gamma1 - z, shape.z_bits) + hint(shape, [], [0])
