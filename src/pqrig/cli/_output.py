"""Prints a run or any other table as `--format` asks, and progress on standard error."""

import json
import math
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

    from pqrig.results.run import Run

_UNLIMITED_WIDTH = 100_000
_SIMULATED_TARGETS = ("sim:", "ns3:")  # where a failed handshake is a finding, and no fault


def print_run(run: "Run", output_format: str) -> None:
    """`table` prints the summary, or an experiment's tables; `csv` and `json` print every row."""
    from pqrig.results import display
    from pqrig.results.run import tables_as_text

    if output_format == "table":
        width = shutil.get_terminal_size().columns
        _print((tables_as_text(run, width) or display.as_text(run.summary(), width)) + "\n")
    else:
        print_table(run.samples, output_format)


def print_block(text: str) -> None:
    """Text that is laid out already, and whose labels are printable."""
    _print(text)


def print_text(text: str) -> None:
    """A paragraph that may hold a user's text, wrapped if it goes to a terminal."""
    from pqrig.results import labels

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNLIMITED_WIDTH
    _print(textwrap.fill(labels.printable(text), width, break_on_hyphens=False) + "\n")


def finish(
    run: "Run",
    output_format: str,
    *,
    out: Path | None,
    plot: Path | None,
    draw: Callable[[Path], object] | None = None,
    note: str = "",
) -> None:
    """How a measuring command ends: it prints, says what it saved, and fails if a sample did."""
    from pqrig.results.table import NOT_INSTALLED

    with plotting_after(draw or run.plot, plot):
        print_run(run, output_format)
        if output_format == "table" and (note := run.meta.get("error_budget", note)):
            print_text(note)
        if out is not None:
            click.echo(f"Saved the run in {out}", err=True)
    empty = run.samples[run.samples["value"].isna()]
    is_finding = empty["target"].str.startswith(_SIMULATED_TARGETS)
    if not (is_finding | empty["status"].str.startswith(NOT_INSTALLED)).all():
        raise SystemExit(1)


def save_plot(draw: Callable[[Path], object], path: Path | None) -> None:
    if path is not None:
        draw(path)
        click.echo(f"Saved the plot as {path}", err=True)


@contextmanager
def plotting_after(draw: Callable[[Path], object], path: Path | None) -> Iterator[None]:
    """Saves the plot once the rows are printed, or once a reader such as `head` has had enough."""
    try:
        yield
    except BrokenPipeError:
        save_plot(draw, path)
        raise
    save_plot(draw, path)


@contextmanager
def printing_finished_rows(output_format: str) -> Iterator[None]:
    """When an error or Ctrl-C ends a measurement, prints the rows that it had by then."""
    try:
        yield
    except BaseException as error:
        run = vars(error).get("run")
        if run is not None and len(run.samples):
            print_run(run, output_format)
        raise


def print_table(rows: "pd.DataFrame | Sequence[Mapping[str, Any]]", output_format: str) -> None:
    """Print a DataFrame's columns, or a list of dicts in which None is an empty cell."""
    import pandas as pd

    from pqrig.results import csvfile

    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows), dtype=object)
    if output_format == "csv":
        _print(csvfile.to_text(frame))
    elif output_format == "json":
        _print(_as_json(frame))
    else:
        _print(_as_columns(frame))


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with (done, total). It draws only when called, and only on a
    terminal: a drawing thread would disturb what is being timed.
    """
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(escape(label), total=None)
        drawn_at_s = -math.inf

        def report(done: int, total: int) -> None:
            nonlocal drawn_at_s
            if bar.get_time() - drawn_at_s > 0.2:
                bar.update(task, completed=done, total=total, refresh=True)
                drawn_at_s = bar.get_time()

        yield report


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), nl=False, color=True)


def _as_json(frame: "pd.DataFrame") -> str:
    """pandas' own writer rounds to 15 digits at most."""
    is_empty = frame.isna() | frame.isin([math.inf, -math.inf])
    records = frame.astype(object).mask(is_empty, None).to_dict("records")
    return "[" + ",\n ".join(json.dumps(record, default=str) for record in records) + "]\n"


def _as_columns(frame: "pd.DataFrame") -> str:
    """On a terminal, text wraps between words. In a pipe each row is one line, for grep."""
    import pandas as pd
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from pqrig.results import labels, table, units

    def cell(value: Any) -> str:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return ""
        return units.digits(value, 4) if isinstance(value, float) else labels.printable(str(value))

    grid = Table(box=None, pad_edge=False)
    columns = []
    for name, kind in table.column_types(frame).items():
        cells = [cell(name), *map(cell, frame[name])]
        grid.add_column(
            Text(cells[0]),
            justify="right" if kind in (int, float) else "left",
            min_width=max(map(cell_len, " ".join(cells).split()), default=0),
        )
        columns.append(cells[1:])
    for row in zip(*columns, strict=True):
        grid.add_row(*map(Text, row))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNLIMITED_WIDTH
    console = Console(width=width, color_system=None)
    with console.capture() as captured:
        console.print(grid, crop=False)
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())
