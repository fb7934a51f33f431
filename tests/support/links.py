"""Drives either 802.11p link, ours or ns-3's, with frames at given times."""

from contextlib import closing
from types import SimpleNamespace

import pqrig
from pqrig.protocols.endpoint import to_ns
from pqrig.sim import ns3
from pqrig.sim.clock import Clock
from pqrig.sim.disturbances import Bursts, Interference, SafetyTraffic
from pqrig.sim.mobility import Parked
from pqrig.sim.radio import Radio
from support import needs


def require_ns3():
    try:
        ns3.library()
    except pqrig.Unavailable as error:
        needs.missing(str(error))


def on_a_line(*xs):
    return Parked([(x, 0) for x in xs])


def play(
    kind, mobility, sends=(), *, seconds=1, seed=1, loss=0, jamming=0, safety_bytes=0, **radio
):
    """`sends` has pairs of time and frame. With `safety_bytes`, all also broadcast at 10 Hz."""
    clock, heard, nodes = Clock(seed), [], range(len(mobility.entries_s))

    def hear(frame, receivers):
        heard.extend(SimpleNamespace(at_ns=clock.now_ns, frame=frame, by=by) for by in receivers)

    bursts = Bursts(jamming, 0.02, clock.random("jamming")) if jamming else None
    with closing(kind(clock, mobility, hear, Radio(**radio), Interference(loss, bursts))) as link:
        for time_s, frame in sends:
            clock.call_at(to_ns(time_s), link.send, frame)
        if safety_bytes:
            traffic = SafetyTraffic(clock, link, 10, safety_bytes)
            for node in nodes:
                traffic.start(node)
        clock.run(to_ns(seconds))
        busy_ns = [link.busy_ns(node) for node in nodes]
    return SimpleNamespace(heard=heard, busy_ns=busy_ns, **vars(link.counters))
