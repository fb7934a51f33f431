from itertools import pairwise

import pytest
from scipy import stats

import pqrig
from pqrig.protocols.endpoint import to_ns
from pqrig.sim.clock import Clock
from pqrig.sim.link import Frame
from pqrig.sim.nbiot import rates
from pqrig.sim.nbiot.carrier import Uplink
from pqrig.sim.nbiot.cell import CLASSES, PATHS, Cell
from pqrig.sim.nbiot.link import SERVER, NbiotLink
from pqrig.sim.nbiot.power import Draw, State


class Bench:
    """A cell, and when each frame arrived."""

    def __init__(self, devices=1, seed=1, **cell):
        self.clock, self.heard = Clock(seed), []
        self.link = NbiotLink(self.clock, Cell(**cell), devices, self._hear)
        self.modem = self.link.modems[1]

    def _hear(self, frame, _receivers):
        self.heard.append((self.clock.now_ns / 1e9, frame))

    def up(self, size=100, device=1, count=1):
        for number in range(count):
            self.link.send(Frame(device, SERVER, bytes([number]) * size))
        return self

    def down(self, size=100, device=1, count=1):
        for _ in range(count):
            self.link.send(Frame(SERVER, device, bytes(size)))
        return self

    def until(self, time_s):
        self.clock.run(to_ns(time_s))
        return self

    def seconds(self, start_s=0):
        return self.modem.timeline.seconds(to_ns(start_s), self.clock.now_ns)

    @property
    def last_s(self):
        return self.heard[-1][0]


@pytest.mark.parametrize(
    ("name", "published_bit_s"),
    [
        ("down, densest search space", 26_150),
        ("down", 21_250),
        ("up, 12 tones", 62_500),
        ("up, 1 tone", 15_625),
    ],
)
def test_the_link_sustains_a_published_rate(name, published_bit_s):
    _, is_uplink, cell = rates.PUBLISHED[name]
    sustained = rates.sustained_bit_s(cell, is_uplink=is_uplink)
    assert sustained == pytest.approx(published_bit_s, rel=0.05)


@pytest.mark.parametrize(("coverage", "length_ms"), [(0, 4), (1, 20), (2, 256)])
def test_the_largest_downlink_block_lasts_as_its_class_repeats_it(coverage, length_ms):
    assert CLASSES[coverage].downlink.block(1000, is_uplink=False) == (85, length_ms)


def test_a_report_is_on_the_air_for_as_long_as_its_parts():
    bench = Bench().up(100).until(2)
    # A preamble, Msg3 on one tone, the acknowledgement of Msg4, and 8 + 129 bytes in two blocks.
    assert bench.seconds()[State.TRANSMIT] == pytest.approx((7 + 8 + 2 + 4 + 1) / 1000)
    assert bench.link.busy_ns(1) == 22_000_000
    assert 0.328 < bench.last_s < 0.5  # the first occasion after synchronising is at 328 ms


def test_a_modem_stays_connected_then_listens_for_paging_then_sleeps():
    bench = Bench().up().until(100)
    spent = bench.seconds(1)
    assert sum(spent.values()) == pytest.approx(99)
    assert spent[State.RECEIVE] == pytest.approx(20 / 2, abs=0.5)
    assert spent[State.IDLE] == pytest.approx(20 / 2 + 20, abs=0.5)
    assert spent[State.SLEEP] == pytest.approx(59.5, abs=0.2)
    energy_j = bench.modem.timeline.energy_j(to_ns(50), to_ns(100), Draw())
    assert energy_j == pytest.approx(50 * 3.8 * 3.9e-6)


def test_release_assistance_sends_it_to_sleep_once_its_data_has_gone():
    bench = Bench().up()
    bench.modem.leave()
    bench.until(10)
    assert len(bench.heard) == 1
    assert bench.seconds()[State.SLEEP] > 9.4


@pytest.mark.parametrize(("sent_s", "least_s", "most_s"), [(5, 0.03, 0.1), (30, 0.1, 3.1)])
def test_a_datagram_reaches_a_connected_device_at_once_and_an_idle_one_by_paging(
    sent_s, least_s, most_s
):
    bench = Bench().up().until(sent_s).down().until(60)
    assert least_s < bench.last_s - sent_s < most_s


def test_a_sleeping_device_cannot_be_reached():
    bench = Bench().up().until(50).down().until(100)
    assert (len(bench.heard), bench.link.counters.dropped) == (1, 1)


def test_a_device_does_not_send_and_receive_at_once():
    def taken_s(ups, downs):
        bench = Bench().up().until(1).up(500, count=ups).down(500, count=downs).until(20)
        return bench.last_s - 1

    assert taken_s(40, 10) == pytest.approx(taken_s(40, 0) + taken_s(0, 10), rel=0.05)


def test_two_devices_choose_the_same_preamble_once_in_twelve():
    benches = [Bench(2, seed).up().up(device=2).until(15) for seed in range(300)]
    assert {len(bench.heard) for bench in benches} == {2}
    collided = sum(bench.modem.collisions > 0 for bench in benches)
    assert stats.binomtest(collided, len(benches), 1 / 12).pvalue > 0.01


# A grant and a block take 1 + 4, 8 + 20 and 128 + 256 subframes, of the 70% that carry data.
@pytest.mark.parametrize(
    ("coverage", "subframes", "least"), [(0, 5, 0.8), (1, 28, 0.8), (2, 384, 0.6)]
)
def test_many_devices_fill_the_downlink_and_no_more(coverage, subframes, least):
    bench = Bench(12, coverage=CLASSES[coverage])
    for device in bench.link.modems:
        bench.up(1, device)
    answered = 0
    while answered < 12:
        bench.until(bench.clock.now_ns / 1e9 + 0.1)
        asked = [frame.source for _, frame in bench.heard if frame.source != SERVER]
        for device in asked[answered:]:
            bench.down(1000, device, count=8)
        answered = len(asked)
    bench.until(3000)
    assert len(bench.heard) == 12 + 96
    blocks = 96 * 1029 / 81
    assert least < blocks * subframes / 700 / (bench.last_s - bench.heard[0][0]) <= 1


def test_devices_take_turns_on_the_twelve_tones():
    bench = Bench(10)
    for device in bench.link.modems:
        bench.up(1000, device, count=20)
    bench.until(30)
    assert len(bench.heard) == 200
    assert 200 * 1029 / 121 * 0.004 < bench.last_s < 20


def test_a_long_transmission_pauses_after_each_256_ms():
    spans = Uplink(is_anchor=False).book([0], [range(1)], 600)
    assert spans == [(0, 256), (296, 552), (592, 680)]


def test_twelve_tones_wait_for_preambles():
    assert Uplink(is_anchor=True).book([326], [range(12)], 4) == [(326, 328), (335, 337)]


def test_block_errors_cost_time_and_lose_nothing():
    clean = Bench().up(500, count=200).until(60)
    noisy = Bench(block_errors=0.2).up(500, count=200).until(60)
    assert [frame.data[0] for _, frame in noisy.heard] == list(range(200))
    assert noisy.last_s == pytest.approx(clean.last_s / 0.8, rel=0.05)


def test_loss_takes_its_share_of_datagrams():
    bench = Bench(loss=0.3).up(10, count=250).until(20)
    assert stats.binomtest(len(bench.heard), 250, 0.7).pvalue > 0.01


def test_each_deeper_class_is_slower():
    times_s = [Bench(coverage=each).up().until(60).last_s for each in CLASSES]
    assert all(3 * better < worse for better, worse in pairwise(times_s))


@pytest.mark.parametrize(("path", "overhead"), [("user", 29), ("control", 42), ("non-ip", 14)])
def test_each_path_adds_its_headers(path, overhead):
    bench = Bench(path=PATHS[path]).up(20, count=250).until(10)
    blocks = 250 * (20 + overhead) / 121
    assert bench.seconds()[State.TRANSMIT] == pytest.approx(0.017 + blocks * 0.004, abs=0.005)


def test_an_attach_takes_system_information_and_round_trips_to_the_core():
    bench, attached = Bench(), []
    bench.modem.attach(lambda: attached.append(bench.clock.now_ns / 1e9))
    bench.until(10)
    assert 0.2 + 2.56 + 5 * 0.05 < attached.pop() < 4
    assert not attached


def test_random_access_gives_up_after_ten_preambles():
    bench = Bench(block_errors=1).up().until(100)
    assert (bench.modem.preambles, bench.link.counters.dropped, bench.heard) == (10, 1, [])


def test_a_packet_past_the_mtu_is_refused():
    Bench().up(1572)
    with pytest.raises(pqrig.InvalidInput, match="at most 1,600 B, not 1,601"):
        Bench().up(1573)
