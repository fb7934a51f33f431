"""Find a table in the first lines of a file: its separator, headings and first row."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import filterfalse, islice
from typing import NamedTuple

from pqrig.errors import TraceError
from pqrig.traces import limits
from pqrig.traces.formats.text.cells import Kind, is_value, kind_of
from pqrig.traces.formats.text.headings import any_unit, likely_base, split_heading

SPACES = " "
SURVEYED_LINES = 60

_SEPARATORS = ("\t", ";", "|", ",", SPACES)  # of two that fit as well, the earlier is taken
_NOT_DATA = re.compile(r"\s*+(#|//|;\s*[A-Za-z]|```|[-=_*+:\s,;|\"\x1a]*+$)")
_STRAY_LINES = 3
_LONGEST_HEADINGS = 2000
_NO_TABLE = "no table of numbers and no log of labelled readings was found in its first MiB"


@dataclass
class Layout:
    """Line numbers count from 0 here. `width` includes empty fields at the ends of rows."""

    separator: str
    preamble: list[str]
    names: list[str]
    unit_cells: list[str]
    first_line: int
    surveyed: list[tuple[int, list[str]]]
    width: int
    split_decimals: bool = False


class _Shape(NamedTuple):
    """Which fields of a data row hold values, up to its last that is not empty."""

    separator: str
    values: tuple[bool, ...]


def split(line: str, separator: str) -> list[str]:
    if '"' in line:
        line = line.strip().replace("\t", " ") if separator == SPACES else line
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == SPACES else separator)
    return [cell.strip() for cell in cells]


def holds_no_data(line: str) -> bool:
    """An empty row, a rule or a comment."""
    return _NOT_DATA.match(line) is not None and not line.startswith(("#N/A", "#V", "#DIV"))


def find_separator(lines: list[str]) -> str:
    return _find_shape(lines).separator


def find_layout(lines: list[str]) -> Layout:
    shape = _find_shape(lines)
    first = _first_full_row(lines, shape)
    heading_lines, first = _find_headings(lines, first, shape)
    headings = [_heading_cells(lines[number], shape) for number in heading_lines]
    limits.check_columns(max(map(len, headings), default=0))
    numbers = sorted(
        {*range(first, len(lines))[:SURVEYED_LINES], *range(first, len(lines))[-SURVEYED_LINES:]}
    )
    surveyed = [
        (n, split(lines[n], shape.separator)) for n in numbers if not holds_no_data(lines[n])
    ]
    usual_width = Counter(len(row) for _, row in surveyed).most_common(1)[0][0]
    layout = Layout(
        separator=shape.separator,
        preamble=lines[: heading_lines[0] if heading_lines else first],
        names=headings[0] if headings else [],
        unit_cells=headings[-1] if headings and _is_unit_row(headings[-1]) else [],
        first_line=first,
        surveyed=surveyed,
        width=max(usual_width, len(shape.values)),
    )
    if shape.separator == "\t" and len(layout.names) == sum(shape.values) < len(shape.values):
        names = iter(layout.names)  # the rows are lined up under them with further tabs
        layout.names = [next(names) if filled else "" for filled in shape.values]
    _check_commas(layout, len(shape.values))
    return layout


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell), default=0)]


def _values(line: str, separator: str) -> tuple[bool, ...]:
    return tuple(map(is_value, _trimmed(split(line, separator)[: limits.COLUMNS + 1])))


def _find_shape(lines: list[str]) -> _Shape:
    """The separator under which most of the last lines are rows of values."""
    last = list(islice(filterfalse(holds_no_data, reversed(lines)), SURVEYED_LINES))
    scores: Counter[_Shape] = Counter()
    for separator in _SEPARATORS:
        for line in last:
            if separator != "," and separator not in line:
                continue
            if separator == SPACES and re.search(r"[\t;|]", line.strip()):
                continue
            values = _values(line, separator)
            if any(values):
                filled = [cell for cell in split(line, separator) if cell]
                # A setting is a label and a value; a row of samples mostly starts with a value.
                weight = 20 if is_value(filled[0]) else 1
                share = sum(values) / min(len(filled), len(values))
                scores[_Shape(separator, values)] += round(weight * sum(values) * share**2 * 100)
    if not scores:
        raise TraceError(_NO_TABLE)
    shape = scores.most_common(1)[0][0]
    limits.check_columns(max(len(_trimmed(split(line, shape.separator))) for line in last[:3]))
    return shape


def _first_full_row(lines: list[str], shape: _Shape) -> int:
    """The first row of the shape, unless it is a lone number in a title above the headings."""
    full = (
        number
        for number, line in enumerate(lines)
        if not holds_no_data(line) and _values(line, shape.separator) == shape.values
    )
    first = next(full)
    second = next(full, first)
    if second - first <= _STRAY_LINES + 1 and any(
        _is_heading_row(cells := _heading_cells(line, shape), shape)
        and any(map(_says_what_it_holds, cells))
        for line in lines[first + 1 : second]
    ):
        return second
    return first


def _find_headings(lines: list[str], first: int, shape: _Shape) -> tuple[list[int], int]:
    """The lines of the names and the units, and the first line of the rows below them."""
    anchor, strays = shape.values.index(True), 0
    for number in reversed(range(first)):
        cells = _heading_cells(lines[number], shape)
        if not any(map(str.isalnum, "".join(cells))):
            continue
        if _is_unit_row(cells) and len(cells) > 1:
            above = (n for n in reversed(range(number)) if _heading_cells(lines[n], shape))
            names = next(above, number)
            words = _heading_cells(lines[names], shape)
            named = len(words) >= max(2, len(cells) - 1) and _is_heading_row(words, shape)
            return [names if named else number, number], number + 1
        if _is_heading_row(cells, shape):
            return [number], number + 1
        if holds_no_data(lines[number]):
            continue
        if anchor < len(cells) and is_value(cells[anchor]) and not (anchor or strays):
            first = number
        elif (strays := strays + 1) > _STRAY_LINES:
            break
    return [], first


def _heading_cells(line: str, shape: _Shape) -> list[str]:
    line = re.sub(r"^ *(#|%|//) *(?=[A-Za-z])", "", line)
    if shape.separator != SPACES:
        return _trimmed(split(line, shape.separator))
    line = line.strip()
    words = split(line, SPACES)
    if len(words) > len(shape.values) and len(line) < _LONGEST_HEADINGS:
        wide = re.split(r"\s{2,}|\t", line)
        closed = re.findall(r"\S[^)\]]*[)\]]|\S+", line)
        glued = re.split(r"\s+(?![\s(\[])", line)
        return next((c for c in (wide, glued, closed) if len(c) == len(shape.values)), [line])
    return words


def _is_unit_row(cells: list[str]) -> bool:
    if cells[0] == "Sequence" and kind_of(cells[-1]) is Kind.NUMBER:  # Rigol's, whatever its units
        return True
    others = [cell for cell in cells if not any_unit(cell)]
    return len(others) < len(cells) and all(
        re.fullmatch(r"|-|sequence|samples|value|volt\d|[(\[].*[)\]]", cell, re.IGNORECASE)
        or (kind_of(cell) is Kind.NUMBER and not re.fullmatch(r"[1-9]", cell) and cells[0] != cell)
        for cell in others
    )


def _is_heading_row(cells: list[str], shape: _Shape) -> bool:
    """Names, of which a channel's may be its number. One name over several fields is a title."""
    if len(cells) == len(shape.values) and cells[0] == "Time [s]":  # Saleae's names are free text
        return True
    numbers = [cell for cell in cells if kind_of(cell) in (Kind.NUMBER, Kind.STAMP, Kind.HEX)]
    if not cells or cells[0] in numbers or not all(re.fullmatch(r"\d", n) for n in numbers):
        return False
    if numbers and not (_says_what_it_holds(cells[0]) or not cells[0]):
        return False
    if len(cells) == 1 and re.search(r"[:=]\s*\d", cells[0]):
        return False
    if len(cells) == 1 and shape.separator == "," and shape.values == (True, True):
        return split_heading(cells[0])[1] is not None
    return len(cells) > 1 or len(shape.values) == 1


def _says_what_it_holds(heading: str) -> bool:
    name, unit = split_heading(heading)
    return bool(unit or likely_base(name))


def _check_commas(layout: Layout, fields: int) -> None:
    """Notice numbers that a decimal comma has cut in two, as Monsoon's PowerTool writes them."""
    rows = [row for _, row in layout.surveyed if len(row) >= fields]
    paired = (
        layout.separator == ","
        and fields % 2 == 0
        and sum(_is_paired(row[:fields]) for row in rows) > 0.9 * len(rows)
    )
    names = len(layout.names)
    if paired and 2 * names == fields:
        layout.split_decimals, layout.separator, layout.width = True, ";", names + 1
        layout.surveyed = [
            (n, [".".join(row[i : i + 2]) for i in range(0, fields, 2)])
            for n, row in layout.surveyed
        ]
        return
    padded = any(re.fullmatch(r"0\d+", cell) for row in rows for cell in row[1::2])
    if 0 < names < fields or (paired and padded and not names):
        if not rows:
            raise TraceError(_NO_TABLE)
        headed = f"under {names} headings" if names else "that may be halves of numbers"
        line = next(n for n, row in layout.surveyed if len(row) >= fields)
        fix = (
            "if it has decimal commas or thousands separators, save it with semicolons"
            if layout.separator == ","
            else "give each column one heading"
        )
        raise TraceError(f"line {line + 1} has {fields} fields {headed}, which is ambiguous: {fix}")


def _is_paired(row: list[str]) -> bool:
    return re.fullmatch(r"(?: ?[-+]?\d+,\d+(?:[eE][-+]?\d+)?,)+", ",".join(row) + ",") is not None
