"""The rates that module makers publish, and what the link gives when it is kept busy."""

from dataclasses import replace
from typing import NamedTuple

from pqrig.protocols.endpoint import SECOND_NS
from pqrig.sim.clock import Clock
from pqrig.sim.link import Frame
from pqrig.sim.nbiot.cell import BLOCK_HEADER_BYTES, CLASSES, Cell
from pqrig.sim.nbiot.link import SERVER, NbiotLink

_DATAGRAMS, _DATAGRAM_BYTES = 60, 512


class Published(NamedTuple):
    rate_bit_s: float
    is_uplink: bool
    cell: Cell


_GOOD = CLASSES[0]
# They are peak rates: of one device, without errors, on a carrier with nothing else on it.
PUBLISHED = {
    "down, densest search space": Published(
        26_150, False, Cell(coverage=replace(_GOOD, search_factor=1.5), is_anchor=False)
    ),
    "down": Published(21_250, False, Cell(is_anchor=False)),
    "up, 12 tones": Published(62_500, True, Cell(is_anchor=False)),
    "up, 1 tone": Published(
        15_625, True, Cell(coverage=replace(_GOOD, uplink=_GOOD.single_tone), is_anchor=False)
    ),
}


def sustained_bit_s(cell: Cell, *, is_uplink: bool) -> float:
    """Of transport blocks, from the times at which one device's datagrams arrive."""
    clock, arrivals_ns = Clock(0), list[int]()

    def note(frame: Frame, _receivers: object) -> None:
        if frame.data:
            arrivals_ns.append(clock.now_ns)
        else:
            for _ in range(_DATAGRAMS):
                ends = (1, SERVER) if is_uplink else (SERVER, 1)
                link.send(Frame(*ends, bytes(_DATAGRAM_BYTES)))

    link = NbiotLink(clock, cell, 1, note)
    link.send(Frame(1, SERVER, b""))
    clock.environment.run()
    coding = cell.coverage.uplink if is_uplink else cell.coverage.downlink
    block_bytes = coding.block(_DATAGRAM_BYTES, is_uplink=is_uplink).size_bytes
    packet_bytes = _DATAGRAM_BYTES + cell.path.ip_bytes + cell.path.packet_bytes
    blocks = (len(arrivals_ns) - 1) * packet_bytes / (block_bytes - BLOCK_HEADER_BYTES)
    return 8 * block_bytes * blocks * SECOND_NS / (arrivals_ns[-1] - arrivals_ns[0])
