"""The replay window, fragments and the bounded table."""

import itertools
import random

import pytest

from pqrig import InvalidInput, ProtocolError, Reason
from pqrig.protocols import fragments
from pqrig.protocols.expiring import Expiring
from pqrig.protocols.fragments import Fragment, Reassembler, split
from pqrig.protocols.replay import WINDOW, ReplayWindow

DATA = random.Random(0).randbytes(1001)


def add(reassembler, frame, source="a", now_ns=0):
    return reassembler.add(Fragment.read(frame), source, now_ns, 100)


def spoilt(frame, byte=1):
    return frame[:20] + bytes([frame[20] ^ byte]) + frame[21:]


def test_the_window_agrees_with_a_set_of_all_numbers():
    rng, window, seen = random.Random(1), ReplayWindow(), {-1}
    highest, verdicts = -1, set()
    for _ in range(5000):
        step = rng.choice([1, 2, 0, -1, -5, 1 - WINDOW, -WINDOW, rng.randint(-1100, 1100)])
        number = max(0, highest + step)
        expected = Reason.REPLAYED if number in seen else None
        expected = Reason.STALE if number <= highest - WINDOW else expected
        try:
            window.check(number)
        except ProtocolError as error:
            verdict = error.reason
        else:
            verdict, highest = None, max(highest, number)
            window.accept(number)
            seen.add(number)
        assert verdict is expected
        verdicts.add(verdict)
    assert len(verdicts) == 3


def test_only_accepting_moves_the_window_and_any_jump_is_cheap():
    window = ReplayWindow()
    window.check(2**64 - 1)
    window.check(0)
    window.accept(2**64 - 1)
    with pytest.raises(ProtocolError, match="too old"):
        window.check(0)


@pytest.mark.parametrize("limit", [96, 500, 2000])
@pytest.mark.parametrize("size", [1, 80, 81, 1984, 1985, 16384])
def test_frames_fit_and_join_in_any_order(size, limit):
    rng = random.Random(size)
    data, reassembler = rng.randbytes(size), Reassembler()
    frames = split(7, 9, data, limit)
    assert len(frames) == -(-size // (limit - 16))
    assert max(map(len, frames)) <= limit
    *most, last = rng.sample(frames, len(frames))
    assert not any(add(reassembler, frame) for frame in most + most)
    assert add(reassembler, last) == data
    assert len(reassembler) == 0


def test_the_layout():
    first, second = split(7, 9, b"a" * 81, 96)
    head = b"\x07\x09" + fragments.object_id(b"a" * 81) + b"\x00\x51"
    assert first == head + b"\x00\x02\x02\x00" + b"a" * 41
    assert second == head + b"\x01\x02\x02\x00" + b"a" * 40 + b"\x00"


@pytest.mark.parametrize(("size", "limit"), [(0, 2000), (16385, 2000), (10, 95)])
def test_what_cannot_be_cut_is_refused(size, limit):
    with pytest.raises(InvalidInput):
        split(1, 1, bytes(size), limit)


@pytest.mark.parametrize(
    ("offset", "value"),
    [(10, 0x41), (11, 0), (12, 3), (13, 0), (13, 2), (14, 2), (14, 12), (15, 1)],
)
def test_a_header_that_does_not_fit_is_refused(offset, value):
    frame = bytearray(split(1, 1, DATA, 400)[0])
    frame[offset] = value
    with pytest.raises(ProtocolError):
        Fragment.read(bytes(frame))


def test_frames_do_not_mix_across_sources_or_outlive_their_slot():
    (first, second), reassembler = split(1, 1, DATA, 600), Reassembler()
    add(reassembler, first)
    assert add(reassembler, second, source="b") is None
    assert add(reassembler, second, now_ns=101) is None
    assert add(reassembler, first, now_ns=201) == DATA


def test_a_forged_frame_neither_changes_nor_blocks_an_object():
    (first, second), reassembler = split(1, 1, DATA, 600), Reassembler()
    for byte in (1, 2, 3):
        add(reassembler, spoilt(first, byte))
    with pytest.raises(ProtocolError, match="do not match"):
        add(reassembler, second)
    assert add(reassembler, first) == DATA


def test_forged_frames_cost_a_bounded_number_of_hashes(monkeypatch):
    frames, reassembler, hashed = split(1, 1, DATA, 96), Reassembler(), []
    monkeypatch.setattr(fragments, "object_id", hashed.append)
    for frame in frames[:-1]:
        add(reassembler, frame)
        add(reassembler, spoilt(frame))
    with pytest.raises(ProtocolError):
        add(reassembler, frames[-1])
    assert (len(hashed), len(reassembler)) == (16, 0)


def test_strangers_cannot_take_the_slots_of_a_verified_source():
    (first, second), reassembler = split(1, 1, DATA, 600), Reassembler()
    reassembler.favour("friend", 0)
    add(reassembler, first, "friend")
    for number in range(50):
        add(reassembler, split(1, 1, bytes([number]) * 200, 150)[0], "one stranger")
    assert len(reassembler) == 1 + fragments.SLOTS_PER_SOURCE
    for stranger in range(1000):
        add(reassembler, first, stranger)
    assert len(reassembler) == 1 + fragments.SLOTS // 2
    assert add(reassembler, second, "friend") == DATA


@pytest.mark.parametrize(("needed", "parity"), [(1, 3), (2, 1), (2, 2), (3, 5), (4, 4), (5, 8)])
def test_every_subset_of_enough_frames_recovers(needed, parity):
    rng = random.Random(needed)
    data = rng.randbytes(80 * needed - 1)
    frames = split(7, 9, data, 96, parity)
    assert len(frames) == needed + parity
    for subset in itertools.combinations(frames, needed):
        *most, last = rng.sample(subset, needed)
        reassembler = Reassembler()
        assert not any(add(reassembler, frame) for frame in most)
        assert add(reassembler, last) == data


def test_the_most_shards_recover_from_the_most_parity():
    rng = random.Random(3)
    data, reassembler = rng.randbytes(fragments.MAX_OBJECT_BYTES), Reassembler()
    frames = split(7, 9, data, 96, fragments.MAX_PARITY)
    kept = rng.sample(frames[:-8], len(frames) - 16) + frames[-8:]
    assert [add(reassembler, frame) for frame in kept][-1] == data


def test_parity_is_the_documented_cauchy_code():
    def times(a, b):
        product = 0
        for bit in reversed(range(8)):
            product = product << 1 ^ 0x11D * (product >> 7) ^ a * (b >> bit & 1)
        return product

    def over(a, b):
        return next(quotient for quotient in range(256) if times(quotient, b) == a)

    shards = [frame[16:] for frame in split(1, 1, DATA[:240], 96, 4)]
    for row, found in enumerate(shards[3:]):
        x, expected = 255 - row, bytes(80)
        for y, shard in enumerate(shards[:3]):
            factor = over(times(x, 255 ^ y), times(255, x ^ y))
            expected = bytes(a ^ times(factor, b) for a, b in zip(expected, shard, strict=True))
        assert found == expected


def test_parity_makes_up_for_a_forged_frame():
    (first, second, third), reassembler = split(1, 1, DATA, 600, 1), Reassembler()
    add(reassembler, spoilt(first))
    with pytest.raises(ProtocolError, match="do not match"):
        add(reassembler, second)
    assert add(reassembler, third) == DATA


def test_a_table_forgets_the_oldest_and_the_ended():
    table = Expiring(2)
    assert [table.put(key, key, end) for key, end in zip("abac", (5, 9, 5, 9), strict=True)] == [
        None,
        None,
        None,
        "b",
    ]
    assert (table.get("a", 5), table.get("a", 6), table.is_full) == ("a", None, True)
    assert (table.sweep(6), len(table)) == (["a"], 1)
