"""Other people's figures, from a CSV file, as a run whose origin is `quoted`."""

import csv
import hashlib
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import pandas as pd

from pqrig.errors import InvalidInput
from pqrig.paths import StrPath, as_path
from pqrig.reports import pqm4, sheet
from pqrig.reports.sheet import Numbers, Row
from pqrig.results import table, units
from pqrig.results.run import Run
from pqrig.traces.units import parse_unit


def _aliases(**names: str) -> dict[str, str]:
    return {each: name for name, others in names.items() for each in (name, *others.split())}


_COLUMNS = _aliases(
    subject="scheme algorithm",
    operation="op",
    backend="implementation library",
    target="platform board",
    source="reference",
    note="notes comment comments remark remarks",
    unit="units",
)
_OPERATIONS = _aliases(
    keygen="key_generation key_gen keypair",
    encaps="encapsulation encapsulate encap enc",
    decaps="decapsulation decapsulate decap dec",
    sign="signing",
    verify="verification",
)
_ANNOTATIONS = ("source", "note", "line", table.BLOCK, *pqm4.ANNOTATIONS)
_SUMS = ("total", "sum", "average", "mean")
_COUNTS = ("cycles", "instructions")
_NEED_A_UNIT = ("time", "latency", "duration", "energy", "stack", "ram", "memory", "clock")
# What a column such as "keygen (ms)" measures.
_METRICS = {"s": "time", "J": "energy", **{name: name for name in _COUNTS}}
_UNITS = {
    **{
        f"{prefix}{name}": (name, size)
        for name in _COUNTS
        for prefix, size in (("", 1.0), ("k", 1e3), ("m", 1e6))
    },
    **{
        f"{prefix}hz": ("Hz", size)
        for prefix, size in (("", 1), ("k", 1e3), ("m", 1e6), ("g", 1e9))
    },
    **dict.fromkeys(("b", "byte", "bytes"), ("B", 1.0)),
    **{name.lower(): units.base_of(name) for name in ("kB", "KiB", "MB", "MiB")},
    "%": ("ratio", 0.01),
}
_BRACKETED = re.compile(r"(.*?) ?[(\[] ?([^()\[\]]+?) ?[)\]]")
_SUFFIXED = re.compile(r"(.+?)(?: in | ?/ ?|[ _])([^ _/]+)")


class _Column(NamedTuple):
    """A label, unless it has a `unit`. That is empty if each cell gives its own."""

    name: str
    unit: str | None = None


def read_quoted(path: StrPath, *, decimal: str | None = None) -> Run:
    """Read a CSV file of other people's figures, or pqm4's benchmarks.csv. Every row is `quoted`.

    `decimal` is "." or ",", for a file in which 1,234 could be read either way.
    """
    file = as_path(path)
    try:
        if not file.is_file():
            raise InvalidInput("there is no such file")
        separator, rows, start = sheet.read_rows(file, _is_header)
        if start < 0:
            raise InvalidInput("no header has a column `subject` or `scheme`, and others beside it")
        read = pqm4.samples if pqm4.is_header(rows[start].cells) else _samples
        samples = pd.DataFrame(read(rows[start:], separator, decimal))
        if samples.empty:
            raise InvalidInput("it has no figure")
        meta = {"source": file.name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
        if read is pqm4.samples:
            meta["description"] = pqm4.DESCRIPTION
            samples["executions"] = pd.to_numeric(samples["executions"]).astype("Int64")
        annotations = [name for name in _ANNOTATIONS if name in samples]
        run = Run(samples.assign(origin="quoted"), meta, annotations=annotations)
        _check_distinct(run, "sample" in samples)
    except (OSError, csv.Error, InvalidInput) as error:
        raise InvalidInput(f"cannot read {file}: {error}") from None
    return run


def _word(text: str) -> str:
    return re.sub(r"[ -]+", "_", text.strip("# ").casefold())


def _is_header(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and "subject" in (_COLUMNS.get(_word(c)) for c in cells)


def _base(unit: str) -> tuple[str, float] | None:
    """None for a unit that is unknown. Letter case counts only between Mb and MB."""
    if re.fullmatch("[kKM]i?b", unit):
        raise InvalidInput(f"{unit!r} could be bits or bytes: write {unit[:-1]}B for bytes")
    if units.base_of(unit) != (unit, 1.0):
        return units.base_of(unit)
    if found := _UNITS.get(unit.casefold().replace(" ", "")):
        return found
    parsed = parse_unit(unit)
    return None if parsed is None or parsed.base == "logic" else (parsed.base, parsed.scale)


def _column(heading: str, is_long: bool) -> _Column:
    word = _word(heading)
    if word in _COLUMNS or (word in table.STANDARD and word not in ("value", "clock_hz")):
        return _Column(_COLUMNS.get(word, word))
    match = _BRACKETED.fullmatch(heading)
    if not match and (suffixed := _SUFFIXED.fullmatch(heading)) and _base(suffixed[2]):
        match = suffixed
    name = _word(match[1]) if match else word
    if name in ("clock", "frequency", "value"):
        return _Column(name.replace("frequency", "clock"), match[2] if match else "")
    if is_long:  # any other column is a label, as message_bytes is
        return _Column(word)
    if match and name and word != "message_bytes":
        return _Column(word if name in ("wire", "field") else name, match[2])
    if (_base(word) or ("",))[0] in _COUNTS:
        return _Column(word.removeprefix("k").removeprefix("m"), word)
    return _Column(word, "" if word in (*_NEED_A_UNIT, *_OPERATIONS) else None)


def _samples(rows: Sequence[Row], separator: str, decimal: str | None) -> Iterator[dict[str, Any]]:
    (_, typed), *body = rows
    header = list(map(sheet.plain, typed))
    if pqm4.is_rearranged(header):
        raise InvalidInput("pqm4's columns were moved or added to: give its file as it is")
    is_long = "value" in (_word(re.split(r"[(\[]", cell)[0]) for cell in header)
    columns = {place: _column(cell, is_long) for place, cell in enumerate(header) if cell}
    if len(set(columns.values())) < len(columns):
        raise InvalidInput("two columns mean the same")
    if all(unit is None or name == "clock" for name, unit in columns.values()):
        raise InvalidInput('no column is a figure: name one as "time (ms)", "cycles" or "value"')
    body = [row for row in body if row.cells != typed and not _is_remark(row.cells)]
    figures = (row.cells[p] for row in body for p, c in columns.items() if _has(row, p, c))
    numbers = Numbers(figures, separator, decimal)
    for line, cells in body:
        try:
            stray = [cell for place, cell in enumerate(cells) if cell and place not in columns]
            if any(cells[len(header) :]) or (
                stray and not (cells[0].isdigit() and 0 not in columns)
            ):
                raise InvalidInput(
                    f"{stray[0][:40]!r} is under no column: quote a figure that has a comma"
                )
            given = {c: cells[p] if p < len(cells) else "" for p, c in columns.items()}
            yield from ({**each, "line": line} for each in _of_row(given, numbers))
        except InvalidInput as error:
            raise InvalidInput(f"line {line}: {error}") from None


def _has(row: Row, place: int, column: _Column) -> bool:
    return column.unit is not None and place < len(row.cells)


def _is_remark(cells: list[str]) -> bool:
    """A comment, a spreadsheet's sum, or a line of text that stands alone, as a footnote does."""
    first, *rest = [cell for cell in cells if cell]
    is_sum = first.casefold().rstrip(":") in _SUMS and all(map(sheet.is_figure, rest))
    return is_sum or first.startswith("#") or not (rest or sheet.is_figure(first))


def _of_row(cells: dict[_Column, str], numbers: Numbers) -> Iterator[dict[str, Any]]:
    labels: dict[str, Any] = {c.name: _label(c.name, v) for c, v in cells.items() if c.unit is None}
    labels.pop("origin", None)
    if not labels["subject"]:
        raise InvalidInput("it names no subject; a row of units belongs in the header")
    row_unit, row_metric = labels.pop("unit", ""), _word(labels.pop("metric", ""))
    found = []
    for (name, unit), cell in cells.items():
        if unit is None:
            continue
        unit = unit or (row_unit if name != "clock" else "")
        if (figure := _figure(name, cell, unit, numbers)) is None:
            continue
        value, base = figure
        if name == "clock":
            if base != "Hz":
                raise InvalidInput(f"the clock is in {base}, and not in Hz or MHz")
            labels["clock_hz"] = value
            continue
        case = {"metric": name, "value": value, "unit": base}
        if name == "value" or name in _OPERATIONS:
            case["metric"] = row_metric or _METRICS.get(base)
            if not case["metric"]:
                raise InvalidInput(f"say in a column `metric` what the {base or 'figures'} measure")
        if name in _OPERATIONS:
            case["operation"] = _OPERATIONS[name]
        elif "operation" not in labels:
            raise InvalidInput('there is no column `operation`, and none such as "keygen (ms)"')
        elif not labels["operation"]:
            raise InvalidInput("it names no operation")
        found.append(case)
    yield from (labels | case for case in found)


def _label(name: str, cell: str) -> Any:
    if name == "operation":
        return _OPERATIONS.get(_word(cell), cell.lower())
    if name == "status":
        return cell.lower() if cell.lower() == table.OK else cell or table.OK
    if name in ("sample", table.BLOCK) or name not in (*table.STANDARD, *_ANNOTATIONS):
        if re.fullmatch(r"-?\d{1,15}(\.\d+)?", cell):
            return float(cell) if "." in cell else int(cell)
        return {"true": True, "false": False, "": None}.get(cell.lower(), cell)
    return cell


def _figure(name: str, cell: str, unit: str, numbers: Numbers) -> tuple[float, str] | None:
    is_whole = _base(unit) in (("B", 1.0), *((count, 1.0) for count in _COUNTS))
    if (read := numbers.read(cell, is_whole=is_whole)) is None:
        return None
    value, own = read
    base, size = _base(unit) or (unit, 1.0)
    if own:
        found = _base(own)
        if found is None or (unit and found[0] != base):
            raise InvalidInput(f"{cell[:40]!r} is not a number{f' in {unit}' * bool(unit)}")
        base, size = found
    elif not unit:
        raise InvalidInput(f'{cell!r} has no unit: name its column such as "{name} (ms)"')
    # In decimal, so that 11.2 ms is stored as 0.0112 s.
    return float(value * Decimal(repr(size))), base


def _check_distinct(run: Run, has_samples: bool) -> None:
    """The mean of two people's figures would be nobody's."""
    columns = table.case_columns(run.samples, run.annotations) + ["sample"] * has_samples
    repeated = run.samples[run.samples.duplicated(columns)]
    if len(repeated):
        row = repeated.iloc[0]
        place = f"line {row['line']}: " if "line" in row else ""
        raise InvalidInput(
            f"{place}the {row['metric']} of {row['subject']} {row['operation']} is given twice:"
            " tell the rows apart by a column such as backend or target"
        )
