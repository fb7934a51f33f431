"""Reads a claim of an experiment file: which figures to set side by side, and the rule for ours."""

import inspect
import re
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pqrig.errors import InvalidInput, UnknownName
from pqrig.results import labels, units
from pqrig.results.view import STEP, Label
from pqrig.studies import experiment_keys as keys
from pqrig.studies import selection
from pqrig.studies.selection import Wanted

PAPER = "paper"  # as a limit: the paper's own figure for each case
RATIO = "ratio"
_QUANTITY = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*([^\d\s.,].*)?")
_LONGEST_QUANTITY = 64


@dataclass(frozen=True)
class Quantity:
    """In base units. An empty unit stands for that of the rows."""

    value: float
    unit: str


@dataclass(frozen=True)
class Figures:
    """One for each case with these labels or, with `over`, its ratio to the case with those."""

    wanted: Wanted
    over: Wanted = field(default_factory=dict)

    @property
    def divisors(self) -> Wanted:
        return {**self.wanted, **self.over}


@dataclass(frozen=True, kw_only=True)
class _Section:
    text: str
    source: str = ""
    ours: keys.Rows
    paper: keys.Rows | str | float | None = None
    each: Sequence[str] = ()
    statistic: Literal["mean", "median", "max"] = "mean"
    within: str | None = None
    at_least: str | float | None = None
    at_most: str | float | None = None
    holds_for: Literal["all", "any"] = "all"
    needs: Mapping[str, Label | Sequence[Label]] = field(default_factory=dict)
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Claim:
    """docs/claims.md explains each field. `limits` has `at_least`, `at_most`, both or neither."""

    text: str
    source: str
    ours: Figures
    paper: Figures | Quantity | None
    each: Sequence[str]
    statistic: str
    within: float | None
    limits: Mapping[str, Quantity | str]
    holds_for: str
    needs: Wanted
    note: str


def parse(name: str, given: dict[str, Any], kinds: Mapping[str, str]) -> Claim:
    """`kinds` has the kind of each step."""
    place = f"claim.{name}."
    if isinstance(given.get("each"), str):
        given["each"] = [word.strip() for word in given["each"].split(",")]
    section = _Section(**keys.checked(given, inspect.signature(_Section).parameters, place))
    ours = _figures(section.ours, {}, f"{place}ours", kinds)
    paper: Figures | Quantity | None = None
    if isinstance(section.paper, dict):
        paper = _figures(section.paper, {"metric": ours.wanted["metric"]}, f"{place}paper", kinds)
        for step in (
            *selection.listed(paper.wanted[STEP]),
            *selection.listed(paper.divisors[STEP]),
        ):
            if kinds[step] != "quoted":
                raise InvalidInput(f"{place}paper.step: give a step of kind quoted, unlike {step}")
    elif section.paper is not None:
        paper = _quantity(section.paper, f"{place}paper")
    for label, values in section.needs.items():
        if not keys.is_wanted(values):
            raise InvalidInput(f"{place}needs.{labels.printable(label)}: the list is empty")
    limits = {
        key: PAPER if str(limit).strip().lower() == PAPER else _quantity(limit, place + key)
        for key in ("at_least", "at_most")
        if (limit := getattr(section, key)) is not None
    }
    _check_rule(section, limits, place)
    return Claim(
        text=section.text,
        source=section.source,
        ours=ours,
        paper=paper,
        each=[keys.spelled(label) for label in section.each],
        statistic=section.statistic,
        within=None if section.within is None else _share(section.within, f"{place}within"),
        limits=limits,
        holds_for=section.holds_for,
        needs=keys.normalised(section.needs, f"{place}needs."),
        note=section.note,
    )


def _check_rule(section: _Section, limits: Mapping[str, Quantity | str], place: str) -> None:
    if (section.within is not None) == bool(limits):
        raise InvalidInput(f"{place}within: give either this, or at_least or at_most or both")
    if section.paper is None and (section.within is not None or PAPER in limits.values()):
        raise InvalidInput(f"{place}paper: it is missing, and the rule needs its figure")
    values = [limit.value for limit in limits.values() if isinstance(limit, Quantity)]
    if values != sorted(values):
        raise InvalidInput(f"{place}at_least: it is above at_most")


def _figures(
    given: Mapping[str, Any], defaults: Wanted, place: str, kinds: Mapping[str, str]
) -> Figures:
    wanted = keys.normalised(given, f"{place}.")
    if not isinstance(over := wanted.pop("over", {}), dict):
        raise InvalidInput(f'{place}.over: give labels, such as {{ profile = "fast" }}')
    figures = Figures({**defaults, **wanted}, keys.normalised(over, f"{place}.over."))
    for key in (STEP, "metric"):
        if key not in figures.wanted:
            raise InvalidInput(f"{place}.{key}: it is missing")
    for within, each in ((place, figures.wanted), (f"{place}.over", figures.over)):
        for label, values in each.items():
            if not keys.is_wanted(values):
                raise InvalidInput(
                    f"{within}.{labels.printable(label)}: give a value or a list of them,"
                    f" not {reprlib.repr(values)}"
                )
        for step in selection.listed(each.get(STEP, [])):
            if step not in kinds:
                raise UnknownName(f"{within}.step: no step is called {step!r}")
    return figures


def _quantity(given: str | float, place: str) -> Quantity:
    if not isinstance(given, str):
        return Quantity(given, "")
    if len(given) > _LONGEST_QUANTITY or not (match := _QUANTITY.fullmatch(given.strip())):
        raise InvalidInput(
            f'{place}: give a figure such as 1.5, "5 ms" or "30%", not {reprlib.repr(given)}'
        )
    unit, size = (RATIO, 0.01) if match[2] == "%" else units.base_of(match[2] or "")
    return Quantity(float(match[1]) * size, unit)


def _share(given: str, place: str) -> float:
    if not given.strip().endswith("%") or (share := _quantity(given, place).value) < 0:
        raise InvalidInput(f'{place}: give a percentage such as "10%", not {reprlib.repr(given)}')
    return share
