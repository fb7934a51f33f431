"""First messages that wait at the roadside unit, to be opened together in batch calls."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from pqrig.errors import InvalidInput
from pqrig.protocols.endpoint import Peer, ProtocolError
from pqrig.protocols.identity import PublicIdentity
from pqrig.protocols.v2x.announcer import Epoch
from pqrig.protocols.v2x.handshake import M1, Claim, FindVehicle, Halfway

FEWEST_FOR_A_BATCH = 4  # below this, a batch call's overhead outweighs its gain

Opened = tuple[Halfway, PublicIdentity | None] | ProtocolError | InvalidInput
T = TypeVar("T")


class Waiting(NamedTuple):
    """It has passed every cheap check."""

    request_id: bytes
    m1: M1
    epoch: Epoch
    find: FindVehicle | None
    peer: Peer
    arrived_ns: int


def open_all(queue: Sequence[Waiting]) -> list[Opened]:
    """For each, what `M1.open` gives or raises."""
    if len(queue) < FEWEST_FOR_A_BATCH:
        return list(map(_open, queue))
    opened: dict[int, Opened] = {}
    claims: dict[int, Claim] = {}
    for group in _grouped(range(len(queue)), lambda i: id(queue[i].epoch)):
        epoch = queue[group[0]].epoch
        secrets = epoch.key.decapsulate_many([queue[i].m1.ciphertext for i in group])
        for i, shared in zip(group, secrets, strict=True):
            request_id, m1, _, find, *_ = queue[i]
            try:
                halfway, claim = m1.unseal(request_id, epoch.offer, shared.tobytes(), find)
            except (ProtocolError, InvalidInput) as error:
                opened[i] = error
                continue
            opened[i] = halfway, claim.vehicle if claim else None
            if claim:
                claims[i] = claim
    for group in _grouped(claims, lambda i: claims[i].vehicle.key.scheme.name):
        vehicles, signatures, messages = zip(*(claims[i] for i in group), strict=True)
        keys = [vehicle.key for vehicle in vehicles]
        valid = keys[0].scheme.verify_many(keys, signatures, messages)
        opened |= {i: claims[i].refusal() for i, ok in zip(group, valid, strict=True) if not ok}
    return [opened[i] for i in range(len(queue))]


def _open(each: Waiting) -> Opened:
    try:
        return each.m1.open(each.request_id, each.epoch.offer, each.epoch.key, each.find)
    except (ProtocolError, InvalidInput) as error:
        return error


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> Iterable[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups.values()
