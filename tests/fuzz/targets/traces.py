"""Trace files of every kind, lists of windows, and SUMO's traces of vehicles."""

import functools
import gzip
import io
import json
import zipfile
import zlib
from pathlib import Path
from unittest import mock

from sim import test_sumo_trace as sumo
from support.tracefiles import ROWS
from traces import test_read_binary as binary
from traces.test_read_exports import EXPORTS
from traces.test_read_tables import SAME_TABLE

import pqrig
from fuzz.rounds import outcome, saved
from pqrig.sim import sumo_trace
from pqrig.traces.formats.text import body
from pqrig.traces.times import read_times

SAVED = Path(__file__).parents[2] / "traces" / "samples" / "version1.pqtrace"
ROUTES = {"text": 1, "text, line by line": 8, "archive": 5, "binary": 6}
LOG = "boot\n" + "".join(f"t={i} ms, current: {4 + i % 3}.5 mA, busy={i // 4}\n" for i in range(8))
SIGROK = {
    "metadata": "[device 1]\ncapturefile=logic-1\nsamplerate=1 kHz\n"
    "probe10=GO\nunitsize=2\nanalog17=A0",
    "logic-1-1": bytes(range(16)),
    "analog-1-17-1": binary.MICROAMPERES[:4].tobytes(),
    "analog-1-17-2": binary.MICROAMPERES[4:8].tobytes(),
}
WINDOWS = (
    "start,end,operation\n0.005,0.0162,keygen\n0.021,0.0347,sign\n",
    "# by eye\n5ms\t16.2 ms\r\n21ms\t34.7ms\r\n",
    "My windows;\n;\nSTART (ms);End [ms]\n5;16,200\n;\n21;34,7\n",
    'n,"duration_us","Start time (µs)",note\n1,11200,5000,"a, b"\n2,13700,21000,\n',
    "start,end\n(ms),us\n5,16200\n21,34700",
)


@functools.cache
def _texts():
    """The readers' own tests give the layouts. Fewer rows make more changes fall on a heading."""
    texts = [*(export.text for export in EXPORTS.values()), *SAME_TABLE.values()]
    return [LOG, *texts[::8], *("".join(t.splitlines(True)[: 8 - ROWS]) or t for t in texts)]


@functools.cache
def _archives():
    packed = binary.ppk2(), binary.zipped(SIGROK), SAVED.read_bytes()
    opened = (zipfile.ZipFile(io.BytesIO(data)) for data in packed)
    return [{name: each.read(name) for name in each.namelist()} for each in opened]


def _zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def _archive(mutator):
    members = dict(mutator.choice(_archives()))
    if mutator.one_in(4):
        return mutator.binary(_zipped(members))
    name = next(iter(members)) if mutator.one_in(2) else mutator.choice(list(members))
    if name.endswith(".json"):
        members[name] = json.dumps(mutator.tree(json.loads(members[name])))
    else:
        members[name] = (mutator.text if name == "metadata" else mutator.binary)(members[name])
    return _zipped(members)


def _binary(mutator):
    if mutator.one_in(2):
        return mutator.binary(binary.lecroy(mutator.choice((1, 2))))
    content = zlib.decompress(binary.legacy_ppk(), wbits=-15)
    return zlib.compress(mutator.binary(content), wbits=-15)


def _read(path, **options):
    trace = pqrig.read_trace(path, **options)
    assert 0 < trace.interval_s < float("inf")
    assert all(len(trace[name]) == len(trace) for name in trace.units)


def file(mutator, folder):
    match route := mutator.among(ROUTES):
        case "text" | "text, line by line":
            content = mutator.text(mutator.choice(_texts()))
        case "archive":
            content = _archive(mutator)
        case _:
            content = _binary(mutator)
    options = {"interval_s": 1e-3, "unit": "mA"} if mutator.one_in(8) else {}
    path = saved(folder / "trace", content)
    if route != "text, line by line":
        yield route, outcome(_read, path, **options)
        return
    # pandas and its threads are slow to start, and pqrig's own reader takes what they decline.
    with mock.patch.multiple(body, map_ahead=map, parse_clean=lambda *_: None):
        yield route, outcome(_read, path, **options)


def _survey(path):
    sumo_trace._survey.cache_clear()  # two inputs may share their size and time
    sumo_trace.survey(path)


def lists(mutator, folder):
    path = folder / "list"
    yield "windows", outcome(read_times, saved(path, mutator.text(mutator.choice(WINDOWS))))
    content = mutator.choice(list(sumo.FORMS.values()))
    if isinstance(content, bytes):
        content = mutator.binary(gzip.compress(gzip.decompress(content), mtime=0))
    else:
        content = mutator.text(content)
    yield "SUMO", outcome(_survey, saved(path, content))
