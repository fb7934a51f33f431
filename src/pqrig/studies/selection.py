"""Picks rows by their labels, for an experiment's claims and for what one step takes of another."""

import fnmatch
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pqrig.results import labels
from pqrig.studies import experiment_keys as keys

# For each label, a value or a list of them. Text ignores letter case, and may be a glob.
Wanted = Mapping[str, Any]


def listed(wanted: Any) -> list[Any]:
    return list(wanted) if isinstance(wanted, list | tuple) else [wanted]


def column_of(rows: pd.DataFrame, label: str) -> str | None:
    names = map(str, rows.columns)
    return next((name for name in names if keys.spelled(name) == keys.spelled(label)), None)


def has(rows: pd.DataFrame, label: str, wanted: Any) -> "pd.Series[bool]":
    if (name := column_of(rows, label)) is None:
        return pd.Series(False, index=rows.index)
    values = rows[name].dropna().unique().tolist()
    return rows[name].isin([v for v in values if any(_is(v, each) for each in listed(wanted))])


def select(rows: pd.DataFrame, wanted: Wanted) -> tuple[pd.DataFrame, str | None]:
    """The rows and, if there are none, the label that ruled out the last of them."""
    for label, values in wanted.items():
        rows = rows[has(rows, label, values)]
        if rows.empty:
            return rows, label
    return rows, None


def words(wanted: Wanted) -> Iterator[str]:
    for label, values in wanted.items():
        texts = " or ".join(_text(label, value) for value in listed(values))
        yield f"{label}={texts}" if texts else f"no {label}"


def phrase(wanted: Wanted) -> str:
    """Such as "profile=small, operation=sign or verify"."""
    return labels.printable(", ".join(words(wanted)))


def _text(label: str, value: Any) -> str:
    return value if isinstance(value, str) else labels.cell(label, value)


def _is(value: Any, wanted: Any) -> bool:
    if isinstance(value, str) and isinstance(wanted, str):
        value, wanted = value.lower(), wanted.strip().lower()
        return value == wanted or fnmatch.fnmatchcase(value, wanted)
    return bool(value == wanted)
