"""Turns a simulation's options, each a value or a list, into its scenarios."""

import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pqrig.errors import InvalidInput, WrongType
from pqrig.studies.arguments import several

MAX_SIMULATIONS = 100_000

Names = str | Iterable[str]
Counts = int | Iterable[int]
Numbers = float | Iterable[float]

_ACCEPTED: Mapping[type, tuple[type, str]] = {
    str: (str, "text"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    bool: (bool, "true or false"),
}


def combinations(
    given: Mapping[str, Any],
    types: Mapping[str, Any],
    spellings: Mapping[str, Callable[[str], str]],
    seeds: int,
) -> list[dict[str, Any]]:
    """Every combination once, the last option changing fastest. `spellings` normalise text."""
    lists = {
        name: dict.fromkeys(map(spellings.get(name, kind), _values(given[name], kind, name)))
        for name, kind in types.items()
    }
    if (
        count := at_least_one(seeds, "seeds") * math.prod(map(len, lists.values()))
    ) > MAX_SIMULATIONS:
        raise InvalidInput(f"a run has at most {MAX_SIMULATIONS:,} simulations, not {count:,}")
    return [dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values())]


def at_least_one(count: int, name: str) -> int:
    _check_type(count, int, name)
    if count < 1:
        raise InvalidInput(f"{name} must be at least 1, not {count}")
    return int(count)


def _values(given: Any, kind: type, name: str) -> list[Any]:
    if isinstance(given, str) and kind is str:
        given = filter(None, map(str.strip, given.split(",")))
    values = several(given, name)
    for value in values:
        _check_type(value, kind, name)
    return values


def _check_type(value: object, kind: type, name: str) -> None:
    accepted, words = _ACCEPTED[kind]
    if not isinstance(value, accepted):
        raise WrongType(f"{name} must be {words}, not {value!r}")
