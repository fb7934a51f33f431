"""The arguments that `compare` and `report` share."""

import click

from pqrig.cli._options import Command


def _where(
    _: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for text in texts:
        name, _equals, values = text.partition("=")
        if not values.strip():
            raise click.BadParameter(f"give COLUMN=VALUE, not {text!r}")
        where.setdefault(name.strip(), []).extend(each.strip() for each in values.split(","))
    return where


def comparing_options(command: Command) -> Command:
    """Adds `runs`, `baseline`, `statistic`, `where` and `decimal`."""
    runs = click.argument("runs", nargs=-1, required=True, metavar="RUN...")
    baseline = click.option(
        "--baseline",
        metavar="RUN or LABELS",
        help="What to divide by: one of the runs, or labels such as backend=portable.",
    )
    statistic = click.option(
        "--statistic",
        type=click.Choice(["mean", "median"], case_sensitive=False),
        default="mean",
        help="What a ratio is of. By default, the mean.",
    )
    where = click.option(
        "--where",
        multiple=True,
        metavar="COLUMN=VALUE,...",
        callback=_where,
        help="Take only these rows, such as metric=time or 'subject=ML-KEM-*'. May be repeated.",
    )
    decimal = click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark of a CSV file in which 1,234 could be read either way.",
    )
    return runs(baseline(statistic(where(decimal(command)))))
