"""`pqrig nbiot enrol`."""

from typing import Any

import click

from pqrig.cli._fleet import authority_option, days_option


@click.command("enrol")
@click.argument("folder", metavar="SERVER_FOLDER")
@click.argument("name")
@click.option("--out", metavar="DIR", help="The device's folder. By default, NAME.")
@authority_option
@days_option
def command(folder: str, name: str, **options: Any) -> None:
    """Add a device to a server, and make the device's folder."""
    from pqrig import nbiot

    made = nbiot.enrol(folder, name, **options)
    more = "certificates" if any(made.glob("*.cert")) else "no certificates (no --authority)"
    click.echo(f"{name}: enrolled with a pre-shared key and {more}")
    click.echo(f"Move {made} to the device, and keep no copy: it holds secrets and counters.")
