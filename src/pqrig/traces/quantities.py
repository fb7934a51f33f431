"""Quantities as people type them: `90mA`, `3.3`, `3V3`, `100 mΩ`, `0,1`, `1%`."""

import math
import re
from numbers import Real

from pqrig.errors import InvalidInput, WrongType
from pqrig.traces.units import Unit, parse_unit

Quantity = float | str

OHM = "\N{GREEK CAPITAL LETTER OMEGA}"
_EXAMPLES = {
    "A": "90mA",
    "V": "3.3V",
    "W": "300mW",
    "J": "4mJ",
    "s": "10ms",
    "C": "225mAh",
    OHM: "0.1 or 100mohm",
    "B": "32KiB",
    "bit/s": "250kbit/s",
    "": "50",
}
_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?)\s*(\D*)", re.IGNORECASE)
# As printed on parts and schematics, with the unit in the place of the point (IEC 60062).
_MARKING = re.compile(r"(\d*)([rv])(\d+)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_OHMS = re.compile(f"(.*?)(?:ohms?|r|{OHM.casefold()})")
_DAYS = {"d": 1, "day": 1, "days": 1, "week": 7, "weeks": 7}
_MULTIPLES = {
    "B": {"b": 1, "bytes": 1, "kb": 1e3, "kib": 2**10, "mb": 1e6, "mib": 2**20},
    "bit/s": {
        prefix + name: size
        for prefix, size in (("", 1), ("k", 1e3), ("m", 1e6), ("g", 1e9))
        for name in ("bit/s", "bps")
    },
}
_LONGEST = 64


def parse_quantity(given: Quantity, unit: str, what: str) -> float:
    """The finite value in `unit`, a key of `_EXAMPLES`, which a bare number is in."""
    return parse_either(given, (unit,), what)[0]


def parse_positive(given: Quantity, unit: str, what: str, *, or_zero: bool = False) -> float:
    value = parse_quantity(given, unit, what)
    if value < 0 or (value == 0 and not or_zero):
        raise InvalidInput(f"{what} must be {'zero or ' * or_zero}above zero, not {given}")
    return value


def parse_either(given: Quantity, units: tuple[str, ...], what: str) -> tuple[float, str]:
    """The value, and which of the `units` it is in. A bare number is in the first."""
    number, spelling = _split(given, what)
    unit = _unit(spelling, units[0])
    if unit is None or unit.base not in units or not math.isfinite(number * unit.scale):
        examples = " or ".join(_EXAMPLES[name] for name in units)
        raise InvalidInput(f"{what} must be a quantity such as {examples}, not {given!r}")
    return float(f"{number * unit.scale:.15g}"), unit.base


def parse_tolerance(given: Quantity, what: str) -> float:
    """A share, from `1%`, `±1 %`, `500 ppm` or `0.01`."""
    number, spelling = _split(given.strip().lstrip("±") if isinstance(given, str) else given, what)
    share = number * {"%": 1e-2, "ppm": 1e-6, "": 1.0}.get(spelling.lower(), math.nan)
    if not spelling and 0.1 <= number < math.inf:  # 0.1% and 1% parts are the usual ones
        raise InvalidInput(f"{what} of {given} is ambiguous: write it with a sign, as in {given}%")
    if not 0 <= share < 1:
        raise InvalidInput(f"{what} must be a share such as 1%, not {given!r}")
    return share


def parse_share(given: Quantity, what: str) -> float:
    """Some or all of a whole, from `80%` or `0.8`."""
    number, spelling = _split(given, what)
    share = number * {"%": 1e-2, "": 1.0}.get(spelling, math.nan)
    if not 0 < share <= 1:
        raise InvalidInput(f"{what} must be a share such as 80%, not {given!r}")
    return share


def starts_as_number(given: Quantity) -> bool:
    return not isinstance(given, str) or re.match(r"\s*[-+]?[.,]?\d", given) is not None


def _split(given: Quantity, what: str) -> tuple[float, str]:
    """The number, or NaN if there is none, and the text after it."""
    if isinstance(given, Real) and not isinstance(given, bool):
        return float(given), ""
    if not isinstance(given, str):
        raise WrongType(f"{what} must be a number or text, not {type(given).__name__}")
    text = given.strip().replace("\N{MINUS SIGN}", "-")
    if len(text) > _LONGEST:
        raise InvalidInput(f"{what} is longer than {_LONGEST} characters")
    if marking := _MARKING.fullmatch(text):
        return float(f"{marking[1]}.{marking[3]}"), marking[2]
    if (match := _NUMBER.fullmatch(text)) is None:
        return math.nan, ""
    if _THOUSANDS.fullmatch(match[1]):
        whole, decimal = match[1].replace(",", ""), match[1].replace(",", ".")
        raise InvalidInput(f"{what} of {given} is ambiguous: write {whole} or {decimal}")
    return float(match[1].replace(",", ".")), match[2]


def _unit(spelling: str, expected: str) -> Unit | None:
    folded = "".join(spelling.casefold().split())
    if not folded:
        return Unit(expected)
    if folded in _MULTIPLES.get(expected, ()):
        return Unit(expected, _MULTIPLES[expected][folded])
    if folded in _DAYS:
        return Unit("s", 86_400.0 * _DAYS[folded])
    if ohms := _OHMS.fullmatch(folded):
        prefixed = parse_unit(f"{ohms[1]}V")
        if prefixed is not None:
            return Unit(OHM, prefixed.scale)
    if folded == "m" and expected == OHM:  # "100m", as in a schematic
        return Unit(OHM, 1e-3)
    return parse_unit(spelling)
