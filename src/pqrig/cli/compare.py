"""`pqrig compare`."""

import shutil
from pathlib import Path
from typing import Any

import click

from pqrig.cli._options import format_option
from pqrig.cli._output import plotting_after, print_block, print_table
from pqrig.cli._reporting import comparing_options


@click.command("compare")
@comparing_options
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save a plot as .png, .svg or .pdf.",
)
@format_option
def command(runs: tuple[str, ...], plot: Path | None, output_format: str, **options: Any) -> None:
    """Give ratios, with intervals, against a baseline.

    Each RUN is a run's directory, a CSV file of other people's figures, or pqm4's benchmarks.csv.
    The baseline is the first, unless --baseline names another.
    """
    from pqrig.reports.comparison import compare

    comparison = compare(*runs, **options)
    with plotting_after(comparison.plot, plot):
        if output_format == "table":
            print_block(comparison.text(shutil.get_terminal_size().columns) + "\n")
        else:
            print_table(comparison.frame, output_format)
