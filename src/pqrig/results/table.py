"""The columns of the result table, and what each may hold."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pqrig.errors import InvalidInput, WrongType

OK = "ok"
NOT_INSTALLED = "not installed"  # how the status of a row begins that could not be tried
ORIGINS = ("measured", "emulated", "modelled", "quoted")

# Where a row came from travels with it, so that rows of joined runs are never pooled.
STANDARD: Mapping[str, type] = {
    "subject": str,
    "operation": str,
    "backend": str,
    "target": str,
    "sample": int,
    "metric": str,
    "value": float,
    "unit": str,
    "origin": str,
    "status": str,
    "device": str,
    "clock_hz": float,
    "build": str,
}
REQUIRED = ("subject", "operation", "metric", "value", "unit", "origin")
OUTCOME = ("sample", "value", "status")

# Rows of one case that share a number in this optional column are not independent.
BLOCK = "block"

# Optional too, and in the row's unit: half of the 95% interval of its value, and the part of that
# which all rows of the case share, so that no number of them reduces it.
UNCERTAINTY, SYSTEMATIC = "uncertainty", "systematic"

STATISTICS = ("n", "failed", "median", "mean", "p95", "ci_low", "ci_high", "cause", "ci_floor")

_INFERRED = {
    "integer": int,
    "floating": float,
    "mixed-integer-float": float,
    "boolean": bool,
}


def column_type(column: "pd.Series[Any]") -> type:
    """Which of str, int, float and bool a column holds."""
    return _INFERRED.get(pd.api.types.infer_dtype(column), str)


def column_types(frame: pd.DataFrame) -> dict[str, type]:
    return {name: column_type(frame[name]) for name in frame.columns}


def case_columns(samples: pd.DataFrame, annotations: Collection[str]) -> list[str]:
    """The columns in which rows must agree before they are pooled."""
    own = (*OUTCOME, BLOCK, UNCERTAINTY, SYSTEMATIC, *annotations)
    return [name for name in samples.columns if name not in own]


def check_names(names: Collection[object]) -> None:
    for name in names:
        if not isinstance(name, str) or not name:
            raise InvalidInput(f"a column's name must be text, not {name!r}")
        if name in STATISTICS:
            raise InvalidInput(f"a column cannot be called {name!r}: summaries use that name")
    if len(set(names)) < len(names):
        raise InvalidInput("two columns have the same name")


def check_origin(origin: object) -> None:
    if origin not in ORIGINS:
        raise InvalidInput(f"origin must be one of {', '.join(ORIGINS)}, not {origin!r}")


def conform(rows: pd.DataFrame, annotations: Collection[str]) -> pd.DataFrame:
    """A copy with every standard column in its place and type. Failed rows lose their value."""
    if not isinstance(rows, pd.DataFrame):
        raise WrongType(f"samples must be a DataFrame, not {type(rows).__name__}")
    check_names(rows.columns)
    if absent := [name for name in REQUIRED if name not in rows]:
        raise InvalidInput(f"the samples have no column {', '.join(absent)}")
    defaults: dict[str, Any] = {"status": OK, "sample": 0}
    table = rows.reset_index(drop=True).assign(
        **{name: defaults.get(name) for name in STANDARD if name not in rows}
    )
    types = {**STANDARD, **column_types(table.drop(columns=list(STANDARD)))}
    origins, is_ok = table["origin"].drop_duplicates(), table["status"].isin([OK])
    table = pd.DataFrame(
        {name: _typed(table[name], kind) for name, kind in types.items()}, copy=False
    )
    for origin in table["origin"][origins.index]:
        check_origin(origin)
    if "sample" not in rows:
        cases = table.groupby(case_columns(table, annotations), sort=False, dropna=False)
        table["sample"] = cases.cumcount()
    table.loc[is_ok & ~np.isfinite(table["value"]), "status"] = "no finite value"
    table["value"] = table["value"].where(is_ok & np.isfinite(table["value"]))
    return table


def _typed(column: "pd.Series[Any]", kind: type) -> "pd.Series[Any]":
    """What does not apply to a row is empty in a column of text, and missing in any other."""
    try:
        if kind is str and isinstance(column.dtype, pd.CategoricalDtype):
            texts = pd.Series([*column.cat.categories.astype(str), ""], dtype=str)  # missing is -1
            return pd.Series(texts.array.take(column.cat.codes.to_numpy()), copy=False)
        if kind is str:
            return column.astype(str).mask(column.isna(), "")
        if kind is float:
            return column.astype("Float64" if column.dtype == object else float).astype(float)
        nullable = column.astype("Int64" if kind is int else "boolean")
        return nullable if nullable.hasnans else nullable.astype(kind)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(f"column {column.name} must hold {kind.__name__}: {error}") from error
