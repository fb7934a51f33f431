"""`pqrig nbiot revoke`."""

import click

from pqrig.cli._fleet import authority_option


@click.command("revoke")
@click.argument("folder", metavar="SERVER_FOLDER")
@click.argument("name")
@authority_option
def command(folder: str, name: str, authority: str | None) -> None:
    """Shut a device out. A running server needs no restart."""
    from pqrig import nbiot

    if count := nbiot.revoke(folder, name, authority=authority):
        click.echo(f"{name}: revoked, with {count} certificates")
    else:
        click.echo(f"{name}: revoked")
        click.echo("If it has certificates, revoke those too before you enrol this name again.")
