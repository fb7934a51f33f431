"""What the ns-3 link promises as a `Link`. test_cross_check.py compares its figures with ours."""

import os
import select
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from support.links import on_a_line, play, require_ns3

import pqrig
from pqrig.protocols.endpoint import to_ns
from pqrig.sim import ns3
from pqrig.sim.clock import Clock
from pqrig.sim.disturbances import Interference
from pqrig.sim.link import Frame
from pqrig.sim.ns3 import Ns3Link
from pqrig.sim.radio import Radio

slow = pytest.mark.slow


@pytest.fixture
def _ns3():
    require_ns3()


with_ns3 = pytest.mark.usefixtures("_ns3")


def opened(clock, deliver=None):
    return closing(Ns3Link(clock, on_a_line(0, 10), deliver, Radio(), Interference()))


@pytest.mark.parametrize("has_compiler", [False, True])
def test_without_ns3_one_line_says_what_to_install(tmp_path, monkeypatch, has_compiler):
    if has_compiler:
        (tmp_path / "g++").write_text("#!/bin/sh\necho libns3-wave.so\n")
        (tmp_path / "g++").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(pqrig.Unavailable, match=r"^[^\n]*apt-get install libns3-dev`$"):
        opened(Clock(1))


@slow
@with_ns3
def test_frames_arrive_intact_where_they_were_sent():
    frames = [Frame(0, None, bytes(range(256)) * 8), Frame(1, 2, b"\n at 1\n"), Frame(2, 0, b"")]
    frames.append(Frame(0, None, b"load", is_background=True))
    run = play(Ns3Link, on_a_line(0, 10, 20), [(0.1 * n, f) for n, f in enumerate(frames)])
    arrivals = [(frames.index(arrival.frame), arrival.by) for arrival in run.heard]
    assert arrivals == [(0, 1), (0, 2), (1, 2), (2, 0)]
    assert (run.offered, run.received, run.dropped) == (4, 6, 0)


@slow
@with_ns3
def test_a_frame_over_the_limit_is_refused():
    with pytest.raises(pqrig.InvalidInput, match="at most 2296 bytes"):
        play(Ns3Link, on_a_line(0, 10), [(0, Frame(0, None, bytes(2297)))])


@slow
@with_ns3
def test_an_answer_leaves_when_it_is_ready_and_not_at_the_next_step():
    clock, times_ns = Clock(1), []

    def answer(frame, receivers):
        times_ns.append(clock.now_ns)
        clock.call_at(clock.now_ns + 1_000_000, link.send, Frame(receivers[0], None, frame.data))

    with opened(clock, answer) as link:
        link.send(Frame(0, None, bytes(300)))
        clock.run(to_ns(0.15))
        clock.run(to_ns(0.3))
    waits_ns = np.diff(times_ns) - 1_000_000 - 496_000
    assert len(waits_ns) > 195
    assert 0 <= waits_ns.min() <= waits_ns.max() <= 13_100  # until the next slot


@slow
@with_ns3
def test_nodes_move_and_leave():
    class Passing:
        entries_s = np.zeros(2)

        def positions(self, time_s):
            x = np.nan if 1 <= time_s < 2 else 100 * time_s
            return np.array([[0, 0], [x, x * 0]])

    sends = [(n + 0.05 + node / 50, Frame(node, None, b"x")) for n in range(8) for node in (0, 1)]
    run = play(Ns3Link, Passing(), sends, seconds=8)
    for node in (0, 1):
        assert [each.at_ns // 10**9 for each in run.heard if each.by == node] == [0, 2, 3, 4, 5]
    assert run.dropped == 1


@slow
@with_ns3
def test_the_queue_has_a_length_and_an_age():
    sends = [(0.1, Frame(0, 1, bytes(2000)))] * 50
    short = play(Ns3Link, on_a_line(0, 10), sends, queue_frames=20)
    brief = play(Ns3Link, on_a_line(0, 10), sends, queue_age_s=0.029)
    assert (short.received, short.dropped, brief.received, brief.dropped) == (20, 30, 10, 40)
    assert play(Ns3Link, on_a_line(0, 1e4), sends[:1], attempts=3).retries == {(0, 1): 2}


@slow
@with_ns3
def test_the_seed_alone_decides(monkeypatch):
    def arrivals(seed):
        sends = [(0.1, Frame(n % 3, None, bytes([n]))) for n in range(30)]
        return play(Ns3Link, on_a_line(0, 10, 20), sends, seed=seed, loss=0.2).heard

    first = arrivals(1)
    monkeypatch.setenv("NS_GLOBAL_VALUE", "RngSeed=7")
    assert first == arrivals(1) != arrivals(2)


@slow
@with_ns3
def test_a_crash_is_an_error_with_its_cause():
    with pytest.raises(pqrig.SimulationError, match=r"ns-3 ended early: .*out_of_range"):
        play(Ns3Link, on_a_line(0, 10), [(0.1, Frame(0, 7, b"to nobody"))])


PARENT = """
import time
from pqrig.sim import clock, disturbances, mobility, ns3, radio
time_ = clock.Clock(1)
link = ns3.Ns3Link(time_, mobility.Parked([(0, 0)]), print, radio.Radio(), disturbances.Interference())
time_.run(10**9)
print(link._process._child.pid, flush=True)
time.sleep(300)
"""  # noqa: E501


@slow
@with_ns3
def test_it_ends_with_a_parent_that_is_killed():
    ns3.program()
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        try:
            child = os.pidfd_open(int(parent.stdout.readline()))
            assert not select.select([child], [], [], 0)[0]
        finally:
            parent.kill()
    has_ended = select.select([child], [], [], 60)[0]
    os.close(child)
    assert has_ended
