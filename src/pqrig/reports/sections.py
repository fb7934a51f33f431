"""The tables and figures that a report gives of one run, whatever its kind."""

import gzip
import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from pqrig.errors import InvalidInput
from pqrig.reports import methods, numbers
from pqrig.reports.sources import Source
from pqrig.results import claims, csvfile, display, labels, plot, units
from pqrig.results import directory as files
from pqrig.results.document import Cell, Picture, Section, Table, slug, unique
from pqrig.results.run import Run, preface
from pqrig.results.summary import in_friendly_units
from pqrig.results.table import STANDARD
from pqrig.results.view import STEP, View
from pqrig.studies.nbiot_plot import plot_nbiot
from pqrig.studies.v2v_plot import plot_v2v
from pqrig.studies.v2x_plot import plot_v2x

MAX_EMBEDDED_ROWS = 100_000
_CASES_IN_A_FIGURE = 72
_MOST_FIGURES = 40

# The figures of each study that has its own: a name, a caption and what draws it.
_OWN_FIGURES: dict[str, list[tuple[str, str, Callable[[Run], Figure]]]] = {
    "v2x": [
        (kind, caption, partial(plot_v2x, kind=kind))
        for kind, caption in {
            "latency": "Handshake latency",
            "success": "Handshakes that succeed",
            "map": "Where each handshake began",
        }.items()
    ],
    "v2v": [("delivery", "Delivery of safety messages, and channel load", plot_v2v)],
    "nbiot": [
        (kind, caption, partial(plot_nbiot, kind=kind))
        for kind, caption in {
            "latency": "Handshake latency",
            "success": "Handshakes that succeed",
            "bytes": "Bytes of a handshake",
            "energy": "Energy of a handshake",
            "battery": "Battery life",
        }.items()
    ],
}


def of_run(source: Source, cases: pd.DataFrame, taken: set[str]) -> Section:
    """`cases` are `numbers.of_cases`, and `taken` the names of the report's items so far."""
    meta = source.run.meta
    title = f"{source.name}: {meta['title']}" if meta.get("title") else source.name
    section = Section(source.key, labels.printable(title))
    section.lead = labels.printable(" ".join(str(meta.get("description") or "").split()))
    section.cautions = list(dict.fromkeys(_cautions(source)))
    section.facts = dict([*_whereabouts(source), *methods.facts(meta)])
    findings = [each for part in methods.parts(meta) for each in claims.stored(part)]
    items: list[Table | Picture] = [claims.for_report(findings)] if findings else []
    if not cases.empty:
        items += list(_of_views(source)) or _of_summary(source, section.cautions)
        items += _costs(source)
    for item in items:
        kind = "table" if isinstance(item, Table) else "figure"
        name = unique(f"{kind} {source.key}-{slug(item.name) or kind}", taken)
        section.items.append(replace(item, name=name.removeprefix(f"{kind} ")))
    if cases.empty:
        section.cautions.append("This run has no rows to show.")
        return section
    section.methods = methods.paragraph(source)
    section.cases = numbers.index(source, cases)
    if len(source.run.samples) <= MAX_EMBEDDED_ROWS:
        text = csvfile.to_text(source.run.samples)
        section.samples = gzip.compress(csvfile.to_bytes(text), 6, mtime=0)
    return section


def _cautions(source: Source) -> Iterator[str]:
    yield from source.cautions
    yield from preface(source.run, is_titled=False)
    if text := methods.busy(source):
        yield f"{text[0].upper()}{text[1:]}."
    for meta in methods.parts(source.run.meta):
        for name in ("warnings", "not_run"):
            if isinstance(meta.get(name), list):
                yield from (labels.printable(str(text)) for text in meta[name])
    if source.where:
        yield labels.printable(f"Only rows with {source.where} are shown.")


def _whereabouts(source: Source) -> Iterator[tuple[str, str]]:
    yield "rows", f"{len(source.run.samples):,}"
    if source.path is not None and source.path.is_dir():
        file = source.path / files.SAMPLES
        with suppress(OSError), file.open("rb") as opened:
            digest = hashlib.file_digest(opened, "sha256").hexdigest()
            yield "samples", labels.printable(f"{file}, SHA-256 {digest}")


def _of_views(source: Source) -> Iterator[Table | Picture]:
    has_any = False
    for name, stored in source.run.tables.items():
        view = View(source.samples, source.run.annotations, stored.layout, source.located)
        table = view.for_report(name, lambda first: source.keys[source.case[first]])
        if table is None:
            continue
        has_any = True
        yield table
        if view.layout.plot:
            with suppress(InvalidInput):  # too many cases to draw
                yield Picture(name, view.caption, table.origins, plot.draw_views([view]))
    if has_any:
        yield from _own_figures(source)


def _of_summary(source: Source, cautions: list[str]) -> Iterator[Table | Picture]:
    summary = in_friendly_units(source.summary)
    own = list(_own_figures(source))
    yield from own
    drawn, undrawn = 0, []
    is_plotted = set() if own else set(plot.default_metrics(summary))
    sections = list(display.sections(summary, None))
    last = {metric: index for index, each in enumerate(sections) for metric in each.metrics}
    for index, section in enumerate(sections):
        yield _table(section, summary, source.keys)
        for metric in (m for m in section.metrics if last[m] == index and m in is_plotted):
            pieces = list(_pieces(summary[summary["metric"] == metric]))
            if (drawn := drawn + len(pieces)) > _MOST_FIGURES:
                undrawn.append(labels.printable(metric))
                continue
            yield from (_picture(metric, piece) for piece in pieces)
    if undrawn:
        cautions.append(
            f"Too many cases to plot for {', '.join(undrawn)}: choose some with --where."
        )


def _table(section: display.Section, summary: pd.DataFrame, keys: list[str]) -> Table:
    columns = [[Cell(text) for text in texts] for texts in section.names.values()]
    columns += [
        [
            Cell(text.strip(), "" if case is None else keys[case])
            for text, case in zip(texts, section.cases[name], strict=True)
        ]
        for name, texts in section.figures.items()
    ]
    cases = summary.loc[
        list({c: None for each in section.cases.values() for c in each if c is not None})
    ]
    notes = [
        n for n in display.notes(cases) if "95% CI" in section.figures or not n.startswith("95% CI")
    ]
    head = [*section.names, *section.figures]
    name = section.metrics[0] if len(section.metrics) == 1 else "bytes"
    origins = tuple(cases["origin"].unique())
    body = list(zip(*columns, strict=True))
    return Table(name, section.heading, origins, [head], body, len(section.names), notes)


def _pieces(cases: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Each fits a page. A subject's cases stay together where they can."""
    cases = labels.in_reading_order(cases)
    start = 0
    while start < len(cases):
        piece = cases[start : start + _CASES_IN_A_FIGURE]
        if start + len(piece) < len(cases):
            whole = piece[piece["subject"] != cases["subject"].iloc[start + len(piece)]]
            piece = whole if len(whole) else piece
        start += len(piece)
        yield piece


def _picture(metric: str, cases: pd.DataFrame) -> Picture:
    caption = labels.quantity(metric, cases["unit"].iloc[0])
    return Picture(metric, caption, tuple(cases["origin"].unique()), plot.draw(cases, None, metric))


def _own_figures(source: Source) -> Iterator[Picture]:
    """Of an experiment, the study's largest step: all its steps at once would be unreadable."""
    if source.where and set(source.samples["metric"]) != set(source.run.samples["metric"]):
        return  # a bar that is a sum of metrics would come out short
    meta = source.run.meta
    studies = {str(methods.at(part, "plan", "study")) for part in methods.parts(meta)}
    for study, figures in _OWN_FIGURES.items():
        if study not in studies:
            continue
        rows, which = source.samples[source.samples["origin"] == "modelled"], ""
        for step in rows[STEP].value_counts().index if STEP in rows else ():
            if methods.at(meta, "steps", step, "plan", "study") == study:
                rows = rows[rows[STEP] == step].drop(columns=STEP)
                which = labels.printable(f", in the step {step}")
                break
        run = Run(rows, annotations=source.run.annotations)
        chosen = ["subject", *(n for n in source.labels if n in rows and n not in STANDARD)]
        shared = labels.common(rows, [n for n in chosen if rows[n].nunique(dropna=False) == 1])
        for name, caption, draw in figures:
            caption += which + f" ({shared})" * bool(shared)
            with suppress(InvalidInput):  # --where left out what it draws
                yield Picture(f"step-{name}" if which else name, caption, ("modelled",), draw(run))


def _costs(source: Source) -> Iterator[Table]:
    names = ("operation", "keys", "origin", "source")
    lines: dict[tuple[Any, ...], None] = {
        (role, cost.get("half") or cost.get("subject"), *map(cost.get, names), cost["time_s"]): None
        for meta in methods.parts(source.run.meta)
        for role, cost in methods.costs(meta)
    }
    if lines:
        body = [
            [
                *(Cell(labels.printable(str(t or ""))) for t in texts),
                Cell(units.digits(1e6 * time_s, 4)),
            ]
            for *texts, time_s in lines
        ]
        origins = tuple({row[4].text: None for row in body})
        head = ["role", "scheme", *names, "time (µs)"]
        notes = ["Hashing, AES and parsing are not charged."]
        yield Table(
            "costs", "The costs that the simulation charged", origins, [head], body, 6, notes
        )
