"""Every target for a moment, and proof that the targets find faults that were put there."""

import warnings

import pytest

from fuzz import programs, rounds
from fuzz.targets import TARGETS
from pqrig import wire
from pqrig.boards import exchange
from pqrig.protocols.v2v import receiver

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", programs.NAMES)
def test_c_target(name):
    tally = programs.run(programs.build(name), seed=1, inputs=20_000)
    assert tally.total() == 20_000
    assert 0.1 < rounds.share_parsed(tally) < 0.95, tally


@pytest.mark.parametrize("name", TARGETS)
def test_python_target(name, tmp_path):
    tally = rounds.run(TARGETS[name], tmp_path, seed=1, inputs=1500)
    assert 0.1 < rounds.share_parsed(tally) < 0.95, tally


@pytest.mark.parametrize(
    ("old", "new", "report"),
    [
        ("bytes < receiver->capacity", "bytes <= receiver->capacity", "heap-buffer-overflow"),
        (
            "!= checksum(receiver->buffer, bytes)",
            "!= checksum(receiver->buffer, bytes) && 0",
            "sent",
        ),
    ],
    ids=["one byte too many", "no CRC"],
)
def test_a_fault_in_the_firmware_is_found(old, new, report, tmp_path):
    source = (programs.CORE / "frame.c").read_text()
    assert old in source
    (faulty := tmp_path / "frame.c").write_text(source.replace(old, new))
    others = [path for path in programs.CORE.glob("*.c") if path.name != faulty.name]
    with pytest.raises(AssertionError, match=rf"(?s){report}.*at input \d+ of seed 1"):
        programs.run(programs.firmware([faulty, *others]), seed=1, inputs=20_000)


def unchecked_enum(reader, kind, width=1):
    return kind(reader.uint(width))


def endless(*_):
    while True:
        pass


@pytest.mark.parametrize(
    ("name", "fault", "error"),
    [
        ("certificates", (wire.Reader, "enum", unchecked_enum), ValueError),
        ("nbiot", (wire.Reader, "enum", unchecked_enum), ValueError),
        ("v2v", (receiver, "verdicts", lambda jobs: [True] * len(jobs)), AssertionError),
        ("board", (exchange.Exchange, "_refused", endless), rounds.Hang),
        ("board", (exchange, "diagnose", lambda *_: warnings.warn("", stacklevel=1)), UserWarning),
    ],
    ids=["stray exception", "in an endpoint", "forgery accepted", "hang", "stray warning"],
)
def test_a_fault_in_python_is_found(name, fault, error, tmp_path, monkeypatch):
    monkeypatch.setattr(*fault)
    hang_s = 1 if error is rounds.Hang else rounds.HANG_CPU_S
    with pytest.raises(error, match=r"at round \d+ of seed 1"):
        rounds.run(TARGETS[name], tmp_path, seed=1, inputs=20_000, hang_s=hang_s)
