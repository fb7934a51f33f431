"""pqm4's benchmarks.csv: tables of speed, memory, hashing and size, one below the other."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from pqrig.errors import InvalidInput
from pqrig.reports.sheet import Numbers, Row

TARGET = "pqm4"
ANNOTATIONS = ("executions", "least", "most")
_OPERATIONS = {
    "key generation": "keygen",
    "encapsulation": "encaps",
    "decapsulation": "decaps",
    "sign": "sign",
    "verify": "verify",
}
_SIZES = {".text": "code_size", ".data": "data_size", ".bss": "bss_size", "total": "total_size"}
DESCRIPTION = (
    "pqm4's memory figure is the stack, which also holds what pqrig keeps in a work area. It is"
    " therefore given as ram. It leaves out data_size and bss_size."
)
_METRICS = {"cycles": ("cycles", "cycles"), "bytes": ("ram", "B"), "%": ("hashing", "ratio")}
_COLUMN = re.compile(r"(.+?) ?\[(cycles|bytes|%)\](?: ?\((mean|min|max)\))?")
_SCHEME = re.compile(r"(.+?)(?: \((\d{1,9}) executions\))?", re.IGNORECASE)
_FIELDS = {"min": "least", "max": "most"}


def is_header(cells: list[str]) -> bool:
    first, *rest = [cell.casefold() for cell in cells if cell]
    return (
        [first, *rest[:1]] == ["scheme", "implementation"]
        and len(rest) > 1
        and all(_column(cell) for cell in rest[1:])
    )


def is_rearranged(header: list[str]) -> bool:
    """Of a header that is not pqm4's: whether it has pqm4's columns of extremes all the same."""
    return any(column[2] != "value" for column in map(_column, header) if column)


def _column(cell: str) -> tuple[str, str, str] | None:
    match = _COLUMN.fullmatch(cell.casefold())
    if not match or match[1] not in (*_OPERATIONS, *_SIZES):
        return None
    return match[1], match[2], _FIELDS.get(match[3], "value")


def samples(rows: Sequence[Row], separator: str, decimal: str | None) -> Iterator[dict[str, Any]]:
    """`rows` begin with a header. The file names no board, clock or compiler, so no row does."""
    tables = [row for row in rows if sum(map(bool, row.cells)) > 1]  # without their titles
    numbers = Numbers((cell for row in tables for cell in row.cells), separator, decimal)
    header: list[str] = []
    for line, cells in tables:
        if is_header(cells):
            header = cells
            continue
        try:
            if any(cell for cell in cells[len(header) :]) or len(cells) < sum(map(bool, header)):
                raise InvalidInput("it does not have the cells of its table's header")
            yield from _of_row(list(zip(header, cells, strict=False)), numbers)
        except InvalidInput as error:
            raise InvalidInput(f"line {line}: {error}") from None


def _of_row(cells: list[tuple[str, str]], numbers: Numbers) -> Iterator[dict[str, Any]]:
    if any(cell for name, cell in cells if not name):
        raise InvalidInput("it has a cell under no column")
    (_, scheme), (_, backend), *figures = [pair for pair in cells if pair[0]]
    if not (named := _SCHEME.fullmatch(scheme)):
        raise InvalidInput("it names no scheme")
    subject = named[1].upper() if named[1].lower().startswith(("ml-kem-", "ml-dsa-")) else named[1]
    shared = {"subject": subject, "backend": backend, "target": TARGET}
    shared |= {"executions": named[2] and int(named[2])}
    cases: dict[tuple[str, str], dict[str, float]] = {}
    for name, cell in figures:
        what, unit, field = _column(name) or ("", "", "")
        if figure := numbers.read(cell, is_whole=unit != "%"):
            if figure[1] not in ("", unit):
                raise InvalidInput(f"{cell!r} is not in {unit}")
            size = Decimal("0.01") if unit == "%" else 1
            cases.setdefault((what, unit), {})[field] = float(figure[0] * size)
    for (what, unit), fields in cases.items():
        metric, base = _METRICS[unit]
        operation = _OPERATIONS.get(what, "all")
        # Its calls take keys as bytes, and so expand them every time.
        keys = "" if operation in ("keygen", "all") else "fresh"
        labels = {"operation": operation, "keys": keys, "metric": _SIZES.get(what, metric)}
        if "value" in fields:
            yield {**shared, **labels, "unit": base, **fields}
