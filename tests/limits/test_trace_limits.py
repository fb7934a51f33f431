"""Trace files, lists of windows and meters, at their limits and just past them."""

import json
import struct
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from support import needs
from support.caps import GIB, MIB, at_limit, capped, padded
from support.fake_scopes import Keysight
from support.tracefiles import ROWS, rows, write

import pqrig
from pqrig.traces.times import read_times
from pqrig.traces.trace import Channel
from pqrig.traces.windows import Cells, WindowRule, find_windows

pytestmark = pytest.mark.filterwarnings("ignore::pqrig.Caution")

SETTINGS = json.dumps({"metadata": {"samplesPerSecond": 1000}})
TABLE = "t (s),I (A)\n" + rows("{s},{v}")


def ppk2(folder, settings=SETTINGS, others=(), comment=b""):
    with zipfile.ZipFile(folder / "a.ppk2", "w") as archive:
        archive.writestr("metadata.json", settings)
        archive.writestr("session.raw", bytes(6 * ROWS))
        for name, content in others:
            member = zipfile.ZipInfo(name)
            member.comment = comment
            archive.writestr(member, content)
    return folder / "a.ppk2"


def complaint_about(path):
    """For a file that is too large to fill: the one at the limit is refused for its contents."""
    with capped(), pytest.raises(pqrig.Error) as raised:
        pqrig.read_trace(path)
    return str(raised.value)


def test_a_text_file(tmp_path):
    start = (TABLE * 10).encode()
    assert "a line is past" in complaint_about(padded(tmp_path / "a", start, 16 * GIB))
    assert "limit of 16,384 MiB" in complaint_about(padded(tmp_path / "a", start, 16 * GIB + 1))


def test_a_scopes_binary_file(tmp_path):
    needs.extra("RigolWFM", name="scope")
    assert "nor a known instrument" in complaint_about(padded(tmp_path / "a", b"", 2 * GIB))
    assert "limit of 2,048 MiB" in complaint_about(padded(tmp_path / "a", b"", 2 * GIB + 1))


@pytest.mark.parametrize(
    ("packed_bytes", "limit", "complaint"),
    [
        (0, 128 * MIB, "250 times"),
        (MIB, 250 * MIB, "250 times"),
        (33 * MIB, 8 * GIB, "limit of 8,192 MiB"),
    ],
)
def test_an_archives_unpacked_size(tmp_path, packed_bytes, limit, complaint):
    def archive(padding_bytes):
        return ppk2(tmp_path, others=[("a", bytes(padding_bytes)), ("b", ""), ("c", "")])

    path = archive(max(0, packed_bytes - archive(0).stat().st_size))

    def declaring(total):
        """The last three members share what the first two leave."""
        data, total = bytearray(path.read_bytes()), total - len(SETTINGS) - 6 * ROWS
        entry = len(data)
        for size in total // 3, total // 3, total - total // 3 * 2:
            entry = data.rindex(b"PK\x01\x02", 0, entry)
            struct.pack_into("<I", data, entry + 24, size)
        return pqrig.read_trace(write(tmp_path, data))

    assert len(at_limit(declaring, limit, complaint)) == ROWS


@pytest.mark.slow
def test_an_archives_members(tmp_path):
    def read(count):
        return pqrig.read_trace(ppk2(tmp_path, others=((str(n), "") for n in range(count - 2))))

    assert len(at_limit(read, 100_000, "more members", cpu_s=60)) == ROWS


def test_an_archives_directory_is_judged_before_it_is_parsed(tmp_path):
    def read(size_bytes):
        others = [(f"{n:03}", "") for n in range(256)]
        bare = ppk2(tmp_path, others=others).read_bytes()
        each, rest = divmod(size_bytes - int.from_bytes(bare[-10:-6], "little"), 256)
        others[0] = "0" * (3 + rest), ""
        return pqrig.read_trace(ppk2(tmp_path, others=others, comment=bytes(each)))

    assert len(at_limit(read, 16 * MIB, "list of members")) == ROWS


def test_an_archives_settings(tmp_path):
    def read(size):
        return pqrig.read_trace(ppk2(tmp_path, SETTINGS.ljust(size)))

    assert len(at_limit(read, MIB, "metadata.json is 1.0 MiB")) == ROWS


def test_the_settings_above_a_table(tmp_path):
    """The table must show itself within the first MiB."""

    def read(lines):
        return pqrig.read_trace(write(tmp_path, ("#" + "x" * 1022 + "\n") * lines + TABLE))

    assert len(at_limit(read, 1023, "MiB")) == ROWS


def test_a_line(tmp_path):
    def read(size):
        return pqrig.read_trace(write(tmp_path, "#" * size + "\n" + TABLE))

    assert len(at_limit(read, 65_536, "a line is past")) == ROWS


def test_a_longer_line_of_a_log_is_left_out(tmp_path):
    def readings(size):
        log = rows("Current: {mv} mA")
        path = write(tmp_path, log + "Current: 1 mA".rjust(size) + "\n" + log)
        return len(pqrig.read_trace(path, interval_s=1e-3))

    with capped():
        assert (readings(1000), readings(1001)) == (2 * ROWS + 1, 2 * ROWS)


def test_columns(tmp_path):
    def read(count):
        header = ",".join(["t (s)", *(f"CH{n} (V)" for n in range(1, count))])
        return pqrig.read_trace(write(tmp_path, header + "\n" + rows("{s}" + ",{v}" * (count - 1))))

    assert len(at_limit(read, 256, "257 columns").units) == 255


def test_a_file_of_times(tmp_path):
    text = b"1,2\n" + (b"#" + b"x" * 9998 + b"\n") * 6800

    def read(size):
        return read_times(write(tmp_path, memoryview(text)[:size].tobytes()))

    assert at_limit(read, 64 * MIB, "limit of 64 MiB", memory_mib=100).times_s == [(1, 2)]


def test_a_line_of_times(tmp_path):
    def read(size):
        return read_times(write(tmp_path, "1,2".ljust(size, ",") + "\n"))

    assert at_limit(read, 65_536, "line 1 is past").times_s == [(1, 2)]


@pytest.mark.parametrize("title", ["," * 65_000 + "a", "a,1" + "." * 65_000 + "a"], ids=[1, 2])
def test_no_title_stalls_the_reading_of_times(tmp_path, title):
    with capped(cpu_s=5):
        assert read_times(write(tmp_path, title + "\n1,2\n")).times_s == [(1, 2)]


@pytest.mark.slow
def test_listed_windows(tmp_path):
    """A million take long to convert, so the list at the limit is refused for its first cell."""
    for count, complaint in (10**6, "line 2"), (10**6 + 1, "1,000,000"), (16 * 10**6, "1,000,000"):
        path = write(tmp_path, "start,end\n1x,2\n" + "1,2\n" * (count - 1))
        with capped(memory_mib=512), pytest.raises(pqrig.InvalidInput, match=complaint):
            read_times(path)


def test_a_quantity():
    def rule(size):
        return WindowRule(times=[(0, "1".zfill(size))])

    assert at_limit(rule, 64, "longer than 64").times == ((0, 1),)


@pytest.mark.slow
def test_windows_that_a_marker_finds():
    def found(count):
        marker = np.append(np.tile([False, False, True, True], count), [False] * 2)
        channels = Channel("I", marker + 1.0, "A"), Channel("GO", marker, "logic")
        trace = pqrig.Trace(time_s=np.arange(len(marker)) / 1e3, channels=channels, interval_s=1e-3)
        rule = WindowRule(marker="GO", polarity="high", debounce=0)
        return find_windows(trace, SimpleNamespace(values=marker + 1.0), rule, Cells(trace))

    assert len(at_limit(found, 10**6, "limit of 1,000,000", memory_mib=1024)) == 10**6


def test_a_scope_that_holds_too_many_points_is_not_read():
    needs.extra("pyvisa_py", name="scope")

    def complaint(points):
        with Keysight() as scope, pqrig.open_meter(scope.address, marker="CH2") as meter:
            meter.arm()
            scope.pulse(2e-3, 0.09)
            scope.points = points  # it announces these, and has 6,000
            with capped(), pytest.raises(pqrig.MeterError) as raised:
                meter.fetch()
        return str(raised.value)

    assert "memory depth" not in complaint(50_000_000)
    assert "memory depth" in complaint(50_000_001)
