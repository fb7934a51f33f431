"""Recognise a trace file by its content, and read it."""

import csv
import os
import stat
import struct
import warnings
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from pqrig.errors import Caution, Error, InvalidInput, TraceError, WrongType
from pqrig.paths import StrPath, as_path
from pqrig.traces import limits, saved
from pqrig.traces.archive import Archive, ArchiveFile
from pqrig.traces.assembly import assemble
from pqrig.traces.formats import ppk, sigrok, vendors
from pqrig.traces.formats.text.reading import read_text
from pqrig.traces.recording import Recording
from pqrig.traces.trace import Trace, check_interval
from pqrig.traces.units import Unit, parse_unit

_HEAD_BYTES = 4096
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r\f\x1b"))
# What the standard library's decoders raise, and what a description of the wrong shape leads to.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    csv.Error,
    ArithmeticError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


def read_trace(path: StrPath, interval_s: float | None = None, unit: str | None = None) -> Trace:
    """Read an instrument's export, a table or log of your own, or a trace that pqrig saved.

    `interval_s` is the time between samples, for a file with no usable time base. `unit`, such as
    `mA`, is that of the channels whose unit the file does not state. Whatever was assumed, mended
    or found missing is issued as a `Caution` and kept in `Trace.warnings`.
    """
    if not isinstance(path, str | os.PathLike):
        raise WrongType(f"a trace is read from a file's path, not from {type(path).__name__}")
    if interval_s is not None:
        check_interval(interval_s)
        interval_s = float(interval_s)
    given_unit = _parse_given(unit)
    try:
        with np.errstate(all="ignore"):  # damaged numbers are reported as such, not by numpy
            trace = _read(as_path(path), interval_s, given_unit)
    except TraceError as error:
        raise TraceError(f"cannot read {path}: {error}") from None
    except Error:
        raise
    except OSError as error:
        raise TraceError(f"cannot read {path}: {error.strerror or error}") from error
    except MemoryError as error:
        raise TraceError(f"cannot read {path}: it does not fit in memory") from error
    except _DAMAGE as error:
        raise TraceError(f"cannot read {path}: it is damaged ({error})") from error
    for warning in trace.warnings:
        warnings.warn(f"{Path(path).name}: {warning}", Caution, stacklevel=2)
    return trace


def _parse_given(unit: object) -> Unit | None:
    if unit is None:
        return None
    if not isinstance(unit, str):
        raise WrongType(f"the unit is text such as 'mA', not {unit!r}")
    parsed = parse_unit(unit)
    if parsed is None or parsed.base not in ("V", "A", "W"):
        raise InvalidInput(f"the unit is V, A or W, perhaps with a prefix as in mA, not {unit!r}")
    return parsed


def _read(path: Path, interval_s: float | None, unit: Unit | None) -> Trace:
    head = _head(path)
    if head.startswith(b"PK\x03\x04"):
        with ArchiveFile(path.open("rb", buffering=0)) as file, zipfile.ZipFile(file) as opened:
            archive = Archive(opened, path)
            if saved.DESCRIPTION in archive.sizes:
                return _as_saved(saved.load_trace(archive, path.name), interval_s or unit)
            recording = _read_archive(archive)
    elif ppk.is_legacy(head):
        recording = ppk.read_legacy(path)
    elif vendors.has_text_header(head) or _is_binary(head):
        recording = vendors.read_binary(path, head)
    else:
        recording = read_text(path)
    return assemble(recording, path.name, interval_s, unit)


def _as_saved(trace: Trace, given: object) -> Trace:
    unused = "a saved trace keeps its own interval and units; the given ones are not used"
    return replace(trace, warnings=(*trace.warnings, unused)) if given else trace


def _head(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise TraceError("it is a directory" if path.is_dir() else "it is not a regular file")
    if not status.st_size:
        raise TraceError("it is empty")
    limits.check_size("it", status.st_size, limits.FILE_BYTES)
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _is_binary(head: bytes) -> bool:
    """A serial log may begin with a few bytes of a board's start-up noise."""
    return len(head) - len(head.translate(None, _CONTROL_BYTES)) > len(head) / 50


def _read_archive(archive: Archive) -> Recording:
    if ppk.SAMPLES in archive.sizes:
        return ppk.read_ppk2(archive)
    if sigrok.METADATA in archive.sizes:
        return sigrok.read_session(archive)
    raise TraceError(
        "it is a zip file, but not a .ppk2, a sigrok session or a saved trace: export it as CSV"
    )
