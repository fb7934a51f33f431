"""`pqrig bench`."""

from pathlib import Path
from typing import Any

import click

from pqrig.cli._meter import ADDRESSES, meter_options
from pqrig.cli._options import CommaList, measuring_options
from pqrig.cli._output import finish, printing_finished_rows, progress
from pqrig.cli._wiring import wiring_options


@click.command("bench")
@click.argument("names", nargs=-1, metavar="[NAME or GLOB]...")
@click.option(
    "--backend",
    metavar="NAME,...",
    default="auto",
    help="Such as avx2,liboqs, or all. By default, the one that pqrig would choose.",
)
@click.option(
    "--operation", metavar="NAME,...", help="Any of keygen, encaps, decaps, sign and verify."
)
@click.option(
    "--keys",
    metavar="KIND,...",
    help="fresh: load the key from bytes in each sample. loaded: reuse a key object."
    " By default both; a board's are always fresh.",
)
@click.option(
    "--message-bytes",
    type=CommaList(int),
    metavar="N,...",
    default="32",
    show_default=True,
    help="The length of each signed message.",
)
@click.option(
    "--batch",
    type=CommaList(int),
    metavar="N,...",
    help="Measure the batch calls with this many items. Each row is then a time per item.",
)
@click.option(
    "--board",
    metavar="B",
    help="Measure on this board: a port such as /dev/ttyUSB0, or one that needs no hardware,"
    " such as virtual. `pqrig board list` shows them.",
)
@click.option(
    "--profile",
    metavar="NAME,...",
    help="A board's kernels: fast (the default), small (the least RAM) or fast,small.",
)
@click.option("--baud", type=int, metavar="N", help="The board's baud rate. By default 115200.")
@click.option(
    "--runs",
    type=int,
    metavar="N",
    help="Samples of each case. By default 1000, or fewer if they take over a second;"
    " on a board, 30; on rtl, 3 for all but ML-DSA's signing.",
)
@click.option(
    "--precision",
    metavar="P%",
    help="Sample each case until its mean is known this well: at least 30 times,"
    " and at most --runs or 100000.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save a plot as .png, .svg or .pdf.",
)
@measuring_options
@click.option("--meter", metavar="ADDRESS", help=f"Measure each board run's energy. {ADDRESSES}")
@meter_options
@wiring_options
@click.option(
    "--current", metavar="AMPS", help="Without a meter, model the energy: 90mA, with --supply."
)
@click.option(
    "--clock", metavar="HZ", help="For --current on a board that tells no time, such as 160MHz."
)
def command(names: tuple[str, ...], plot: Path | None, output_format: str, **options: Any) -> None:
    """Measure KEMs and signatures, here or on a board.

    With no names, it measures ML-KEM, Saber and ML-DSA. Quote a glob, as in 'ML-KEM-*'.
    The exit status is 1 if any sample failed.
    """
    from pqrig.studies.bench import bench

    if plot is not None:
        from pqrig.results import style

        style.check_path(plot)
    with printing_finished_rows(output_format), progress("Measuring") as report:
        run = bench(*names, progress=report, **options)
    finish(run, output_format, out=options["out"], plot=plot)
