"""Gives each sample of a benchmark the energy that a stated current would draw in its time."""

import random
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from pqrig.boards.info import BoardInfo
from pqrig.errors import Caution, InvalidInput, Unsupported
from pqrig.results import table
from pqrig.studies.energy_model import SteadyDraw
from pqrig.studies.sweep import Case, Observation
from pqrig.traces.quantities import Quantity
from pqrig.traces.units import parse_rate_hz, show

_SLOWEST_CLOCK_HZ = 32_000


@dataclass(frozen=True, kw_only=True)
class EnergyModel:
    """A sample's `metric`, divided by `per_second`, is its time."""

    draw: SteadyDraw
    metric: str = "time"
    per_second: float = 1.0

    @classmethod
    def of(cls, draw: SteadyDraw, clock: Quantity | None, info: BoardInfo | None) -> Self:
        """For this board or, without one, for the host."""
        if info is None or "time" in info.metrics:
            if clock is not None:
                raise InvalidInput(f"{info.target if info else 'the host'} has its own clock")
            if info is not None and info.is_emulated and info.counter_unit == "nanoseconds":
                message = f"the time of {info.target}, and so its energy, is this computer's"
                warnings.warn(message, Caution, stacklevel=3)
            return cls(draw=draw)
        if clock is None:
            raise Unsupported(
                f"{info.target} counts {info.counter_unit} and has no time to take energy from:"
                " state a clock, as in --clock 160MHz"
                + ", to assume one cycle an instruction"
                * (info.counter_unit == "instructions")
            )
        if (clock_hz := parse_rate_hz(str(clock)) or 0) < _SLOWEST_CLOCK_HZ:
            raise InvalidInput(f"the clock must be a frequency such as 160MHz, not {clock!r}")
        if info.counter_unit == "instructions":
            message = "the energy assumes one cycle an instruction; a real chip takes more"
            warnings.warn(message, Caution, stacklevel=3)
        return cls(draw=draw, metric=info.counter_unit, per_second=clock_hz)

    def __str__(self) -> str:
        words = f"{show(self.draw.current_a, 'A')} at {show(self.draw.supply_v, 'V')}"
        rate = f", {self.per_second / 1e6:g}M {self.metric}/s"
        return words + rate * (self.metric != "time")

    def rows(self, observed: Observation) -> list[dict[str, Any]]:
        """The energy, and the duration that it rests on. Both fail if the sample did."""
        timed = next(row for row in observed if row["metric"] == self.metric)
        is_ok = timed.get("status", table.OK) == table.OK
        time_s = timed["value"] / self.per_second if is_ok else 0.0
        energy = {**timed, **self.draw.row(time_s), "model": str(self)}
        return [energy, energy | {"metric": "duration", "value": time_s, "unit": "s"}]


def setup_of(model: EnergyModel | None) -> dict[str, Any]:
    return {} if model is None else asdict(model)


def parameters_of(model: EnergyModel | None) -> dict[str, type]:
    """The assumptions stand in each row, so that a summary shows them and never pools two sets."""
    return {} if model is None else {"model": str}


def with_model(cases: Sequence[Case], model: EnergyModel | None) -> Sequence[Case]:
    return cases if model is None else [_ModelledCase(case, model) for case in cases]


class _ModelledCase:
    def __init__(self, case: Case, model: EnergyModel) -> None:
        self._case, self._model = case, model
        self.labels, self.largest_block = case.labels, case.largest_block

    def take(self, count: int, rng: random.Random) -> Iterator[Observation]:
        for rows in self._case.take(count, rng):
            yield [*rows, *self._model.rows(rows)]
