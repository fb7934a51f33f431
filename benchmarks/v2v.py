"""Safety messages against their targets: CPU time, the simulator's speed, and a flood's memory.

    python benchmarks/v2v.py

A message is both ends together, in memory, from the payload to the verified event. One in five
has a certificate, which slows the ECDSA baseline most, so those are left out of every figure.
"""

import random
import resource
import statistics
import struct
import sys
import time

from interleave import verdict

import pqrig
from pqrig.protocols import fragments
from pqrig.protocols.randomness import SYSTEM
from pqrig.protocols.v2v import dot2, message
from pqrig.protocols.v2v.framing import SPLITS, Framing
from pqrig.protocols.v2v.receiver import Verified
from pqrig.protocols.v2v.sender import CERTIFICATE_EVERY, Sender
from pqrig.sim.clock import START_NS
from pqrig.sim.v2v.credentials import Fleet
from pqrig.studies.v2v_bench import Exchange

CAP_MIB = 32  # docs/v2v-protocol.md, "Memory"
FLOOD = 1_000_000


def cpu_seconds(calls, rounds=61, cycles=10):
    """Each call's CPU time: the median of its batches, which take turns with the others'."""
    times = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            total_s = 0
            for _ in range(cycles):
                started_s = time.thread_time()
                for _ in range(CERTIFICATE_EVERY - 1):
                    call()
                total_s += time.thread_time() - started_s
                call()
            times[name].append(total_s / cycles / (CERTIFICATE_EVERY - 1))
    return {name: statistics.median(values) for name, values in times.items()}


def whole(signature, **options):
    exchange = Exchange(signature, **options)  # it has sent the first message of a cycle
    return lambda: exchange.receive(exchange.send())


def bare(signature):
    key, signed = pqrig.signature(signature).generate(), bytes(86)
    public = key.public_key
    return lambda: public.verify(key.sign(signed), signed)


def message_costs():
    calls = {split: whole("ML-DSA-44", split=split) for split in SPLITS}
    calls |= {"ECDSA baseline": whole("ECDSA-P256"), "bare ML-DSA-44": bare("ML-DSA-44")}
    calls["bare ECDSA"] = bare("ECDSA-P256")
    seconds = cpu_seconds(calls)
    for what, value in seconds.items():
        print(f"{what:<64} {value * 1e6:6.1f} us")
    return [
        verdict(f"ML-DSA-44, {split}, over {rival}", seconds[split] / seconds[rival], at_most=most)
        for rival, most in (("ECDSA baseline", 1), ("bare ML-DSA-44", 3))
        for split in SPLITS
    ]


def last_frame_costs():
    """What is left to do when a message's last frame arrives. It has no target."""
    for signature in ("ML-DSA-44", "ML-DSA-87"):
        fleet = Fleet(signature, False, pqrig.signature, SYSTEM)
        receiver, times = fleet.receiver(), {"naive": [], "structured": []}
        senders = {split: Sender(fleet.issue(), Framing.of(split, 0, "wave")) for split in times}
        for now_ns in range(START_NS, START_NS + 100 * 10**9, 10**8):
            for split, sender in senders.items():
                frames, certificate = sender.send(bytes(479), now_ns)
                for frame in certificate + frames:
                    started_s = time.perf_counter()
                    receiver.receive(frame, split, now_ns)
                    events = receiver.poll(now_ns)
                times[split].append(time.perf_counter() - started_s)
                assert isinstance(events[0], Verified)
        for split, values in times.items():
            what = f"{signature}, {split}, after the last frame"
            print(f"{what:<64} {statistics.median(values) * 1e6:6.1f} us")


def simulation_speed():
    """The duration leaves out the lead and the tail, which are simulated too."""
    met = []
    for split in ("naive", "coded"):
        started_s = time.process_time()
        pqrig.simulate_v2v(signature="Falcon-512", split=split, vehicles=50, duration_s=10, seed=1)
        speed = 10 / (time.process_time() - started_s)
        met.append(verdict(f"50 vehicles, Falcon-512, {split}, over real time", speed, at_least=1))
    return met


def junk(rng, count):
    """Slots of both kinds, each filled with rivals, and messages of strangers.

    The first fragments are the largest that are accepted, and the others short, to save time.
    """
    pool, header = rng.randbytes(1 << 16), struct.Struct(">BB8sHBBBB")
    stranger = Framing().split, 3

    def shard(size):
        start = rng.randrange(1 << 15)
        return pool[start : start + size]

    for number in range(0, count, 7):
        kind, name = 0x13 + number % 2, rng.randbytes(8)
        size = 8192 if number < 20_000 else 1100
        for position in (0, 0, 1, 1, 2, 2):
            yield header.pack(kind, 3, name, 2 * size, position, 2, 3, 0) + shard(size), number
        head = message.head(name, dot2.time64(START_NS), 0, 1024, b"")
        yield fragments.split(*stranger, head + shard(size), 16000)[0], number


def flood_memory():
    """It runs first, while the process's peak is still that of its start."""
    fleet = Fleet("ML-DSA-44", False, pqrig.signature, SYSTEM)
    receiver, sender = fleet.receiver(), Sender(fleet.issue(), Framing())
    before_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for fragment, source in junk(random.Random(1), FLOOD):
        receiver.receive(dot2.unsecured_frame(fragment), source, START_NS)
        assert not any(isinstance(event, Verified) for event in receiver.poll(START_NS))
    grown_mib = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before_kib) / 1024
    frames, certificate = sender.send(b"still there", START_NS)
    for frame in frames + certificate:
        receiver.receive(frame, "honest", START_NS)
    assert [event.payload for event in receiver.poll(START_NS)] == [b"still there"]
    what = f"a million junk fragments take {grown_mib:.1f} MiB; their share of the cap"
    return [verdict(what, grown_mib / CAP_MIB, at_most=1)]


if __name__ == "__main__":
    met = flood_memory() + message_costs() + simulation_speed()
    last_frame_costs()
    sys.exit(0 if all(met) else 1)
