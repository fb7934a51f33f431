"""The secure channel: flights and records changed on the line, and by a peer that has the keys."""

import functools
import random
from dataclasses import replace

from support.channel import both, certify, ends, person, settle

from fuzz.targets.peers import changing, verdict
from pqrig.protocols.certificates import Role
from pqrig.protocols.channel.directions import Direction, RecordType
from pqrig.protocols.channel.machine import State
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.trust import Trust

MODES = {"psk": 4, "hybrid": 3, "hybrid-hmac": 1, "standalone": 1, "certified": 2, "mismatched": 1}
DATA = b"what was sent"


@functools.cache
def _settings(mode):
    if mode == "mismatched":  # the server answers with an alert
        return both()[0], both(kem="LightSaber")[1]
    if mode != "certified":
        return both(mode=mode)
    root = person("root")
    trust = Trust([certify(root, root, Role.AUTHORITY)])
    return [
        replace(s, trust=trust, identity=replace(s.identity, chain=(certify(root, s.identity),)))
        for s in both()
    ]


def conversation(mutator, folder):
    """The first refusal ends a channel, so each input needs a conversation of its own."""
    randomness = Randomness(random.Random(mutator.random()).randbytes)
    pair = ends(*(replace(s, randomness=randomness) for s in _settings(mutator.among(MODES))))
    yield from mutator.among({_flight: 6, _record: 1, _sealed: 1})(mutator, *pair)


def _flight(mutator, client, server):
    chosen, changed = mutator.among({0: 5, 1: 3, 2: 2, 3: 1}), []

    def tamper(index, frame):
        if index != chosen:
            return frame
        if mutator.one_in(8):
            new = mutator.binary(frame)
        else:
            flight = mutator.binary(frame[4:])
            new = len(flight).to_bytes(4) + flight
        changed.append(not new.startswith(frame) and not frame.startswith(new))
        return new

    settle(client, server, tamper)
    if changed:
        assert not (changed[0] and client.opened and server.opened)
        yield "flight", verdict((server, client)[chosen % 2].events)


def _record(mutator, *pair):
    sender, receiver = mutator.sample(settle(*pair), 2)
    if sender.opened:
        data = mutator.binary(b"".join(sender.send(DATA, DATA).take()))
        cut = mutator.below(len(data))
        receiver.give(data[:cut], data[cut:])
        assert set(receiver.received) <= {DATA}
        yield "record", verdict(receiver.events)


def _sealed(mutator, *pair):
    """Control records out of turn, and the flights of a rekey."""
    sender, receiver = mutator.sample(settle(*pair), 2)
    if sender.channel.state is not State.OPEN:
        return
    if mutator.one_in(2):
        for _ in range(1 + mutator.below(3)):
            body = mutator.choice((b"", mutator.binary(mutator.choice(sender.sent)[4:])))
            sender.channel._send_control(mutator.choice(list(RecordType)[1:]), body)
        settle(*pair)
    else:
        sender.channel.rekey()
        with changing(Direction, "seal", 2, mutator, 2) as changed:
            settle(*pair)
        if not changed:
            return
    yield "sealed", verdict(receiver.events + sender.events)
