"""An NB-IoT device and its server: datagrams, what they seal, and the device's stored state."""

from support.nbiot import Cell, only

import pqrig
from fuzz.rounds import ACCEPTED
from fuzz.targets.peers import changing, verdict
from pqrig.protocols.endpoint import SECOND_NS, Closed, Transmit
from pqrig.protocols.nbiot import memory
from pqrig.protocols.nbiot.events import Data
from pqrig.protocols.records import Aead

DATA = b"what was sent"


def conversation(mutator, folder):
    suite = mutator.among({"ecc": 3, "pqc": 2, "hybrid": 1})
    cell = Cell(suite, mutator.choice(("none", "psk", "certificate")), seed=mutator.random())
    try:
        for _ in range(2):  # the second is a resumption
            cell.device.connect(cell.now_ns)
            yield from mutator.among({_on_the_air: 1, _sealed: 3})(mutator, cell)
            if cell.device.is_open(cell.now_ns):
                cell.device.send(DATA, cell.now_ns)
                if mutator.one_in(2):
                    cell.device.close()
                yield from _on_the_air(mutator, cell)
        yield "stored state", _boot(mutator, cell)
    finally:
        cell.database.close()


def _deliver(cell, data, is_uplink):
    cell.deliver(data, is_uplink)
    return (cell.server if is_uplink else cell.device).poll(cell.now_ns)


def _on_the_air(mutator, cell):
    """Changed copies come before or after a datagram, which may itself be lost."""
    output, is_uplink = cell.device.poll(cell.now_ns), True
    for _ in range(12):
        sent, output = only(Transmit, output)[:32], []
        for datagram in sent:
            copies = [True] * mutator.below(4) + [False] * (not mutator.one_in(16))
            for is_changed in copies if mutator.one_in(4) else reversed(copies):
                data = mutator.binary(datagram.data) if is_changed else datagram.data
                output += (answer := _deliver(cell, data, is_uplink))
                if is_changed:
                    yield "datagram", verdict(answer)
        received = only(Data, output)
        assert {event.data for event in received} <= {DATA}
        if received and is_uplink and not only(Closed, output):
            cell.server.send(DATA, received[0].session_id, cell.now_ns)
            output += cell.server.poll(cell.now_ns)
        is_uplink = not is_uplink
        if not only(Transmit, output):
            if (deadline_ns := cell.device.deadline_ns()) is None:
                return
            cell.now_ns = max(cell.now_ns, deadline_ns)
            output, is_uplink = cell.device.poll(cell.now_ns), True


def _sealed(mutator, cell):
    with changing(Aead, "seal", 3, mutator, 2) as changed:
        output, is_uplink, seen = cell.device.poll(cell.now_ns), True, []
        while sent := only(Transmit, output):
            output = [item for each in sent for item in _deliver(cell, each.data, is_uplink)]
            seen, is_uplink = seen + output, not is_uplink
    if changed:
        yield "sealed", verdict(seen)


def _boot(mutator, cell):
    """Under true checksums. What boots must also connect, or say why not."""
    slots = cell.flash.slots
    chosen = mutator.choice((memory.STATE_SLOTS, [memory.CHAINS_SLOT]))
    changed = memory._wrap(mutator.binary(memory._unwrap(slots.get(chosen[0], b""))))
    slots.update(dict.fromkeys(chosen, changed))
    cell.now_ns += SECOND_NS
    try:
        cell.boot_device()
        cell.shake()
    except pqrig.Error as error:
        return type(error).__name__
    return ACCEPTED
