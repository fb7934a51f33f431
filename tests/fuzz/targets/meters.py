"""What oscilloscopes and the PPK2 send."""

import io
import struct
from types import SimpleNamespace

import numpy as np

from fuzz.rounds import outcome
from pqrig.traces.meters import ppk2_stream, scpi, waveforms


def _block(payload, end=b"\n"):
    return b"#3%03d%b%b" % (len(payload), payload, end)


def _wavedesc():
    block = bytearray(b"WAVEDESC".ljust(346, b"\0"))
    struct.pack_into("<fff4xhxxfd", block, 156, 0.5, 0.1, 30, 8, 1e-6, 0)
    struct.pack_into("<f", block, 328, 1)
    return _block(block)


CODES = bytes(range(40, 48))
PREAMBLE = b"%d,0,%d,1,1.0e-06,-4.0e-06,0,2.0e-02,0,127\n"
# In the order in which each reader asks.
SCOPES = {
    waveforms.rigol: [PREAMBLE % (0, 8), _block(CODES), b"2.0e-02\n", b"1.0e-06\n", b"-4e-06\n"],
    waveforms.keysight: [PREAMBLE % (1, 4), _block(CODES)],
    waveforms.siglent: [*[_wavedesc()] * 2, b"8\n", b"1000\n", _block(CODES, b"\n\n"), b"1E-06\n"],
    waveforms.siglent_x_e: [
        b"SANU 8.00E+00pts\n",
        b"C1:WF DAT2," + _block(CODES, b"\n\n"),
        *(b"SARA 1.00MSa/s\n", b"C1:VDIV 5.00E-01V\n", b"0.00E+00V\n", b"0.0us\n", b"1.0us\n"),
    ],
}
SETTINGS = "".join(
    f"{name}{i}: {value}\n"
    for name, value in {"R": 10.15, "GI": 1, "UG": 1, "GS": 0, "O": 112, "S": 0, "I": 0}.items()
    for i in range(5)
)
COUNT = np.arange(100)
WORDS = (3000 + COUNT % 7 | COUNT // 30 << 14 | COUNT % 64 << 18).astype("<u4").tobytes()


class _Resource(io.BytesIO):
    """In place of PyVISA's: it ignores commands, and times out when its replies are used up."""

    def write(self, command):
        pass

    def read_bytes(self, count, break_on_termchar=False):
        data = self.readline(count) if break_on_termchar else self.read(count)
        if len(data) < (1 if break_on_termchar else count):
            raise TimeoutError
        return data


def _read_scope(read, replies):
    link = scpi.Link.__new__(scpi.Link)
    link.address, link.timeout_s = "stand-in", 60
    link._resource, link._visa = _Resource(b"".join(replies)), SimpleNamespace(Error=OSError)
    if (waveform := read(link, 1)).is_plausible():
        waveform.clipped()
        assert not np.isinf(waveform.values()).any()


def _calibrate(text):
    return ppk2_stream.Calibration.from_settings(ppk2_stream.parse_settings(text))


def _read_ppk2(data, converts):
    samples = ppk2_stream.decode(data)
    assert len(samples.words) == len(samples.ticks)
    assert (np.diff(samples.ticks) > 0).all()
    if converts:
        assert np.isfinite(_calibrate(SETTINGS.encode()).amperes(samples.words, 3.3)).all()


def replies(mutator, folder):
    for read, true in SCOPES.items():
        given, at = list(true), mutator.below(len(true))
        given[at] = (mutator.binary if b"#" in true[at] else mutator.text)(true[at])
        yield "scope", outcome(_read_scope, read, given)
    yield "PPK2 settings", outcome(_calibrate, mutator.text(SETTINGS))
    yield "PPK2 samples", outcome(_read_ppk2, mutator.binary(WORDS), mutator.one_in(16))
