"""Which cases are the baseline, and which of those each other case is set against."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from pqrig.errors import InvalidInput, WrongType
from pqrig.reports.sources import is_blank, matching
from pqrig.results.document import listed
from pqrig.results.view import COUNTERPART, STEP, Label

RUN = "run"
# Where and by what a thing was done. These may differ, and the earlier count for more.
CIRCUMSTANCES = (RUN, STEP, "target", "backend", "origin", "device", "clock_hz", "build")

Baseline = str | Mapping[str, Label]


def read_baseline(
    baseline: Baseline | None, cases: pd.DataFrame, names: Sequence[str]
) -> dict[str, Label]:
    """The labels that make a case the baseline. By default, it is in the first run."""
    if baseline is None:
        if cases[RUN].nunique() > 1:
            return {RUN: cases[RUN].iloc[0]}
        choices = [f"{n}={cases[n].dropna().iloc[0]}" for n in names if cases[n].nunique() > 1]
        choices = [each for each in choices if not each.startswith(("metric=", "unit="))]
        example = f", such as {' or '.join(choices[:3])}" if choices else ""
        raise InvalidInput(f"give a second run, or a baseline within this one{example}")
    if isinstance(baseline, str):
        parts = [baseline] if _columns_with(baseline, cases, names) else baseline.split(",")
        baseline = dict(_read_part(part.strip(), cases, names) for part in parts)
    if not isinstance(baseline, Mapping) or not baseline:
        raise WrongType(f"a baseline is text or a dict of labels, not {baseline!r}")
    for name, value in baseline.items():
        if name not in names or name in ("metric", "unit"):
            raise InvalidInput(f"a baseline cannot be chosen by {name!r}: try {_choices(names)}")
        if not matching(cases[name], value).any():
            known = [str(each) for each in cases[name][~is_blank(cases[name])].unique()]
            raise InvalidInput(
                f"no case has {name}={value}: there are {listed(known, 12) or 'none'}"
            )
    return dict(baseline)


def _choices(names: Sequence[str]) -> str:
    return ", ".join(name for name in names if name not in ("metric", "unit"))


def _columns_with(text: str, cases: pd.DataFrame, names: Sequence[str]) -> list[str]:
    return [name for name in names if text and matching(cases[name], text).any()]


def _read_part(text: str, cases: pd.DataFrame, names: Sequence[str]) -> tuple[str, Label]:
    name, has_name, value = text.partition("=")
    found = _columns_with(text, cases, names)
    if RUN in found or len(found) == 1:
        return found[0], text
    if has_name:
        return name.strip(), value.strip()
    if found:
        raise InvalidInput(f"the baseline could be {' or '.join(f'{n}={text}' for n in found)}")
    runs = listed(list(cases[RUN].unique()))
    raise InvalidInput(f"the baseline {text!r} is no label, and no run: the runs are {runs}")


def pairs(
    cases: pd.DataFrame, names: Sequence[str], baseline: Mapping[str, Label], is_base: Any
) -> Iterator[tuple[int, int]]:
    """Each other case's index, with that of each baseline case that is nearest to it.

    The two did the same thing: they agree in every label that both have, but for the baseline's
    own, the circumstances, and what their runs differ in throughout.
    """
    if COUNTERPART in cases:
        stand_in = cases[COUNTERPART]
        cases = cases.assign(subject=cases["subject"].where(is_blank(stand_in), stand_in))
    cases = cases.assign(subject=cases["subject"].str.casefold())
    bases = _labelled(cases.loc[is_base, names])
    binding = [name for name in names if name not in (*CIRCUMSTANCES, COUNTERPART, *baseline)]
    for _, others in cases[~is_base].groupby(RUN, sort=False):
        bound = [name for name in binding if not _is_contrast(others[name], cases[name][is_base])]
        finder = _Finder(bases, bound)
        for index, case in _labelled(others[list(names)]).items():
            nearness = {
                each: [bases[each].get(name) == case.get(name) for name in CIRCUMSTANCES]
                for each in finder.find(case)
            }
            best = max(nearness.values(), default=None)
            yield from ((index, each) for each in sorted(nearness) if nearness[each] == best)


def _is_contrast(ours: "pd.Series[Any]", theirs: "pd.Series[Any]") -> bool:
    """As when one run has profile=fast and the other profile=small."""
    values, base = (set(side[~is_blank(side)]) for side in (ours, theirs))
    if ours.name in ("operation", "metric", "unit") or (ours.name == "subject" and len(values) > 1):
        return False
    return len(base) == 1 and not values & base


def _labelled(cases: pd.DataFrame) -> dict[Any, dict[Any, Any]]:
    """Each case's labels, without those that do not apply to it."""
    return {
        index: {name: value for name, value in case.items() if pd.notna(value) and value != ""}
        for index, case in cases.to_dict("index").items()
    }


class _Finder:
    """Looks cases up by whichever of the bound labels both sides have."""

    def __init__(self, bases: Mapping[int, Mapping[str, Any]], bound: Sequence[str]) -> None:
        self._bases = bases
        self._shapes: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._indexes: dict[object, dict[object, list[int]]] = {}
        for index, case in bases.items():
            self._shapes[tuple(name for name in bound if name in case)].append(index)

    def find(self, case: Mapping[str, Any]) -> Iterator[int]:
        for shape, members in self._shapes.items():
            shared = tuple(name for name in shape if name in case)
            if (shape, shared) not in self._indexes:
                index = self._indexes[shape, shared] = defaultdict(list)
                for each in members:
                    index[tuple(self._bases[each][name] for name in shared)].append(each)
            for each in self._indexes[shape, shared].get(tuple(case[n] for n in shared), ()):
                if self._bases[each].get("unit") == case.get("unit"):
                    yield each
