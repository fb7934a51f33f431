"""A vehicle's endpoint: a sender and, in some vehicles, a receiver that it works with."""

from collections.abc import Mapping
from dataclasses import dataclass

from pqrig.protocols.endpoint import Event, Peer, Transmit
from pqrig.protocols.v2v.receiver import Asked, Receiver
from pqrig.protocols.v2v.sender import Sender
from pqrig.schemes.base import BytesLike


@dataclass(frozen=True, slots=True)
class Sent(Event):
    """It comes ahead of the frames that it lists."""

    due_ns: int
    frames: list[bytes]
    certificate: list[bytes]
    wanted: bytes
    address: bytes


class Station:
    def __init__(self, sender: Sender) -> None:
        self.sender = sender
        self.receiver: Receiver | None = None
        self._output: list[Transmit | Event] = []

    def send(self, due_ns: int, motion: Mapping[str, float], payload_bytes: int) -> None:
        """The message is dated when it was due, however long it waited for the processor."""
        wanted = self.receiver.wanted(due_ns) if self.receiver else b""
        payload = self.sender.safety_message(due_ns, **motion).ljust(payload_bytes, b"\0")
        frames, certificate = self.sender.send(payload, due_ns, wanted)
        self._output.append(Sent(due_ns, frames, certificate, wanted, self.sender.address))
        self._output += map(Transmit, frames + certificate)

    def receive(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        if self.receiver:
            self.receiver.receive(data, peer, now_ns)

    def poll(self, now_ns: int) -> list[Transmit | Event]:
        output, self._output = self._output, []
        for event in self.receiver.poll(now_ns) if self.receiver else ():
            if isinstance(event, Asked):
                self.sender.answer(event.wanted)
            output.append(event)
        return output

    def deadline_ns(self) -> None:
        """Neither half has a timer."""
