"""`pqrig report`."""

from pathlib import Path
from typing import Any

import click

from pqrig.cli._reporting import comparing_options


@click.command("report")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="report.html",
    show_default=True,
    help="The page to write.",
)
@click.option(
    "--latex",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also write tables, figures, number macros and a methods paragraph for a paper.",
)
@click.option("--title", default="pqrig report", help="The page's heading.")
@comparing_options
def command(runs: tuple[str, ...], **options: Any) -> None:
    """Write runs as one HTML page, and as LaTeX.

    Each RUN is a run's directory, a CSV file of other people's figures, or pqm4's benchmarks.csv.
    With --baseline, the report begins with the ratios that `pqrig compare` gives.
    """
    from pqrig.reports.report import report

    report(*runs, **options)
    click.echo(f"Saved the report as {options['out']}", err=True)
    if options["latex"] is not None:
        click.echo(f"Saved the LaTeX in {options['latex']}: report.tex shows it all", err=True)
