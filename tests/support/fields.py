"""Polynomials as fields of equal width, lowest bit first, as FIPS 203 and 204 encode them."""

import numpy as np


def encode(f, bits):
    return np.packbits(f[:, None] >> np.arange(bits) & 1, bitorder="little").tobytes()


def fields(data, bits):
    """A row of bits for each field."""
    return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little").reshape(-1, bits)


def decode(data, bits):
    return fields(data, bits) @ (1 << np.arange(bits))
