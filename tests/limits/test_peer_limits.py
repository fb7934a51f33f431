"""What a peer may send or leave unfinished, at each limit and just past it."""

import time

import pytest
from support.caps import KIB, at_limit, capped
from support.nbiot import Cell, only
from support.v2x import Road, frames, reasons

from pqrig import nbiot
from pqrig.channel.video import messages
from pqrig.protocols.endpoint import ProtocolError, Reason
from pqrig.protocols.fragments import Fragment, Reassembler, frame_shards, split
from pqrig.protocols.nbiot.datagrams import Head, Kind
from pqrig.protocols.nbiot.events import Data
from pqrig.protocols.nbiot.flights import Incoming
from pqrig.protocols.replay import ReplayWindow


def test_a_broadcast_object():
    def joined(size):
        data, reassembler = bytes(size), Reassembler()
        shards = [data[: 8 * KIB], data[-8 * KIB :]]
        sent = map(Fragment.read, frame_shards(1, 1, data, shards, 2))
        return [reassembler.add(fragment, "a", 0, 1) for fragment in sent]

    assert at_limit(joined, 16 * KIB, "at most 16384") == [None, bytes(16 * KIB)]


@pytest.mark.parametrize(("source", "limit"), [(lambda n: "a", 4), (lambda n: n, 128)])
def test_unfinished_objects_of_one_stranger_and_of_all(source, limit):
    def first_survives(count):
        reassembler = Reassembler()
        sent = [list(map(Fragment.read, split(1, 1, bytes([n]) * 100, 96))) for n in range(count)]
        for n, (start, _) in enumerate(sent):
            reassembler.add(start, source(n), 0, 1)
        return reassembler.add(sent[0][1], source(0), 0, 1) is not None

    with capped():
        assert (first_survives(limit), first_survives(limit + 1)) == (True, False)


@pytest.mark.slow
def test_a_units_replay_cache():
    road = Road()
    with capped(memory_mib=64):
        outputs = (road.to_rsu(road.request(), peer) for peer in range(4097))
        answers = [(len(frames(each)), reasons(each)) for each in outputs]
    assert answers == [(1, [])] * 4096 + [(0, [Reason.BUSY])]


def test_a_late_record():
    window = ReplayWindow()
    window.accept(5000)
    at_limit(lambda behind: window.check(5000 - behind), 1023, "too old")


def test_an_nbiot_hello():
    def refused(size):
        return Cell("ecc").to_server([Head(Kind.HELLO, b"abcd", 0, 1).to_bytes() + bytes(size)])

    with capped():
        assert refused(KIB).refused == [Reason.VERSION]
        assert refused(KIB + 1).refused == [Reason.TOO_LARGE]


def test_an_nbiot_flight():
    def joined(size):
        incoming = Incoming(Kind.REPLY)
        for n, piece_bytes in enumerate([KIB] * 23 + [size - 23 * KIB]):
            incoming.add(Head(Kind.REPLY, b"abcd", n, 24), bytes(piece_bytes))
        return incoming.whole()

    assert len(at_limit(joined, 24 * KIB, "at most 24576")) == 24 * KIB


def test_an_nbiot_servers_unfinished_hellos():
    def first_survives(count):
        cell = Cell("ecc")
        cell.to_server(
            Head(Kind.HELLO, n.to_bytes(4), 0, 2).to_bytes() + b"\0" for n in range(count)
        )
        rest = Head(Kind.HELLO, bytes(4), 1, 2).to_bytes() + b"\0"
        return cell.to_server([rest]).refused == [Reason.VERSION]  # so it was whole, and was read

    with capped(memory_mib=64):
        assert (first_survives(4096), first_survives(4097)) == (True, False)


def test_an_nbiot_sessions_records():
    cell = Cell("ecc")
    cell.shake()
    cell.device._session._sent = 2**24 - 1
    with capped():
        assert only(Data, cell.report().server)
        with pytest.raises(ProtocolError, match="all its record numbers"):
            cell.report()


def test_unread_messages(tmp_path):
    """NB-IoT, V2X and V2V keep theirs in the same class."""
    lab = nbiot.init(tmp_path / "lab")
    nbiot.enrol(lab, "meter", out=tmp_path / "meter")

    def kept(count):
        for n in range(count):
            meter.send(data := n.to_bytes(2))
            is_due, give_up_s = n % 64 == 0 or n == count - 1, time.monotonic() + 30
            # The socket's own buffer must not be what drops one.
            while is_due and not (server._inbox and server._inbox[-1].data == data):
                assert time.monotonic() < give_up_s
                time.sleep(0.001)
        return [int.from_bytes(each.data) for each in iter(lambda: server.receive(0), None)]

    with (
        nbiot.server(lab) as server,
        nbiot.device(server.address, tmp_path / "meter") as meter,
        capped(),
    ):
        assert kept(1024) == list(range(1024))
        assert kept(1025) == list(range(1, 1025))


@pytest.mark.parametrize(
    ("size", "limit"),
    [(lambda n: (n, 1), 8192), (lambda n: (1, n), 8192), (lambda n: (8192, n), 4352)],
    ids=["width", "height", "pixels"],
)
def test_a_videos_picture(size, limit):
    def announced(n):
        width, height = size(n)
        form = messages.Format(
            codec=messages.Codec.H264, width=width, height=height, frame_ticks=90
        )
        return messages.unpack(messages.pack(messages.Start(form, True, 0))).format

    form = at_limit(announced, limit, "past the limit")
    assert (form.width, form.height) == size(limit)
