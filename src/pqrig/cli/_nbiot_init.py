"""`pqrig nbiot init`."""

import shlex

import click

from pqrig.cli._fleet import days_option


@click.command("init")
@click.argument("folder", metavar="SERVER_FOLDER")
@click.option("--name", default="server", show_default=True, help="The name in its certificates.")
@days_option
def command(folder: str, name: str, days: float) -> None:
    """Make a server's folder: two certificate chains, and no devices yet."""
    from pqrig import nbiot
    from pqrig.nbiot.provisioning import AUTHORITY

    made = nbiot.init(folder, name=name, days=days)
    click.echo(f"{name}: certified in Ed25519 and in ML-DSA-44, each by a root and an issuer")
    click.echo(f"Keep {made} to yourself. The server runs without {made / AUTHORITY}.")
    click.echo(f"Add a device with: pqrig nbiot enrol {shlex.quote(folder)} NAME")
