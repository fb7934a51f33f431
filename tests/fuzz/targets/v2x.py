"""A roadside unit and a vehicle, with changed frames and messages ahead of each true one."""

import functools

from support.v2x import Road, frames, only, settings

from fuzz.targets.peers import changing, verdict
from pqrig.protocols import fragments
from pqrig.protocols.endpoint import Received
from pqrig.protocols.records import Aead
from pqrig.protocols.v2x import obu, rsu
from pqrig.protocols.v2x.beacons import FIXED_BYTES, _signed
from pqrig.protocols.v2x.messages import Kind

DATA = b"what was sent"
SUITES = {("ML-KEM-512", None): 3, ("ML-KEM-512", "ML-KEM-512"): 1, ("X25519", "X25519"): 1}


@functools.cache
def _settings(suite, frame_limit):
    return settings(*suite, frame_limit=frame_limit)


def conversation(mutator, folder):
    chosen = _settings(mutator.among(SUITES), mutator.choice((1400, 2000, 16_000)))
    road = Road(chosen, seed=mutator.random(), queues=mutator.one_in(2))
    identity = road.pki.vehicle if mutator.one_in(2) else None
    asks = mutator.one_in(8)  # a changed cookie ends such a conversation
    road.obu = road.new_obu(identity=identity, ask=["rsu"] * asks)
    if not asks:
        yield from _deliver(mutator, road, road.to_obu, road.announcement)
    for _ in range(2):  # the second is a resumption
        road.obu.connect(road.now_ns)
        with changing(Aead, "seal", 3, mutator, 3) as changed:  # what M1 holds
            sent = frames(road.obu.poll(road.now_ns))
        if changed:
            yield "sealed", verdict(output := road.to_rsu(sent))
            road.to_obu(frames(output))
        else:
            yield from _exchange(mutator, road, sent)
        if road.obu.state is obu.State.OPEN:
            yield from _exchange(mutator, road, road.record(DATA))
            if road.rsu.state("car", road.now_ns) is rsu.State.OPEN:
                road.rsu.send(DATA, "car", road.now_ns)
                road.rsu.close("car", road.now_ns)
                yield from _deliver(mutator, road, road.to_obu, frames(road.wait(0)))


def _exchange(mutator, road, sent):
    answer = yield from _deliver(mutator, road, road.to_rsu, sent)
    yield from _deliver(mutator, road, road.to_obu, answer)


def _deliver(mutator, road, deliver, sent):
    output = []
    for frame in sent[:8]:
        output += (answer := deliver([mutator.binary(frame)]))
        yield "frame", verdict(answer)
    for label, message in _messages(sent):
        for _ in range(3):
            data = mutator.binary(message) or b"\0"
            if label.type == Kind.BEACON and mutator.one_in(2):
                body = data[: FIXED_BYTES + road.settings.kem.sizes.public_key]
                data = body + road.randomness.sign(road.pki.rsu.key, _signed(road.settings, body))
            data = data[: fragments.MAX_OBJECT_BYTES]
            cut = fragments.split(label.type, label.scheme, data, 2000, mutator.below(2))
            if label.type == Kind.M1 and mutator.one_in(4):  # a queue opens the two together
                other = message[:-1] + mutator.randbytes(1)
                for frame in fragments.split(label.type, label.scheme, other, 2000):
                    road.rsu.receive(frame, "other", road.now_ns)
            output += (answer := deliver(cut[len(cut) > 2 and mutator.one_in(4) :]))
            yield "message", verdict(answer)
    output += deliver(sent)
    assert {event.data for event in only(Received, output)} <= {DATA}
    return list(dict.fromkeys(frames(output)))[:16]


def _messages(sent):
    reassembler, found = fragments.Reassembler(), {}
    for frame in sent:
        if frame[0] < Kind.DATA:
            fragment = fragments.Fragment.read(frame)
            if message := reassembler.add(fragment, None, 0, 1):
                found[fragment.label.type] = fragment.label, message
    return found.values()
