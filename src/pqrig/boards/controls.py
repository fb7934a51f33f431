"""Jobs for the routines of native/firmware/core/control.c, which leak on purpose."""

from collections.abc import Callable

from pqrig.boards.jobs import Job

ENTRY = 255
COMPARE, COPY = ROUTINES = ("compare", "copy")  # in the order of their codes

_SECRET_BYTES = 32


def job(routine: str, is_zero: bool, draw: Callable[[int], bytes]) -> Job:
    """On a secret of zeros, or on one that is drawn."""
    zeros = bytes(_SECRET_BYTES)
    secret = zeros if is_zero else draw(_SECRET_BYTES)
    if routine == COMPARE:
        return Job(routine, (secret, zeros), bytes([len(secret) - len(secret.lstrip(b"\0"))]))
    nibbles = [nibble for byte in secret for nibble in divmod(byte, 16)]
    masks = (byte % 16 for byte in draw(len(nibbles)))
    shares = bytes(mask << 4 | mask ^ nibble for mask, nibble in zip(masks, nibbles, strict=True))
    return Job(routine, (secret, shares), secret + shares)
