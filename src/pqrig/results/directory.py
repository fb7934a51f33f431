"""The files of a run directory. docs/results.md specifies them."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import filelock
import numpy as np
import pandas as pd

from pqrig.errors import Caution, InvalidInput, StorageError
from pqrig.results import csvfile

FORMAT = 1
SAMPLES = "samples.csv"
MANIFEST = "run.json"
# While a run is being recorded: how many bytes of SAMPLES hold whole observations.
LENGTH = ".length"
_LOCK = ".lock"
_TYPES: Mapping[str, type] = {"str": str, "int": int, "float": float, "bool": bool}


@dataclass(frozen=True)
class Manifest:
    """What run.json holds. `rows` is None until the run is complete."""

    columns: Mapping[str, type]
    annotations: tuple[str, ...]
    meta: dict[str, Any]
    rows: int | None = None


def as_json(value: Mapping[str, Any]) -> dict[str, Any]:
    """The value as it will be once stored and read again."""
    try:
        stored: dict[str, Any] = json.loads(json.dumps(dict(value), default=_plain))
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"a run's description must be JSON: {error}") from error
    return stored


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def holds_run(directory: Path) -> bool:
    return (directory / MANIFEST).exists() or (directory / SAMPLES).exists()


def occupied(directory: Path) -> StorageError:
    return StorageError(
        f"{directory} already holds a run: continue it with --resume, or choose another directory"
    )


@contextmanager
def writing(directory: Path) -> Iterator[None]:
    """Make the directory and be its only writer. The system frees a killed process's lock."""
    lock = filelock.FileLock(directory / _LOCK, blocking=False)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise StorageError(f"another run is being written to {directory}") from None
    except OSError as error:
        raise StorageError(f"cannot write a run to {directory}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


def replace(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Whatever happens, the file is left with either its old contents or the new."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from error


def write_manifest(directory: Path, manifest: Manifest) -> None:
    document = {
        "format": FORMAT,
        "rows": manifest.rows,
        "columns": {name: kind.__name__ for name, kind in manifest.columns.items()},
        "annotations": manifest.annotations,
        "meta": manifest.meta,
    }
    replace(directory / MANIFEST, json.dumps(document, indent=2).encode() + b"\n")


def read_manifest(directory: Path) -> Manifest:
    path = directory / MANIFEST
    if not path.is_file():
        raise StorageError(f"{directory} is not a run directory: it has no {MANIFEST}")
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise StorageError(
                f"{directory} has format version {document['format']}, and this pqrig reads"
                f" up to {FORMAT}: install a newer pqrig"
            )
        columns = {name: _TYPES[kind] for name, kind in document["columns"].items()}
        annotations = tuple(document["annotations"])
        if not all(isinstance(name, str) for name in annotations):
            raise TypeError("an annotation is a column's name")
        return Manifest(columns, annotations, dict(document["meta"]), document["rows"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise StorageError(f"cannot read {path}: {type(error).__name__}: {error}") from error


def read_whole_observations(directory: Path) -> bytes:
    """samples.csv without whatever a killed writer left half written."""
    path = directory / SAMPLES
    try:
        length = _recorded_length(directory)
        data = path.read_bytes()
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from error
    whole = csvfile.whole_rows(data[:length])
    if len(whole) < len(data):
        message = f"{path} ends in {len(data) - len(whole)} half-written bytes, which are left out"
        warnings.warn(message, Caution, stacklevel=4)
    return whole


def _recorded_length(directory: Path) -> int | None:
    try:
        return int((directory / LENGTH).read_bytes())
    except (FileNotFoundError, ValueError):  # closed properly, or killed before the first row
        return None


def parse_samples(data: bytes, manifest: Manifest, directory: Path) -> pd.DataFrame:
    try:
        with np.errstate(invalid="ignore"):  # a number past 63 bits is refused, without a warning
            return csvfile.parse(data, manifest.columns)
    except (ValueError, TypeError, OverflowError) as error:
        raise StorageError(f"cannot read {directory / SAMPLES}: {str(error).strip()}") from error
