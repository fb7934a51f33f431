"""A receiver of safety messages: WSMP, IEEE 1609.2, fragments, certificates and J2735."""

import functools

from support.v2v import MS, Road, payloads
from support.v2v_formats import PAYLOAD

from fuzz.rounds import outcome
from fuzz.targets.peers import changing, verdict
from pqrig.protocols import fragments
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.v2v import bsm, splits
from pqrig.protocols.v2v.sender import Sender

# Scheme, split and whether ECDSA signs too. Its ASN.1 is slow.
FORMS = {
    ("ML-DSA-44", "coded", False): 4,
    ("ML-DSA-44", "naive", False): 2,
    ("ML-DSA-44", "structured", False): 4,
    ("Falcon-512", "coded", False): 2,
    ("ECDSA-P256", "coded", False): 3,
    ("ML-DSA-44", "structured", True): 1,
    ("Falcon-512", "coded", True): 1,
}


@functools.cache
def road_of(form):
    signature, split, hybrid = form
    return Road(signature, split, hybrid=hybrid, introduce=False)


def messages(mutator, folder):
    road = road_of(mutator.among(FORMS))
    sender = Sender(road.pseudonym, road.framing, Randomness(mutator.randbytes))
    receiver, now_ns = road.fleet.receiver(), road.now_ns

    def hear(frames):
        events = road.hear(frames, receiver=receiver)
        assert set(payloads(events)) <= {PAYLOAD}
        return verdict(events)

    for _ in range(3):
        now_ns += MS
        with (
            changing(fragments, "split", 2, mutator, 2) as coded,
            changing(splits, "repeating", 2, mutator, 2) as repeated,
        ):
            try:
                if mutator.one_in(4):
                    sender.change(road.pseudonym)  # which cuts its certificate again
                own, certificate = sender.send(PAYLOAD, now_ns, mutator.choice((b"", bytes(8))))
            except fragments.InvalidInput:  # the change left nothing to send
                return
        frames = own + certificate
        if mutator.one_in(2):
            mutator.shuffle(frames)
        if coded or repeated:
            yield "message", hear(frames)
            continue
        for frame in frames:
            for _ in range(2):
                yield "frame", hear([mutator.binary(frame)])
            hear([frame])
    yield "J2735", outcome(bsm.decode, mutator.binary(PAYLOAD))
