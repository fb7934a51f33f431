"""Verifies an ML-DSA signature piece by piece, in the order of arrival.

A signature is the challenge's seed, the polynomials of the response z, and then the hint.
"""

from typing import NamedTuple

from pqrig.schemes.binding import Piecewise
from pqrig.schemes.providers import native
from pqrig.schemes.signatures import VerifyingKey

__all__ = ["Layout", "Piecewise", "layout", "start"]


class Layout(NamedTuple):
    challenge_bytes: int
    response_bytes: int  # of each
    responses: int
    hint_bytes: int


# FIPS 204, table 1 and algorithm 26.
_LAYOUTS = {
    "ML-DSA-44": Layout(32, 576, 4, 84),
    "ML-DSA-65": Layout(48, 640, 5, 61),
    "ML-DSA-87": Layout(64, 640, 7, 83),
}


def layout(name: str) -> Layout | None:
    """None for any other scheme than ML-DSA."""
    return _LAYOUTS.get(name)


def start(key: VerifyingKey) -> Piecewise | None:
    """For one signature with an empty context. None unless it is an ML-DSA key on our kernels."""
    return native.start_piecewise(key)
