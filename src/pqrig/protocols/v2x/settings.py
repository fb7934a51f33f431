"""What a roadside unit and its vehicles agree on beforehand."""

import hashlib
import math
from dataclasses import dataclass, fields
from functools import cached_property

from pqrig.errors import InvalidInput
from pqrig.protocols.fragments import MAX_OBJECT_BYTES, MIN_FRAME_BYTES
from pqrig.schemes.kems import Kem

DEFAULT_KEM = "ML-KEM-512+LightSaber"
DEFAULT_FRAME_LIMIT = 2000
_LONGEST_S = 86_400


@dataclass(frozen=True, kw_only=True)
class Timers:
    """docs/v2x-protocol.md works out why the defaults survive a loss of one frame in ten."""

    beacon_every_s: float = 0.5
    certificate_every_s: float = 1.0
    beacon_wait_s: float = 4.0  # a vehicle that has no usable beacon by then has failed
    epoch_s: float = 60.0
    overlap_s: float = 5.0  # how long a beacon stays valid once the next is on the air
    resend_after_s: tuple[float, ...] = (0.1, 0.2, 0.4)  # each counts from the last sending
    give_up_s: float = 1.0
    freshness_s: float = 1.0  # how far a timestamp may be from the receiver's clock
    ticket_s: float = 300.0  # from the full handshake
    session_s: float = 300.0

    def __post_init__(self) -> None:
        for each in fields(self):
            given = getattr(self, each.name)
            for value in given if isinstance(given, tuple) else (given,):
                if not 0.001 <= value <= _LONGEST_S:
                    raise InvalidInput(f"{each.name} is from 0.001 to {_LONGEST_S}, not {value:g}")

    @property
    def validity_s(self) -> int:
        """Of a beacon, whose dates are whole seconds."""
        return math.ceil(self.epoch_s + self.overlap_s)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`ephemeral` adds a key of that KEM to each full handshake, for forward secrecy at once.

    The signature schemes are those of the keys and certificates. Both ends need the same two KEMs;
    `frame_limit` bounds only what an end sends.
    """

    kem: Kem
    ephemeral: Kem | None = None
    frame_limit: int = DEFAULT_FRAME_LIMIT
    timers: Timers = Timers()

    def __post_init__(self) -> None:
        if not MIN_FRAME_BYTES <= self.frame_limit <= MAX_OBJECT_BYTES:
            raise InvalidInput(
                f"the frame limit is from {MIN_FRAME_BYTES} to {MAX_OBJECT_BYTES} bytes,"
                f" not {self.frame_limit}"
            )

    @cached_property
    def suite(self) -> str:
        return self.kem.name + (f" with ephemeral {self.ephemeral.name}" if self.ephemeral else "")

    @cached_property
    def suite_code(self) -> int:
        """A hint that makes a mismatch easy to name. The name itself is signed and hashed."""
        return hashlib.sha256(self.suite.encode()).digest()[0]
