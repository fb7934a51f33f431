"""The cells and numbers of a CSV file, as a person or a spreadsheet saved it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from pqrig.errors import InvalidInput

MAX_BYTES = 16 * 2**20
MAX_COLUMNS = 200
_HEADER_WITHIN = 50
_NO_FIGURE = ("", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "n/a", "na", "#n/a", "nan", "null")
_NUMBER = re.compile(r"([-+]?[.,]?\d[\d.,' ]{0,40}?)([eE][-+]?\d{1,2})? ?([^\d.,' +-].{0,20})?")
_MARKS = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other}' ])\d{{3}}(\2\d{{3}})*)([{mark}]\d*)?",
    )
    for mark, other in (".,", ",.")
}


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path, is_header: Callable[[list[str]], bool]) -> tuple[str, list[Row], int]:
    """The separator, the rows that are not empty, and the place of the first header, or -1."""
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInput(f"it is over the limit of {MAX_BYTES >> 20} MiB")
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeError:
        raise InvalidInput("save it as CSV in UTF-8") from None
    head = "\n".join(re.split(r"[\r\n]+", text, maxsplit=4 * _HEADER_WITHIN)[:-1] or [text])
    for separator in ",;\t|":
        with suppress(csv.Error):
            for place, row in enumerate(_rows(head, separator)[:_HEADER_WITHIN]):
                if not is_header(row.cells[:MAX_COLUMNS]):
                    continue
                if any(row.cells[MAX_COLUMNS:]):
                    raise InvalidInput(
                        f"line {row.line} is past the limit of {MAX_COLUMNS} columns"
                    )
                return separator, _rows(text, separator), place
    return "", [], -1


def _rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [Row(reader.line_num, [" ".join(cell.split()) for cell in cells]) for cells in reader]
    return [row for row in rows if any(row.cells)]


def is_figure(cell: str) -> bool:
    return _NUMBER.fullmatch(plain(cell)) is not None


def plain(cell: str) -> str:
    """Without full-width forms or typographic signs."""
    cell = unicodedata.normalize("NFKC", cell).replace("\N{GREEK SMALL LETTER MU}", "µ")
    return cell.replace("\N{MINUS SIGN}", "-").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


class Numbers:
    """Reads 1,234.5 and 1.234,5 alike. The file's other figures settle what 1,234 is."""

    def __init__(self, cells: Iterable[str], separator: str, decimal: str | None) -> None:
        if decimal not in (None, ".", ","):
            raise InvalidInput(f"the decimal mark is '.' or ',', not {decimal!r}")
        self._separator = separator
        found = (_NUMBER.fullmatch(plain(cell)) for cell in set(cells))
        readings = (list(_readings(match[1])) for match in found if match)
        shown = {marks[0] for marks in readings if len(marks) == 1}
        self._marks = {decimal} if decimal else shown

    def read(self, cell: str, *, is_whole: bool = False) -> tuple[Decimal, str] | None:
        """A figure and whatever unit follows it, or None where the source gives none."""
        if cell.casefold() in _NO_FIGURE:
            return None
        match = _NUMBER.fullmatch(plain(cell))
        readings = _readings(match[1]) if match else {}
        if not match or not readings:
            raise InvalidInput(f"{cell[:40]!r} is not a number")
        if len(self._marks) > 1:
            raise InvalidInput("some figures have a decimal point, and others a decimal comma")
        if self._marks:
            readings = {mark: value for mark, value in readings.items() if mark in self._marks}
            if not readings:
                raise InvalidInput(f"{cell!r} does not have the decimal mark {min(self._marks)!r}")
        elif len(set(readings.values())) > 1:
            if self._separator == "," and "." in cell:
                del readings[","]
            elif is_whole and not match[2] and not match[3]:
                readings = {"": max(readings.values(), key=abs)}
            else:
                either = " or ".join(f"{value:f}" for value in readings.values())
                raise InvalidInput(f"{cell!r} could be {either}: give --decimal . or --decimal ,")
        value = next(iter(readings.values()))
        return value.scaleb(int(match[2][1:]) if match[2] else 0), (match[3] or "").strip()


def _readings(digits: str) -> dict[str, Decimal]:
    """The value under each decimal mark with which it is well formed."""
    return {
        mark: Decimal(re.sub(rf"[^-\d{mark}]", "", digits).replace(mark, "."))
        for mark, pattern in _MARKS.items()
        if pattern.fullmatch(digits.strip())
    }
