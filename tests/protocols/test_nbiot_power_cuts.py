"""Cuts the power at every storage write of a device and of its server."""

import itertools
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.nbiot import DAY_S, Cell, flipped, only

import pqrig
from pqrig.protocols.nbiot.database import Database
from pqrig.protocols.nbiot.datagrams import Kind
from pqrig.protocols.nbiot.events import Data, Flow
from pqrig.protocols.nbiot.memory import STATE_SLOTS, Flash, Memory

FLOWS = [Flow.FULL, Flow.RESUMED, Flow.CACHED, Flow.RESUMED]
AUTHENTICATIONS = pytest.mark.parametrize("authentication", ["none", "psk", "certificate"])


class PowerCut(BaseException):
    pass


class Wire:
    """A perfect link, which fails on seeing a counter, nonce, ticket or record number twice.

    It reads the suite ecc, whose hello and reply fit one datagram each.
    """

    def __init__(self):
        self.seen, self.counters, self.modes = {}, {"device": 0, "server": 0}, {}

    def __call__(self, data, is_uplink):
        kind, connection, body = data[0], data[1:5], data[8:]
        if kind == Kind.HELLO:
            self.modes[connection] = is_resumed = body[3]
            is_named = body[2] and not is_resumed
            if is_resumed:
                self.once(body[4:20], connection)
            elif is_named:
                self.rises("device", body[20:28], connection)
            self.once(body[28 if is_named else 20 if is_resumed else 12 :][:16], connection)
        elif kind == Kind.REPLY and body:
            if not self.modes[connection]:
                self.rises("server", body[:8], body)
            self.once(body[0 if self.modes[connection] else 8 :][:16], body)
        elif kind == Kind.DATA:
            self.once((is_uplink, data[:8]), object())
        return [(0.001, data)]

    def once(self, value, use):
        assert self.seen.setdefault(value, use) == use

    def rises(self, whose, counter, use):
        if (whose, counter) not in self.seen:
            assert int.from_bytes(counter) > self.counters[whose]
        self.once((whose, counter), use)
        self.counters[whose] = int.from_bytes(counter)


class FailingFlash(Flash):
    """At each write whose number is in `cuts`, the slot is left as `leave(old, new)` says."""

    def __init__(self, leave):
        super().__init__()
        self.leave, self.cuts, self.number = leave, (), 0

    def write(self, slot, data):
        self.number += 1
        if self.number in self.cuts:
            self.slots[slot] = self.leave(self.read(slot), data)
            raise PowerCut
        super().write(slot, data)


REMAINS = {
    "unchanged": lambda old, new: old,
    "erased": lambda old, new: b"\xff" * len(new),
    "torn": lambda old, new: new[:40] + old[40:],
    "complete": lambda old, new: new,
}


def connects(cell, flow, wire):
    return isinstance(cell.shake(flow, wire).outcome, Flow) and only(
        Data, cell.report(link=wire).server
    )


def live_through(cuts, authentication, leave):
    """Gives the number of writes. A device that has power connects at the first try."""
    flash, wire = FailingFlash(leave), Wire()
    cell = Cell("ecc", authentication, flash=flash)
    flash.number, flash.cuts = 0, cuts
    for flow in FLOWS:
        for _ in range(len(cuts) + 1):
            cell.boot_device()
            try:
                assert connects(cell, flow, wire)
                break
            except PowerCut:
                continue
    return flash.number


@AUTHENTICATIONS
@pytest.mark.parametrize("remains", REMAINS)
def test_a_cut_at_every_write_of_the_device(remains, authentication):
    writes = live_through((), authentication, None)
    assert writes >= 13
    for first in range(1, writes + 1):
        for cuts in [first], [first, first + 1], [first, first + 2]:  # again, while it recovers
            assert live_through(cuts, authentication, REMAINS[remains]) >= first


@pytest.mark.parametrize("slot", [*STATE_SLOTS, "chains"])
def test_losing_any_one_slot_rolls_nothing_back(slot):
    cell, wire = Cell("ecc", "psk"), Wire()
    for flow in FLOWS * 2:
        assert connects(cell, flow, wire)
        cell.flash.slots[slot] = flipped(cell.flash.slots[slot], 20)
        cell.boot_device()


def test_a_device_that_has_lost_both_slots_or_used_every_counter_stops():
    cell = Cell("ecc", "psk")
    Memory(cell.flash).save(ceiling=2**64 - 10)
    cell.boot_device()
    with pytest.raises(pqrig.StorageError, match="used all its counters"):
        cell.shake()
    cell.flash.slots.update({slot: cell.flash.slots[slot][:-1] for slot in STATE_SLOTS})
    with pytest.raises(pqrig.StorageError, match="enrol it again"):
        cell.boot_device()


def test_counters_keep_rising_past_what_one_write_reserves():
    cell, wire = Cell("ecc", "psk"), Wire()
    for number in range(140):
        assert connects(cell, Flow.CACHED, wire)
        if number == 70:
            cell.boot_device()


class FailingDatabase(Database):
    """At write number `cut`, only a `share` of what it appends to the log reaches the disk."""

    cut = share = None

    @contextmanager
    def _writing(self):
        log = Path(f"{self._path}-wal")
        before = log.stat().st_size if log.exists() else 0
        with super()._writing() as execute:
            yield execute
        if self.writes == self.cut:
            disk, logged = self._path.with_name("after"), log.read_bytes()
            shutil.copy(self._path, disk)
            kept = before + int((len(logged) - before) * self.share)
            Path(f"{disk}-wal").write_bytes(logged[:kept])
            raise PowerCut


class Mains(Cell):
    """Its server comes back at once, on what the disk holds."""

    def deliver(self, data, is_uplink):
        try:
            super().deliver(data, is_uplink)
        except PowerCut:
            self.database.close()
            self.database = Database(self.database._path.with_name("after"))
            self.boot_server()


@AUTHENTICATIONS
@pytest.mark.parametrize("share", [0, 0.6, 1])
def test_a_cut_at_every_write_of_the_server(share, authentication, tmp_path):
    for cut in itertools.count(1):
        (folder := tmp_path / str(cut)).mkdir()
        failing, wire = FailingDatabase(folder / "before"), Wire()
        cell = Mains("ecc", authentication, database=failing)
        failing.writes, failing.cut, failing.share = 0, cut, share
        for flow in FLOWS:
            assert connects(cell, flow, wire)
        cell.database.close()
        if cell.database is failing:
            break
    assert cut > 7


def test_the_servers_counter_rises_through_restarts_with_a_clock_set_back(tmp_path):
    cell, wire = Cell("ecc", database=Database(tmp_path / "state")), Wire()
    for hours in range(3):
        cell.server_skew_ns = -hours * DAY_S // 24 * 10**9
        assert connects(cell, Flow.CACHED, wire)
        cell.database.close()
        cell.database = Database(tmp_path / "state")
        cell.boot_server()
    cell.database.close()
