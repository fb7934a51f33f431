"""What happened in a simulation, as rows of the result table. docs/v2v.md defines each metric."""

import random
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pqrig.errors import StorageError
from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.v2v import pcap
from pqrig.sim.costs import Cost
from pqrig.sim.v2v.scenario import Scenario
from pqrig.sim.v2v.traffic import VEHICLE, Score, Traffic

ANNOTATIONS: Mapping[str, type] = {"chances": int}
MAX_ROWS = 1000  # of one metric in one simulation; more are sampled

Row = dict[str, Any]
_Item = TypeVar("_Item")


def simulate(
    scenario: Scenario, costs: Mapping[str, Iterable[Cost]], seed: int, capture: Path | None = None
) -> list[Row]:
    if capture is None:
        return list(_rows(Traffic(scenario, costs[VEHICLE], seed).play(), seed))
    try:
        with capture.open("wb") as file:
            file.write(pcap.HEADER)
            return list(_rows(Traffic(scenario, costs[VEHICLE], seed, file.write).play(), seed))
    except OSError as error:
        raise StorageError(f"cannot write {capture}: {error.strerror}") from None


def _rows(score: Score, seed: int) -> Iterator[Row]:
    rng = random.Random(seed)
    lack = "no certificate" if score.chances else "none in range"
    held = score.chances_with_certificate
    yield from _outcomes("delivery", score.in_time_with_certificate, held, lack)
    yield from _outcomes("overall_delivery", score.in_time, score.chances, lack)
    latencies = [each / SECOND_NS for each in _sampled(score.latencies_ns, rng)]
    yield from _series("latency", latencies or ["none verified"], "s")
    waits = [score.trusted_ns.get(pair) for pair in _sampled(list(score.met_ns), rng)]
    trusted = ["never trusted" if each is None else each / SECOND_NS for each in waits]
    yield from _series("first_trust", trusted or [lack], "s")
    yield _row("frames", _share(score.frames, score.messages, "none sent"), "count")
    yield _row("wire_bytes", _share(score.wire_bytes, score.messages, "none sent"), "B")
    yield from _series("channel_load", score.channel_loads, "ratio")
    yield _row("cpu_load", score.cpu_load, "ratio")


def _outcomes(metric: str, successes: int, chances: int, otherwise: str) -> Iterator[Row]:
    """A 1 or a 0 for each chance. Too many are sampled in proportion, which keeps their mean."""
    count = min(chances, MAX_ROWS)
    ones = round(successes * count / chances) if chances else 0
    values: list[float | str] = [*[1] * ones, *[0] * (count - ones)] or [otherwise]
    return (row | {"chances": chances} for row in _series(metric, values, "ratio"))


def _share(part: int, whole: int, otherwise: str) -> float | str:
    return part / whole if whole else otherwise


def _sampled(items: list[_Item], rng: random.Random) -> list[_Item]:
    return rng.sample(items, MAX_ROWS) if len(items) > MAX_ROWS else items


def _series(metric: str, values: Iterable[float | str], unit: str) -> Iterator[Row]:
    return (_row(metric, value, unit, sample=index) for index, value in enumerate(values))


def _row(metric: str, value: float | str, unit: str, **labels: Any) -> Row:
    """Text in place of the value says why there is none."""
    outcome = {"status" if isinstance(value, str) else "value": value}
    shared = {"operation": "broadcast", "target": "sim:802.11p", "origin": "modelled", "sample": 0}
    return {**shared, "metric": metric, "unit": unit, **outcome, **labels}
