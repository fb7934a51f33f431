"""`pqrig run`."""

import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from pqrig.cli._options import measuring_options
from pqrig.cli._output import finish, printing_finished_rows, progress
from pqrig.cli._simulating import worker_options, workers


def _settings(_: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for text in texts:
        key, has_value, value = text.partition("=")
        if not has_value:
            raise click.BadParameter(f"give KEY=VALUE, not {text!r}")
        settings[key.strip()] = _value(value.strip())
    return settings


def _value(text: str) -> Any:
    """As in the file, but a list needs no brackets, and text no quotes."""
    for spelling in (text, f"[{text}]"):
        with suppress(ValueError, RecursionError):
            return tomllib.loads(f"value = {spelling}")["value"]
    return text


@click.command("run")
@click.argument("experiment")
@click.option("--quick", is_flag=True, help="Take the few samples that the file gives for a trial.")
@click.option("--board", metavar="B", help="Use this board in place of the file's.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="[STEP.]KEY=VALUE",
    callback=_settings,
    help="Replace a value of the file, such as runs=50. May be repeated.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save a plot of the tables as .png, .svg or .pdf.",
)
@worker_options
@measuring_options
def command(
    experiment: str,
    plot: Path | None,
    output_format: str,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Run an experiment: a shipped one, such as esp32, or a TOML file of your own.

    It ends with the paper's claims, each reproduced, differs or cannot be compared.
    A step that needs something which is not installed is skipped, with a warning that names it.
    The exit status is 1 if any sample failed.
    """
    from pqrig.studies.experiment import run_experiment

    if plot is not None:
        from pqrig.results import style

        style.check_path(plot)
    with (
        workers(jobs, scheduler) as chosen,
        printing_finished_rows(output_format),
        progress("Running") as report,
    ):
        run = run_experiment(experiment, progress=report, jobs=chosen, **options)
    finish(run, output_format, out=options["out"], plot=plot)
