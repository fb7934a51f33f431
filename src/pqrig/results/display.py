"""A summary as text for a terminal, and as HTML for Jupyter."""

import html
import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from rich.cells import cell_len

from pqrig.results import labels, units
from pqrig.results.summary import WIDE_MARGIN, has_too_few_runs, is_only_quoted, margins

_GAP = "  "
_NO_ROWS = "This run has no rows."
_EVEN = 0.9  # the least share of its longer reach that half an interval has, if it is shown with ±


@dataclass(frozen=True)
class Section:
    """Cases of one origin. What they have in common is said once, in the heading."""

    heading: str
    names: dict[str, list[str]]
    figures: dict[str, list[str]]
    metrics: list[str]
    cases: dict[str, list[Any]]  # of each figure, its row of the summary or None

    def lines(self) -> list[str]:
        columns = [padded([name, *cells], left=True) for name, cells in self.names.items()]
        columns += [padded([name, *cells], left=False) for name, cells in self.figures.items()]
        return [_GAP.join(row).rstrip() for row in zip(*columns, strict=True)]


def as_text(summary: pd.DataFrame, width: int = 80) -> str:
    """A table too wide is split by its first column; nothing in it is ever cut short."""
    if summary.empty:
        return _NO_ROWS
    blocks = [
        "\n".join([*textwrap.wrap(section.heading, width), *section.lines()])
        for section in sections(summary, width)
    ]
    filled = [textwrap.fill(note, width, subsequent_indent=_GAP) for note in notes(summary)]
    return "\n\n".join([*blocks, "\n".join(filled)])


def as_html(summary: pd.DataFrame) -> str:
    if summary.empty:
        return f"<p>{_NO_ROWS}</p>"
    parts = []
    for section in sections(summary, None):
        parts.append(f"<p><b>{html.escape(section.heading)}</b></p>")
        parts.append(pd.DataFrame(section.names | section.figures).to_html(index=False, border=0))
    parts += [f"<p><small>{html.escape(note)}</small></p>" for note in notes(summary)]
    return without_formulas("".join(parts))


def without_formulas(markup: str) -> str:
    """These classes keep MathJax from reading a label with dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def sections(summary: pd.DataFrame, width: int | None) -> Iterator[Section]:
    columns = labels.label_columns(summary)
    ordered = labels.in_reading_order(summary)
    keys = [ordered[name] for name in ("metric", "unit", "origin", "target")]
    # The rows of a single block have no interval, however much they vary.
    is_spread = ordered[["median", "mean", "p95"]].nunique(axis=1) > 1
    is_steady = (ordered["unit"] == "B") & ~(ordered["ci_high"] > ordered["ci_low"]) & ~is_spread
    # Sizes that never vary, as a board's usually do not, need no statistics and share a table.
    keys[0] = keys[0].mask(is_steady.groupby(keys).transform("all"), "")
    for _, cases in ordered.groupby(keys, sort=False):
        yield from _fitted(cases, columns, width)


def _fitted(cases: pd.DataFrame, columns: list[str], width: int | None) -> Iterator[Section]:
    varying = labels.varying(cases, columns)
    section = _section(cases, columns, varying)
    if width is None or not varying or max(map(cell_len, section.lines())) <= width:
        yield section
        return
    for _, part in cases.groupby(varying[0], sort=False, dropna=False):
        yield from _fitted(part, columns, width)


def _section(cases: pd.DataFrame, columns: list[str], varying: list[str]) -> Section:
    first = cases.iloc[0].to_dict()
    where = f"{first['origin']} on {first['target']}" if first["target"] else first["origin"]
    common = [name for name in columns if name not in (*varying, "origin", "target")]
    metrics = list(cases["metric"].unique())
    own: dict[str, list[Any]] = {}
    if len(metrics) > 1:
        quantity = "bytes in every run"
        cases, figures, own = _sizes(cases, varying)
    else:
        quantity, figures = labels.quantity(first["metric"], first["unit"]), _figures(cases)
    heading = f"{quantity}, {labels.printable(where)}"
    if shared := labels.common(cases, common):
        heading += f": {shared}"
    names = {
        labels.printable(name): [labels.cell(name, value) for value in cases[name]]
        for name in varying
    }
    return Section(
        heading, names, figures, metrics, {n: own.get(n, list(cases.index)) for n in figures}
    )


def _sizes(
    cases: pd.DataFrame, varying: list[str]
) -> tuple[pd.DataFrame, dict[str, list[str]], dict[str, list[Any]]]:
    """One line for all the metrics of a case: the lines, their figures, and each one's case."""
    line = cases.groupby([*varying, "n", "failed"], sort=False, dropna=False).ngroup()
    lines = cases[~line.duplicated()]
    figures, own = _counts(lines), {}
    for metric, part in cases.groupby("metric", sort=False):
        name, found = (
            labels.printable(str(metric)),
            dict(zip(line[part.index], part.index, strict=True)),
        )
        own[name] = [found.get(number) for number in line[lines.index]]
        figures[name] = [units.digits(part["median"].get(case, math.nan)) for case in own[name]]
    return lines, figures, own


def _counts(cases: pd.DataFrame) -> dict[str, list[str]]:
    counted = ["n", "failed"] if cases["failed"].any() else ["n"]
    return {name: [str(count) for count in cases[name]] for name in counted}


def _figures(cases: pd.DataFrame) -> dict[str, list[str]]:
    if is_only_quoted(cases):
        return {"as quoted": [f"{value:,.10g}" for value in cases["mean"]]}
    figures = _counts(cases)
    for name in ("median", "mean", "p95"):
        figures[name] = [units.digits(value) for value in cases[name]]
    figures["95% CI"] = [
        margin(share, *interval) + ("*" if is_doubtful else " ")
        for share, interval, is_doubtful in zip(
            margins(cases),
            cases[["mean", "ci_low", "ci_high"]].to_numpy(),
            has_too_few_runs(cases),
            strict=True,
        )
    ]
    return figures


def margin(share: float, mean: float, low: float, high: float) -> str:
    """An interval as its longer reach from the mean or, if it is lopsided, as its two ends."""
    if pd.isna(share):
        return "-"
    # No share can be taken of a mean of zero, and "1 ±2%" would promise more than every success.
    if share == math.inf or (share > 0 and (high - low) / 2 < _EVEN * share * abs(mean)):
        significant = 3 + sum(high - low < high / 10**n for n in range(2, 7))
        return f"{units.digits(low, significant)} to {units.digits(high, significant)}"
    return f"±{units.digits(100 * share, 2)}%"


def notes(summary: pd.DataFrame) -> Iterator[str]:
    shared = ", with its systematic error" if "ci_floor" in summary else ""
    if not is_only_quoted(summary):
        yield f"95% CI: the confidence interval of the mean{shared}."
    yield from doubts(summary)
    yield from failures(summary, labels.varying(summary, labels.label_columns(summary)))


def doubts(summary: pd.DataFrame) -> Iterator[str]:
    if has_too_few_runs(summary).any():
        yield f"* Too few runs for the spread: the mean is not known within {WIDE_MARGIN:.0%}."


def failures(summary: pd.DataFrame, columns: list[str]) -> Iterator[str]:
    columns = list(dict.fromkeys(["subject", "operation", *columns]))
    failed = summary[summary["failed"] > 0].drop_duplicates([*columns, "failed", "cause"])
    for case in failed.to_dict("records"):
        cause = labels.printable(case["cause"])
        yield f"{case['failed']} failed in {labels.phrase(case, columns)}: {cause}"


def padded(cells: list[str], *, left: bool) -> list[str]:
    width = max(map(cell_len, cells))
    gaps = [" " * (width - cell_len(text)) for text in cells]
    return [text + gap if left else gap + text for text, gap in zip(cells, gaps, strict=True)]
