import numpy as np
import pytest

import pqrig
from pqrig.protocols.endpoint import to_ns
from pqrig.sim.clock import Clock
from pqrig.sim.disturbances import Bursts, Interference, Outages, SafetyTraffic
from pqrig.sim.link import Frame
from pqrig.sim.mobility import Parked, StreetGrid, Streets
from pqrig.sim.radio import Radio
from pqrig.sim.wave import WaveLink


class Bench:
    def __init__(self, places, *, seed=1, loss=0.0, jamming=None, **radio):
        self.clock = Clock(seed)
        self.heard = []
        mobility = places if hasattr(places, "positions") else Parked(places)
        interference = Interference(loss, jamming)
        self.link = WaveLink(self.clock, mobility, self._hear, Radio(**radio), interference)

    def _hear(self, frame, receivers):
        self.heard += [(self.clock.now_ns, frame.source, receiver) for receiver in receivers]

    def send(self, time_s, source, destination=None, size=300):
        self.clock.call_at(to_ns(time_s), self.link.send, Frame(source, destination, bytes(size)))

    def pairs(self, until_s=1):
        self.clock.run(to_ns(until_s))
        return [(source, receiver) for _, source, receiver in self.heard]


def on_a_line(*xs):
    return [(x, 0) for x in xs]


@pytest.mark.parametrize(
    ("rate", "size", "microseconds"),
    [(6, 300, 496), (6, 2296, 3160), (3, 300, 952), (27, 300, 144)],
)
def test_air_time(rate, size, microseconds):
    assert Radio(rate_mbit_s=rate).air_time_ns(size) == 1000 * microseconds


def test_a_frame_over_the_limit_is_refused():
    with pytest.raises(pqrig.InvalidInput, match="at most 2296 bytes, not 2297"):
        Bench(on_a_line(0, 10)).link.send(Frame(0, None, bytes(2297)))


def test_a_lone_frame_takes_its_air_time_and_loads_those_who_sense_it():
    bench = Bench(on_a_line(0, 10, 5000))
    bench.send(0.1, 0)
    assert bench.pairs() == [(0, 1)]
    assert 496_000 <= bench.heard[0][0] - to_ns(0.1) < 496_000 + 13_000
    assert [bench.link.busy_ns(node) for node in range(3)] == [496_000, 496_000, 0]


@pytest.mark.parametrize("rate", [3, 6, 27])
def test_the_range_is_the_one_asked_for(rate):
    power_dbm = Radio(rate_mbit_s=rate).reaching(1000).power_dbm
    bench = Bench(on_a_line(0, 999, 1001), rate_mbit_s=rate, power_dbm=power_dbm)
    bench.send(0.1, 0)
    assert bench.pairs() == [(0, 1)]


def test_a_node_defers_to_a_frame_that_it_senses():
    bench = Bench(on_a_line(0, 100, 200))
    bench.send(0.1, 0)
    bench.send(0.1002, 2)
    assert bench.pairs() == [(0, 1), (0, 2), (2, 0), (2, 1)]
    gap_ns = bench.heard[2][0] - bench.heard[0][0] - 496_000
    assert gap_ns in range(110_000, 110_000 + 16 * 13_000, 13_000)


def test_hidden_nodes_collide():
    bench = Bench(on_a_line(0, 400, 800))
    bench.send(0.1, 0)
    bench.send(0.1002, 2)
    assert bench.pairs() == []


def test_the_much_stronger_of_two_frames_is_captured():
    bench = Bench(on_a_line(0, 10, 50, 100))
    bench.send(0.1, 0)
    bench.send(0.1, 3)
    assert bench.pairs() == [(0, 1)]


def test_unicast_is_retried_and_delivered_once_but_broadcast_is_not_retried():
    for destination, share in ((1, 1 - 0.3**7), (None, 0.7)):
        bench = Bench(on_a_line(0, 10), loss=0.3)
        for index in range(500):
            bench.send(index / 10, 0, destination)
        assert len(bench.pairs(51)) / 500 == pytest.approx(
            share, abs=0.05 * (1 - share) / 0.3 + 2e-3
        )
        # An attempt needs both the frame and its acknowledgement.
        retries = 1 / 0.7**2 - 1 if destination else 0
        assert bench.link.counters.retries[0, 1] / 500 == pytest.approx(retries, rel=0.2)


def test_unicast_gives_up_at_the_retry_limit():
    bench = Bench(on_a_line(0, 5000))
    bench.send(0.1, 0, 1)
    assert bench.pairs() == []
    assert (bench.link.counters.dropped, bench.link.busy_ns(0)) == (1, 7 * 496_000)


def test_a_flooded_queue_drops_what_is_too_much_or_too_old():
    bench = Bench(on_a_line(0, 10))
    for _ in range(2000):
        bench.send(0, 0, size=2000)
    assert len(bench.pairs(5)) + bench.link.counters.dropped == 2000
    assert 0.49e9 < bench.heard[-1][0] < 0.51e9


@pytest.mark.parametrize("cause", ["jamming", "outage"])
def test_bursts_take_their_share_of_frames_in_runs(cause):
    bursts = Bursts(0.3, 0.5, np.random.default_rng(1))
    places = Parked(on_a_line(0, 10))
    is_jammed = cause == "jamming"
    bench = Bench(places, jamming=bursts) if is_jammed else Bench(Outages(places, {1: bursts}))
    for index in range(2000):
        bench.send(index / 10, 0)
    assert len(bench.pairs(200)) / 2000 == pytest.approx(0.7, abs=0.05)
    gaps_s = np.diff([time_ns for time_ns, *_ in bench.heard]) / 1e9
    assert gaps_s[gaps_s > 0.15].min() > 0.55


# ns-3 3.37, with parked nodes in a square of 100 m that broadcast at 10 Hz.
@pytest.mark.parametrize(
    ("nodes", "size", "exponent", "expected"),
    [
        (100, 300, 0, 0.933),
        (50, 2200, 0, 0.379),
        (100, 1400, 0, 0.187),
        (100, 300, 2, 0.941),
        (195, 300, 2, 0.709),
        (50, 2200, 2, 0.495),
        (100, 1400, 2, 0.304),
    ],
)
def test_delivery_is_close_to_figures_from_ns3(nodes, size, exponent, expected):
    ratios = []
    for seed in range(2):
        places = np.random.default_rng(seed).uniform(0, 100, (nodes, 2))
        bench = Bench(places, seed=seed, path_loss_exponent=exponent)
        traffic = SafetyTraffic(bench.clock, bench.link, 10, size)
        for node in range(nodes):
            traffic.start(node)
        assert bench.pairs(2) == []
        ratios.append(bench.link.counters.received / bench.link.counters.offered / (nodes - 1))
    assert np.mean(ratios) == pytest.approx(expected, abs=0.08 if exponent else 0.03)


def test_vehicles_enter_in_turn_and_drive_along_the_streets():
    grid = StreetGrid(Streets(), 3.0 * np.arange(50), 600, np.random.default_rng(1))
    tracks = np.array([grid.positions(time_s) for time_s in range(601)])
    assert np.isfinite(tracks[[0, 30, 600], :, 0]).sum(axis=1).tolist() == [1, 11, 50]
    tracks = tracks[150:]
    assert tracks.min() > -2
    assert tracks.max() < 2502
    assert np.abs((tracks + 250) % 500 - 250).min(axis=2).max() < 1.7
    speeds = np.median(np.linalg.norm(np.diff(tracks, axis=0), axis=2), axis=0)
    assert 11.2 <= speeds.min() < speeds.max() <= 14


@pytest.mark.parametrize(("coverage_class", "retries"), [(0, 6), (1, 6), (2, 0)])
def test_a_distant_acknowledgement_needs_a_coverage_class(coverage_class, retries):
    assert Radio().reaching(2600).coverage_class == 2
    bench = Bench(on_a_line(0, 2500), power_dbm=40, coverage_class=coverage_class)
    bench.send(0.1, 0, 1)
    assert bench.pairs() == [(0, 1)]
    assert bench.link.counters.retries[0, 1] == retries


def test_a_higher_category_goes_first():
    bench = Bench(on_a_line(0, 10, 20), rsu_category="VO")
    for node in (1, 0) * 20:
        bench.send(0.1, node)
    assert [source for source, receiver in bench.pairs() if receiver == 2][-19:] == [1] * 19
