"""One case of the V2V simulation."""

import functools
import random
from collections.abc import Mapping
from dataclasses import dataclass

from pqrig.errors import InvalidInput
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.v2v import bsm
from pqrig.protocols.v2v.dot2_signatures import SCHEME as ECDSA
from pqrig.protocols.v2v.framing import FRAME_LIMITS, Framing, check_scheme
from pqrig.protocols.v2v.message import MAX_PAYLOAD_BYTES
from pqrig.protocols.v2v.sender import Sender
from pqrig.schemes import registry
from pqrig.sim import radio
from pqrig.sim.limits import check_options
from pqrig.sim.v2v.credentials import Fleet

UNSPLIT = "none"  # ECDSA's messages are always one frame
_MAX_CHANCES = 20_000_000
_LIMITS: Mapping[str, tuple[float, float]] = {
    "vehicles": (2, 2000),
    "receivers": (1, 2000),
    "loss": (0, 1),
    "duration_s": (0.1, 3600),
    "message_hz": (1, 50),
    "payload_bytes": (bsm.BYTES, MAX_PAYLOAD_BYTES),
    "change_every_s": (1, 86_400),
    "area_m": (1, 100_000),
    "range_m": (1, 15_000),
}


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """The first `receivers` vehicles verify. By default all are within range of each other."""

    signature: str = "ML-DSA-44"
    split: str = "coded"
    parity: int = 1
    hybrid: bool = False
    frame_limit: int = FRAME_LIMITS["wave"]
    payload_bytes: int = bsm.BYTES
    loss: float = 0.0
    vehicles: int = 10
    receivers: int = 5
    duration_s: float = 10.0
    message_hz: float = 10.0
    change_every_s: float = 300.0
    area_m: float = 300.0
    range_m: float = 500.0
    rate_mbit_s: float = 6.0
    category: str = "BE"

    def __post_init__(self) -> None:
        check_scheme(self.signature)
        check_options(self, _LIMITS, {})
        messages = self.vehicles * self.duration_s * self.message_hz
        if (count := messages * min(self.receivers, self.vehicles)) > _MAX_CHANCES:
            raise InvalidInput(
                f"messages times receivers is at most {_MAX_CHANCES:,}, not {count:,.0f}"
            )
        self.radio()
        _check_fit(self.signature, self.hybrid, self.framing(), self.payload_bytes)

    def framing(self) -> Framing:
        is_whole = self.signature == ECDSA and self.split == UNSPLIT
        return Framing.of(Scenario.split if is_whole else self.split, self.parity, self.frame_limit)

    def radio(self) -> radio.Radio:
        chosen = radio.Radio(rate_mbit_s=self.rate_mbit_s, category=self.category)
        return chosen.reaching(self.range_m)


@functools.lru_cache(256)
def _check_fit(signature: str, hybrid: bool, framing: Framing, payload_bytes: int) -> None:
    """A frame limit above the radio's is of use only if no frame is in fact longer."""
    fleet = Fleet(signature, hybrid, registry.signature, Randomness(random.Random(0).randbytes))
    sender = Sender(fleet.issue(), framing)
    if (longest := sender.longest_frame(payload_bytes)) > radio.MAX_PAYLOAD_BYTES:
        raise InvalidInput(
            f"under a frame limit of {framing.frame_limit} bytes {signature} has frames of up to"
            f" {longest}, and the simulated 802.11p radio has a limit of {radio.MAX_PAYLOAD_BYTES}"
        )
