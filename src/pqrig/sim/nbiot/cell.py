"""The parameters of a Release 13 cell. docs/nbiot.md says which are checked and which assumed.

Times are in subframes, which last a millisecond.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

MILLISECOND_NS = 1_000_000

# TS 36.213, Tables 16.4.1.5.1-1 and 16.5.1.2-2: the bits of a transport block, by I_TBS and by its
# subframes or resource units. Only the rows that a class uses are here.
_UNITS = (1, 2, 3, 4, 5, 6, 8, 10)
_BLOCK_BITS: Mapping[int, tuple[int, ...]] = {
    4: (56, 120, 208, 256, 328, 408, 552, 680),
    5: (72, 144, 224, 328, 424, 504, 680, 872),
    6: (88, 176, 256, 392, 504, 600, 808, 1000),
    10: (144, 328, 504, 680, 872, 1000),
    12: (208, 440, 680, 1000),
}
_MOST_DOWNLINK_BITS, _MOST_UPLINK_BITS = 680, 1000
_UNIT_MS = {12: 1, 1: 8}  # by tones, TS 36.101 Table A.2.4-1
_PREAMBLE_MS = 6.4
_LONGEST_TIMER_MS = 10_240

UPLINK_REPETITIONS = (1, 2, 4, 8, 16, 32, 64, 128)
DOWNLINK_REPETITIONS = (*UPLINK_REPETITIONS, 192, 256, 384, 512, 768, 1024, 1536, 2048)
TONES = 12
PREAMBLES = 12
PREAMBLE_ATTEMPTS = 10
BLOCK_HEADER_BYTES = 4  # MAC and RLC
MSG3_BYTES = 11
TURNAROUND_MS = 3  # from the end of a transmission until the device listens again
CORE_DELAY_MS = 25  # each way, between the base station and the server or the core network
INACTIVITY_MS, ACTIVE_TIME_MS, PAGING_CYCLE_MS = 20_000, 20_000, 2560
SYSTEM_INFORMATION_MS = 2560


class Block(NamedTuple):
    size_bytes: int
    length_ms: int  # on the air, with its repetitions


@dataclass(frozen=True)
class Format:
    """How one direction's blocks are coded. The downlink always fills the carrier."""

    row: int  # I_TBS
    repetitions: int
    tones: int = TONES

    def block(self, wanted_bytes: int, *, is_uplink: bool) -> Block:
        """The shortest that holds so many bytes, or else the largest."""
        most = _MOST_UPLINK_BITS if is_uplink else _MOST_DOWNLINK_BITS
        sizes = _BLOCK_BITS[self.row]
        bits = min(size for size in sizes if size >= min(8 * wanted_bytes, most))
        return Block(bits // 8, _UNITS[sizes.index(bits)] * _UNIT_MS[self.tones] * self.repetitions)


@dataclass(frozen=True)
class Occasions:
    """When the devices of one class may send preambles."""

    period_ms: int
    start_ms: int
    repetitions: int

    @property
    def length_ms(self) -> int:
        return math.ceil(_PREAMBLE_MS * self.repetitions)

    def first_from(self, time_ms: int) -> int:
        return time_ms + (self.start_ms - time_ms) % self.period_ms


@dataclass(frozen=True, kw_only=True)
class Coverage:
    occasions: Occasions
    search_subframes: int  # Rmax
    search_factor: float  # G
    response_periods: int
    grant_repetitions: int
    ack_repetitions: int
    downlink: Format
    uplink: Format
    single_tone: Format  # of Msg3, and of all that a device without multi-tone support sends
    synchronising_ms: int

    @property
    def search_period_ms(self) -> int:
        return round(self.search_subframes * self.search_factor)

    @property
    def response_window_ms(self) -> int:
        return min(self.response_periods * self.search_period_ms, _LONGEST_TIMER_MS)

    @property
    def contention_timer_ms(self) -> int:
        return min(32 * self.search_period_ms, _LONGEST_TIMER_MS)


CLASSES = (
    Coverage(
        occasions=Occasions(period_ms=320, start_ms=8, repetitions=1),
        search_subframes=8,
        search_factor=2,
        response_periods=10,
        grant_repetitions=1,
        ack_repetitions=1,
        downlink=Format(row=10, repetitions=1),
        uplink=Format(row=12, repetitions=1),
        single_tone=Format(row=10, repetitions=1, tones=1),
        synchronising_ms=200,
    ),
    Coverage(
        occasions=Occasions(period_ms=640, start_ms=64, repetitions=8),
        search_subframes=64,
        search_factor=1.5,
        response_periods=8,
        grant_repetitions=8,
        ack_repetitions=8,
        downlink=Format(row=4, repetitions=2),
        uplink=Format(row=6, repetitions=4, tones=1),
        single_tone=Format(row=6, repetitions=4, tones=1),
        synchronising_ms=400,
    ),
    Coverage(
        occasions=Occasions(period_ms=2560, start_ms=1024, repetitions=32),
        search_subframes=512,
        search_factor=4,
        response_periods=8,
        grant_repetitions=128,
        ack_repetitions=64,
        downlink=Format(row=5, repetitions=32),
        uplink=Format(row=6, repetitions=32, tones=1),
        single_tone=Format(row=6, repetitions=32, tones=1),
        synchronising_ms=1500,
    ),
)


@dataclass(frozen=True, kw_only=True)
class Path:
    """How datagrams travel, and the bytes of the messages that set that up."""

    ip_bytes: int  # IPv4 and UDP
    packet_bytes: int  # PDCP, or the NAS and RRC messages around a datagram
    setup_bytes: int  # Msg4, down
    complete_bytes: int  # Msg5, up, which shares its block with data
    attach: tuple[tuple[int, int], ...]  # after Msg5: what the network sends, and the answer


ATTACH_REQUEST_BYTES = 90
_AUTHENTICATION, _NAS_SECURITY, _AS_SECURITY = (40, 20), (20, 20), (8, 8)
_CAPABILITIES, _ACCEPT = (4, 20), (110, 20)
_CONTROL_ATTACH = (_AUTHENTICATION, _NAS_SECURITY, _CAPABILITIES, _ACCEPT)
_USER_ATTACH = (_AUTHENTICATION, _NAS_SECURITY, _AS_SECURITY, _CAPABILITIES, _ACCEPT)
RELEASE_BYTES = 8

PATHS: Mapping[str, Path] = {
    "user": Path(
        ip_bytes=28, packet_bytes=1, setup_bytes=20, complete_bytes=8, attach=_USER_ATTACH
    ),
    "control": Path(
        ip_bytes=28, packet_bytes=14, setup_bytes=24, complete_bytes=12, attach=_CONTROL_ATTACH
    ),
    "non-ip": Path(
        ip_bytes=0, packet_bytes=14, setup_bytes=24, complete_bytes=12, attach=_CONTROL_ATTACH
    ),
}


@dataclass(frozen=True, kw_only=True)
class Cell:
    """All its devices are of one class. Only an anchor carrier has broadcasts and preambles."""

    coverage: Coverage = CLASSES[0]
    path: Path = PATHS["user"]
    block_errors: float = 0.0
    loss: float = 0.0  # of datagrams, between the base station and the server
    is_anchor: bool = True
