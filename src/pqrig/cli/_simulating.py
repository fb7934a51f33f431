"""The options and the course that simulations share."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pqrig
from pqrig.cli._options import CommaList, Command, measuring_options
from pqrig.cli._output import (
    plotting_after,
    print_run,
    print_table,
    print_text,
    printing_finished_rows,
    progress,
)

if TYPE_CHECKING:
    from pqrig.results.run import Run


def list_option(
    flag: str, name: str, kind: type, metavar: str, text: str
) -> Callable[[Command], Command]:
    """An option that can be swept."""
    return click.option(flag, name, type=CommaList(kind), metavar=f"{metavar},...", help=text)


def worker_options(command: Command) -> Command:
    """Adds `jobs` and `scheduler`, for `workers`."""
    jobs = click.option(
        "--jobs", type=int, metavar="N", help="Simulations at a time. By default, one a core."
    )
    scheduler = click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Simulate on this Dask cluster, such as tcp://head:8786. Needs the cluster extra.",
    )
    return jobs(scheduler(command))


def workers(jobs: int | None, scheduler: str | None) -> AbstractContextManager[Any]:
    """Gives what the library takes as `jobs`."""
    if scheduler is None:
        return nullcontext(jobs)
    if jobs is not None:
        raise click.UsageError("give --jobs or --scheduler, not both")
    from pqrig.studies.cluster import connect

    return connect(scheduler)


def simulating_options(command: Command) -> Command:
    """Adds `seeds`, `jobs`, `scheduler`, `costs` and `clock`, each None unless it is given."""
    seeds = click.option(
        "--seeds",
        type=int,
        metavar="N",
        help="Simulate each case this many times, with seeds from --seed up. By default once.",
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
    return seeds(worker_options(costs(clock(command))))


def result_options(plotted: str) -> Callable[[Command], Command]:
    """Adds `plot`, which shows what is named here, and the options of every measuring command."""
    plot = click.option(
        "--plot",
        type=click.Path(dir_okay=False, path_type=Path),
        help=f"Save {plotted} as .png, .svg or .pdf.",
    )
    return lambda command: plot(measuring_options(command))


def simulate(
    study: str,
    trials: str,
    *,
    show: Callable[["Run"], None] = lambda run: print_run(run, "table"),
    footnote: Callable[["Run"], str] | None = None,
    plot: Path | None,
    output_format: str,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Calls `pqrig.simulate_STUDY`, prints the run, and draws it with `pqrig.plot_STUDY`.

    `trials` names what is simulated, such as "Handshakes". `show` prints the summary.
    """
    from pqrig.results import style

    if plot is not None:
        style.check_path(plot)
    given = {name: value for name, value in options.items() if value is not None}
    with (
        workers(jobs, scheduler) as chosen,
        printing_finished_rows(output_format),
        progress("Simulating") as report,
    ):
        run = getattr(pqrig, f"simulate_{study}")(progress=report, jobs=chosen, **given)
    with plotting_after(lambda path: getattr(pqrig, f"plot_{study}")(run, path), plot):
        if output_format == "table":
            show(run)
            _print_costs(run, trials)
            if footnote is not None:
                print_text(footnote(run))
        else:
            print_run(run, output_format)
        if "out" in given:
            click.echo(f"Saved the run in {given['out']}", err=True)


def _print_costs(run: "Run", trials: str) -> None:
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
