"""A roadside unit that opens waiting requests together says what one that takes each would."""

from collections import Counter

import pytest
from support.v2x import Road, frames, only, reasons, settings

import pqrig
from pqrig.protocols.certificates import Role
from pqrig.protocols.endpoint import Reason
from pqrig.protocols.v2x.events import Agreed


def rush(queues, kem):
    """What the unit puts out when all these vehicles' requests come before it is polled."""
    road = Road(settings(kem), queues=queues)
    honest = [road.pki.identity(f"car{i}", Role.VEHICLE) for i in range(4)]
    forger = road.pki.identity("forger", Role.VEHICLE)
    vehicles, requests = {}, {}
    for peer, identity in enumerate([None, *honest[:2], forger, None, *honest[2:], None]):
        road.obu = vehicles[peer] = road.new_obu(identity=identity)
        with pytest.MonkeyPatch.context() as patch:
            if identity is forger:
                patch.setattr(road.randomness, "sign", lambda _, text: honest[0].key.sign(text))
            requests[peer] = road.request()
    for peer, request in [*requests.items(), ("replayer", requests[1]), (2, requests[2])]:
        for frame in request:
            road.rsu.receive(frame, peer, road.now_ns)
    output = road.rsu.poll(road.now_ns)
    for peer, vehicle in vehicles.items():
        road.obu = vehicle
        replies = frames([item for item in output if item.peer == peer])
        assert bool(only(Agreed, road.to_obu(replies))) == (peer != 3)
    agreed = {event.peer: event.identity and event.identity.name for event in only(Agreed, output)}
    return agreed, Counter(reasons(output)), len(frames(output))


@pytest.mark.parametrize("kem", ["LightSaber", "X25519+ML-KEM-512"])
def test_a_rush_of_requests_is_opened_in_batches_with_the_same_outcome(kem, monkeypatch):
    sizes = []
    for owner, name in (
        (pqrig.KemPrivateKey, "decapsulate_many"),
        (pqrig.SignatureScheme, "verify_many"),
    ):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner,
            name,
            lambda self, *given, real=real: sizes.append(len(given[0])) or real(self, *given),
        )
    singly = rush(False, kem)
    assert sizes == []
    assert rush(True, kem) == singly
    assert sizes == [8, 5]
    assert singly[0] == {0: None, 1: "car0", 2: "car1", 4: None, 5: "car2", 6: "car3", 7: None}
    assert singly[1].keys() == {Reason.BAD_SIGNATURE, Reason.REPLAYED}
