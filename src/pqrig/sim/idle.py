"""What it takes to carry a few objects, one after another, over a link that nobody else uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from pqrig.errors import InvalidInput
from pqrig.protocols import fragments
from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.nbiot.datagrams import HEAD_BYTES
from pqrig.protocols.nbiot.settings import DEFAULT_DATAGRAM_BYTES, MAX_DATAGRAM_BYTES
from pqrig.protocols.v2v import dot2
from pqrig.protocols.v2v.framing import FRAME_LIMITS
from pqrig.protocols.v2v.splits import MAX_FRAMES
from pqrig.sim import radio
from pqrig.sim.clock import Clock
from pqrig.sim.link import Frame
from pqrig.sim.nbiot.cell import CLASSES, Cell
from pqrig.sim.nbiot.link import SERVER, NbiotLink

_COVERAGE = {"nbiot": 0, "nbiot-ce1": 1, "nbiot-ce2": 2}
NAMES = ("wave", *_COVERAGE)
_LEAST_FRAME_BYTES = 32
_MOST_FRAME_BYTES = 2**24


class Burst(NamedTuple):
    """The frames of one object, by their lengths."""

    frames: Sequence[int]
    is_uplink: bool


@dataclass(frozen=True, kw_only=True)
class IdleLink:
    name: str
    room_bytes: int  # of an object, in each frame
    framed_bytes: Callable[[int], int]  # of a frame that holds so much of an object
    time_s: Callable[[Sequence[Burst]], float]
    max_frames: int | None = None  # of one object

    def cut(self, size_bytes: int) -> list[int]:
        whole, rest = divmod(size_bytes, self.room_bytes)
        full = [self.framed_bytes(self.room_bytes)] * whole
        return [*full, self.framed_bytes(rest)] if rest else full


def named(name: str, frame_limit: int | None) -> IdleLink:
    """One of `NAMES`, with the framing of pqrig's own protocol for it."""
    if name == "wave":
        limit = _checked(frame_limit, FRAME_LIMITS[name], radio.MAX_PAYLOAD_BYTES, name)
        return IdleLink(
            name=name,
            room_bytes=dot2.unsecured_room(limit) - fragments.HEADER_BYTES,
            framed_bytes=lambda n: len(dot2.unsecured_frame(bytes(fragments.HEADER_BYTES + n))),
            time_s=_broadcast_s,
            max_frames=MAX_FRAMES,
        )
    cell = Cell(coverage=CLASSES[_COVERAGE[name]])
    limit = _checked(frame_limit, DEFAULT_DATAGRAM_BYTES, MAX_DATAGRAM_BYTES, name)
    return IdleLink(
        name=name,
        room_bytes=limit - HEAD_BYTES,
        framed_bytes=lambda n: cell.path.ip_bytes + HEAD_BYTES + n,
        time_s=partial(_from_waking_s, cell),
    )


def at_rate(name: str, rate_bit_s: float, frame_limit: int | None) -> IdleLink:
    """A link with no headers and no delay."""
    return IdleLink(
        name=name,
        room_bytes=_checked(frame_limit, _MOST_FRAME_BYTES, _MOST_FRAME_BYTES, name),
        framed_bytes=lambda n: n,
        time_s=lambda bursts: 8 * sum(sum(each.frames) for each in bursts) / rate_bit_s,
    )


def _checked(limit: int | None, default: int, most: int, name: str) -> int:
    if limit is not None and not _LEAST_FRAME_BYTES <= limit <= most:
        raise InvalidInput(
            f"a frame on {name} has {_LEAST_FRAME_BYTES} to {most:,} bytes, not {limit:,}"
        )
    return limit or default


def _broadcast_s(bursts: Sequence[Burst]) -> float:
    """Each frame waits for AIFS and the mean backoff."""
    settings = radio.Radio()
    category = radio.CATEGORIES[settings.category]
    wait_ns = radio.SIFS_NS + (category.aifsn + category.cw_min / 2) * settings.slot_ns
    sizes = (size for burst in bursts for size in burst.frames)
    return sum(wait_ns + settings.air_time_ns(size) for size in sizes) / SECOND_NS


def _from_waking_s(cell: Cell, bursts: Sequence[Burst]) -> float:
    """A sleeping device cannot be reached, so it asks for an object that starts at the server."""
    if not bursts[0].is_uplink:
        bursts = [Burst([cell.path.ip_bytes + HEAD_BYTES], is_uplink=True), *bursts]
    clock, waiting, arrivals_ns = Clock(0), list(bursts), list[int]()

    def send_next() -> None:
        if waiting and len(arrivals_ns) == link.counters.offered:
            frames, is_uplink = waiting.pop(0)
            ends = (1, SERVER) if is_uplink else (SERVER, 1)
            for size in frames:
                link.send(Frame(*ends, bytes(size - cell.path.ip_bytes)))

    def note(_frame: Frame, _receivers: object) -> None:
        arrivals_ns.append(clock.now_ns)
        send_next()

    link = NbiotLink(clock, cell, 1, note)
    send_next()
    clock.environment.run()
    return arrivals_ns[-1] / SECOND_NS
