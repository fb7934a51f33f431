"""Power traces from the Hamming-weight model of the emulated ESP32-C3."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pqrig.boards import controls
from pqrig.boards.emulators.probe import Probe
from pqrig.errors import CheckFailed
from pqrig.studies.leakage import course
from pqrig.studies.leakage.course import Block, Details, Source
from pqrig.studies.leakage.subjects import OnBoard, Request, interleaved, persist
from pqrig.studies.leakage.tvla import ORDERS, Floats, Tvla

RUNS, CONTROL_RUNS = 200, 4000
NOISE_BITS = 1.0

_BLOCK_RUNS = 8
_SHOWN_FUNCTIONS = 12


class Modelled(Source):
    kind = "power"

    def __init__(self, request: Request, probe: Probe, runs: int, noise: float) -> None:
        self._subject = OnBoard(request, probe.board, controls.COPY)
        self.labels = self._subject.labels | {"origin": "modelled", "noise": noise}
        self.setup = self._subject.setup
        self._probe, self._runs, self._noise = probe, runs, noise

    def blocks(self, seed: int, done: int) -> Iterator[Block]:
        self._subject.start(seed)
        persist(*self._subject.calls(np.array([True]), np.random.default_rng(seed)))
        self._places, _ = self._probe.read()
        for size, rng in course.block_sizes(seed, done, self._runs, _BLOCK_RUNS):
            labels = interleaved(size, rng)
            calls = self._subject.calls(labels, rng)
            traces = rng.standard_normal((size, len(self._places)), np.float32)
            traces *= self._noise
            for trace, call in zip(traces, calls, strict=True):
                persist(call)
                places, weights = self._probe.read()
                self._check_path(places)
                trace += weights
            yield traces, labels

    def details(self, test: Tvla, strengths: Floats) -> Details:
        names, codes = self._probe.functions(self._places)
        peaks = np.zeros((len(ORDERS), len(names)))
        for row, strength in zip(peaks, strengths, strict=True):
            np.maximum.at(row, codes, strength)
        highest = peaks[: len(test.orders)].max(axis=0)
        ran = sorted(np.unique(codes), key=lambda code: -highest[code])
        rows = [
            course.t_row(test, order, peak) | {"function": names[code]}
            for code in ran
            for order, peak in zip(ORDERS, peaks[:, code], strict=True)
        ]
        leaky = [code for code in ran if highest[code] > test.threshold]
        shown = leaky[:_SHOWN_FUNCTIONS]
        places = {
            names[code]: [_peak(np.where(codes == code, row, -1)) for row in strengths]
            for code in shown
        }
        remark = f"It shows in {len(leaky)} of the {len(ran)} functions that ran"
        remark += f"; the table has the {len(shown)} strongest." if shown != leaky else "."
        return Details(
            rows=rows,
            remark=remark if leaky else "",
            meta={"sample": "instruction", "peaks": places},
            shown_functions=list(places),
        )

    def _check_path(self, places: NDArray[np.uint32]) -> None:
        """Traces line up only while every run takes the same branches."""
        if np.array_equal(places, self._places):
            return
        common = min(len(places), len(self._places))
        parting = np.append(places[:common] != self._places[:common], True).argmax()
        names, (code,) = self._probe.functions(places[parting - 1 : parting])
        raise CheckFailed(
            f"a branch in {names[code]} depends on the secret, so the traces do not line up:"
            " `pqrig leakage timing` measures that leak"
        )


def _peak(strengths: Floats) -> tuple[int, float]:
    return int(strengths.argmax()), float(strengths.max())
