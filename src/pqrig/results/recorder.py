"""Writes a run as the work goes, and continues an interrupted one."""

import math
import operator
import os
import secrets
import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from pqrig.errors import Caution, Error, InvalidInput, StorageError, WrongType
from pqrig.paths import StrPath, as_path
from pqrig.results import csvfile, provenance, table
from pqrig.results import directory as files
from pqrig.results.run import Run

_SAME_ON_RESUME = ("plan", "seed", "setup", "build", "versions", "machine")


class Recorder:
    """A context manager that takes observations and gives a `Run`.

    `out` is the run directory, or None to keep the rows in memory. `plan` says what is to be
    measured, and `setup` with what (boards, builds, meters); resuming is refused if either has
    changed. `parameters` and `annotations` give the further columns, as str, int, float or bool.
    Without a `seed`, a new run draws one and a resumed run keeps its own.

    If Ctrl-C or a `pqrig.Error` ends the work, that exception's `run` has the finished rows.
    """

    def __init__(
        self,
        out: StrPath | None,
        *,
        plan: Mapping[str, Any],
        setup: Mapping[str, Any] | None = None,
        parameters: Mapping[str, type] | None = None,
        annotations: Mapping[str, type] | None = None,
        seed: int | None = None,
        resume: bool = False,
    ) -> None:
        if resume and out is None:
            raise InvalidInput("resuming needs the run's directory: give --out")
        self._directory = None if out is None else as_path(out)
        self._resume = resume
        self._keeps_stored_seed = seed is None
        further = [*(parameters or {}).items(), *(annotations or {}).items()]
        table.check_names([*table.STANDARD, *(name for name, _ in further)])
        meta = {
            **provenance.describe(),
            "seed": checked_seed(seed),
            "plan": plan,
            "setup": setup or {},
        }
        columns = {**table.STANDARD, **dict(further)}
        self._manifest = files.Manifest(columns, tuple(annotations or ()), files.as_json(meta))
        self._chunks = [csvfile.to_bytes(csvfile.header(columns))]
        self._rows = 0

    @property
    def meta(self) -> Mapping[str, Any]:
        """The run's description: on resuming, the stored one with all that was noted in it."""
        return self._manifest.meta

    @property
    def seed(self) -> int:
        return int(self.meta["seed"])

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._directory is not None:
                stack.enter_context(files.writing(self._directory))
                if files.holds_run(self._directory):
                    self._continue(self._directory)
                else:
                    self._begin(self._directory)
                self._open(self._directory, stack)
            self._resources = stack.pop_all()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with self._resources:
            if isinstance(error, KeyboardInterrupt) or (isinstance(error, Error) and self._rows):
                vars(error)["run"] = self.run()
                if self._directory is not None:
                    message = f"{self._directory} keeps the finished rows: continue with --resume"
                    warnings.warn(message, Caution, stacklevel=2)
            if self._directory is not None and error is None:
                os.fsync(self._samples.fileno())
                files.write_manifest(self._directory, replace(self._manifest, rows=self._rows))
                (self._directory / files.LENGTH).unlink()

    def append(self, rows: Iterable[Mapping[str, object]]) -> None:
        """Store one observation: all of its rows or, if the process is killed, none."""
        lines = [self._line(row) for row in rows]
        chunk = csvfile.to_bytes("".join(lines))
        if self._directory is not None:
            try:
                self._samples.write(chunk)
                self._mark_length()
            except OSError as error:
                raise StorageError(f"cannot write to {self._directory}: {error}") from error
        self._chunks.append(chunk)
        self._rows += len(lines)

    def note(self, **facts: object) -> None:
        """Add to `meta` what is learnt during the run, such as the costs that it measured."""
        self._manifest = replace(self._manifest, meta=files.as_json({**self.meta, **facts}))
        if self._directory is not None:
            files.write_manifest(self._directory, self._manifest)

    def run(self) -> Run:
        """Every row so far, including those from before resuming."""
        data = b"".join(self._chunks)
        samples = files.parse_samples(data, self._manifest, self._directory or Path())
        return Run(samples, self.meta, annotations=self._manifest.annotations)

    def _line(self, given: Mapping[str, Any]) -> str:
        row = {"status": table.OK, **given}
        columns = self._manifest.columns
        if unknown := row.keys() - columns.keys():
            raise InvalidInput(f"this run has no column {', '.join(sorted(unknown))}")
        if row["status"] != table.OK:
            row["value"] = math.nan
        if absent := [name for name in (*table.REQUIRED, "sample") if row.get(name) is None]:
            raise InvalidInput(f"a row lacks its {', '.join(absent)}")
        table.check_origin(row["origin"])
        try:
            return csvfile.line(row, columns)
        except (TypeError, ValueError) as error:
            raise InvalidInput(f"a row does not fit the types of its columns: {error}") from error

    def _begin(self, directory: Path) -> None:
        if self._resume:
            message = f"{directory} holds no run to resume, so a new one starts"
            warnings.warn(message, Caution, stacklevel=3)
        files.write_manifest(directory, self._manifest)

    def _continue(self, directory: Path) -> None:
        if not self._resume:
            raise files.occupied(directory)
        stored = files.read_manifest(directory)
        if changes := self._changes_since(stored):
            raise StorageError(f"cannot resume {directory}: {'; '.join(changes)}")
        # A run killed at its very start may have no samples.csv yet, or no header in it.
        if (directory / files.SAMPLES).exists() or stored.rows:
            self._chunks[0] = files.read_whole_observations(directory) or self._chunks[0]
        self._manifest = replace(stored, rows=None)
        self._rows = len(self.run().samples)
        self.note(resumed=[*stored.meta.get("resumed", []), provenance.now()])

    def _changes_since(self, stored: files.Manifest) -> list[str]:
        changes = [
            change
            for key in _SAME_ON_RESUME
            if not (key == "seed" and self._keeps_stored_seed)
            for change in provenance.differences(stored.meta.get(key), self.meta[key], key)
        ]
        if not changes and stored.columns != self._manifest.columns:
            return [f"its columns were {', '.join(stored.columns)}"]
        return changes

    def _open(self, directory: Path, stack: ExitStack) -> None:
        files.replace(directory / files.SAMPLES, self._chunks[0])
        self._samples = stack.enter_context((directory / files.SAMPLES).open("ab"))
        self._length = stack.enter_context((directory / files.LENGTH).open("wb", buffering=0))
        self._mark_length()

    def _mark_length(self) -> None:
        self._samples.flush()
        self._length.seek(0)
        self._length.write(b"%020d" % self._samples.tell())


def checked_seed(seed: int | None) -> int:
    """The seed that was given, or else a new one."""
    if seed is None:
        return secrets.randbits(32)
    try:
        seed = operator.index(seed)
    except TypeError:
        raise WrongType(f"the seed must be a whole number, not {seed!r}") from None
    if seed < 0:
        raise InvalidInput(f"the seed cannot be negative: {seed}")
    return seed
