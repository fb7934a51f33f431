"""The runs that a comparison or a report is given, each with a name and its cases' keys."""

import fnmatch
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from pqrig.errors import Caution, InvalidInput, StorageError, WrongType
from pqrig.paths import StrPath, as_path
from pqrig.reports.foreign import read_quoted
from pqrig.results import directory as files
from pqrig.results import labels, table
from pqrig.results.document import listed, slug, unique
from pqrig.results.run import Run
from pqrig.results.storage import load_numbered
from pqrig.results.summary import number_cases, summarise
from pqrig.results.view import FIRST, Label

MAX_CASES = 20_000
_NOT_IN_KEY = re.compile(r"[^A-Za-z0-9_+.=-]+")

Given = Run | StrPath
Runs = Given | Iterable[Given] | Mapping[str, Given]
Where = Mapping[str, Label | Iterable[Label]]
# A run, and its rows' cases if they are known already.
_Read = tuple[Run, "pd.Series[int] | None"]


class Source:
    """`samples` are the chosen rows of `run`, and keep their places in it as their index."""

    def __init__(
        self, name: str, key: str, read: _Read, path: Path | None, where: Where, cautions: list[str]
    ) -> None:
        run, self._case = read
        self.cautions, self.where = cautions, _phrase(where)
        self.name, self.key, self.run, self.path = name, key, run, path
        self.samples = run.samples.reset_index(drop=True)
        for column, wanted in where.items():
            if column in self.samples:
                cells = self.samples[column]
                self.samples = self.samples[matching(cells, wanted) | is_blank(cells)]

    @cached_property
    def case(self) -> "pd.Series[int]":
        case = self._case
        if case is None or len(case) > len(self.samples):
            case = number_cases(self.samples, self.run.annotations)
        if case.max() >= MAX_CASES:
            raise InvalidInput(
                f"{self.name} has {case.max() + 1:,} cases, and the limit is {MAX_CASES:,}:"
                " choose some with --where"
            )
        return case

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.samples, self.run.annotations, self.case)

    @cached_property
    def located(self) -> pd.DataFrame:
        """The summary as a `View` takes it."""
        return self.summary.assign(**{FIRST: self.case.drop_duplicates().index})

    @cached_property
    def keys(self) -> list[str]:
        """Such as "host/ML-KEM-512/encaps/keys=fresh/avx2/time", for each case.

        A key has every label that the user chose, so it outlives a rerun with more cases.
        """
        summary = self.summary
        if summary.empty:
            return []
        chosen = ["subject", "operation", *(n for n in self.labels if n not in table.STANDARD)]
        chosen += ["backend", "metric"]
        for name in ("target", "origin", "clock_hz", "device", "build", "unit"):
            if (summary.groupby(chosen, dropna=False)[name].nunique(dropna=False) > 1).any():
                chosen.insert(-1, name)
        taken: set[str] = set()
        keys = []
        for case in summary[chosen].to_dict("records"):
            parts = filter(None, (labels.phrase(case, [name]) for name in chosen))
            key = "/".join([self.key, *(_NOT_IN_KEY.sub("-", part)[:80] for part in parts)])
            keys.append(unique(key, taken))
        return keys

    @property
    def labels(self) -> list[str]:
        return table.case_columns(self.samples, self.run.annotations)


def gather(runs: Iterable[Runs], where: Where | None, decimal: str | None = None) -> list[Source]:
    if not isinstance(where := {} if where is None else where, Mapping):
        raise WrongType(f"where is a dict, such as {{'metric': 'time'}}, not {where!r}")
    where = {name: _several(wanted) for name, wanted in where.items()}
    given = [(name, each if isinstance(each, Run) else as_path(each)) for name, each in _flat(runs)]
    if not given:
        raise InvalidInput("give at least one run")
    stems = Counter(_stem(each) for _, each in given if isinstance(each, Path))
    names: set[str] = set()
    keys = {"ratio"}
    sources = []
    for number, (name, each) in enumerate(given, 1):
        cautions: list[str] = []
        if isinstance(each, Run):
            read: _Read = (each, None)
            path, name = None, name or f"run{number}"
        else:
            with warnings.catch_warnings(record=True) as caught:  # a report repeats them
                warnings.simplefilter("always", Caution)
                read, path = _read(each, decimal), each
            for said in caught:
                warnings.warn(said.message, stacklevel=3)
                cautions.append(labels.printable(str(said.message)))
            name = name or (_stem(path) if stems[_stem(path)] == 1 else str(path))
        name = unique(labels.printable(name), names)
        sources.append(
            Source(name, unique(slug(name) or f"run{number}", keys), read, path, where, cautions)
        )
    for column in where:
        if not any(column in source.samples for source in sources):
            known = dict.fromkeys(name for source in sources for name in source.labels)
            raise InvalidInput(f"no run has a column {column!r}: they have {', '.join(known)}")
    if where and all(source.samples.empty for source in sources):
        raise InvalidInput(f"no row has {_phrase(where)}")
    return sources


def _several(wanted: Any) -> list[str]:
    is_list = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    return list(map(str, wanted if is_list else [wanted]))


def _phrase(where: Where) -> str:
    return listed([f"{name}={','.join(_several(wanted))}" for name, wanted in where.items()])


def matching(cells: "pd.Series[Any]", wanted: Label | Iterable[Label]) -> "pd.Series[bool]":
    """Text matches in any letter case, or as a glob. A number matches however it is written."""
    patterns = [each.casefold() for each in _several(wanted)]

    def matches(value: Any, pattern: str) -> bool:
        if not isinstance(value, str):
            with suppress(ValueError):
                return bool(float(pattern) == value)
        text = str(value).casefold()
        return text == pattern or fnmatch.fnmatchcase(text, pattern)

    distinct = cells.dropna().unique()
    return cells.isin([v for v in distinct if any(matches(v, each) for each in patterns)])


def is_blank(cells: "pd.Series[Any]") -> "pd.Series[bool]":
    return cells.isna() | cells.isin([""])


def _flat(runs: Iterable[Runs]) -> Iterator[tuple[str, Any]]:
    for each in runs:
        if isinstance(each, Mapping):
            yield from ((str(name), run) for name, run in each.items())
        elif isinstance(each, Run | str | os.PathLike):
            yield "", each
        elif isinstance(each, Iterable) and not isinstance(each, pd.DataFrame | bytes):
            yield from (("", run) for run in each)
        else:
            raise WrongType(f"a run is a Run or a path, not {type(each).__name__}")


def _stem(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.stem


def _read(path: Path, decimal: str | None) -> _Read:
    if not path.exists():
        raise StorageError(f"there is no run or file {path}")
    if path.name in (files.SAMPLES, files.MANIFEST) and (path.parent / files.MANIFEST).exists():
        raise InvalidInput(f"{path} is part of a run: give its directory, {path.parent}")
    return load_numbered(path) if path.is_dir() else (read_quoted(path, decimal=decimal), None)
