"""`pqrig peers`."""

from pathlib import Path
from typing import Any

import click

from pqrig.cli._options import CommaList, measuring_options
from pqrig.cli._output import finish, printing_finished_rows, progress


@click.command("peers")
@click.argument("names", nargs=-1, metavar="[NAME or GLOB]...")
@click.option(
    "--backend",
    metavar="NAME,...",
    default="auto",
    help="Which of pqrig's own, such as avx2. By default, the fastest here.",
)
@click.option(
    "--operation", metavar="NAME,...", help="Any of keygen, encaps, decaps, sign and verify."
)
@click.option(
    "--batch",
    type=CommaList(int),
    metavar="N,...",
    default="256",
    show_default=True,
    help="The items in each batch call.",
)
@click.option("--runs", type=int, metavar="N", default=20, show_default=True, help="The rounds.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save a plot as .png, .svg or .pdf.",
)
@measuring_options
def command(names: tuple[str, ...], plot: Path | None, output_format: str, **options: Any) -> None:
    """Compare pqrig's speed with each installed library.

    With no names, it takes ML-KEM and ML-DSA. The peers are liboqs-python, cryptography and
    pqcrypto, each called through its own Python API.
    """
    from pqrig.studies.peers import peers

    if plot is not None:
        from pqrig.results import style

        style.check_path(plot)
    with printing_finished_rows(output_format), progress("Measuring") as report:
        run = peers(*names, progress=report, **options)
    finish(run, output_format, out=options["out"], plot=plot)
