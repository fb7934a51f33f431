"""What a benchmark's options say about energy: a meter, a stated current, or neither."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, fields, replace
from typing import Any

from pqrig.boards.board import Board
from pqrig.boards.connect import NAMED_BOARDS
from pqrig.errors import InvalidInput, Unsupported
from pqrig.paths import StrPath
from pqrig.studies.energy_model import SteadyDraw
from pqrig.studies.metering import Metering
from pqrig.traces.meters.connect import is_ppk2, open_meter
from pqrig.traces.meters.meter import Meter
from pqrig.traces.quantities import Quantity
from pqrig.traces.reading import read_trace
from pqrig.traces.trace import Trace
from pqrig.traces.wiring import Wiring

_FOR_A_MODEL = ("current", "supply", "clock")
_FOR_OPENING = ("marker", "marker_level", "power")


@dataclass(frozen=True, kw_only=True)
class EnergyOptions:
    """As `pqrig.bench` takes them. Options that contradict each other are refused at once."""

    meter: Meter | str | None
    marker: str | None
    marker_level: Quantity | None
    power: bool
    channel: str | None
    shunt: Quantity | None
    supply: Quantity | None
    gain: Quantity | None
    zero: Trace | StrPath | None
    shunt_tolerance: Quantity | None
    supply_tolerance: Quantity | None
    gain_tolerance: Quantity | None
    offset_tolerance: Quantity | None
    current: Quantity | None
    clock: Quantity | None

    def __post_init__(self) -> None:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        given = [name for name, value in values.items() if value is not None and value is not False]
        if self.meter is not None:
            _refuse([n for n in given if n in ("current", "clock")], "is for use without a meter")
        else:
            _refuse([name for name in given if name not in _FOR_A_MODEL], "needs --meter")
            if self.current is None:
                _refuse(given, "needs --current" + " or --meter" * ("clock" not in given))
        if isinstance(self.meter, Meter):
            _refuse([name for name in given if name in _FOR_OPENING], "belongs to open_meter")
        marker = self.meter.marker if isinstance(self.meter, Meter) else self.marker
        if self.meter is not None and marker is None:
            raise InvalidInput(
                "name the meter's input that the board's trigger pin is wired to, as in"
                " --marker CH2 or --marker D0"
            )

    @property
    def draw(self) -> SteadyDraw | None:
        return None if self.current is None else SteadyDraw.from_options(self.current, self.supply)

    @contextmanager
    def metering(self, board: Board | StrPath | None) -> Iterator[Metering | None]:
        """To be entered before the board is opened, since a PPK2 switches its power."""
        if self.meter is None:
            yield None
            return
        if board is None:
            raise InvalidInput("a meter needs a board's trigger pin: name one with --board")
        require_hardware(board)
        wiring = self._wiring()
        with self._opened(self.meter, wiring) as meter:
            yield Metering(meter, _completed(wiring, meter))

    def _wiring(self) -> Wiring:
        given: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(Wiring)}
        if not isinstance(self.zero, Trace | None):
            given["zero"] = read_trace(self.zero)
        return Wiring(**{name: value for name, value in given.items() if value is not None})

    def _opened(self, meter: Meter | str, wiring: Wiring) -> AbstractContextManager[Meter]:
        """A meter that was already open stays open."""
        if isinstance(meter, Meter):
            return nullcontext(meter)
        options: dict[str, Any] = {name: getattr(self, name) for name in _FOR_OPENING}
        if is_ppk2(str(meter)):
            return open_meter(meter, channels=self.channel or (), supply=self.supply, **options)
        channels = [self.channel or "CH1"]
        if self.supply is not None and wiring.supply_v is None:
            channels.append(str(self.supply))
        return open_meter(meter, channels=channels, **options)


def require_hardware(board: Board | StrPath) -> None:
    """A board given by its port has yet to say what it is."""
    if isinstance(board, Board):
        name, is_emulated = board.name, board.info.is_emulated
    else:
        name, is_emulated = str(board), str(board).strip().lower() in NAMED_BOARDS
    if is_emulated:
        raise Unsupported(
            f"{name} is emulated, so no meter can measure its energy:"
            " --current and --supply give a modelled one"
        )


def _completed(wiring: Wiring, meter: Meter) -> Wiring:
    """With what the meter knows of itself in place of what the user left out."""
    if None not in (meter.supply_v, wiring.supply) and wiring.supply_v != meter.supply_v:
        raise InvalidInput(f"the meter was opened for {meter.supply_v:g} V, not {wiring.supply}")
    known = {"supply": meter.supply_v, "channel": next(iter(meter.units))}
    absent: dict[str, Any] = {k: v for k, v in known.items() if getattr(wiring, k) is None}
    return replace(wiring, **absent)


def _refuse(names: list[str], why: str) -> None:
    if names:
        raise InvalidInput(f"--{names[0].replace('_', '-')} {why}")
