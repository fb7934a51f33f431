"""How a sender's messages go on the air, and whether they fit."""

from dataclasses import dataclass
from numbers import Integral
from typing import Self

from pqrig.errors import InvalidInput, Unsupported, WrongType
from pqrig.protocols import fragments
from pqrig.protocols.v2v import dot2, message, splits, wsmp
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.splits import MAX_FRAMES, Split
from pqrig.schemes import piecewise
from pqrig.schemes.signatures import SignatureScheme

# Kim and Seo 2023, Table 2.
FRAME_LIMITS = {"wave": 2000, "c-v2x": 12_000, "c-v2x-basic": 400}
SPLITS = tuple(each.name.lower() for each in Split)
_LEAST_LIMIT = 128
# Falcon's padded lengths. Its longest signatures are so rare that it is better to sign again.
_FALCON_BYTES = {"Falcon-512": 666, "Falcon-1024": 1280}


def frame_limit_of(given: int | str) -> int:
    """A number of bytes, or a profile's name."""
    if isinstance(given, str):
        name = given.strip().lower()
        if not (name in FRAME_LIMITS or (name.isdecimal() and len(name) < 10)):
            known = ", ".join(FRAME_LIMITS)
            raise InvalidInput(f"a frame limit is {known} or a number of bytes, not {given!r}")
        given = FRAME_LIMITS.get(name) or int(name)
    elif not isinstance(given, Integral):
        raise WrongType(f"a frame limit is a name or a whole number of bytes, not {given!r}")
    if not _LEAST_LIMIT <= given <= wsmp.MAX_DATA_BYTES:
        raise InvalidInput(
            f"a frame limit is from {_LEAST_LIMIT} to {wsmp.MAX_DATA_BYTES} bytes, not {given}"
        )
    return int(given)


def check_scheme(name: str) -> None:
    if name != ECDSA and name not in message.SCHEME_CODES:
        known = ", ".join([*message.SCHEME_CODES, ECDSA])
        raise Unsupported(f"safety messages are signed with {known}, not with {name}")


@dataclass(frozen=True, kw_only=True)
class Framing:
    """`frame_limit` covers the whole WSMP packet. Only a coded split has `parity` frames."""

    split: Split = Split.CODED
    parity: int = 1
    frame_limit: int = FRAME_LIMITS["wave"]

    @classmethod
    def of(cls, split: str, parity: int, frame_limit: int | str) -> Self:
        """From options as users give them."""
        if (name := str(split).strip().lower()) not in SPLITS:
            raise InvalidInput(f"the splits are {', '.join(SPLITS)}, not {split!r}")
        if not isinstance(parity, int) or not 0 <= parity < MAX_FRAMES:
            raise InvalidInput(f"parity is from 0 to {MAX_FRAMES - 1} frames, not {parity!r}")
        limit = frame_limit_of(frame_limit)
        return cls(split=Split[name.upper()], parity=parity, frame_limit=limit)


class Cutter:
    """Makes the fragments of one scheme's messages, with payloads of one length.

    It raises unless the longest such message fits, so that no sender fails by chance later.
    `carrier_bytes` is, in hybrid mode, the length of the ECDSA certificate. No signature may be
    longer than `signature_bytes`.
    """

    def __init__(
        self, framing: Framing, scheme: SignatureScheme, payload_bytes: int, carrier_bytes: int = 0
    ) -> None:
        self._split, self._parity = framing.split, framing.parity
        self._type = framing.split | (splits.HYBRID if carrier_bytes else 0)
        self._code, self._layout = message.SCHEME_CODES[scheme.name], piecewise.layout(scheme.name)
        if carrier_bytes:
            self._room = dot2.signed_room(framing.frame_limit, payload_bytes, carrier_bytes)
        else:
            self._room = dot2.unsecured_room(framing.frame_limit)
        longest = message.MAX_HEAD_BYTES + (0 if carrier_bytes else payload_bytes)
        self.signature_bytes = _FALCON_BYTES.get(scheme.name, scheme.sizes.signature)
        self._longest = longest, self.signature_bytes
        if cause := self._misfit(*self._longest):
            raise InvalidInput(
                f"{'hybrid ' * bool(carrier_bytes)}{scheme.name} with the"
                f" {framing.split.name.lower()} split and a payload of {payload_bytes} bytes does"
                f" not fit the frame limit of {framing.frame_limit} bytes: {cause}"
            )

    def cut(self, sent: bytes, signature: bytes) -> list[bytes]:
        if self._split is Split.CODED:
            data = sent + signature
            return fragments.split(self._type, self._code, data, self._room, self._parity)
        pieces = self._pieces(signature, self._room - fragments.HEADER_BYTES - len(sent))
        return splits.repeating(self._type, self._code, sent, pieces)

    def spare_bytes(self) -> int:
        """How much room every frame leaves unused. A message that is cut may fill one."""
        return max(0, self._room - fragments.HEADER_BYTES - sum(self._longest))

    def _pieces(self, signature: bytes, room: int) -> list[bytes]:
        if self._split is Split.NAIVE:
            return splits.naive_pieces(signature, room)
        return splits.structured_pieces(signature, room, self._layout)

    def _misfit(self, message_bytes: int, signature_bytes: int) -> str:
        room = self._room - fragments.HEADER_BYTES
        is_coded = self._split is Split.CODED
        if self._room < fragments.MIN_FRAME_BYTES or not (is_coded or room > message_bytes):
            return "a frame has no room left for the signature"
        if is_coded:
            count = -(-(message_bytes + signature_bytes) // room) + self._parity
        else:
            pieces = self._pieces(bytes(signature_bytes), room - message_bytes)
            if (over := message_bytes + len(pieces[0]) - room) > 0:
                return f"a frame with one whole polynomial is {over} bytes too long"
            count = len(pieces)
        if count > MAX_FRAMES:
            return f"it needs {count} frames, and a message has at most {MAX_FRAMES}"
        return ""
