"""Runs an experiment file's steps in turn, joins their rows, and judges its claims."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pqrig.boards.board import Board
from pqrig.errors import Caution, Error, InvalidInput, StorageError, Unavailable
from pqrig.paths import StrPath, as_path
from pqrig.results import directory as files
from pqrig.results import provenance, table
from pqrig.results.claims import Finding
from pqrig.results.recorder import checked_seed
from pqrig.results.run import Run, empty_run, write_run
from pqrig.results.storage import load
from pqrig.results.view import STEP
from pqrig.studies import experiment_file, selection, verdicts, workers
from pqrig.studies.experiment_file import Experiment
from pqrig.studies.experiment_steps import Step
from pqrig.studies.sweep import Progress

_STEPS = "steps"
_PROGRESS_STEPS = 1000


def run_experiment(
    experiment: StrPath,
    *,
    quick: bool = False,
    board: Board | StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: workers.Jobs = None,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Run a shipped experiment by name, such as "esp32", or an experiment file by path.

    `quick` takes each step's smaller settings. `settings` replaces values of the file, as in
    `{"runs": 50}` or `{"ours.profile": "small"}`, and `board` is short for `{"board": ...}`.
    Simulations run `jobs` at a time, or on that executor or Dask client.
    The result has every step's rows, the file's `tables`, and its `claims` with their verdicts.
    """
    if resume and out is None:
        raise InvalidInput("resuming needs the run's directory: give --out")
    given = {**({} if board is None else {"board": board}), **(settings or {})}
    plan = experiment_file.read(experiment, quick=quick, settings=given)
    if workers.checked(jobs) is not None and not any(step.simulates for step in plan.steps):
        message = f"{plan.source} has no simulation, so every step runs in this process"
        warnings.warn(message, Caution, stacklevel=2)
    directory = None if out is None else as_path(out)
    runner = _Runner(plan, directory, progress, quick=quick, seed=seed, jobs=jobs)
    with nullcontext() if directory is None else files.writing(directory):
        if directory is not None and (files.holds_run(directory) or (directory / _STEPS).exists()):
            runner.continue_from(directory, resume=resume, keeps_seed=seed is None)
        elif resume:
            message = f"{directory} holds no run to resume, so a new one starts"
            warnings.warn(message, Caution, stacklevel=2)
        run = runner.run()
    _warn_of_idle_tables(plan, run)
    return run


class _Runner:
    """Each step that measures records in a directory of its own, under `steps`."""

    def __init__(
        self,
        plan: Experiment,
        directory: Path | None,
        progress: Progress | None,
        *,
        quick: bool,
        seed: int | None,
        jobs: workers.Jobs,
    ) -> None:
        self._jobs = jobs
        self._plan, self._directory, self._progress = plan, directory, progress
        self._runs: dict[str, Run] = {}
        self._meta: dict[str, Any] = {
            **provenance.describe(),
            "seed": checked_seed(seed),
            "title": plan.title,
            "description": plan.description,
            "quick": bool(quick),
            "plan": plan.describe(),
            "tables": {name: asdict(layout) for name, layout in plan.tables.items()},
            "skipped": {},
        }

    def continue_from(self, directory: Path, *, resume: bool, keeps_seed: bool) -> None:
        """Tables, and steps that have not begun, may have changed: a mistake can be mended."""
        manifest = files.read_manifest(directory)
        stored = manifest.meta
        is_experiment = "quick" in stored
        if not resume:
            if is_experiment and manifest.rows is None and not (directory / _STEPS).exists():
                return  # it stopped before it had measured anything
            raise files.occupied(directory)
        if not is_experiment:
            raise StorageError(f"cannot resume {directory}: it holds no experiment")
        changes: list[str] = []
        if not keeps_seed:
            changes += provenance.differences(stored["seed"], self._meta["seed"], "seed")
        for name, before in stored["plan"].items():
            if files.holds_run(directory / _STEPS / name):
                changes += provenance.differences(
                    before, self._meta["plan"].get(name), f"step.{name}"
                )
        if changes:
            raise StorageError(f"cannot resume {directory}: {'; '.join(changes)}")
        resumed = [*stored.get("resumed", []), provenance.now()]
        self._meta.update(seed=stored["seed"], created=stored["created"], resumed=resumed)

    def run(self) -> Run:
        for step in self._plan.steps:
            if step.is_instant:  # first, so that a mistake in one costs no measuring
                self._take(step)
        for step in self._plan.steps:
            if not step.is_instant:
                self._saved(is_finished=False)
                self._take(step)
        if not self._runs:
            raise Unavailable("; ".join(dict.fromkeys(self._meta["skipped"].values())))
        return self._saved(is_finished=True)

    def _take(self, step: Step) -> None:
        skipped = self._meta["skipped"]
        try:
            if absent := [name for name in step.needs if not self._runs_of(name)]:
                raise Unavailable(self._absences()[absent[0]][0])
            self._runs[step.name] = step.labelled(self._result_of(step))
        except Unavailable as error:
            part = f"with {selection.phrase(step.swept)}, " if step.swept else ""
            skipped[step.name] = f"{part}{error}"
            warnings.warn(f"skipped step {step.name}: {part}{error}", Caution, stacklevel=4)
        except (Error, KeyboardInterrupt) as error:
            if isinstance(error, Error):
                error.args = (f"{self._plan.source}: {step.blame(str(error))}",)
            if "run" in vars(error):
                self._runs[step.name] = step.labelled(vars(error)["run"])
            if any(each.records and each.name in self._runs for each in self._plan.steps):
                vars(error)["run"] = self._saved(is_finished=False)
            raise

    def _runs_of(self, section: str) -> list[Run]:
        names = [step.name for step in self._plan.steps if step.section == section]
        return [self._runs[name] for name in names if name in self._runs]

    def _absences(self) -> dict[str, list[str]]:
        """Why each of the file's steps left out all or some of its work."""
        found: dict[str, list[str]] = {}
        for step in self._plan.steps:
            causes = found.setdefault(step.section, [])
            if step.name in self._runs:
                causes += self._runs[step.name].meta.get("skipped", [])
            elif step.name in self._meta["skipped"]:
                causes.append(self._meta["skipped"][step.name])
        return found

    def _result_of(self, step: Step) -> Run:
        out = None if self._directory is None else self._directory / _STEPS / step.name
        has_begun = out is not None and files.holds_run(out)
        if out is not None and has_begun and files.read_manifest(out).rows is not None:
            return load(out)
        return step.call(
            {name: self._runs_of(name) for name in step.needs},
            jobs=self._jobs,
            out=out,
            resume=has_begun,
            seed=self._meta["seed"],
            progress=self._progress_of(step),
        )

    def _progress_of(self, step: Step) -> Progress | None:
        report = self._progress
        if report is None or not step.records:
            return None
        slow = [each.name for each in self._plan.steps if each.records]
        return lambda done, total: report(
            slow.index(step.name) * _PROGRESS_STEPS + _PROGRESS_STEPS * done // max(total, 1),
            len(slow) * _PROGRESS_STEPS,
        )

    def _saved(self, *, is_finished: bool) -> Run:
        runs = [(s, self._runs[s.name]) for s in self._plan.steps if s.name in self._runs]
        parts = [
            Run(run.samples.assign(**{STEP: step.section}), annotations=run.annotations)
            for step, run in runs
        ]
        joined = Run.concat(parts) if parts else empty_run()
        steps = {step.name: run.meta for step, run in runs}
        findings = list(map(asdict, self._findings(joined))) if is_finished else []
        joined.meta = files.as_json({**self._meta, "steps": steps, "claims": findings})
        if self._directory is not None:
            write_run(joined, self._directory, is_finished=is_finished)
        return joined

    def _findings(self, run: Run) -> Iterator[Finding]:
        """A mistake that only the rows can show must not cost them, so it is a warning."""
        absences = self._absences()
        for name, claim in self._plan.claims.items():
            try:
                yield verdicts.judge(name, claim, run, absences)
            except InvalidInput as error:
                mistake = f"claim.{name}.{error}"
                warnings.warn(f"{self._plan.source}: {mistake}", Caution, stacklevel=5)
                yield verdicts.undecided(name, claim, f"the file has a mistake in {mistake}")


def _warn_of_idle_tables(plan: Experiment, run: Run) -> None:
    """Which columns and metrics there are is known only once the steps have run."""
    skipped = {step.section for step in plan.steps if step.name in run.meta["skipped"]}
    failed = run.samples[run.samples["value"].isna()]
    skipped.update(failed[STEP][failed["status"].str.startswith(table.NOT_INSTALLED)])
    for name, layout in plan.tables.items():
        if skipped.intersection(layout.steps or skipped):
            continue
        problems = [
            f".{key}: no step gave a column {column!r}"
            for key, column in layout.labels_named()
            if column not in run.samples
        ]
        if not problems and run.tables[name].frame.empty:
            problems.append(": no row has these steps, metrics and labels")
        for problem in problems:
            warnings.warn(f"{plan.source}: table.{name}{problem}", Caution, stacklevel=3)
