"""Tables as CSV in which numbers round-trip exactly and labels stay text."""

import codecs
import functools
import io
import operator
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pqrig.results.table import column_types

# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe
# comes first. A label's own apostrophe gets another, so that reading can always remove one.
_GUARDED = ("=", "+", "-", "@", "\t", "\r", "'")
_NEEDS_QUOTES = re.compile('[,"\r\n]')
_READ_AS = {float: float, int: float, str: "category", bool: "category"}
_TRUTH = {"true": True, "false": False, "": None}
# pandas reads floats exactly from 3.1 on, and deprecates the option that older versions need.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS: dict[str, Any] = {} if _PANDAS >= (3, 1) else {"float_precision": "round_trip"}


@functools.lru_cache(maxsize=4096)
def _label(text: str) -> str:
    text = text.replace("\0", "\ufffd")  # pandas would end the cell there
    if text.startswith(_GUARDED):
        text = f"'{text}"
    # Python 3.11's csv module leaves a lone carriage return unquoted, which splits the row.
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _cell(value: Any, kind: type) -> str:
    if value is None or value is pd.NA or value != value:
        return ""
    if kind is str:
        return _label(str(value))
    return repr(operator.index(value) if kind is int else kind(value))


def header(names: Iterable[str]) -> str:
    return ",".join(map(_label, names)) + "\n"


def line(row: Mapping[str, object], types: Mapping[str, type]) -> str:
    return ",".join([_cell(row.get(name), kind) for name, kind in types.items()]) + "\n"


def to_text(frame: pd.DataFrame) -> str:
    columns = []
    for name, kind in column_types(frame).items():
        codes, distinct = pd.factorize(frame[name], use_na_sentinel=False)
        cells = np.array([_cell(value, kind) for value in distinct.tolist()], dtype=object)
        columns.append(cells[codes].tolist())
    rows = zip(*columns, strict=True)
    return header(frame.columns) + "".join([",".join(row) + "\n" for row in rows])


def to_bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def whole_rows(data: bytes) -> bytes:
    """The data without a torn last row. A line break inside quotes does not end a row."""
    end = data.rfind(b"\n") + 1
    quotes = data.count(b'"', 0, end)
    while quotes % 2:
        start = data.rfind(b"\n", 0, end - 1) + 1
        quotes -= data.count(b'"', start, end)
        end = start
    return data[:end]


def parse(data: bytes, types: Mapping[str, type]) -> pd.DataFrame:
    """Raises ValueError or TypeError unless the data has exactly these columns and types.

    Text comes as categories, which are quick to read and to group by.
    """
    if not data.removeprefix(codecs.BOM_UTF8).startswith(to_bytes(header(types)[:-1])):
        raise ValueError(f"its columns should be {', '.join(types)}")
    frame = _read(data, types, {name: _READ_AS[kind] for name, kind in types.items()})
    if not isinstance(frame.index, pd.RangeIndex):
        raise ValueError(f"its rows have more than {len(types)} cells")
    if altered := [name for name, kind in types.items() if _may_be_altered(frame[name], kind)]:
        frame[altered] = _read(data, types, dict.fromkeys(altered, object), altered)
    columns = {name: _decoded(frame[name], kind) for name, kind in types.items()}
    return pd.DataFrame(columns, copy=False)


def _read(
    data: bytes, names: Collection[str], dtypes: dict[str, Any], only: list[str] | None = None
) -> pd.DataFrame:
    most_rows = len(data) // max(len(names), 1)  # pandas would fill short rows up, at any cost
    frame: pd.DataFrame = pd.read_csv(
        io.BytesIO(data),
        header=0,
        nrows=most_rows + 1,
        names=list(names),
        usecols=only,
        dtype=dtypes,
        keep_default_na=False,
        na_values={name: [""] for name, dtype in dtypes.items() if dtype is float},
        **_EXACT_FLOATS,
    )
    if len(frame) > most_rows:
        raise ValueError(f"its rows lack most of their {len(names)} cells")
    return frame


def _may_be_altered(column: "pd.Series[Any]", kind: type) -> bool:
    """Floats skip large whole numbers, and pandas 3.1 makes a number of a category such as 001."""
    if kind is str:
        return not all(isinstance(cell, str) for cell in column.cat.categories)
    return kind is int and bool(column.abs().max() >= 2**53)


def _decoded(column: "pd.Series[Any]", kind: type) -> Any:
    """Each distinct cell of text is converted once."""
    if column.dtype == float:
        return column.astype("Int64") if kind is int else column
    coded = pd.Categorical(column)
    codes = coded.codes
    cells: list[Any] = list(map(str, coded.categories))
    if kind is str:
        places, texts = pd.factorize(pd.Index([c.removeprefix("'") for c in cells], dtype=str))
        return pd.Categorical.from_codes(places.astype(codes.dtype)[codes], texts)
    if kind is int:
        return pd.array([int(cell) if cell else None for cell in cells], dtype="Int64").take(codes)
    return pd.array([_TRUTH.get(cell.lower(), cell) for cell in cells], dtype="boolean").take(codes)
