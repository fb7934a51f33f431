"""Reads SUMO's floating car data as a stream: XML or CSV, either of them gzipped."""

import csv
import gzip
import io
import itertools
import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO
from xml.parsers import expat

from pqrig.errors import InvalidInput

MAX_VEHICLES = 100_000
MAX_NAME_CHARACTERS = 256
MAX_COORDINATE_M = 1e8
_PIECE = 2**16  # characters: the longest line, and the most that is read at once
_MAX_TAG = 2**20
_MAX_DEPTH = 8
_MAX_TITLE_LINES = 20
_COLUMNS = ("time", "id", "x", "y")
# SUMO puts an element's name before each column's, unless told otherwise.
_PREFIX = re.compile(r"^(timestep|vehicle|person|container)[-_ ]?")
_MAYBE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Step(NamedTuple):
    time_s: float
    places: dict[str, tuple[float, float]]  # by vehicle


class _Row(NamedTuple):
    line: int
    time: str
    vehicle: str  # empty in a row that only marks the time
    x: str = ""
    y: str = ""


class _Flaw(Exception):
    def __init__(self, line: int, complaint: str) -> None:
        super().__init__(f"line {line}: {complaint}")


def read_steps(path: Path) -> Iterator[Step]:
    """The steps in order of time. Persons and containers are left out."""
    try:
        if path.exists() and not path.is_file():
            raise InvalidInput(f"the SUMO trace {path} must be a plain file, as it is read twice")
        with path.open("rb") as raw:
            is_gzip = raw.peek().startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=raw) if is_gzip else raw
            with io.TextIOWrapper(stream, "utf-8-sig", errors="replace") as text:
                is_xml = text.read(_PIECE).lstrip().startswith("<")
                text.seek(0)
                yield from _steps(_xml_rows(text) if is_xml else _with_points(_csv_rows(text)))
    except _Flaw as flaw:
        raise InvalidInput(f"{path}, {flaw}") from None
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InvalidInput(f"cannot read the SUMO trace {path}: {reason}") from error


def _steps(rows: Iterator[_Row]) -> Iterator[Step]:
    step, time = Step(-math.inf, {}), None
    for row in rows:
        if row.time != time:
            time, time_s = row.time, _seconds(row)
            if time_s < step.time_s:
                raise _Flaw(
                    row.line, f"the time goes back from {step.time_s:g} s: sort the trace by time"
                )
            if time_s > step.time_s:
                if step.time_s > -math.inf:
                    yield step
                step = Step(time_s, {})
        if not row.vehicle:
            continue
        if len(row.vehicle) > MAX_NAME_CHARACTERS:
            raise _Flaw(row.line, f"a vehicle's id has over {MAX_NAME_CHARACTERS} characters")
        if row.vehicle in step.places:
            raise _Flaw(row.line, f"vehicle {row.vehicle!r} is there twice at {step.time_s:g} s")
        if len(step.places) == MAX_VEHICLES:
            raise _Flaw(row.line, f"a trace may have at most {MAX_VEHICLES:,} vehicles")
        step.places[row.vehicle] = _metres(row, "x", row.x), _metres(row, "y", row.y)
    if step.time_s > -math.inf:
        yield step


def _with_points(rows: Iterator[_Row]) -> Iterator[_Row]:
    """A spreadsheet may write decimal commas, or group thousands. Only earlier numbers can tell."""
    decimal, other = ".", ","
    for row in rows:
        for text in (row.time, row.x, row.y):
            if other in text and (decimal in text or _MAYBE_GROUPED.fullmatch(text)):
                raise _Flaw(
                    row.line,
                    f"the {other!r} in {text[:40]!r} may group thousands or mark decimals:"
                    " save the numbers with decimal points, and no grouping",
                )
            if "," in text:
                decimal, other = ",", "."
        if decimal == ",":
            time, x, y = (text.replace(",", ".") for text in (row.time, row.x, row.y))
            yield row._replace(time=time, x=x, y=y)
        else:
            yield row


def _number(text: str) -> float:
    """NaN if it is none."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def _seconds(row: _Row) -> float:
    """SUMO writes seconds, or [days:]hours:minutes:seconds."""
    parts = row.time.split(":")
    pairs = zip(reversed(parts), (1, 60, 3600, 86400), strict=False)
    time_s = sum(_number(part) * unit_s for part, unit_s in pairs)
    if len(parts) not in (1, 3, 4) or not math.isfinite(time_s):
        raise _Flaw(row.line, f"the time {row.time[:40]!r} is neither seconds nor HH:MM:SS")
    return time_s


def _metres(row: _Row, axis: str, text: str) -> float:
    value = _number(text)
    if not abs(value) <= MAX_COORDINATE_M:
        found = f"{text[:40]!r} for {axis}" if text else f"no {axis}"
        raise _Flaw(row.line, f"vehicle {row.vehicle!r} has {found}: a place in metres is needed")
    return value


class _Elements:
    """Collects rows from the parser's calls."""

    def __init__(self) -> None:
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = lambda name: self._open.pop()
        self.parser.StartDoctypeDeclHandler = self._refuse_doctype
        self.rows: list[_Row] = []
        self._open: list[str] = []
        self._time = ""

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        line, get = self.parser.CurrentLineNumber, attributes.get
        if not self._open and name != "fcd-export":
            raise _Flaw(line, f"this is <{name[:40]}>, not what `sumo --fcd-output` writes")
        if len(self._open) == _MAX_DEPTH:
            raise _Flaw(line, f"the elements are nested more than {_MAX_DEPTH} deep")
        if name == "timestep":
            self._time = get("time", "")
            self.rows.append(_Row(line, self._time, ""))
        elif name == "vehicle":
            if self._open[-1] != "timestep" or not get("id"):
                raise _Flaw(line, "a <vehicle> must have an id, and lie in a <timestep>")
            self.rows.append(_Row(line, self._time, attributes["id"], get("x", ""), get("y", "")))
        self._open.append(name)

    def _refuse_doctype(self, *_: object) -> None:
        raise _Flaw(self.parser.CurrentLineNumber, "a SUMO trace has no DOCTYPE")


def _xml_rows(text: TextIO) -> Iterator[_Row]:
    elements, unparsed, piece = _Elements(), 0, text.read(_PIECE).lstrip()
    while True:
        try:
            elements.parser.Parse(piece, not piece)
        except expat.ExpatError as error:
            yield from elements.rows  # the simulation may need nothing beyond them
            cause = "is cut short" if not piece else f"is broken ({expat.ErrorString(error.code)})"
            raise _Flaw(error.lineno, f"the XML {cause}") from None
        unparsed = 0 if elements.rows else unparsed + len(piece)
        if unparsed > _MAX_TAG:
            line = elements.parser.CurrentLineNumber
            raise _Flaw(line, f"over {_MAX_TAG:,} characters pass with no <timestep> or <vehicle>")
        yield from elements.rows
        elements.rows.clear()
        if not piece:
            return
        piece = text.read(_PIECE)


class _Lines:
    """A quoted cell can hold line ends, so a row's length counts until its reader resets it."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self.row_characters = 0

    def __iter__(self) -> Iterator[str]:
        for number, line in enumerate(iter(lambda: self._text.readline(_PIECE + 1), ""), 1):
            self.row_characters += len(line)
            if self.row_characters - line.endswith("\n") > _PIECE:
                raise _Flaw(number, f"a line may have at most {_PIECE:,} characters")
            yield line


def _header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Its line, the separator, and the columns' names."""
    for number, line in enumerate(itertools.islice(lines, _MAX_TITLE_LINES), 1):
        for separator in ";,\t| ":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = [_PREFIX.sub("", cell.strip().lower()) for cell in cells]
            if set(names).issuperset(_COLUMNS):
                return number, separator, names
    raise _Flaw(
        1,
        "this is neither SUMO's FCD XML nor a table with the columns"
        " timestep_time, vehicle_id, vehicle_x and vehicle_y, in UTF-8",
    )


def _csv_rows(text: TextIO) -> Iterator[_Row]:
    lines = iter(counted := _Lines(text))
    above, separator, names = _header(lines)
    counted.row_characters = 0
    wanted = [names.index(name) for name in _COLUMNS]
    # Persons share the vehicles' columns, but are on an edge where vehicles are in a lane.
    lane, edge = (names.index(name) if name in names else None for name in ("lane", "edge"))
    width = max(number for number, name in enumerate(names, 1) if name)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    has_vehicles = has_persons = False
    for cells in reader:
        counted.row_characters = 0
        if not "".join(cells).strip():
            continue
        line = above + reader.line_num
        if any(cells[len(names) :]):
            raise _Flaw(line, f"the row has {len(cells)} cells, and the header {len(names)}")
        cells += [""] * (width - len(cells))
        row = _Row(line, *(cells[column].strip() for column in wanted))
        if not row.vehicle and (row.x or row.y):
            raise _Flaw(line, "the row has a place but no vehicle's id")
        if lane is not None and edge is not None and cells[edge] and not cells[lane]:
            row, has_persons = row._replace(vehicle=""), True
        has_vehicles |= bool(row.vehicle)
        yield row
    if has_persons and not has_vehicles:
        raise _Flaw(
            above,
            "no row names a lane (as with --mesosim), so all look like persons:"
            " write XML, or leave the edge column out",
        )
