"""Runs as one HTML page, and as LaTeX for a paper."""

import warnings
from collections.abc import Sequence
from html import escape
from pathlib import Path

import pandas as pd

from pqrig.errors import Caution, InvalidInput, StorageError, UnknownName, WrongType
from pqrig.paths import StrPath, as_path
from pqrig.reports import latex as latex_files
from pqrig.reports import numbers, page, sections
from pqrig.reports.comparison import Comparison
from pqrig.reports.matching import Baseline
from pqrig.reports.sources import Runs, Source, Where, gather
from pqrig.results import csvfile, labels, style
from pqrig.results import directory as files
from pqrig.results.document import Picture


def report(
    *runs: Runs,
    out: StrPath | None = None,
    latex: StrPath | None = None,
    title: str = "pqrig report",
    baseline: Baseline | None = None,
    statistic: str = "mean",
    where: Where | None = None,
    decimal: str | None = None,
) -> "Report":
    """Give each run's tables, figures and methods, and with a `baseline` the ratios to that.

    `out` is the HTML file to write, and `latex` a directory for a paper's files. The runs and the
    other options are those of `compare`.
    """
    if not isinstance(title, str):
        raise WrongType(f"a title is text, not {type(title).__name__}")
    file = None if out is None else as_path(out)
    directory = None if latex is None else as_path(latex)
    if file is not None and file.suffix.lower() not in (".html", ".htm"):
        raise InvalidInput(f"a report is saved as a .html file, and not as {file}")
    sources = gather(runs, where, decimal)
    comparison = None if baseline is None else Comparison(sources, baseline, statistic)
    for message in comparison.cautions if comparison else ():
        warnings.warn(message, Caution, stacklevel=2)
    return Report(labels.printable(title), sources, comparison, file, directory)


class Report:
    """What `pqrig.report` returns.

    `html` is the page, and `numbers` has a row for each case, in base units and with its `key`.
    """

    def __init__(
        self,
        title: str,
        sources: Sequence[Source],
        comparison: Comparison | None,
        file: Path | None,
        directory: Path | None,
    ) -> None:
        self._sources = sources
        cases = [numbers.of_cases(source) for source in sources]
        whole = [
            c.astype(dict.fromkeys(c.select_dtypes("int64"), "Int64")) for c in cases if len(c)
        ]
        self.numbers = pd.concat(whole or cases, ignore_index=True)
        taken: set[str] = set()
        parts = [comparison._section(taken)] if comparison else []
        parts += [sections.of_run(*each, taken) for each in zip(sources, cases, strict=True)]
        for item in (item for part in parts for item in part.items):
            if isinstance(item, Picture):
                style.settle(item.figure)
        self.html = page.render(title, parts)
        if directory is not None:
            cited = dict(numbers.citable(self.numbers))
            tables = {"numbers.csv": self.numbers}
            if comparison:
                cited |= numbers.citable_ratios(comparison.frame)
                tables["ratios.csv"] = comparison.frame
            made = {name: csvfile.to_bytes(csvfile.to_text(rows)) for name, rows in tables.items()}
            latex_files.write(directory, made | latex_files.render(title, parts, cited))
        if file is not None:
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise StorageError(f"cannot write {file}: {error.strerror}") from error
            files.replace(file, self.html.encode())

    def samples(self, key: str) -> pd.DataFrame:
        """The rows behind the figures of a key, with their places in the run as the index."""
        for source in self._sources:
            if key in source.keys:
                return source.samples[source.case == source.keys.index(key)]
        raise UnknownName(f"this report has no case {key!r}: the keys are in its `numbers`")

    def __repr__(self) -> str:
        return f"<pqrig report of {', '.join(source.name for source in self._sources)}>"

    def _repr_html_(self) -> str:
        """In a frame, so that its style stays out of the notebook. Its links stay in the frame."""
        inner = escape(self.html.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe srcdoc="{inner}" style="width: 100%; height: 42rem; border: 0"></iframe>'
