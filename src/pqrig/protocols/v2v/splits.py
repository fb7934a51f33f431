"""The three ways to cut a signed message into fragments, and how each is joined.

The object is the message and then its signature. `naive` and `structured` (Kim and Seo 2023)
repeat the message in every fragment, and need them all. `coded` cuts the object evenly and adds
parity. In a structured object, ML-DSA's hint moves ahead of its polynomials.
"""

from collections.abc import Mapping
from enum import IntEnum

from pqrig.protocols import fragments
from pqrig.protocols.fragments import Label
from pqrig.protocols.v2v import message
from pqrig.schemes.piecewise import Layout

MAX_FRAMES = 8  # of one message, parity included


class Split(IntEnum):
    """Each is a fragment's type, in which the upper four bits are the protocol's version."""

    NAIVE = 0x11
    STRUCTURED = 0x12
    CODED = 0x13


CERTIFICATE = 0x14
HYBRID = 0x08  # added to a split's type


def naive_pieces(signature: bytes, room: int) -> list[bytes]:
    return [signature[start : start + room] for start in range(0, len(signature), room)]


def structured_pieces(signature: bytes, room: int, layout: Layout | None) -> list[bytes]:
    """The first has the challenge and the hint. All but the last have equally many polynomials.

    Falcon's signature, which has no layout, is a salt and one polynomial: it cannot be cut.
    """
    if layout is None:
        return [signature]
    challenge, hint = signature[: layout.challenge_bytes], signature[-layout.hint_bytes :]
    each = max(1, (room - len(challenge) - len(hint)) // layout.response_bytes)
    pieces = naive_pieces(signature[len(challenge) : -len(hint)], each * layout.response_bytes)
    pieces[0] = challenge + hint + pieces[0]
    return pieces


def standard_order(structured: bytes, layout: Layout) -> bytes:
    """The signature as FIPS 204 writes it."""
    hint_at = layout.challenge_bytes
    responses_at = hint_at + layout.hint_bytes
    return structured[:hint_at] + structured[responses_at:] + structured[hint_at:responses_at]


def repeating(kind: int, scheme: int, repeated: bytes, pieces: list[bytes]) -> list[bytes]:
    shards = [repeated + piece for piece in pieces]
    return fragments.frame_shards(kind, scheme, repeated + b"".join(pieces), shards, len(shards))


def join_repeating(shards: Mapping[int, bytes], label: Label) -> bytes:
    """Empty, and so not the object, unless all repeat the same message."""
    parts = [shards[0]]
    repeated = parts[0][: message.length(parts[0], bool(label.type & HYBRID))]
    for position in range(1, label.needed):
        if not shards[position].startswith(repeated):
            return b""
        parts.append(shards[position][len(repeated) :])
    return b"".join(parts)
