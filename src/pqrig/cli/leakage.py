"""`pqrig leakage`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pqrig
from pqrig.cli._meter import ADDRESSES, meter_options
from pqrig.cli._options import Command, measuring_options
from pqrig.cli._output import finish, progress
from pqrig.cli._reading import reading_options, seconds

if TYPE_CHECKING:
    from pqrig.results.run import Run

_OPTIONS = (
    ("--operation", "OP", "decaps or sign (the default), encaps or keygen."),
    (
        "--vary",
        "WHAT",
        "What differs between the classes: key (the default, where it can), message, rejection,"
        " or nothing to check for false alarms.",
    ),
    ("--profile", "NAME", "A board's kernels: fast (the default) or small."),
)


def _shared_options(command: Command) -> Command:
    options = [
        click.argument("name", required=False),
        *(click.option(name, metavar=metavar, help=text) for name, metavar, text in _OPTIONS),
        click.option("--baud", type=int, metavar="N", help="The board's. By default 115200."),
        click.option(
            "--control",
            is_flag=True,
            help="Run a routine that leaks on purpose, in the algorithm's place.",
        ),
        click.option(
            "--plot",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Save a plot as .png, .svg or .pdf.",
        ),
        measuring_options,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group("leakage")
def command() -> None:
    """Test whether time or power depends on a secret.

    A leak is a finding, so the exit status is 0. It is 1 if a control goes undetected.
    """


@command.command()
@_shared_options
@click.option("--backend", default="auto", metavar="NAME", help="Such as avx2 or liboqs.")
@click.option("--batch", type=int, metavar="N", help="Time the batch call on this many items.")
@click.option("--board", metavar="B", help="Test on this board: a port, or such as emu:esp32c3.")
@click.option(
    "--runs",
    type=int,
    metavar="N",
    help="Of both classes together. By default 100000; on a board 2000; on an emulator 64.",
)
def timing(**options: Any) -> None:
    """Compare the times of a fixed secret and of random ones.

    \b
    pqrig leakage timing ML-KEM-768 --operation decaps --runs 1000000
    pqrig leakage timing --control
    """
    from pqrig.studies.leakage.timing import leakage_timing

    _conduct(leakage_timing, **options)


@command.command()
@_shared_options
@click.option("--backend", metavar="NAME", help="One of the board's. By default portable.")
@click.option("--board", metavar="B", help="The board that --meter measures.")
@click.option(
    "--runs",
    type=int,
    metavar="N",
    help="Of both classes together. By default 200, or 4000 of the control; with a meter 2000.",
)
@click.option("--noise", type=float, metavar="BITS", help="The model's noise. By default 1.")
@click.option("--meter", metavar="ADDRESS", help=ADDRESSES)
@click.option("--channel", metavar="NAME", help="The channel to test, of a meter or in files.")
@meter_options
@click.option("--supply", metavar="VOLTS", help="The device's voltage, which a PPK2 needs.")
@click.option(
    "--fixed",
    multiple=True,
    metavar="PATH",
    help="The fixed class's traces: a .npy or trace file, a directory, or a quoted glob.",
)
@click.option("--random", multiple=True, metavar="PATH", help="The random class's traces.")
@click.option("--traces", multiple=True, metavar="PATH", help="Both classes, in one order.")
@click.option("--labels", metavar="FILE", help="For --traces: a .npy with 1 for each fixed one.")
@reading_options
@click.option("--origin", metavar="WORD", help="Of the files' traces, if they are not measured.")
def power(interval_s: str | None, **options: Any) -> None:
    """Compare the power of a fixed secret and of random ones, at each sample.

    The traces come from a model of the emulated ESP32-C3, from a meter, or from files.

    \b
    pqrig leakage power ML-KEM-512 --plot tvla.png
    pqrig leakage power ML-KEM-512 --board /dev/ttyUSB0 --meter 192.0.2.7:5555 --marker CH2
    pqrig leakage power --fixed fixed.npy --random random.npy
    """
    from pqrig.studies.leakage.power import leakage_power

    options |= {name: options[name] or None for name in ("fixed", "random", "traces")}
    _conduct(leakage_power, interval_s=seconds(interval_s, "the sample interval"), **options)


def _conduct(
    test: Callable[..., "Run"], *, plot: Path | None, output_format: str, **options: Any
) -> None:
    if plot is not None:
        from pqrig.results import style

        style.check_path(plot)
    with progress("Testing") as report:
        run = test(progress=report, **options)
    finish(
        run,
        output_format,
        out=options["out"],
        plot=plot,
        draw=lambda path: pqrig.plot_leakage(run, path),
    )
    is_leaky = options["control"] and (run.samples["vary"] != "nothing").all()
    if is_leaky and not run.meta["detected"]:
        raise click.ClickException(
            "the control went undetected, so this setup would miss a leak: give more --runs"
        )
