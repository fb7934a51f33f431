"""Power traces that exist already: arrays, .npy files, and what `read_trace` reads."""

import glob
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqrig.errors import Error, InvalidInput, TraceError, WrongType
from pqrig.paths import StrPath, as_path
from pqrig.studies.leakage.captures import Captured
from pqrig.studies.leakage.course import Block
from pqrig.studies.leakage.tvla import checked_traces
from pqrig.traces.trace import Trace

# An array with a trace in each row, a trace, a file, a directory, a glob, or several of those.
Traces = NDArray[Any] | Trace | StrPath | Iterable[Trace | StrPath | NDArray[Any]]

_CHUNK_VALUES = 1 << 21
_FEWEST_CHUNKS = 16  # so that a small array has a history too


class Stored(Captured):
    """Each class by itself, or one array with a label for each of its rows."""

    can_resume = False

    def __init__(
        self,
        groups: list[tuple[Traces, NDArray[np.bool_]]],
        *,
        labels: dict[str, Any],
        channel: str | None,
        marker: str | None,
        reader: Callable[[Path], Trace],
    ) -> None:
        super().__init__(channel, marker)
        self._groups = [(list(_items(given)), is_fixed) for given, is_fixed in groups]
        paths = [item for items, _ in self._groups for item in items if isinstance(item, Path)]
        seen: set[Path] = set()
        for path in paths:
            if path.resolve() in seen:
                raise InvalidInput(f"{path} is given twice, and each trace must count once")
            seen.add(path.resolve())
        listing = "\0".join(f"{path} {path.stat().st_mtime_ns}" for path in paths)
        files = hashlib.sha256(os.fsencode(listing)).hexdigest()[:16]
        self.setup = {"files": files, "channel": channel, "marker": marker}
        self.labels, self._reader = labels, reader
        self._is_origin_given = "origin" in labels

    def blocks(self, seed: int, done: int) -> Iterator[Block]:
        """The classes take turns, so that the history shows both growing."""
        turns = zip_longest(*(self._labelled(*group) for group in self._groups))
        return filter(None, chain.from_iterable(turns))

    def _labelled(self, items: list[Any], is_fixed: NDArray[np.bool_]) -> Iterator[Block]:
        count = 0
        for rows in chain.from_iterable(map(self._rows, items)):
            first, count = count, count + len(rows)
            if not is_fixed.ndim:
                yield rows, is_fixed
            elif count <= len(is_fixed):
                yield rows, is_fixed[first:count]
        if is_fixed.ndim and count != len(is_fixed):
            raise InvalidInput(f"there are {count:,} traces and {len(is_fixed):,} labels")

    def _rows(self, item: Path | Trace | NDArray[Any]) -> Iterator[NDArray[Any]]:
        if isinstance(item, Path) and item.suffix.lower() != ".npy":
            item, name = self._reader(item), str(item)
        else:
            name = str(item) if isinstance(item, Path) else "the traces"
        try:
            yield from self._of_trace(item) if isinstance(item, Trace) else self._of_array(item)
        except Error as error:
            raise TraceError(f"cannot test {name}: {error}") from None

    def _of_trace(self, trace: Trace) -> list[NDArray[Any]]:
        self._note_origin(trace.origin)
        return self._cut(trace)

    def _of_array(self, given: Path | NDArray[Any]) -> Iterator[NDArray[Any]]:
        """A file is mapped anew for each chunk, or the pages that were read would stay ours."""
        if self._channel or self._marker:
            raise TraceError("an array has no channel or marker")

        def opened() -> NDArray[Any]:
            return np.atleast_2d(_load_npy(given) if isinstance(given, Path) else given)

        self._note_origin("measured")
        count, samples = len(opened()), checked_traces(opened()[:1]).shape[1]
        self._longest = max(self._longest, samples)
        step = max(1, min(_CHUNK_VALUES // samples, -(-count // _FEWEST_CHUNKS)))
        for first in range(0, count, step):
            yield checked_traces(np.array(opened()[first : first + step]))

    def _note_origin(self, origin: str) -> None:
        """The user's word stands. Without it, all traces must be of one origin."""
        first = self.labels.setdefault("origin", origin)
        if origin != first and not self._is_origin_given:
            raise TraceError(f"it is {origin}, and the traces before it {first}")


def _items(given: Any) -> Iterator[Path | Trace | NDArray[Any]]:
    if isinstance(given, np.ndarray | Trace):
        yield given
    elif isinstance(given, str | os.PathLike):
        yield from _files(as_path(given))
    elif isinstance(given, Iterable) and not isinstance(given, bytes):
        yield from chain.from_iterable(map(_items, given))
    else:
        raise WrongType(f"traces are paths, Traces or NumPy arrays, not {type(given).__name__}")


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    pattern = f"{glob.escape(str(path))}/*" if path.is_dir() else str(path)
    found = list(filter(Path.is_file, map(Path, glob.glob(pattern))))  # noqa: PTH207
    if not found:
        raise TraceError(f"there is no trace file in {path}")
    # In the order of their labels, 2 comes before 10.
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def _load_npy(path: Path) -> NDArray[Any]:
    try:
        mapped: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise TraceError(error.strerror) from error
    except (ValueError, OverflowError, SyntaxError, TypeError, RecursionError, TokenError) as error:
        raise TraceError("it is not a whole .npy file of numbers") from error
    return mapped


def read_labels(given: Any) -> NDArray[np.bool_]:
    try:
        is_file = isinstance(given, str | os.PathLike)
        labels = np.squeeze(_load_npy(as_path(given)) if is_file else given)
    except TraceError as error:
        raise TraceError(f"cannot read the labels in {given}: {error}") from None
    except ValueError:  # rows of different lengths
        labels = np.empty(())
    if labels.ndim != 1 or labels.dtype.kind not in "biuf" or not np.isin(labels, (0, 1)).all():
        raise InvalidInput("the labels must be 1 for each fixed trace and 0 for each random one")
    return np.array(labels, bool)
