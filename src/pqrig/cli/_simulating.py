"""The options and the ending that simulations share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pqrig.cli._options import CommaList, Command
from pqrig.cli._output import print_run, print_table, print_text

if TYPE_CHECKING:
    from pqrig.results.run import Run


def list_option(
    flag: str, name: str, kind: type, metavar: str, text: str
) -> Callable[[Command], Command]:
    """An option that can be swept."""
    return click.option(flag, name, type=CommaList(kind), metavar=f"{metavar},...", help=text)


def simulating_options(command: Command) -> Command:
    """Adds `seeds`, `jobs`, `costs` and `clock`, each None unless it is given."""
    seeds = click.option(
        "--seeds",
        type=int,
        metavar="N",
        help="Simulate each case this many times, with seeds from --seed up. By default once.",
    )
    jobs = click.option(
        "--jobs", type=int, metavar="N", help="Simulations at a time. By default, one a core."
    )
    costs = click.option(
        "--costs",
        metavar="SOURCE,...",
        help="How long cryptography takes: host (the default, measured now), none, paper:esp32,"
        " paper:fpga, or the directory of a run. Later sources fill the gaps of earlier ones.",
    )
    clock = click.option(
        "--clock", metavar="HZ", help="For a run that counts instructions, such as 160MHz."
    )
    return seeds(jobs(costs(clock(command))))


def finish_simulation(run: "Run", output_format: str, out: Path | None, trials: str) -> None:
    """Prints the run and its costs. `trials` names what was simulated, such as "Handshakes"."""
    print_run(run, output_format)
    if output_format == "table":
        if run.meta["plan"]["seeds"] == 1:
            print_text(f"{trials} of one seed are not independent: give --seeds 10 for intervals.")
        print_text("")
        print_text("The costs charged. Hashing, AES and parsing are not charged.")
        print_table(
            [
                {"role": role, "scheme": cost["half"] or cost["subject"]}
                | {name: cost[name] for name in ("operation", "keys", "origin", "source")}
                | {"µs": 1e6 * cost["time_s"]}
                for role, costs in run.meta["costs"].items()
                for cost in costs
            ],
            "table",
        )
    if out is not None:
        click.echo(f"Saved the run in {out}", err=True)
