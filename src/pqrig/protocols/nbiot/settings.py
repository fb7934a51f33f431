"""What a device and its server agree on beforehand, and the device's timers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import TypeVar

from pqrig.errors import InvalidInput, UnknownName
from pqrig.protocols.nbiot.events import Flow
from pqrig.protocols.schedule import Domain
from pqrig.schemes import registry
from pqrig.schemes.kems import Kem

DOMAIN = Domain("pqrig nbiot", 1)
DEFAULT_DATAGRAM_BYTES = 512
MIN_DATAGRAM_BYTES = 128  # so that the longest flight needs fewer than 256
MAX_DATAGRAM_BYTES = 1472
SESSION_S = 86_400
TICKET_S = 7 * 86_400  # from the last signed handshake

_Choice = TypeVar("_Choice")


@dataclass(frozen=True)
class Suite:
    """Every KEM's secret is needed, and a chain and a signature in every signature scheme."""

    name: str
    code: int
    kems: tuple[str, ...]
    signatures: tuple[str, ...]


SUITES = {
    suite.name: suite
    for suite in (
        Suite("ecc", 1, ("X25519",), ("Ed25519",)),
        Suite("pqc", 2, ("ML-KEM-512",), ("ML-DSA-44",)),
        Suite("hybrid", 3, ("X25519", "ML-KEM-512"), ("Ed25519", "ML-DSA-44")),
    )
}


class Authentication(IntEnum):
    """What a device proves itself with. A server always shows certificates."""

    NONE = 0
    PSK = 1
    CERTIFICATE = 2


def suite_named(name: str) -> Suite:
    return _named(name, SUITES, "suite")


def authentication_named(name: str) -> Authentication:
    return _named(name, {each.name.lower(): each for each in Authentication}, "authentication")


def flow_named(name: str) -> Flow:
    return _named(name, {each.value: each for each in Flow}, "handshake")


def _named(name: str, choices: Mapping[str, _Choice], what: str) -> _Choice:
    if (key := str(name).strip().lower()) not in choices:
        raise UnknownName(f"no {what} is called {name!r}; choose from {', '.join(choices)}")
    return choices[key]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Both ends need the same suite and authentication. `datagram_bytes` bounds what one sends.

    Without `fresh_shares` a device resumes by its ticket alone, and a server allows that.
    `validates_addresses` makes a server challenge a hello that has no binder.
    """

    suite: Suite
    authentication: Authentication = Authentication.NONE
    datagram_bytes: int = DEFAULT_DATAGRAM_BYTES
    fresh_shares: bool = True
    validates_addresses: bool = True
    kems: Callable[[str], Kem] = registry.kem

    def __post_init__(self) -> None:
        size = self.datagram_bytes
        if not isinstance(size, int) or not MIN_DATAGRAM_BYTES <= size <= MAX_DATAGRAM_BYTES:
            raise InvalidInput(
                f"a datagram has {MIN_DATAGRAM_BYTES} to {MAX_DATAGRAM_BYTES} bytes, not {size!r}"
            )

    @property
    def codes(self) -> bytes:
        return bytes([self.suite.code, self.authentication])


@dataclass(frozen=True, kw_only=True)
class Timers:
    """Only the device has timers. The server answers, and so never wakes a sleeping radio."""

    timeout_s: float  # of silence, before a poll; it doubles
    longest_timeout_s: float
    gap_s: float  # for stragglers, once the end of a burst has arrived
    deadline_s: float
    uplink_bytes_per_s: float  # a timeout starts when the device's own burst should have left
    tries: int = 8  # polls in a row that go unanswered

    def __post_init__(self) -> None:
        for each in fields(self):
            if not 0 < (value := getattr(self, each.name)) < math.inf:
                raise InvalidInput(f"{each.name} must be above zero and finite, not {value:g}")


# By coverage class.
TIMERS = (
    Timers(timeout_s=4, longest_timeout_s=60, gap_s=0.5, deadline_s=900, uplink_bytes_per_s=1000),
    Timers(timeout_s=16, longest_timeout_s=240, gap_s=2, deadline_s=3600, uplink_bytes_per_s=80),
    Timers(timeout_s=80, longest_timeout_s=1200, gap_s=10, deadline_s=18_000, uplink_bytes_per_s=4),
)


def timers_of(coverage: int) -> Timers:
    if not isinstance(coverage, int) or not 0 <= coverage < len(TIMERS):
        raise InvalidInput(f"the coverage class is 0, 1 or 2, not {coverage!r}")
    return TIMERS[coverage]
