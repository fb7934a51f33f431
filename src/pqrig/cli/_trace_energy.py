"""`pqrig trace energy`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pqrig.cli._options import measuring_options
from pqrig.cli._output import plotting_after, print_run, print_table, print_text, save_plot
from pqrig.cli._reading import reading_options
from pqrig.cli._wiring import wiring_options

if TYPE_CHECKING:
    import pandas as pd

_MOST_LISTED = 40


@click.command("energy")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@wiring_options
@click.option("--marker", metavar="NAME", help="The channel or pin that marks each operation.")
@click.option(
    "--polarity",
    type=click.Choice(["auto", "high", "low"], case_sensitive=False),
    default="auto",
    help="The marker's level during an operation.",
)
@click.option("--threshold", metavar="CURRENT|auto", help="Take what lies above this as windows.")
@click.option("--times", metavar="FILE|START:END,...", help="Take these times as windows.")
@click.option("--debounce", metavar="TIME", help="Ignore pulses and pauses shorter than this.")
@click.option("--skip", type=int, default=0, metavar="N", help="Leave out the first N windows.")
@click.option("--idle", metavar="CURRENT", help="By default, the level between the windows.")
@click.option(
    "--labels", metavar="NAME,...", help="Name the windows in turn: keygen,encaps,decaps."
)
@click.option("--subject", metavar="NAME", help="What was run, such as ML-KEM-512.")
@click.option("--match", metavar="RUN", help="Join the windows to this run of a board.")
@reading_options
@click.option(
    "--origin",
    type=click.Choice(["modelled", "emulated", "quoted"], case_sensitive=False),
    help="For a file that no instrument recorded.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to draw the windows, as .png, .svg or .pdf. By default windows.png in --out or,"
    " beside a table, FILE-windows.png in this directory.",
)
@click.option("--no-plot", is_flag=True, help="Draw nothing.")
@measuring_options
def command(
    files: tuple[str, ...], plot: Path | None, no_plot: bool, output_format: str, **options: Any
) -> None:
    """Find the energy of each operation in a trace.

    \b
    pqrig trace energy scope.csv --shunt 0.1 --supply 3.3 --channel CH1 --marker CH2

    Windows come from --marker, --threshold or --times; with none, the whole trace is one.
    Quantities may have units, as in 100mohm, 60mA or 1%. The exit status is 1 if no window gave
    an energy.
    """
    from pqrig.errors import StorageError
    from pqrig.results import style
    from pqrig.studies.energy import energy

    if plot is not None:
        if no_plot:
            raise click.ClickException("give one of --plot and --no-plot")
        style.check_path(plot)
    run = energy(*files, **{name: value for name, value in options.items() if value is not None})
    windows = run.windows()
    usual = Path(f"{Path(files[0]).stem}-windows.png") if output_format == "table" else None
    with plotting_after(run.plot_windows, plot):
        if output_format == "table" and windows["operation"].eq("window").all():
            _list(windows)
        print_run(run, output_format)
        if output_format == "table":
            print_text(run.meta["error_budget"])
        if options["out"] is not None:
            click.echo(f"Saved the run in {options['out']}", err=True)
            usual = options["out"] / "windows.png"
    if plot is None and not no_plot:
        try:
            save_plot(run.plot_windows, usual)
        except StorageError as error:
            click.echo(f"Warning: {error}: choose another place with --plot", err=True)
    if windows["energy"].isna().all():
        raise SystemExit(1)


def _list(windows: "pd.DataFrame") -> None:
    """Windows without names may be of different operations, whose mean says little."""
    from pqrig.traces.units import rough

    columns = {
        "start_s": ("start", "s"),
        "duration": ("duration", "s"),
        "energy": ("energy", "J"),
        "uncertainty": ("±95%", "J"),
        "energy_above_idle": ("above idle", "J"),
        "mean_current": ("mean", "A"),
        "peak_current": ("peak", "A"),
    }
    rows = [
        {"window": number}
        | {title: rough(row[name], unit) for name, (title, unit) in columns.items() if name in row}
        for number, row in windows.head(_MOST_LISTED).iterrows()
    ]
    print_table(rows, "table")
    if len(windows) > _MOST_LISTED:
        print_text(f"... and {len(windows) - _MOST_LISTED:,} more, which --format csv lists.")
    if len(windows) > 1:
        print_text("The summary pools all windows: name them with --labels to keep them apart.")
    click.echo()
