"""What every measuring call returns."""

import html
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pqrig.errors import Caution, InvalidInput, StorageError
from pqrig.paths import StrPath, as_path
from pqrig.results import claims, csvfile, display, labels, table
from pqrig.results import directory as files
from pqrig.results.summary import in_friendly_units, summarise, too_few_runs_message
from pqrig.results.view import Layout, View

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Run:
    """A table of observations, `samples`, and a description of how they were made, `meta`.

    The samples need the columns subject, operation, metric, value, unit and origin. A column that
    is not a standard one is a parameter, and rows that differ in it are never pooled, unless it is
    named among the `annotations`.
    """

    def __init__(
        self,
        samples: pd.DataFrame,
        meta: Mapping[str, Any] | None = None,
        *,
        annotations: Iterable[str] = (),
    ) -> None:
        self.annotations = (annotations,) if isinstance(annotations, str) else tuple(annotations)
        if standard := [name for name in self.annotations if name in table.STANDARD]:
            raise InvalidInput(f"{standard[0]} is a standard column, and cannot be an annotation")
        self.samples = table.conform(samples, self.annotations)
        self.meta = files.as_json(meta or {})

    @classmethod
    def concat(cls, runs: Iterable["Run"]) -> "Run":
        """The rows of several runs, whose descriptions become `meta["runs"]`."""
        runs = list(runs)
        if not runs:
            raise InvalidInput("there are no runs to join")
        parameters = {n for run in runs for n in table.case_columns(run.samples, run.annotations)}
        annotations = {n: None for run in runs for n in run.annotations if n not in parameters}
        # Nullable types keep whole numbers whole where another run lacks the column.
        parts = [
            run.samples.astype(dict.fromkeys(run.samples.select_dtypes("int64"), "Int64"))
            for run in runs
        ]
        samples = pd.concat(parts, ignore_index=True)
        return cls(samples, {"runs": [run.meta for run in runs]}, annotations=annotations)

    @property
    def tables(self) -> dict[str, View]:
        """The tables of an experiment by name, each with a `frame` and a `plot()`."""
        try:
            stored = self.meta.get("tables", {})
            layouts = {name: Layout.from_stored(each) for name, each in stored.items()}
        except (TypeError, AttributeError) as error:
            raise InvalidInput(f"this run's tables are not an experiment's: {error}") from error
        return {name: View(self.samples, self.annotations, each) for name, each in layouts.items()}

    @property
    def claims(self) -> pd.DataFrame:
        """An experiment's claims by name: the paper's figure, ours, the rule and the verdict."""
        columns = [field.name for field in fields(claims.Finding)]
        rows = map(astuple, claims.stored(self.meta))
        return pd.DataFrame(rows, columns=columns).set_index("name")

    def summary(self, *, base_units: bool = False) -> pd.DataFrame:
        """One row per case: n, failed, median, mean, p95, and the 95% interval of the mean.

        Figures are in each row's `unit`, which is a friendly one unless `base_units` is set.
        Warns when a case has too few runs for its spread.
        """
        summary = summarise(self.samples, self.annotations)
        if message := too_few_runs_message(summary):
            warnings.warn(message, Caution, stacklevel=2)
        return summary if base_units else in_friendly_units(summary)

    def plot(
        self,
        path: StrPath | None = None,
        *,
        x: str | None = None,
        metric: str | Iterable[str] | None = None,
    ) -> "Figure":
        """Draw every case, or with `x` each mean against that parameter. `path` saves it too.

        Each `metric` gets a panel: by default all of them, but for the parts of `ram`. An
        experiment draws its tables, unless `x` or `metric` is given.
        """
        from pqrig.results import plot, style  # matplotlib takes as long to import as pandas

        views = [view for view in self.tables.values() if view.layout.plot]
        if views and x is None and metric is None:
            figure = plot.draw_views(views)
        else:
            figure = plot.draw(self._shown(), x, metric)
        if path is not None:
            style.save(figure, path)
        return figure

    def save(self, directory: StrPath, *, overwrite: bool = False) -> Path:
        """Write a run directory for `pqrig.load`, and return its path."""
        path = as_path(directory)
        with files.writing(path):
            if files.holds_run(path) and not overwrite:
                raise StorageError(
                    f"{path} already holds a run: choose another directory, or pass overwrite=True"
                )
            write_run(self, path)
        return path

    def _shown(self) -> pd.DataFrame:
        return in_friendly_units(summarise(self.samples, self.annotations))

    def __repr__(self) -> str:
        return tables_as_text(self) or display.as_text(self._shown())

    def _repr_html_(self) -> str:
        verdicts = claims.as_html(claims.stored(self.meta))
        if not (views := self.tables.values()):
            return display.as_html(self._shown()) + verdicts
        lead = "".join(f"<p>{html.escape(text)}</p>" for text in preface(self))
        tables = [view._repr_html_() for view in views]
        return "<br>".join([display.without_formulas(lead), *tables, verdicts])


def empty_run() -> Run:
    return Run(pd.DataFrame(columns=list(table.REQUIRED)))


def write_run(run: Run, directory: Path, *, is_finished: bool = True) -> None:
    """Replace what the directory holds. The caller is its only writer."""
    samples = table.conform(run.samples, run.annotations)
    rows = len(samples) if is_finished else None
    meta = files.as_json(run.meta)
    manifest = files.Manifest(table.column_types(samples), run.annotations, meta, rows)
    files.replace(directory / files.SAMPLES, csvfile.to_bytes(csvfile.to_text(samples)))
    (directory / files.LENGTH).unlink(missing_ok=True)
    files.write_manifest(directory, manifest)


def tables_as_text(run: Run, width: int = 80) -> str:
    """An experiment's tables, and then its claims. It is empty for a run that has neither."""
    tables = [view.text(width) for view in run.tables.values()]
    if verdicts := claims.as_text(claims.stored(run.meta), width):
        tables = [*(tables or [display.as_text(run._shown(), width)]), verdicts]
    wrapper = textwrap.TextWrapper(width, break_on_hyphens=False)
    lead = "\n".join(map(wrapper.fill, preface(run))) if tables else ""
    return "\n\n\n".join(filter(None, [lead, *tables]))


def preface(run: Run, *, is_titled: bool = True) -> Iterator[str]:
    texts = [run.meta.get("title"), run.meta.get("description")] if is_titled else []
    if run.meta.get("quick"):
        texts.append("This is a quick run: it has too few samples to publish.")
    if isinstance(skipped := run.meta.get("skipped"), dict):
        texts += [f"Step {name} was skipped: {why}" for name, why in skipped.items()]
    return (labels.printable(" ".join(str(text).split())) for text in texts if text)
