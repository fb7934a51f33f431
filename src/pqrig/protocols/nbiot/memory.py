"""What a device keeps through sleep and power loss. docs/nbiot-protocol.md gives the format."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

from pqrig.errors import StorageError
from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.nbiot.hello import COUNTER_BYTES, HANDLE_BYTES, PSK_BYTES
from pqrig.protocols.nbiot.proofs import HINT_BYTES, Chains, chains_from_bytes, chains_to_bytes
from pqrig.wire import Reader, Writer

FORMAT_VERSION = 1
STATE_SLOTS = ("state-a", "state-b")
CHAINS_SLOT = "chains"
RESERVED_COUNTERS = 64
_CHECKSUM_BYTES = 16
_TIME_BYTES = 5


class Flash:
    """Named slots, here in RAM. A write that is cut short may leave anything in its own slot."""

    def __init__(self) -> None:
        self.slots: dict[str, bytes] = {}
        self.writes = self.written_bytes = 0

    def read(self, slot: str) -> bytes:
        return self.slots.get(slot, b"")

    def write(self, slot: str, data: bytes) -> None:
        """It returns once the data would survive a power cut."""
        self.slots[slot] = data
        self.writes += 1
        self.written_bytes += len(data)


@dataclass(frozen=True, kw_only=True)
class State:
    generation: int = 0
    handle: bytes
    psk: bytes = field(repr=False)
    ceiling: int = 1  # no counter from here on has been used
    floor_s: int  # the date is known to be at least this
    server: bytes = bytes(HINT_BYTES)  # the hint of the chains that the rest belongs to
    server_counter: int = 0
    ticket_codes: bytes = bytes(2)  # the ticket's suite and authentication
    ticket_until_s: int = 0
    ticket: bytes = field(default=b"", repr=False)

    def to_bytes(self) -> bytes:
        writer = Writer().uint(self.generation, 8).raw(self.handle).raw(self.psk)
        writer.uint(self.ceiling, COUNTER_BYTES).uint(self.floor_s, _TIME_BYTES)
        writer.raw(self.server).uint(self.server_counter, COUNTER_BYTES).raw(self.ticket_codes)
        writer.uint(self.ticket_until_s, _TIME_BYTES).raw(self.ticket.ljust(PSK_BYTES, b"\0"))
        return writer.finish()

    @classmethod
    def from_bytes(cls, data: bytes) -> "State":
        reader = Reader(data, "the device's state")
        state = cls(
            generation=reader.uint(8),
            handle=reader.raw(HANDLE_BYTES),
            psk=reader.raw(PSK_BYTES),
            ceiling=reader.uint(COUNTER_BYTES),
            floor_s=reader.uint(_TIME_BYTES),
            server=reader.raw(HINT_BYTES),
            server_counter=reader.uint(COUNTER_BYTES),
            ticket_codes=reader.raw(2),
            ticket_until_s=reader.uint(_TIME_BYTES),
            ticket=secret if any(secret := reader.raw(PSK_BYTES)) else b"",
        )
        reader.finish()
        return state


def provision(flash: Flash, handle: bytes, psk: bytes, now_ns: int) -> None:
    """A new device's first state, from its enrolment."""
    state = State(handle=handle, psk=psk, floor_s=now_ns // SECOND_NS)
    for slot in STATE_SLOTS:
        flash.write(slot, _wrap(state.to_bytes()))


def is_provisioned(flash: Flash) -> bool:
    return any(_unwrap(flash.read(slot)) for slot in STATE_SLOTS)


class Memory:
    """Making one is a boot. Each change goes to both slots, the worse one first, before it counts.

    So a cut during a write leaves one good slot, and losing either later rolls nothing back.
    """

    def __init__(self, flash: Flash) -> None:
        self._flash = flash
        bodies = {slot: _unwrap(flash.read(slot)) for slot in STATE_SLOTS}
        states = {slot: State.from_bytes(body) for slot, body in bodies.items() if body}
        if not states:
            raise StorageError(
                "both copies of the device's state are missing or damaged: enrol it again"
            )
        self._slots = sorted(STATE_SLOTS, key=lambda s: states[s].generation if s in states else -1)
        self.state = states[self._slots[-1]]
        self.chains = chains_from_bytes(_unwrap(flash.read(CHAINS_SLOT)))
        self._next_counter = self.state.ceiling

    def take_counter(self) -> int:
        counter = self._next_counter
        if counter >= self.state.ceiling:
            if (counter + RESERVED_COUNTERS) >> 8 * COUNTER_BYTES:
                raise StorageError("the device has used all its counters: enrol it again")
            self.save(ceiling=counter + RESERVED_COUNTERS)
        self._next_counter += 1
        return counter

    def save(self, **changes: Any) -> None:
        state = replace(self.state, generation=self.state.generation + 1, **changes)
        for _ in STATE_SLOTS:
            self._flash.write(self._slots[0], _wrap(state.to_bytes()))
            self._slots.reverse()  # the worse one stays first, even if the next write fails
        self.state = state

    def save_chains(self, chains: Chains) -> None:
        """One copy is enough, since losing it only costs a full handshake."""
        if chains != self.chains:
            self._flash.write(CHAINS_SLOT, _wrap(chains_to_bytes(chains)))
            self.chains = chains


def _wrap(body: bytes) -> bytes:
    content = bytes([FORMAT_VERSION]) + body
    return content + hashlib.sha256(content).digest()[:_CHECKSUM_BYTES]


def _unwrap(data: bytes) -> bytes:
    """Nothing, if the slot is damaged."""
    content, checksum = data[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
    if not content or hashlib.sha256(content).digest()[:_CHECKSUM_BYTES] != checksum:
        return b""
    if content[0] != FORMAT_VERSION:
        raise StorageError(
            f"the device's state has format version {content[0]};"
            f" this pqrig reads version {FORMAT_VERSION}"
        )
    return content[1:]
