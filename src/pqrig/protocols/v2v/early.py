"""Starts to verify a structured ML-DSA signature while its other fragments are on the way."""

from pqrig.protocols.fragments import Label
from pqrig.schemes.piecewise import Layout, Piecewise


class EarlyVerifier:
    """Any fragment may be forged. So the work counts only if the object that came out of
    reassembly has exactly the bytes that went in, each at the place where it was taken to be.
    """

    __slots__ = ("_layout", "_missing", "_pieces", "_signed", "_state", "label")

    def __init__(self, state: Piecewise, layout: Layout, label: Label, signed: bytes) -> None:
        self._state, self._layout, self.label, self._signed = state, layout, label, signed
        self._missing = (1 << layout.responses) - 1  # a bit for each polynomial
        self._pieces: list[tuple[int, bytes]] = []
        state.message(signed)

    def add(self, position: int, piece: bytes) -> None:
        """A piece that is repeated, or is not whole polynomials, is ignored."""
        challenge_bytes, response_bytes, responses, hint_bytes = self._layout
        lead_bytes = challenge_bytes + hint_bytes
        polynomials = piece if position else piece[lead_bytes:]
        count, spare = divmod(len(polynomials), response_bytes)
        first = responses - count if position == self.label.needed - 1 else position * count
        if spare or not count or first < 0 or bool(first) != bool(position):
            return
        bits = (1 << count) - 1 << first
        if bits & ~self._missing:
            return
        self._missing ^= bits
        self._pieces.append((position and lead_bytes + first * response_bytes, piece))
        if not position:
            self._state.challenge(piece[:challenge_bytes], piece[challenge_bytes:lead_bytes])
        self._state.responses(first, polynomials)

    def verdict(self, signed: bytes, structured: bytes) -> bool | None:
        """None if the work was done on something else, and the signature must be verified whole."""
        if self._missing or signed != self._signed:
            return None
        total = 0
        for offset, piece in self._pieces:
            if not structured.startswith(piece, offset):
                return None
            total += len(piece)
        return self._state.finish() if total == len(structured) else None
