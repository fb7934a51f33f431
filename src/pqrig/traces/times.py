"""Windows that a user lists, in a file or on the command line."""

import csv
import itertools
import re
from typing import NamedTuple, TextIO

from pqrig.errors import InvalidInput, TraceError
from pqrig.paths import StrPath, as_path
from pqrig.traces import limits
from pqrig.traces.quantities import parse_quantity, starts_as_number
from pqrig.traces.units import parse_unit

MAX_BYTES = 64 * limits.MIB
_ROLES = {
    "start": ("start", "begin", "from"),
    "end": ("end", "stop", "to"),
    "duration": ("duration", "length"),
    "label": ("label", "operation", "name"),
}
_FILLERS = ("time", "t", "in", "window")
_HEADER_WITHIN = 50
_COUNT = ""  # the role of a header's last column, which tells how many there are
_WORD = re.compile(r"\w")
_COMMENT = re.compile(r"\s*#(?![A-Z/0]{2,}\b)")  # and not a spreadsheet's #N/A or #VALUE!


class Listed(NamedTuple):
    """Each window's (start, end) in seconds, and its name if the list gives names."""

    times_s: list[tuple[float, float]]
    labels: list[str] | None = None


class _Column(NamedTuple):
    place: int
    unit: str = ""


def read_times(given: StrPath) -> Listed:
    """From a file, or from text such as `5ms:16.2ms,21ms:34.7ms`."""
    if isinstance(given, str) and ":" in given and starts_as_number(given):
        return _typed(given)
    path = as_path(given)
    try:
        if not path.is_file():
            raise TraceError("there is no such file, and times are typed as in 5ms:16ms,21ms:34ms")
        limits.check_size("it", path.stat().st_size, MAX_BYTES)
        with path.open(encoding="utf-8-sig") as file:
            return _table(_numbered(file))
    except UnicodeError:
        raise InvalidInput(f"cannot read the times in {path}: save it as UTF-8 text") from None
    except (OSError, csv.Error, InvalidInput, TraceError) as error:
        raise InvalidInput(f"cannot read the times in {path}: {error}") from None


def _typed(text: str) -> Listed:
    pairs = [pair.split(":") for pair in text.split(";" if ";" in text else ",") if pair.strip()]
    if any(len(pair) != 2 for pair in pairs):
        raise InvalidInput(f"times are typed as in 5ms:16.2ms,21ms:34.7ms, not {text!r}")
    return Listed(
        [
            (parse_quantity(start, "s", "a start"), parse_quantity(end, "s", "an end"))
            for start, end in pairs
        ]
    )


def _numbered(file: TextIO) -> list[tuple[int, str]]:
    """The lines that may be a header or a window."""
    numbered: list[tuple[int, str]] = []
    for number, ended in enumerate(iter(lambda: file.readline(limits.LINE_BYTES + 1), ""), 1):
        if len(line := ended.rstrip("\n")) > limits.LINE_BYTES:
            raise InvalidInput(
                f"line {number} is past the limit of {limits.LINE_BYTES:,} characters"
            )
        if _WORD.search(line) and (len(numbered) < _HEADER_WITHIN or not _COMMENT.match(line)):
            numbered.append((number, line))
            _check_count(len(numbered) - _HEADER_WITHIN - 1)
    return numbered


def _check_count(windows: int) -> None:
    if windows > limits.WINDOWS:
        raise InvalidInput(f"it lists more than the limit of {limits.WINDOWS:,} windows")


def _table(numbered: list[tuple[int, str]]) -> Listed:
    separator, columns, skipped = _layout([line for _, line in numbered[:_HEADER_WITHIN]])
    body = [(n, line) for n, line in numbered[skipped:] if not _COMMENT.match(line)]
    if body and _COUNT in columns and not re.search(r"\d", body[0][1]):  # a row of units
        units = dict(enumerate(_cells(body[0][1], separator)))
        if _is_time_unit(units.get(columns["start"].place, "")):
            del body[0]
            columns = {
                role: _Column(place, units.get(place, "").strip("()[]") or unit)
                for role, (place, unit) in columns.items()
            }
    if not body:
        raise InvalidInput("it lists no window")
    _check_count(len(body))
    has_decimal_comma = separator == ";" and not any(re.search(r"\d\.\d", row) for _, row in body)
    times_s, labels = [], []
    for number, line in body:
        cells = _cells(line, separator)
        try:
            row = _row(cells, columns)
            labels.append(row.pop("label", ""))
            if has_decimal_comma:
                row = {role: cell.replace(",", ".") for role, cell in row.items()}
            times_s.append(_window(row, columns))
        except InvalidInput as error:
            raise InvalidInput(f"line {number}: {error}") from None
    if any(labels) and not all(labels):
        raise InvalidInput(f"line {body[labels.index('')][0]} has no label, though others have")
    return Listed(times_s, labels if any(labels) else None)


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _layout(lines: list[str]) -> tuple[str, dict[str, _Column], int]:
    """The separator, the column of each role, and how many lines come before the windows."""
    for (number, line), separator in itertools.product(enumerate(lines, 1), ";\t|, "):
        columns = _header(_cells(line, separator))
        if "start" in columns and columns.keys() & {"end", "duration"}:
            if any(_is_window(_cells(above, separator)) for above in lines[: number - 1]):
                break
            return separator, columns | {_COUNT: _Column(len(_cells(line, separator)) - 1)}, number
    skipped = len(list(itertools.takewhile(_is_title, lines)))
    first = lines[skipped] if skipped < len(lines) else "0,0"
    for separator in ";\t|, ":
        if separator in first.strip() and _is_window(_cells(first, separator)):
            plain = {"start": _Column(0), "end": _Column(1), "label": _Column(2)}
            return separator, plain, skipped
    raise InvalidInput(
        f"{first[:40]!r} is not two times, nor a header with the columns start and end"
    )


def _is_title(line: str) -> bool:
    """Text that may be passed over: it holds no time, and says nothing of the columns' meaning."""
    words = re.findall(r"[^\W_]+", line.casefold())
    if any(_is_time_unit(word) or word in ("start", "end", "duration") for word in words):
        return False
    has_number = re.match(r"\W*\d", line) or any(
        re.fullmatch(r"\W*\d[\d.]*+\W*", cell) for cell in re.split(r"[;\t|,]", line)
    )
    return bool(_COMMENT.match(line)) or not has_number


def _is_time_unit(text: str) -> bool:
    unit = parse_unit(text)
    return unit is not None and unit.base == "s"


def _is_window(cells: list[str]) -> bool:
    return len(cells) > 1 and all(re.fullmatch(r"[-+\d.,eE]+ ?\w?s?", cell) for cell in cells[:2])


def _header(cells: list[str]) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    for place, cell in enumerate(cells):
        words = [word for word in re.findall(r"[^\W_]+", cell.casefold()) if word not in _FILLERS]
        role = next((role for role, names in _ROLES.items() if words[:1] and words[0] in names), "")
        if role and (len(words) == 1 or _is_time_unit("".join(words[1:]))):
            columns.setdefault(role, _Column(place, "".join(words[1:])))
    return columns


def _row(cells: list[str], columns: dict[str, _Column]) -> dict[str, str]:
    """A cell too many is how decimal commas show among commas."""
    width = max(column.place for column in columns.values()) + 1
    row = {role: "".join(cells[c.place : c.place + 1]) for role, c in columns.items() if role}
    if any(cells[width:]) or (_COUNT not in columns and row["label"].isdigit()):
        raise InvalidInput("it has too many cells: with decimal commas, separate by semicolons")
    return row


def _window(row: dict[str, str], columns: dict[str, _Column]) -> tuple[float, float]:
    def seconds(role: str) -> float:
        unit = columns[role].unit if row[role][-1:].isdigit() else ""
        return parse_quantity(row[role] + unit, "s", f"the {role}")

    start_s = seconds("start")
    return start_s, seconds("end") if "end" in row else start_s + seconds("duration")
