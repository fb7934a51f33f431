"""Message types, and the header and framing that all handshake messages share."""

from enum import IntEnum

from pqrig.errors import Unsupported
from pqrig.protocols import fragments
from pqrig.protocols.endpoint import SECOND_NS, ProtocolError, Reason, to_ns
from pqrig.protocols.schedule import Domain
from pqrig.protocols.v2x.settings import Settings
from pqrig.wire import Reader

DOMAIN = Domain("pqrig v2x", 1)
HEADER_BYTES = 4
NONCE_BYTES = 16
TIME_BYTES = 8
COOKIE_BYTES = 16
_MILLISECOND_NS = SECOND_NS // 1000


class Kind(IntEnum):
    """The first byte of every frame."""

    CERTIFICATE = 1
    BEACON = 2
    M1 = 3
    M2 = 4
    R1 = 5
    R2 = 6
    HELLO = 7
    COOKIE = 8
    DATA = 16
    CLOSE = 17


_KINDS = {kind.value: kind for kind in Kind}


def kind_of(frame: bytes) -> Kind:
    if not frame or frame[0] not in _KINDS:
        raise ProtocolError(Reason.MALFORMED, "a frame is not of this protocol")
    return _KINDS[frame[0]]


def header(settings: Settings, kind: Kind) -> bytes:
    return bytes((DOMAIN.version, kind, settings.suite_code, 0))


def frames(settings: Settings, message: bytes) -> list[bytes]:
    return fragments.split(message[1], settings.suite_code, message, settings.frame_limit)


def reading(settings: Settings, kind: Kind, message: bytes) -> Reader:
    """A reader that stands after the header, which must be the expected one."""
    reader = Reader(message, kind.name)
    found = reader.raw(HEADER_BYTES)
    if found == header(settings, kind):
        return reader
    if found[0] != DOMAIN.version:
        complaint = f"the peer speaks version {found[0]}, and this end {DOMAIN.version}"
        raise ProtocolError(Reason.VERSION, complaint)
    if found[2] != settings.suite_code:
        complaint = f"the peer does not use {settings.suite}: both ends need the same KEMs"
        raise ProtocolError(Reason.SUITE, complaint)
    raise ProtocolError(Reason.MALFORMED, f"{kind.name} has a wrong type or unknown flags")


def timestamp(now_ns: int) -> bytes:
    return (now_ns // _MILLISECOND_NS).to_bytes(TIME_BYTES)


def check_fresh(settings: Settings, stamp: bytes, now_ns: int) -> None:
    ahead_ns = int.from_bytes(stamp) * _MILLISECOND_NS - now_ns
    if abs(ahead_ns) > to_ns(settings.timers.freshness_s):
        raise ProtocolError(
            Reason.STALE,
            f"a message is dated {ahead_ns / SECOND_NS:+.3f} s from now:"
            " it is a replay, or the clocks differ",
        )


def check_fits(what: str, size_bytes: int) -> None:
    if size_bytes > fragments.MAX_OBJECT_BYTES:
        raise Unsupported(
            f"{what} would have {size_bytes} bytes, and the limit is"
            f" {fragments.MAX_OBJECT_BYTES}: choose smaller schemes"
        )
