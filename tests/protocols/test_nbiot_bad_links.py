"""The NB-IoT handshake on links that lose, repeat, reorder and delay."""

import random
from collections import Counter

import pytest
from support.nbiot import Cell, changing, flipped, only

from pqrig import Reason
from pqrig.protocols.nbiot.datagrams import Kind
from pqrig.protocols.nbiot.events import Connected, Flow, Started
from pqrig.protocols.nbiot.settings import TIMERS


def rough(seed, loss, duplication, reordering):
    """A reordered datagram is up to 10 s late, which is longer than a timeout."""
    chance = random.Random(seed)

    def link(data, _):
        copies = 1 + (chance.random() < duplication)
        late = (chance.uniform(0, 10) * (chance.random() < reordering) for _ in range(copies))
        return [(0.2 + extra_s, data) for extra_s in late if chance.random() >= loss]

    return link


def outcomes(runs, rates):
    """Each seed's outcome, from a mix of flows and authentications."""
    cells = [Cell("hybrid", each) for each in ("none", "psk", "certificate")]
    for seed in range(runs):
        cell, flow = cells[seed % 3], list(Flow)[seed % 4]
        log = cell.shake(flow, rough(seed, *rates(seed)))
        assert log.seconds <= TIMERS[0].deadline_s
        assert len(log.opened) <= 1
        if isinstance(log.outcome, Flow):
            assert log.opened[0].session_id == only(Connected, log.device)[0].session_id
        yield log.outcome


def test_no_run_hangs_or_opens_two_connections_at_up_to_30_percent():
    def rates(seed):
        chance = random.Random(-seed)
        return [0.3] * 3 if seed < 500 else [chance.uniform(0, 0.3) for _ in range(3)]

    ends = Counter(outcomes(1000, rates))
    assert set(ends) <= {*Flow, Reason.TIMEOUT}
    assert ends[Reason.TIMEOUT] <= 30


def test_99_percent_complete_at_10_percent_loss():
    ends = Counter(outcomes(1000, lambda _: [0.1] * 3))
    assert sum(ends[flow] for flow in Flow) >= 990
    assert min(ends[flow] for flow in Flow) > 200


def losing(*numbers):
    sent = iter(range(10**6))
    return changing(lambda data: None if next(sent) in numbers else data)


def test_any_one_lost_datagram_costs_at_most_one_fragment():
    clean = Cell("hybrid", "certificate").shake()
    for number in range(len(clean.datagrams)):
        log = Cell("hybrid", "certificate").shake(link=losing(number))
        assert (log.outcome, log.restarts) == (Flow.FULL, 0)
        assert log.fields["retransmitted"] <= 512
        assert log.fields["certificates"] == clean.fields["certificates"]


def test_a_ten_second_round_trip_with_duplicates_and_a_loss_gives_one_session():
    lost = []

    def link(data, _):
        if (data[0], data[5]) == (Kind.REPLY, 7) and not lost:
            lost.append(data)
            return []
        return [(5, data), (5.3, data)]

    log = Cell("hybrid", "psk").shake(link=link)
    assert (log.outcome, len(log.opened), len(only(Started, log.device))) == (Flow.FULL, 1, 1)
    assert 512 <= log.fields["retransmitted"] < 2 * 512
    assert log.seconds < 32


@pytest.mark.parametrize(("coverage", "bytes_per_s"), [(0, 2000), (1, 100), (2, 6)])
def test_a_slow_link_without_loss_draws_no_retransmission(coverage, bytes_per_s):
    cell, free_s = Cell("hybrid", "certificate"), [0]
    cell.boot_device(coverage=coverage)

    def link(data, is_uplink):
        now_s, rate = cell.now_ns / 1e9, bytes_per_s * (1 if is_uplink else 3)
        free_s[0] = max(free_s[0], now_s) + (len(data) + 28) / rate
        return [(free_s[0] - now_s, data)]

    log = cell.shake(link=link)
    assert (log.outcome, log.fields["retransmitted"]) == (Flow.FULL, 0)
    assert log.wire_bytes == Cell("hybrid", "certificate").shake().wire_bytes


@pytest.mark.parametrize("coverage", range(3))
def test_a_dead_link_ends_in_a_timeout_after_eight_short_polls(coverage):
    cell = Cell()
    cell.boot_device(coverage=coverage)
    log = cell.shake(link=changing(lambda _: None))
    assert log.outcome is Reason.TIMEOUT
    assert [len(data) for data in log.uplink[2:]] == [8] * 8
    assert 4 * TIMERS[coverage].longest_timeout_s < log.seconds < TIMERS[coverage].deadline_s


@pytest.mark.parametrize("kind", [Kind.REPLY, Kind.FINISH, Kind.ACK])
def test_a_flight_that_arrives_damaged_once_is_sent_again(kind):
    damaged = []

    def once(data):
        if data[0] != kind or damaged:
            return data
        damaged.append(data)
        return flipped(data, -1)

    log = Cell().shake(link=changing(once))
    assert (log.outcome, len(log.opened)) == (Flow.FULL, 1)
    assert log.fields["retransmitted"]


def test_forged_status_datagrams_draw_a_bounded_number_of_bytes():
    cell = Cell("hybrid", "psk")
    log = cell.shake(link=changing(lambda data: data if data[0] == Kind.HELLO else None))
    reply = [data for data in log.downlink if len(data) > 8]
    head = bytes([Kind.STATUS]) + reply[0][1:5] + bytes([Kind.REPLY, len(reply)])
    drawn = cell.to_server([head + bytes([n % 32]) + b"\xff" * 3 for n in range(500)], "ue")
    assert sum(len(data) > 8 for data in drawn.downlink) == 8 * len(reply)
    assert sum(len(data) == 8 for data in drawn.downlink) <= 64
