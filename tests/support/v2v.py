"""Senders and a receiver of safety messages, in memory."""

import random

import pqrig
from pqrig.protocols.endpoint import Dropped
from pqrig.protocols.fragments import Fragment
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.v2v import dot2
from pqrig.protocols.v2v.framing import Framing
from pqrig.protocols.v2v.receiver import Verified
from pqrig.protocols.v2v.sender import Sender
from pqrig.sim.clock import START_NS
from pqrig.sim.v2v.credentials import Fleet
from support import needs

MS = 1_000_000
PAYLOAD = bytes(range(40))


class Road:
    """The receiver holds the sender's certificates unless `introduce` is false."""

    def __init__(
        self,
        signature="ML-DSA-44",
        split="coded",
        *,
        parity=1,
        limit="wave",
        hybrid=False,
        introduce=True,
        seed=1,
        schemes=pqrig.signature,
    ):
        if hybrid or signature == "ECDSA-P256":
            needs.extra("pycrate_asn1dir", name="v2x")
        self.randomness = Randomness(random.Random(seed).randbytes)
        self.fleet = Fleet(signature, hybrid, schemes, self.randomness)
        self.framing = Framing.of(split, parity, limit)
        self.pseudonym = self.fleet.issue()
        self.sender = Sender(self.pseudonym, self.framing, self.randomness)
        self.receiver = self.fleet.receiver()
        self.now_ns = START_NS
        if introduce:
            assert payloads(self.hear(self.everything())) == [PAYLOAD]

    def send(self, payload=PAYLOAD, wanted=b"", sender=None):
        self.now_ns += 100 * MS
        return (sender or self.sender).send(payload, self.now_ns, wanted)

    def frames(self, payload=PAYLOAD, sender=None):
        return self.send(payload, sender=sender)[0]

    def everything(self, payload=PAYLOAD, sender=None):
        frames, certificate = self.send(payload, sender=sender)
        return frames + certificate

    def another_sender(self):
        return Sender(self.fleet.issue(), self.framing, self.randomness)

    def hear(self, frames, source="car", receiver=None):
        receiver, events = receiver or self.receiver, []
        for frame in frames:
            receiver.receive(frame, source, self.now_ns)
            events += receiver.poll(self.now_ns)
        return events


def payloads(events):
    return [event.payload for event in events if isinstance(event, Verified)]


def reasons(events):
    return [event.reason for event in events if isinstance(event, Dropped)]


def fragment_of(frame):
    return Fragment.read_uneven(dot2.read_frame(frame))


def flipped(data, index):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)
